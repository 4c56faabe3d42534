package notes

import (
	"cmp"
	"context"
	"slices"

	"rubric/internal/fault"
	"rubric/internal/notes/boost"
)

// Coder reads notes. It is safe for concurrent use, and a note's reading depends on no other note.
type Coder struct {
	*Library
	Model *Model // nil if nothing has been learned
}

// Read finds a note's lead terms and ranks its codes. With tail, the ranking
// goes on through every code that the lessons had, mentioned or not.
func (c Coder) Read(ctx context.Context, text string, tail bool) (Reading, error) {
	if len(text) > MaxBytes {
		return Reading{}, fault.TooLarge("A note may hold %d MB at most.", MaxBytes>>20)
	}
	d := parse(text)
	english := c.isEnglish(d)
	skill := c.Model.skill(english)
	s := c.newSearch(d, skill.Known, english)
	var features [][]uint32
	if skill.Known.Tagger != nil {
		features = c.tagFeatures(d)
	}
	if err := s.gather(ctx, features); err != nil {
		return Reading{}, err
	}
	s.sift(skill.Sifter)
	s.judge(skill.Judge)
	return Reading{Leads: s.leadTerms(skill.Finder), Proposals: s.proposals(s.options(tail), skill.Ranker), English: english}, nil
}

// gather finds the lead terms and their candidates.
func (s *search) gather(ctx context.Context, tagFeatures [][]uint32) error {
	s.tag(tagFeatures)
	s.proposePhrases()
	s.walkIndex()
	if err := s.retrieve(ctx); err != nil {
		return err
	}
	s.takeSides()
	for _, c := range s.candidates {
		s.describe(c)
		c.logit = priorStart + weigh(prior[:ownChance], c.features[:])
		if sure := float64(c.features[stageFeatures]); s.english && c.path == nil {
			c.logit += withoutPath * sure * sure
		}
	}
	s.found = nil
	return ctx.Err()
}

// sift scores each candidate by itself and drops the hopeless.
func (s *search) sift(sifter boost.Forest) {
	const hopeless = 0.003
	for _, c := range s.candidates {
		c.logit += sifter.Score(c.features[:ownChance])
		c.p = boost.Sigmoid(c.logit)
	}
	s.candidates = slices.DeleteFunc(s.candidates, func(c *candidate) bool { return c.p < hopeless })
	s.describeRivals()
	// Trees have learned how candidates compete; without them the prior must say.
	for _, c := range s.candidates {
		if s.known.Lessons < enoughLessons {
			c.logit += weigh(prior[ownChance:], c.features[ownChance:])
		}
	}
}

// judge scores each candidate against its rivals, and puts the best first.
func (s *search) judge(judge boost.Forest) {
	for _, c := range s.candidates {
		c.logit += judge.Score(c.features[:])
		c.p = boost.Sigmoid(c.logit)
	}
	slices.SortStableFunc(s.candidates, func(a, b *candidate) int { return cmp.Compare(b.logit, a.logit) })
}

// proposals ranks a note's codes, each with the separate places that speak for it about as well as the best does.
func (s *search) proposals(options []*option, ranker boost.Forest) []Proposal {
	const mostMentions, leastShare = 20, 0.5
	proposals := make([]Proposal, len(options))
	for i, o := range options {
		p := Proposal{Code: o.Code, Probability: boost.Sigmoid(o.start() + ranker.Score(o.features[:]))}
		// The prior has never been measured against this site's coders, so it does not claim to be nearly certain.
		if s.known.Lessons < enoughLessons && p.Probability > 0.5 {
			p.Probability = boost.Sigmoid(logit(p.Probability) / 2)
		}
		// A code is never likely without evidence to show for it.
		if len(o.candidates) == 0 {
			p.Probability *= p.bar()
		}
		for _, c := range o.candidates {
			if len(p.Mentions) == mostMentions || c.p < leastShare*o.candidates[0].p {
				break
			}
			if !slices.ContainsFunc(p.Mentions, func(m Mention) bool { return m.Spans.Overlaps(s.tokens[c.lead].Span) }) {
				p.Mentions = append(p.Mentions, s.mention(c))
			}
		}
		proposals[i] = p
	}
	slices.SortStableFunc(proposals, func(a, b Proposal) int { return cmp.Compare(b.Probability, a.Probability) })
	return proposals
}
