package medicine

import (
	"slices"
	"strings"
)

// unknown decides how much a word that nothing explains matters, from where it stands.
func (r *reader) unknown(i int) {
	s := r.spans[i]
	text, kind := spell(s.tokens), InName
	if t := s.tokens[0]; t.typed != "" {
		text = t.typed
	}
	// A trade name that is followed by its substance in brackets: "Serdep (fluoxetine)".
	glossed := !r.named && slices.ContainsFunc(r.spans[i:], func(o span) bool {
		return o.ingredient != nil && o.tokens[0].bracket && !r.x.Mineral(o.ingredient.Substance)
	})
	plain := s.listed.role == roleOrdinary || len(text) <= shortWord
	joinsNext := i+1 < len(r.spans) && r.spans[i+1].names() && r.spans[i+1].tokens[0].joined ||
		i+2 < len(r.spans) && r.spans[i+1].listed.role == roleJoin && r.spans[i+2].names()
	switch {
	case r.purpose && !hasStem(text):
		r.Purpose += text + " "
		return
	case r.before(i) == roleOr && r.named && !r.tail:
		r.Alternatives = true
	case r.otherName(i):
		kind = Remark
	case s.listed.role == roleVariant && !r.tail, hasStem(text) && !r.restating && !glossed:
		kind = Added
	case (r.named && r.joined(i) || joinsNext) && (!r.tail || !plain):
		kind = Added
	case glossed, r.maker(i), r.named && (r.tail || s.tokens[0].bracket):
		kind = Remark
	}
	if kind != Remark || !r.tail {
		r.query = append(r.query, text)
	}
	r.Unknown = append(r.Unknown, Unknown{text, kind, s.listed.role == roleOrdinary || isCondition(text)})
}

// otherName reports whether span i is in a bracket that only lists trade names
// of the substance before it, as in "amoxicillin (Amoxil/Ospamox)".
func (r *reader) otherName(i int) bool {
	if len(r.Ingredients) == 0 || r.spans[i].listed.role == roleVariant || !r.spans[i].tokens[0].bracket {
		return false
	}
	start := i
	for start > 0 && r.spans[start-1].tokens[0].bracket && !r.spans[start].tokens[0].paused {
		start--
	}
	return !r.spans[start].tokens[0].joined && !slices.ContainsFunc(r.spans[start:i], func(s span) bool {
		return s.ingredient != nil || s.listed.role == roleJoin
	})
}

// maker reports whether span i stands where a generic's name has its maker:
// between the substance and the strength. The name of a salt or an acid does too.
func (r *reader) maker(i int) bool {
	t := r.spans[i].tokens[0]
	if i == 0 || i+1 == len(r.spans) || !r.spans[i+1].tokens[0].number || len(r.Ingredients) == 0 || r.x.knows(t) {
		return false
	}
	chemical := slices.ContainsFunc([]string{"at", "id", "in", "il", "ol", "ic"}, func(end string) bool { return strings.HasSuffix(t.key, end) })
	before := r.spans[i-1]
	return len(t.text) >= shortWord && !chemical && (before.ingredient != nil || before.salt) && !r.x.Mineral(r.Ingredients[len(r.Ingredients)-1].Substance)
}
