package align

import (
	"cmp"
	"math"
	"slices"

	"rubric/internal/learn"
	"rubric/internal/terminology"
)

// The sources of candidates that people have taught.
const (
	SourceSynonym Source = "synonym"
	SourceLearned Source = "learned"
)

// How much of the doubt about a term a lesson takes for its code.
const (
	certainShare = 0.99
	likelyShare  = 0.9 // times the likeness of the names
	// voteSharpness lets one close lesson outvote several distant ones.
	voteSharpness = 6
)

// quorum is how many decisions must agree, to settle what no one of them was about.
const quorum = 3

const (
	learnedObjection  = "The first suggestion comes from a decision on a similar term."
	disputedObjection = "Coders have coded this term in more than one way."
	overruleObjection = "A coder chose another code than Rubric's for the same name."
)

// Revise applies the engine's memory, and a coder's rejections, to a
// prediction. Whatever an earlier revision added is first taken away, so the
// result depends only on the term, the memory and the rejections.
func (e *Engine) Revise(term terminology.Term, p Prediction, rejected []string) Prediction {
	if p.Unrevised != nil {
		p = *p.Unrevised
	}
	if e.Memory == nil && len(rejected) == 0 {
		return p
	}
	r := &recall{Engine: e, term: readable(term), whole: term, p: p, rejected: rejected}
	if e.Memory != nil && !r.rule() {
		r.learn()
	}
	r.bar()
	if len(rejected) > 0 {
		r.reject()
	}
	if r.changed {
		r.p.Unrevised = &p
	}
	return r.p
}

// recall is one prediction being revised.
type recall struct {
	*Engine
	term, whole terminology.Term // as far as it is read, and all of it
	p           Prediction
	changed     bool
	rejected    []string
	bars        []string // reasons that hold whatever is learned
	read        terminology.Reading
}

// reading puts the cost of reading the term again on the few that have lessons.
func (r *recall) reading() terminology.Reading {
	if r.read == nil {
		r.read = r.Rules.Read(r.term)
	}
	return r.read
}

// edit gives the prediction slices of its own.
func (r *recall) edit() *Prediction {
	if !r.changed {
		r.p.Candidates, r.p.Pruned, r.p.Objections = slices.Clone(r.p.Candidates), slices.Clone(r.p.Pruned), slices.Clone(r.p.Objections)
		r.changed = true
	}
	return &r.p
}

func (r *recall) usable(l *learn.Lesson) bool {
	return r.Applies(l) && (len(l.Codes) != 1 || !slices.Contains(r.rejected, l.Codes[0]))
}

// vote is what the lessons say for one code.
type vote struct {
	lesson *learn.Lesson // the closest
	share  float64
	weight float64
	novel  bool
}

// learn moves probability to the codes that similar terms were given.
func (r *recall) learn() {
	sure := r.p.Accepted(r.System.Threshold)
	matches := slices.DeleteFunc(r.Memory.Near(r.p.Name, r.Lexical.Rarity), func(m learn.Match) bool {
		// A term that the dictionary settles is doubted only for its own name, or
		// for an unknown one that it may be a misspelling of.
		return sure && (!m.Same && !m.Novel || !slices.ContainsFunc(m.Lessons, r.dissents))
	})
	if len(matches) == 0 {
		return
	}
	traits := r.traits(r.term, r.reading())
	// Namesakes have this name and the same first code from the rules. Peers have its setting too.
	var namesakes, peers []*learn.Lesson
	for _, m := range matches {
		for _, l := range m.Lessons {
			if !m.Same || l.Bars() || l.Traits.Leader != traits.Leader || !r.usable(l) {
				continue
			}
			if namesakes = append(namesakes, l); l.Traits.Setting == traits.Setting {
				peers = append(peers, l)
			}
		}
	}
	if r.conclude(peers, traits, sure) || !sure && r.confirm(matches, traits) {
		return
	}
	if sure {
		matches = slices.DeleteFunc(matches, func(m learn.Match) bool { return m.Same })
		// Where a route or indication chooses between a medicine's codes, a decision in another setting says nothing.
		proposals := r.reading().Plan().Proposals
		namesakes = slices.DeleteFunc(namesakes, func(l *learn.Lesson) bool {
			return l.Traits.Setting != traits.Setting && len(l.Codes) == 1 && slices.Contains(proposals, r.Dictionary.Find(l.Codes[0]))
		})
		if slices.ContainsFunc(namesakes, r.dissents) {
			matches = []learn.Match{{Lessons: namesakes, Likeness: 1, Same: true}}
			r.bars = append(r.bars, overruleObjection)
		}
	}
	r.suggest(r.votes(matches, traits))
}

