package condition

import (
	"slices"
	"strings"
)

// rewording says that some senses, in any order, may be put another way.
type rewording struct {
	from, to []part
	loose    bool // the meaning is near, not the same
}

// wording is one way to put a verbatim.
type wording struct {
	text
	reworded int // how many rewordings led to it
	loose    int // and how many of those were loose
}

// These bound the work on one verbatim.
const (
	mostWordings    = 12
	longestReworded = 14 // senses
)

func (x *lexicon) addRewording(from, to string, loose bool) {
	parts := func(phrase string) []part { return x.parse(x.join(split(phrase)), false, text{}).parts }
	if r := (rewording{parts(from), parts(to), loose}); len(r.from) > 0 {
		x.rewordings[r.from[0].sense] = append(x.rewordings[r.from[0].sense], r)
	}
}

func (x *lexicon) loadRewordings() {
	for _, line := range list("rewordings", ">") {
		for _, from := range line[0] {
			for _, to := range line[1] {
				to, loose := strings.CutPrefix(to, "~")
				x.addRewording(from, to, loose)
			}
		}
	}
	for _, line := range list("equivalents", ">") {
		for _, from := range line[0] {
			for _, to := range line[0] {
				if from != to {
					x.addRewording(from, to, false)
				}
			}
		}
	}
}

// reword adds the wordings that up to two rewordings give, those nearest to the verbatim first.
func (x *lexicon) reword(wordings []wording) []wording {
	for i := 0; i < len(wordings); i++ {
		w := wordings[i]
		if w.reworded >= 2 || len(w.parts) > longestReworded {
			continue
		}
		for _, p := range w.parts {
			for _, r := range x.rewordings[p.sense] {
				next, ok := r.apply(w)
				if !ok || slices.ContainsFunc(wordings, next.same) {
					continue
				}
				if wordings = append(wordings, next); len(wordings) >= mostWordings {
					return wordings
				}
			}
		}
	}
	return wordings
}

func (r rewording) apply(w wording) (wording, bool) {
	for _, p := range r.from {
		if !has(w.parts, p) {
			return w, false
		}
	}
	next := wording{reworded: w.reworded + 1, loose: w.loose}
	if r.loose {
		next.loose++
	}
	var source uint64
	for i, p := range w.parts {
		if has(r.from, p) {
			source |= w.sources[i]
		} else {
			next.add(p, w.sources[i])
		}
	}
	for _, p := range r.to {
		next.add(p, source)
	}
	return next, true
}

func has(parts []part, p part) bool {
	return slices.ContainsFunc(parts, func(q part) bool { return q.sense == p.sense && q.agrees(p) })
}

// same also compares forms, since a name in the very words of a wording is the better match.
func (w wording) same(other wording) bool {
	return len(w.parts) == len(other.parts) && !slices.ContainsFunc(w.parts, func(p part) bool {
		return !slices.ContainsFunc(other.parts, func(q part) bool { return q.sense == p.sense && q.form == p.form })
	})
}
