package whodrug

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"rubric/internal/terminology"
	"rubric/internal/terminology/medicine"
	"rubric/internal/words"
)

// qualifier is what WHODrug adds to a trade name that stands for several products: their ingredients or drug code.
var qualifier = regexp.MustCompile(`\s*(\[.*\]|/\d+/)$`)

type rules struct {
	d *terminology.Dictionary
	// lexicon knows no drug of WHODrug's. It takes strength, form and route off a verbatim.
	lexicon *medicine.Lexicon
	names   []terminology.Name
	byName  map[string][]terminology.ID
	classes map[string][]string // by drug code
}

func newRules(d, _ *terminology.Dictionary) (terminology.Rules, error) {
	r := &rules{d: d, lexicon: medicine.NewLexicon(), byName: map[string][]terminology.ID{}, classes: map[string][]string{}}
	r.lexicon.Seal()
	for i, c := range d.Concepts {
		if !c.Codable {
			continue
		}
		id := terminology.ID(i)
		for _, key := range slices.Compact([]string{words.Key(c.Name), words.Key(qualifier.ReplaceAllString(c.Name, ""))}) {
			r.byName[key] = append(r.byName[key], id)
		}
		drug, class, _ := strings.Cut(c.Code, "-")
		r.names, r.classes[drug] = append(r.names, terminology.Name{Text: c.Name, Concept: id}), append(r.classes[drug], class)
	}
	delete(r.byName, "")
	return r, nil
}

func (r *rules) Names() []terminology.Name { return r.names }

func (r *rules) Tokens(text string) []string { return medicine.Tokens(text) }

// Narrow drops the dose, which chooses between substances' codes but not between classes.
func (r *rules) Narrow(t terminology.Term) terminology.Term {
	if t.Dose = ""; t.Form != "" && len(r.read(t).named) < 2 {
		t.Form = ""
	}
	return t
}

func (r *rules) Read(t terminology.Term) terminology.Reading { return r.read(t) }

type reading struct {
	*rules
	verbatim medicine.Verbatim
	use      medicine.Use
	text     string
	named    []terminology.ID
	whole    bool // the verbatim is their name as it stands, not only without its strength and form
}

func (r *rules) read(t terminology.Term) *reading {
	v := r.lexicon.Read(t.Verbatim)
	x := &reading{rules: r, verbatim: v, use: medicine.NewUse(v, t.Route, t.Form, "", t.Indication), text: t.Verbatim}
	if x.named = r.byName[words.Key(t.Verbatim)]; x.named != nil {
		x.whole = true
	} else {
		x.named = r.byName[words.Key(v.Query)]
	}
	return x
}

func (x *reading) Plan() terminology.Plan {
	query := x.verbatim.Query
	if x.whole || query == "" {
		query = x.text
	}
	return terminology.Plan{
		Query: query, Proposals: x.named, Settled: x.named != nil, Lexical: true,
		Setting: fmt.Sprint(x.use.Route, x.verbatim.Negation, x.verbatim.Doubt),
	}
}

func (x *reading) Judge(candidates []terminology.Evidence) terminology.Judgement {
	none := terminology.Features{{Name: "none", Value: 1}}
	none.Flag("none.named", x.named != nil)
	j := terminology.Judgement{None: none, Objections: x.objections()}
	for _, e := range candidates {
		j.Verdicts = append(j.Verdicts, x.verdict(e))
	}
	return j
}

func (x *reading) objections() (all []string) {
	v := x.verbatim
	if x.whole {
		return nil
	}
	if word := v.Negation + v.Doubt; word != "" {
		all = append(all, fmt.Sprintf("%q leaves it in doubt whether this was taken.", word))
	}
	if v.Alternatives || v.TooLong || len(v.Corrections) > 0 || len(v.Milligrams) > 1 || slices.ContainsFunc(v.Unknown, func(u medicine.Unknown) bool { return !strings.Contains(words.Key(v.Query), words.Key(u.Word)) }) {
		all = append(all, "The verbatim says more than one drug's name, strength and form.")
	}
	return all
}

func (x *reading) verdict(e terminology.Evidence) (v terminology.Verdict) {
	concept := x.d.Concepts[e.Concept]
	switch {
	case !slices.Contains(x.named, e.Concept):
		v.Features.Add("name.grams", e.Gram)
		v.Features.Add("name.bm25", e.BM25)
		v.Objection = "Its name is only like the verbatim."
	case x.whole:
		v.Features.Add("name.whole", 1)
	default:
		v.Features.Add("name.stripped", 1)
	}
	own := words.Tokens(concept.Name)
	for _, word := range words.Tokens(x.Plan().Query) {
		if slices.Contains(own, word) {
			v.Matched = append(v.Matched, word)
		} else {
			v.Unmatched = append(v.Unmatched, word)
		}
	}
	drug, class, _ := strings.Cut(concept.Code, "-")
	if class == "" {
		return v
	}
	fit, total := x.use.Fit(class), 0.0
	for _, other := range x.classes[drug] {
		total += x.use.Fit(other).Weight
	}
	if v.Features.Add("class.log_share", math.Log(fit.Weight/total)); fit.WrongRoute && v.Objection == "" {
		v.Objection = "Its class is not given by this route."
	}
	return v
}