func (r *recall) dissents(l *learn.Lesson) bool {
	return !l.Bars() && (len(l.Codes) != 1 || r.unitOf(l.Codes[0]) != r.unitOf(r.p.Suggestion()))
}

// conclude makes the prediction certain, if the study's own decisions on the
// same term agree, and their coder saw every doubt that this one raises.
func (r *recall) conclude(peers []*learn.Lesson, traits learn.Traits, sure bool) bool {
	own := slices.DeleteFunc(slices.Clone(peers), func(l *learn.Lesson) bool { return !r.Memory.Owns(l) })
	if len(own) == 0 || len(own[0].Codes) != 1 {
		return false
	}
	code := own[0].Codes[0]
	if slices.ContainsFunc(own, func(l *learn.Lesson) bool { return len(l.Codes) != 1 || r.unitOf(l.Codes[0]) != r.unitOf(code) }) {
		r.bars = append(r.bars, disputedObjection)
		return false
	}
	if sure && !r.dissents(own[0]) {
		return true
	}
	// One decision against the dictionary may be a slip, so it only brings the term to a coder.
	if sure && len(own) == 1 || len(r.bars) > 0 || r.term != r.whole {
		return false
	}
	// Several decisions that agree with the rules show that remarks make no difference.
	remarksIdle := len(own) >= quorum && r.unitOf(code) == r.unitOf(traits.Leader)
	byStrength := r.hasTwin(code) || r.hasTwin(traits.Leader)
	for _, l := range slices.Backward(own) {
		if answers(l, traits) && (remarksIdle || among(traits.Remarks, l.Traits.Remarks)) && (!byStrength || l.Traits.Numbers == traits.Numbers) {
			r.lead(l.Codes[0], certainShare, SourceLearned)
			r.p.Lesson = l.ID
			return true
		}
	}
	return false
}

// confirm makes the rules' own suggestion certain, where coders have accepted
// it over the same doubts for several similar names, and never chose otherwise.
func (r *recall) confirm(matches []learn.Match, traits learn.Traits) bool {
	if len(r.bars) > 0 || r.term != r.whole || r.p.Confidence <= r.p.None || r.unitOf(traits.Leader) != r.unitOf(r.p.Suggestion()) {
		return false
	}
	var witnesses []*learn.Lesson
	for _, m := range matches {
		if slices.ContainsFunc(m.Lessons, func(l *learn.Lesson) bool { return l.Traits.Leader == traits.Leader && r.dissents(l) }) {
			return false
		}
		at := slices.IndexFunc(m.Lessons, func(l *learn.Lesson) bool {
			return !l.Bars() && r.Memory.Owns(l) && r.usable(l) && l.Traits.Leader == traits.Leader && l.Traits.Setting == traits.Setting && answers(l, traits)
		})
		// A name that begins otherwise is another kind of thing, whatever words it shares.
		if at >= 0 && m.Head {
			witnesses = append(witnesses, m.Lessons[at])
		}
	}
	if len(witnesses) < quorum || r.hasTwin(traits.Leader) {
		return false
	}
	r.lead(r.p.Suggestion(), certainShare, SourceLearned)
	r.p.Lesson = witnesses[0].ID
	return true
}

// answers reports whether a lesson is final, and its coder saw every doubt that a term raises.
func answers(l *learn.Lesson, traits learn.Traits) bool {
	return !l.Tentative && among(traits.Doubts, l.Traits.Doubts)
}

func among(some, all []string) bool {
	return !slices.ContainsFunc(some, func(s string) bool { return !slices.Contains(all, s) })
}

// lead gives a code a share of all the probability, and lets it pass the guards.
func (r *recall) lead(code string, share float64, source Source) {
	p := r.edit()
	p.None, p.Objections = p.None*(1-share), nil
	for i := range p.Candidates {
		p.Candidates[i].Probability *= 1 - share
	}
	c := r.taught(code, source)
	c.Probability, c.Reason = c.Probability+share, ""
	r.settle(p)
}

