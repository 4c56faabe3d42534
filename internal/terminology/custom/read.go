package custom

import (
	"context"
	"slices"
	"strings"

	"rubric/internal/dataset"
	"rubric/internal/fault"
	"rubric/internal/terminology"
	"rubric/internal/words"
)

const maxDepth = 50

type entry struct {
	code, name, parent string
	synonyms           []string
	place              string
	children           []*entry
	placed             bool
}

type list struct {
	entries []*entry
	byCode  map[string]*entry
}

func read(ctx context.Context, files []dataset.File, _ *terminology.Dictionary) (*terminology.Dictionary, error) {
	l := list{byCode: map[string]*entry{}}
	for _, f := range files {
		if err := l.addFile(ctx, f); err != nil {
			return nil, err
		}
	}
	concepts, err := l.hierarchy()
	if err != nil {
		return nil, err
	}
	return terminology.NewDictionary("", concepts, nil)
}

func (l *list) addFile(ctx context.Context, f dataset.File) error {
	table, err := dataset.Open(ctx, f, dataset.Options{Expect: []string{"code"}})
	if err != nil {
		return err
	}
	defer table.Close()
	code, name := table.Index("code"), table.Index("name", "term", "label", "description")
	parent, synonyms := table.Index("parent", "parent code"), table.Index("synonyms", "synonym")
	if code < 0 || name < 0 {
		return fault.Invalid("%s needs the columns code and name. It has %.300s.", f.Name, strings.Join(table.Names(), ", "))
	}
	return table.EachOfSome(func(row []string) error {
		cell := func(at int) string {
			if at < 0 {
				return ""
			}
			return words.Squeeze(row[at])
		}
		e := &entry{code: cell(code), name: cell(name), parent: cell(parent), place: f.Name + ", " + table.Place()}
		for synonym := range strings.FieldsFuncSeq(cell(synonyms), func(r rune) bool { return r == '|' || r == ';' }) {
			if synonym = strings.TrimSpace(synonym); synonym != "" {
				e.synonyms = append(e.synonyms, synonym)
			}
		}
		return l.add(e)
	})
}

// add lets a code have several rows, as a list with one synonym to a row does.
func (l *list) add(e *entry) error {
	key := terminology.CodeKey(e.code)
	switch other := l.byCode[key]; {
	case key == "" || e.name == "":
		return fault.Invalid("%s: an entry needs both a code and a name.", e.place)
	case strings.Contains(e.code, "|"):
		return fault.Invalid("%s: a code cannot hold |, which joins the codes of a split term.", e.place)
	case other == nil:
		l.entries, l.byCode[key] = append(l.entries, e), e
	case other.code != e.code:
		return fault.Invalid("%s: the code %s differs only in case or dots from %s (%s), so Rubric cannot tell them apart.", e.place, e.code, other.code, other.place)
	case other.name != e.name || other.parent != e.parent:
		return fault.Invalid("%s: the code %s is listed with another name or parent at %s.", e.place, e.code, other.place)
	default:
		other.synonyms = append(other.synonyms, e.synonyms...)
	}
	return nil
}

// hierarchy puts each entry after its parent, whatever the order of the rows.
func (l *list) hierarchy() ([]terminology.Concept, error) {
	var tops []*entry
	for _, e := range l.entries {
		switch parent := l.byCode[terminology.CodeKey(e.parent)]; {
		case parent == e || parent == nil && (e.parent == "" || e.parent == "NA"):
			tops = append(tops, e)
		case parent == nil:
			return nil, fault.Invalid("%s: the parent %s is not among the codes.", e.place, e.parent)
		default:
			parent.children = append(parent.children, e)
		}
	}
	var concepts []terminology.Concept
	var place func(e *entry, parent terminology.ID, depth int)
	place = func(e *entry, parent terminology.ID, depth int) {
		c := terminology.Concept{Code: e.code, Name: e.name, Level: min(depth, levelGroup), Parent: parent, Codable: true, Names: e.synonyms}
		if e.children == nil {
			c.Level = levelEntry
		}
		id := terminology.ID(len(concepts))
		concepts, e.placed = append(concepts, c), true
		for _, child := range e.children {
			if depth+1 < maxDepth {
				place(child, id, depth+1)
			}
		}
	}
	for _, e := range tops {
		place(e, terminology.None, levelTop)
	}
	if at := slices.IndexFunc(l.entries, func(e *entry) bool { return !e.placed }); at >= 0 {
		return nil, fault.Invalid("%s: the parents of %s run in a circle, or more than %d deep.", l.entries[at].place, l.entries[at].code, maxDepth)
	}
	return concepts, nil
}
