package api

import (
	"rubric/internal/catalog"
	"rubric/internal/study"
	"rubric/internal/terminology"
)

// Dictionary is a loaded version of a coding system.
type Dictionary struct {
	Ref    string `json:"ref" example:"atc@2026"`
	Title  string `json:"title"`
	Codes  int32  `json:"codes"`
	Sample bool   `json:"sample" doc:"It is not for real use."`
}

func dictionaryOf(v catalog.Version) Dictionary {
	return Dictionary{v.Ref(), v.Title(), v.Codes, v.Sample}
}

// Concept is an entry of a dictionary.
type Concept struct {
	Code  string    `json:"code"`
	Name  string    `json:"name"`
	Above []Heading `json:"above,omitempty" doc:"Its ancestors on the primary path, from the top down."`
}

// Heading is a concept's ancestor.
type Heading struct {
	Code string `json:"code"`
	Name string `json:"name"`
}

func conceptOf(content *terminology.Dictionary, code string) Concept {
	out := Concept{Code: code}
	if id := content.Find(code); id != terminology.None {
		path := content.Path(id)
		out.Name = content.Concepts[id].Name
		for _, above := range path[:len(path)-1] {
			out.Above = append(out.Above, Heading{content.Concepts[above].Code, content.Concepts[above].Name})
		}
	}
	return out
}

func listDictionaries(c call, _ *struct{}) (*reply[Page[Dictionary]], error) {
	versions, err := c.Catalog.Versions(c.ctx)
	return pageOf(Paging{Limit: int32(len(versions))}, versions, func(v catalog.Version) (int64, Dictionary) { return v.ID, dictionaryOf(v) }), err
}

// Matches is the best of a search.
type Matches struct {
	Dictionary Dictionary `json:"dictionary"`
	Items      []Concept  `json:"items" nullable:"false"`
}

func (c call) dictionary(ref text) (catalog.Version, *terminology.Dictionary, error) {
	v, err := c.Catalog.Resolve(c.ctx, string(ref))
	if err != nil {
		return v, nil, err
	}
	content, err := c.Catalog.Content(c.ctx, v.ID)
	return v, content, err
}

func searchConcepts(c call, in *struct {
	Dictionary text   `query:"dictionary" required:"true" doc:"KIND or KIND@VERSION."`
	Query      string `query:"q" required:"true" doc:"A name or a code, or the start of one. Only codes that can be chosen are found."`
	Limit      int    `query:"limit" minimum:"1" maximum:"100" default:"20"`
}) (*reply[Matches], error) {
	v, content, err := c.dictionary(in.Dictionary)
	if err != nil {
		return nil, err
	}
	matches, err := c.Catalog.Search(c.ctx, v, in.Query, true, in.Limit)
	out := Matches{dictionaryOf(v), make([]Concept, len(matches))}
	for i, m := range matches {
		out.Items[i] = conceptOf(content, content.Concepts[m.Concept].Code)
	}
	return &reply[Matches]{out}, err
}

// Question is a term to code now. It is not stored, and no language model sees it.
type Question struct {
	Dictionary text `json:"dictionary" doc:"KIND or KIND@VERSION."`
	Wording
}

// Answer is what a new study would make of a term.
type Answer struct {
	Dictionary Dictionary  `json:"dictionary"`
	State      string      `json:"state" enum:"auto,deferred"`
	Code       string      `json:"code,omitempty" doc:"Only if it is auto-accepted."`
	Suggestion string      `json:"suggestion,omitempty"`
	Confidence float64     `json:"confidence"`
	Entropy    float64     `json:"entropy"`
	Candidates []Candidate `json:"candidates" nullable:"false"`
	Reasons    []string    `json:"reasons,omitempty" doc:"Why it would wait for a coder."`
}

const answerCandidates = 5

func codeNow(c call, in *struct{ Body Question }) (*reply[Answer], error) {
	q := in.Body
	v, content, err := c.dictionary(q.Dictionary)
	if err != nil {
		return nil, err
	}
	p, reasons, err := c.Studies.CodeNow(c.ctx, v, terminology.Term{Verbatim: q.Verbatim, Route: q.Route, Indication: q.Indication, Form: q.Form, Dose: q.Dose})
	if err != nil {
		return nil, err
	}
	out := Answer{
		Dictionary: dictionaryOf(v), State: study.Deferred, Suggestion: p.Suggestion(), Confidence: p.Confidence, Entropy: p.Entropy,
		Candidates: candidatesOf(content, p.Candidates[:min(len(p.Candidates), answerCandidates)]), Reasons: reasons,
	}
	if len(reasons) == 0 {
		out.State, out.Code = study.Auto, p.Suggestion()
	}
	return &reply[Answer]{out}, nil
}
