package align

import (
	"fmt"
	"slices"
	"strings"

	"rubric/internal/learn"
)

// rule applies the approved synonyms and the never-autocode list, and reports
// whether a synonym has decided the term.
func (r *recall) rule() bool {
	rulings := r.Memory.Rulings(r.whole.Verbatim, r.p.Name)
	if slices.ContainsFunc(rulings, (*learn.Lesson).Bars) {
		r.barBy("The verbatim is on the never-autocode list.")
		return false
	}
	// The synonyms that say most about the context speak for it.
	var best []*learn.Lesson
	most, stated := 0, 0
	for _, l := range rulings {
		n, fits := r.fitsContext(l)
		if !fits || n < most || learn.Wording(l.Term.Verbatim) != learn.Wording(r.whole.Verbatim) || !r.usable(l) {
			continue
		}
		if n > most {
			best, most = nil, n
		}
		best = append(best, l)
	}
	if best == nil {
		return false
	}
	l := best[0]
	for _, part := range contextOf(r.whole) {
		if part != "" {
			stated++
		}
	}
	if at := slices.IndexFunc(best, func(other *learn.Lesson) bool { return !slices.Equal(other.Codes, l.Codes) }); at >= 0 {
		r.barBy(fmt.Sprintf("Approved synonyms disagree: %s or %s.", strings.Join(l.Codes, " + "), strings.Join(best[at].Codes, " + ")))
		return false
	} else if stated > most && r.contextChooses(l) {
		r.barBy(fmt.Sprintf("An approved synonym says %s, but this route or indication may call for another code.", l.Codes[0]))
		return false
	}
	r.lead(l.Codes[0], 1, SourceSynonym)
	r.p.Synonym = l.Synonym
	return true
}

func (r *recall) barBy(reason string) {
	r.bars, r.edit().Barred = append(r.bars, reason), true
}

// fitsContext counts the parts of the context that a synonym states. Those
// that it leaves blank may be anything.
func (r *recall) fitsContext(l *learn.Lesson) (stated int, fits bool) {
	given := contextOf(r.whole)
	for i, part := range contextOf(l.Term) {
		if part == "" {
			continue
		}
		if stated++; learn.Wording(part) != learn.Wording(given[i]) {
			return 0, false
		}
	}
	return stated, true
}

// contextChooses reports whether context that a synonym knows nothing of may
// favour another code of the same thing, as a stroke does for aspirin.
func (r *recall) contextChooses(l *learn.Lesson) bool {
	agreed := !r.dissents(l)
	if agreed && r.p.Eligible() || len(l.Codes) > 1 || !slices.Contains(r.reading().Plan().Proposals, r.Dictionary.Find(l.Codes[0])) {
		return false
	}
	if !agreed && r.traits(r.term, r.reading()).Leader != l.Traits.Leader {
		return true
	}
	// An indication that the rules cannot read may still choose.
	return (r.p.Eligible() || l.Term.Indication == "" && r.term.Indication != "") && r.hasTwin(l.Codes[0])
}
