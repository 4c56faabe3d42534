package condition

import (
	"iter"
	"math"
	"slices"
	"strings"

	"rubric/internal/terminology"
)

// name is an entry, parsed.
type name struct {
	parts    []part
	kind     string
	concept  terminology.ID
	whole    bool
	indirect bool
}

type variant struct {
	concept terminology.ID
	parts   []part
	assumes string
}

// posting is a name that has a sense, and how much of its burden that sense lifts.
type posting struct {
	name  int32
	lifts float32
}

func (r *rules) index(scheme Scheme) {
	n := len(r.dictionary.Concepts)
	r.unit, r.base, r.byUnit = make([]terminology.ID, n), make([]terminology.ID, n), make([][]int32, n)
	for i := range n {
		id := terminology.ID(i)
		r.unit[i], r.base[i] = r.dictionary.At(id, scheme.CodingLevel), id
	}
	r.titles = slices.Repeat([]int32{-1}, n)
	r.indexVariants(scheme.Variants)

	r.names, r.byText = make([]name, 0, len(scheme.Entries)), make(map[uint64][]int32, len(scheme.Entries))
	r.byInitials = map[string][]int32{}
	var parsed text
	for e, tokens := range splitAhead(scheme.Entries) {
		at := int32(len(r.names))
		if !e.Unlisted {
			r.listed = append(r.listed, terminology.Name{Text: e.Text, Concept: e.Concept})
		}
		key := fingerprint(tokens)
		r.byText[key] = append(r.byText[key], at)
		next := name{kind: e.Kind, concept: e.Concept, whole: e.Whole, indirect: e.Indirect}
		if !e.Whole {
			parsed = r.parse(r.expand(tokens, inCapitals), true, parsed)
			next.parts = slices.Clone(parsed.parts)
			if !e.Unlisted {
				r.addInitials(tokens, at)
			}
			unit := r.unit[e.Concept]
			r.byUnit[unit] = append(r.byUnit[unit], at)
			if r.titles[unit] < 0 || e.Text == r.dictionary.Concepts[unit].Name {
				r.titles[unit] = at
			}
		}
		for _, p := range next.parts {
			r.senses[p.sense].names++
		}
		r.names = append(r.names, next)
	}
	r.freeze()
	r.post()
	r.scratch.New = func() any { return &tally{gains: make([]float32, len(r.names))} }
}

// splitAhead yields each entry with its tokens, which another core has made meanwhile.
func splitAhead(entries []Entry) iter.Seq2[Entry, []token] {
	const step = 1024
	spellings := map[string]string{}
	remembered := func(written string) string {
		s, ok := spellings[written]
		if !ok {
			s = normalise(written)
			spellings[written] = s
		}
		return s
	}
	next := make(chan [][]token, 1)
	prepare := func(from int) {
		var tokens [][]token
		for _, e := range entries[min(from, len(entries)):min(from+step, len(entries))] {
			tokens = append(tokens, splitWith(e.Text, remembered))
		}
		next <- tokens
	}
	return func(yield func(Entry, []token) bool) {
		prepare(0)
		for from := 0; from < len(entries); from += step {
			ready := <-next
			go prepare(from + step)
			for i, tokens := range ready {
				if !yield(entries[from+i], tokens) {
					return
				}
			}
		}
	}
}

const mostByInitials = 3

// addInitials leaves out a direction, since "SHBG" abbreviates the test and not its result.
func (r *rules) addInitials(tokens []token, name int32) {
	var key []byte
	for _, t := range tokens {
		if w := r.words[t.text]; !r.joining[t.text] && (w == nil || len(w.senses) > 1 || r.senses[w.senses[0]].class != direction) {
			key = append(key, t.text[0])
		}
	}
	if len(key) >= 3 && len(key) <= 6 && len(r.byInitials[string(key)]) < mostByInitials {
		r.byInitials[string(key)] = append(r.byInitials[string(key)], name)
	}
}

// inCapitals tells an abbreviation in a dictionary's name from a word or a letter.
func inCapitals(t token) bool { return len(t.written) > 1 && t.written == strings.ToUpper(t.written) }

func (r *rules) indexVariants(families map[terminology.ID][]Variant) {
	r.variants = make(map[terminology.ID][]variant, len(families))
	parsed := map[string][]part{}
	for i := range r.base {
		id := terminology.ID(i)
		for _, v := range families[id] {
			parts, ok := parsed[v.Words]
			if !ok {
				parts = r.parse(r.join(split(v.Words)), true, text{}).parts
				parsed[v.Words] = parts
			}
			r.variants[id], r.base[v.Concept] = append(r.variants[id], variant{v.Concept, parts, v.Assumes}), id
		}
	}
}

func (r *rules) post() {
	r.postings, r.burdens = make([][]posting, len(r.senses)), make([]float32, len(r.names))
	total := float64(len(r.names) + 1)
	for s := range r.senses {
		info := &r.senses[s]
		info.rarity = float32(math.Log(1+total/float64(info.names+1)) / math.Log(1+total))
		r.postings[s] = make([]posting, 0, info.names)
	}
	for i := range r.names {
		n := &r.names[i]
		var group uint8
		for _, p := range n.parts {
			lifts := r.extraCost(p)
			if p.group == 0 || p.group != group {
				r.burdens[i] += lifts
			}
			group = p.group
			if !p.is(absent) {
				r.postings[p.sense] = append(r.postings[p.sense], posting{int32(i), lifts})
			}
		}
	}
}

// tally sums what each name gains from a wording. It is reused.
type tally struct {
	gains   []float32
	touched []int32
}

// shortlisted is how many names a wording is compared with in full.
const shortlisted = 40

// shortlist estimates each name's cost from the postings and returns the cheapest names.
func (r *rules) shortlist(w wording) []int32 {
	t := r.scratch.Get().(*tally)
	defer r.scratch.Put(t)
	add := func(s sense, worth float32, finds bool) {
		for _, p := range r.postings[s] {
			if t.gains[p.name] == 0 {
				if !finds {
					continue
				}
				t.touched = append(t.touched, p.name)
			}
			t.gains[p.name] += worth + p.lifts
		}
	}
	// Senses such as "left" or "disease" only add to the names that others found.
	for _, finds := range []bool{true, false} {
		alone := len(t.touched) == 0
		for _, p := range w.parts {
			if p.class.substantive() != finds {
				continue
			}
			add(p.sense, r.missingCost(p), finds || alone)
			for _, a := range r.senses[p.sense].broader {
				add(a.sense, 0.01, finds)
			}
		}
	}
	best, costs := make([]int32, 0, shortlisted+1), make([]float32, 0, shortlisted+1)
	for _, n := range t.touched {
		cost := r.burdens[n] - t.gains[n]
		t.gains[n] = 0
		if len(best) == shortlisted && cost >= costs[shortlisted-1] {
			continue
		}
		at := len(best)
		for at > 0 && cost < costs[at-1] {
			at--
		}
		best, costs = slices.Insert(best, at, n), slices.Insert(costs, at, cost)
		best, costs = best[:min(len(best), shortlisted)], costs[:min(len(costs), shortlisted)]
	}
	t.touched = t.touched[:0]
	return best
}
