package terminology

// Term is a verbatim with the context that bears on its code.
type Term struct {
	Verbatim   string `json:"verbatim"`
	Route      string `json:"route,omitempty"`
	Indication string `json:"indication,omitempty"`
	Form       string `json:"form,omitempty"`
	Dose       string `json:"dose,omitempty"`
}

// Rules is a system's part in the pipeline. It is safe for concurrent use,
// and gives the same answer for the same term every time.
type Rules interface {
	// Names lists what BM25 and n-gram search look through.
	Names() []Name
	// Tokens splits a name or a query into the words that those searches compare.
	Tokens(text string) []string
	// Narrow drops the context that cannot change a term's code, so that
	// records which differ only there become one term.
	Narrow(Term) Term
	// Read interprets a term.
	Read(Term) Reading
}

// Name is a text that leads to a codable concept.
type Name struct {
	Text    string
	Concept ID
}

// Reading is one term as a system's rules understand it.
type Reading interface {
	// Plan says what to look for (stage 1).
	Plan() Plan
	// Judge verifies the candidates (stage 2) and describes them for the
	// ranker (stage 3). They may come from any source, a language model included.
	Judge(candidates []Evidence) Judgement
}

// Plan is what the rules want from candidate search.
type Plan struct {
	// Query is the part of the verbatim that names the thing, without
	// strength, form or side. Coders' decisions are remembered under it.
	Query string
	// Setting is what else bears on the code, as the rules understand it: the
	// route, say. A decision codes another term by itself only if this is equal too.
	Setting string
	// Proposals are the codable concepts that the rules found by themselves.
	Proposals []ID
	// Settled says that the proposals account for the whole verbatim, so that
	// searching would add nothing but time.
	Settled bool
	// Lexical says that no meaning is left for dense search to find, which
	// saves most of the time. BM25 and n-gram search still run.
	Lexical bool
}

// Evidence is a candidate, with how each source found it. A score is in
// (0, 1], or 0 where that source did not return the candidate.
type Evidence struct {
	Concept  ID
	Proposed bool
	BM25     float64
	Gram     float64
	Dense    float64
	// Names holds the positions in Rules.Names that the lexical searches hit.
	Names []int32
}

// Judgement is the rules' view of a term and its candidates.
type Judgement struct {
	Verdicts []Verdict // one per candidate, in order
	None     []Feature // describes "none of these"
	// Objections stop the term from being auto-accepted whatever leads.
	// Each is a sentence for the coder.
	Objections []string
}

// Verdict is the rules' view of one candidate.
type Verdict struct {
	Features  Features
	Pruned    string   // why the text contradicts it; it then gets no probability
	Objection string   // why it may be suggested but not auto-accepted
	Matched   []string // the verbatim's words that it explains
	Unmatched []string // and those that it does not
}

// Feature is one input to the ranker. Its name describes a kind of evidence
// and never holds a word of the verbatim.
type Feature struct {
	Name  string
	Value float64
}

// Features describes one option.
type Features []Feature

// Add appends a feature, unless its value is 0.
func (f *Features) Add(name string, value float64) {
	if value != 0 {
		*f = append(*f, Feature{name, value})
	}
}

// Flag adds a feature that is 1 where it holds.
func (f *Features) Flag(name string, holds bool) {
	if holds {
		f.Add(name, 1)
	}
}
