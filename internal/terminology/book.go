package terminology

// What a system codes in a clinical note.
const (
	Diagnosis = "diagnosis"
	Procedure = "procedure"
)

// The labels of the facts that say which codes go together. Their text names other codes.
const (
	Excludes1     = "Excludes1" // never coded together
	CodeFirst     = "Code first"
	UseAdditional = "Use additional code"
)

// Book is a dictionary as a coder of notes uses it: an alphabetic index to
// look a lead term up in, and a tabular list for the remaining characters.
type Book struct {
	Entries []IndexEntry
	// Complete descends from a concept to the billable code that best fits an English text, or returns None.
	Complete func(id ID, text string) ID
}

// IndexEntry is one way to a concept.
type IndexEntry struct {
	// Path holds a main term and its sub-terms. In each, single words between
	// commas are alternatives, and words in brackets may be left out.
	Path []string
	// Via is the reference that was followed, if one was.
	Via string
	// Title marks a name from the tabular list, whose Path is that name alone.
	Title   bool
	Concept ID
}

// TitleEntries returns an entry for each name of the concepts that keep accepts.
func TitleEntries(d *Dictionary, keep func(Concept) bool) []IndexEntry {
	var entries []IndexEntry
	for i, c := range d.Concepts {
		if keep(c) {
			for _, name := range append([]string{c.Name}, c.Names...) {
				entries = append(entries, IndexEntry{Path: []string{name}, Title: true, Concept: ID(i)})
			}
		}
	}
	return entries
}
