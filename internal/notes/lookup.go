package notes

import (
	"context"
	"slices"
	"strings"

	"rubric/internal/align"
	"rubric/internal/terminology"
	"rubric/internal/words"
)

// pathReach is how many words from its rarest word the rest of an index path may lie.
const pathReach = 9

// walkIndex adds the candidates that the index leads to: those whose main term and sub-terms are all in the note, close together.
func (s *search) walkIndex() {
	for i, senses := range s.senses {
		for _, sense := range senses {
			for _, at := range s.byRarest[sense.Key] {
				p := &s.paths[at]
				position := slices.IndexFunc(p.slots, func(keys slot) bool { return slices.Contains(keys, sense.Key) })
				if m, ok := s.fill(p.slots, position, place{i, sense.Weight}, pathReach); ok {
					s.proposePath(p, m)
				}
			}
		}
	}
}

// leadOf picks a match's lead term: the first that the tagger or else the index would choose.
func (s *search) leadOf(tokens []int, kind string) (lead int, likely bool) {
	const leastTag = 0.03
	lead, most := tokens[0], float32(-1)
	for _, i := range tokens {
		score := s.tags[i][leadTag(kind)]
		if s.untaught() {
			score += 0.1 * logarithm(s.leads(s.tokens[i].key, kind))
		}
		if score > most {
			lead, most = i, score
		}
	}
	return lead, most >= leastTag || s.untaught()
}

func (s *search) proposePath(p *path, m match) {
	m.distinct()
	lead, likely := s.leadOf(m.tokens, p.kind)
	if !likely || s.tokens[slices.Min(m.tokens)].sentence != s.tokens[slices.Max(m.tokens)].sentence {
		return
	}
	// A non-essential modifier next to the path's words is evidence too.
	tokens := m.tokens
	for _, k := range p.optional {
		if near := s.nearest(slot{k}, lead, len(tokens), tokens); near.weight > 0.5 && !slices.Contains(tokens, near.token) {
			tokens = append(slices.Clip(tokens), near.token)
		}
	}
	var rarity float32
	for _, keys := range p.slots {
		rarity += s.rarity(keys[0])
	}
	gap := logarithm(max(s.gap(tokens), 0))
	fit := m.weakest * rarity / (1 + gap) / (1 + flag(p.residual))
	v := s.volumes[p.kind]
	for _, e := range s.finish(v, p.Concept, lead) {
		c := s.candidate(lead, e)
		c.features[pathVotes] += m.weakest / (1 + gap)
		// A coder is shown the way through the index where there is one.
		if c.path == nil || c.path.Title && !p.Title || c.path.Title == p.Title && fit > c.features[pathFeatures] {
			c.path = p
		}
		if fit > c.features[pathFeatures] {
			copy(c.features[pathFeatures:], []float32{
				fit, 1, float32(len(m.tokens)), m.weakest, gap, flag(p.Title), flag(p.Via != ""), flag(p.residual),
				float32(len(e.Value) - len(v.Dictionary.Concepts[p.Concept].Code)),
			})
			c.offer(tokens, 0.6*fit)
		}
	}
}

// finish takes a concept through the tabular list: to the billable code that
// the words around a lead term ask for, and to what this site's coders have used under it.
func (s *search) finish(v *volume, id terminology.ID, lead int) []*Entry {
	e := s.entryOf(v, id)
	if e == nil {
		return nil
	} else if e.Billable {
		return []*Entry{e}
	}
	var entries []*Entry
	if whole := s.entryOf(v, v.Complete(id, s.surroundings(lead))); whole != nil {
		entries = append(entries, whole)
	}
	if s.known.Stems[stemHabit{e.Kind, len(e.Value)}] > 0 && len(e.Value) > categoryLength || s.known.count(e.Code) > 0 {
		entries = append(entries, e)
	}
	if used := s.Entry(s.known.commonestUnder[e.Code]); used != nil && !slices.Contains(entries, used) {
		entries = append(entries, used)
	}
	return entries
}