// taught returns a code's candidate, adding it if need be. It takes the place
// of one that agrees with it at the coding level.
func (r *recall) taught(code string, source Source) *Candidate {
	p, id := r.edit(), r.Dictionary.Find(code)
	p.Pruned = slices.DeleteFunc(p.Pruned, func(c Candidate) bool { return c.Code == code })
	at := slices.IndexFunc(p.Candidates, func(c Candidate) bool { return r.unitOf(c.Code) == r.unitOf(code) })
	if at < 0 {
		at, p.Candidates = len(p.Candidates), append(p.Candidates, Candidate{})
	}
	c := &p.Candidates[at]
	if c.Code != r.Dictionary.Concepts[id].Code {
		*c = Candidate{Code: r.Dictionary.Concepts[id].Code, Probability: c.Probability}
	}
	c.Sources = append(slices.Clip(c.Sources), source)
	return c
}

// votes tallies the matches by code, the strongest first.
func (r *recall) votes(matches []learn.Match, traits learn.Traits) (votes []vote) {
	for _, m := range matches {
		// A name that many terms share speaks through its latest lessons.
		const latest = 20
		for _, l := range slices.Backward(m.Lessons[max(len(m.Lessons)-latest, 0):]) {
			if len(l.Codes) != 1 || !r.usable(l) {
				continue
			}
			v := vote{lesson: l, share: likelyShare * m.Likeness, novel: m.Novel}
			v.weight = math.Pow(m.Likeness, voteSharpness)
			for _, closer := range []bool{l.Traits.Setting == traits.Setting, l.Traits.Numbers == traits.Numbers, r.Memory.Owns(l)} {
				if closer {
					v.weight *= 2
				}
			}
			at := slices.IndexFunc(votes, func(other vote) bool { return r.unitOf(other.lesson.Codes[0]) == r.unitOf(l.Codes[0]) })
			if at >= 0 {
				votes[at].weight += v.weight
			} else if m.Same || !r.contradicts(l.Codes[0]) {
				votes = append(votes, v)
			}
		}
	}
	slices.SortStableFunc(votes, func(a, b vote) int { return cmp.Compare(b.weight, a.weight) })
	const mostVotes = 3
	return votes[:min(len(votes), mostVotes)]
}

func (r *recall) contradicts(code string) bool {
	return r.reading().Judge([]terminology.Evidence{{Concept: r.Dictionary.Find(code)}}).Verdicts[0].Pruned != ""
}

// suggest gives the voted codes a share of what the engine was wrong or unsure
// about for the lesson's own term: "none", what only search found, and the code
// that the rules put first there. It never makes a term fit for auto-accepting.
func (r *recall) suggest(votes []vote) {
	before := r.p
	if len(votes) == 0 || !r.dissents(votes[0].lesson) && before.Confidence > before.None {
		return
	}
	p, best := r.edit(), votes[0]
	moved := p.None * best.share
	p.None -= moved
	for i := range p.Candidates {
		c := &p.Candidates[i]
		if best.novel || !slices.Contains(c.Sources, SourceRules) || r.unitOf(c.Code) == r.unitOf(best.lesson.Traits.Leader) {
			moved += c.Probability * best.share
			c.Probability *= 1 - best.share
		}
	}
	total := 0.0
	for _, v := range votes {
		total += v.weight
	}
	for _, v := range votes {
		r.taught(v.lesson.Codes[0], SourceLearned).Probability += moved * v.weight / total
	}
	r.settle(p)
	if len(before.Candidates) == 0 || p.Candidates[0].Code != before.Candidates[0].Code {
		p.Objections = append(p.withoutGuard(before), learnedObjection)
		return
	}
	p.Entropy, p.Rival = max(p.Entropy, before.Entropy), max(p.Rival, before.Rival)
	if p.Confidence > before.Confidence {
		p.Objections = append(p.Objections, learnedObjection)
	}
}

// withoutGuard returns the objections, less the one that was to a former leader.
func (p *Prediction) withoutGuard(former Prediction) []string {
	return slices.DeleteFunc(p.Objections, func(o string) bool { return len(former.Candidates) > 0 && o == former.Candidates[0].Reason })
}

// bar keeps the term from being auto-accepted, if anything has objected.
func (r *recall) bar() {
	if len(r.bars) > 0 {
		p := r.edit()
		p.Objections = slices.Concat(r.bars, slices.DeleteFunc(p.Objections, func(o string) bool { return o == learnedObjection }))
	}
}