// surroundings gives the words near a lead term in English.
func (s *search) surroundings(lead int) string {
	const reach = 6
	var said []string
	for i := max(lead-reach, 0); i < min(lead+reach+1, len(s.tokens)); i++ {
		if t := s.tokens[i]; t.sentence == s.tokens[lead].sentence && t.context&Negated == s.tokens[lead].context&Negated {
			said = append(said, s.gloss(i))
		}
	}
	return strings.Join(said, " ")
}

// retrieve sends each lead term's phrase through the stages that code a
// verbatim, which know synonyms, abbreviations and typing errors.
func (s *search) retrieve(ctx context.Context) error {
	const leastTag = 0.2
	v := s.volumes[terminology.Diagnosis]
	if v == nil || v.Engine == nil {
		return nil
	}
	done := -1
	for i, t := range s.tokens {
		indexed := s.untaught() && i > done && t.context&Negated == 0 && !cues.breaking[t.word] &&
			(s.mainTerm(i, terminology.Diagnosis) > 0 || t.capitals && len(t.word) > 1 || t.listed && t.section == conclusion)
		if s.senses[i] == nil || !indexed && s.tags[i][diagnosisLead] < leastTag {
			continue
		}
		tokens := s.widen(i, terminology.Diagnosis)
		done = tokens[len(tokens)-1]
		var said []string
		for j := tokens[0]; j <= done; j++ {
			if s.english && s.tokens[j].capitals {
				said = append(said, strings.ToUpper(s.tokens[j].word))
			} else if s.english {
				said = append(said, string(s.runes[s.tokens[j].Start:s.tokens[j].End]))
			} else if !s.tokens[j].joining {
				said = append(said, s.gloss(j))
			}
		}
		found, err := s.lookUp(ctx, terminology.Diagnosis, strings.ReplaceAll(strings.Join(said, " "), " s ", "'s "), false)
		if err != nil {
			return err
		}
		s.proposeRetrieved(v, tokens, found)
	}
	return nil
}

func (s *search) proposeRetrieved(v *volume, phrase []int, found []align.Candidate) {
	const most, least = 3, 0.02
	var total float64
	for _, f := range found {
		total += f.Probability
	}
	for rank, f := range found[:min(len(found), most)] {
		matched := words.Tokens(strings.Join(f.Matched, " "))
		tokens := slices.DeleteFunc(slices.Clone(phrase), func(i int) bool { return !slices.Contains(matched, s.gloss(i)) })
		e := s.Entry(Code{v.System.InNotes, f.Code})
		if len(tokens) == 0 || e == nil || f.Probability < least {
			continue
		}
		lead, _ := s.leadOf(tokens, e.Kind)
		// The index may have reached this code from another of these words.
		for _, i := range tokens {
			if s.found[candidateKey{i, e}] != nil {
				lead = i
			}
		}
		if c := s.candidate(lead, e); float32(f.Probability) > c.features[stageFeatures] {
			copy(c.features[stageFeatures:], []float32{
				float32(f.Probability), float32(f.Probability / total), flag(rank == 0), flag(f.Reason != ""), float32(len(tokens)) / float32(len(phrase)),
			})
			c.offer(tokens, float32(f.Probability)*float32(len(tokens)))
		}
	}
}

// lookUp codes a phrase through the three stages. Unless wide, it leaves out
// the searches by BM25 and n-gram, which take ten times as long as the rules.
func (l *Library) lookUp(ctx context.Context, kind, phrase string, wide bool) ([]align.Candidate, error) {
	v := l.volumes[kind]
	if v == nil || v.Engine == nil {
		return nil, nil
	}
	engine, cacheKey := *v.Engine, kind+" wide "+phrase
	if !wide {
		engine.Without, cacheKey = []align.Source{align.SourceBM25, align.SourceGrams, align.SourceDense}, kind+":"+phrase
	}
	if found, ok := l.lookUps.Get(cacheKey); ok {
		return found, nil
	}
	predictions, err := engine.Predict(ctx, []terminology.Term{{Verbatim: phrase}})
	if err != nil {
		return nil, err
	}
	l.lookUps.Add(cacheKey, predictions[0].Candidates)
	return predictions[0].Candidates, nil
}
