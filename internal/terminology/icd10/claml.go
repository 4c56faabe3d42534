package icd10

import (
	"bufio"
	"cmp"
	"context"
	"encoding/xml"
	"io"
	"regexp"
	"slices"
	"strings"

	"rubric/internal/dataset"
	"rubric/internal/fault"
	"rubric/internal/terminology"
	"rubric/internal/words"
)

// mostConcepts is over ten times a real release. Modifiers multiply, so a small file could ask for far more.
const mostConcepts = 500_000

type claml struct {
	Title struct {
		Version string `xml:"version,attr"`
	}
	Subdivisions []class `xml:"ModifierClass"`
	Classes      []class `xml:"Class"`
}

type reference struct {
	Code string `xml:"code,attr"`
}

// class is a chapter, block or code, or one subdivision of a modifier.
type class struct {
	Code       string      `xml:"code,attr"`
	Kind       string      `xml:"kind,attr"`
	Usage      string      `xml:"usage,attr"`
	Modifier   string      `xml:"modifier,attr"`
	Parent     reference   `xml:"SuperClass"`
	ModifiedBy []reference `xml:"ModifiedBy"`
	Rubrics    []struct {
		Kind  string `xml:"kind,attr"`
		Label label
	} `xml:"Rubric"`
}

// label is a rubric's text, with the codes that it refers to kept apart.
type label struct{ text, codes string }

func (l *label) UnmarshalXML(decoder *xml.Decoder, _ xml.StartElement) error {
	var text, codes strings.Builder
	into := &text
	for depth := 1; depth > 0; {
		token, err := decoder.Token()
		if err != nil {
			return err
		}
		switch t := token.(type) {
		case xml.StartElement:
			if depth++; t.Name.Local == "Reference" {
				into = &codes
			}
			into.WriteByte(' ')
		case xml.EndElement:
			depth, into = depth-1, &text
		case xml.CharData:
			into.Write(t)
		}
	}
	l.text, l.codes = words.Squeeze(strings.ReplaceAll(text.String(), ":", " ")), strings.Join(strings.Fields(codes.String()), ", ")
	return nil
}

func read(ctx context.Context, files []dataset.File, _ *terminology.Dictionary) (*terminology.Dictionary, error) {
	var found *terminology.Dictionary
	for _, f := range files {
		if strings.HasSuffix(strings.ToLower(f.Name), ".pdf") {
			continue
		}
		text, _, err := dataset.Text(f)
		if err != nil {
			return nil, err
		}
		d, err := parse(f.Name, text)
		if err := cmp.Or(err, text.Close(), ctx.Err()); err != nil {
			return nil, err
		}
		if d != nil && found != nil {
			return nil, fault.Invalid("%s is a second ClaML file. Import one at a time.", f.Name)
		}
		found = cmp.Or(found, d)
	}
	if found == nil {
		return nil, fault.Invalid("There is no ClaML file here. The WHO's is named like icd102019en.xml. For ICD-10-CM, the kind is icd10cm.")
	}
	return found, nil
}

var year = regexp.MustCompile(`(19|20)\d\d`)

// parse returns nil for a file that is not ClaML.
func parse(name string, text io.Reader) (*terminology.Dictionary, error) {
	in := bufio.NewReader(text)
	if start, _ := in.Peek(in.Size()); !strings.Contains(string(start), "<ClaML") {
		return nil, nil
	}
	var file claml
	if err := terminology.DecodeXML(name, in, &file); err != nil {
		return nil, err
	}
	t := tree{children: map[string][]class{}, subdivisions: map[string][]class{}}
	known := map[string]bool{}
	for _, c := range file.Classes {
		if c.Code == "" || known[c.Code] {
			return nil, fault.Invalid("%s: a class has no code, or its code %q is given twice.", name, c.Code)
		}
		known[c.Code], t.children[c.Parent.Code] = true, append(t.children[c.Parent.Code], c)
	}
	for _, c := range file.Subdivisions {
		t.subdivisions[c.Modifier] = append(t.subdivisions[c.Modifier], c)
	}
	for _, c := range t.children[""] {
		t.add(c, terminology.None, nil)
	}
	if len(t.concepts) > mostConcepts {
		return nil, fault.TooLarge("%s holds more than %d codes.", name, mostConcepts)
	}
	if t.classes != len(file.Classes) || t.classes == 0 {
		return nil, fault.Invalid("%s has no classes, or some whose parent is missing.", name)
	}
	return terminology.NewDictionary(cmp.Or(year.FindString(file.Title.Version), file.Title.Version), t.concepts, nil)
}

type tree struct {
	children, subdivisions map[string][]class
	concepts               []terminology.Concept
	classes                int
}

// add appends a class and all under it. Of the modifiers, only fourth
// characters make codes: the WHO's fifth characters are optional.
func (t *tree) add(c class, parent terminology.ID, modifiers []reference) {
	t.classes++
	id, concept := terminology.ID(len(t.concepts)), c.concept(parent)
	if parent != terminology.None {
		concept.Level = max(concept.Level, t.concepts[parent].Level)
	}
	t.concepts, modifiers = append(t.concepts, concept), slices.Concat(c.ModifiedBy, modifiers)
	for _, child := range t.children[c.Code] {
		t.add(child, id, modifiers)
	}
	for _, m := range modifiers {
		if concept.Level != LevelCategory || len(t.concepts) > min(int(id)+1, mostConcepts) {
			break
		}
		for _, sub := range t.subdivisions[m.Code] {
			if strings.HasPrefix(sub.Code, ".") {
				t.concepts = append(t.concepts, sub.under(concept, id))
			}
		}
	}
	t.concepts[id].Codable = concept.Level >= LevelCategory && len(t.concepts) == int(id)+1
}

// under makes a subdivision's code in one category. Its names mean nothing without the category's.
func (c class) under(category terminology.Concept, id terminology.ID) terminology.Concept {
	concept := c.concept(id)
	concept.Code, concept.Name = category.Code+c.Code, category.Name+": "+concept.Name
	concept.Level, concept.Codable = LevelCode, true
	for i, name := range concept.Names {
		concept.Names[i] = category.Name + ": " + name
	}
	return concept
}

// factLabels names the rubrics that are kept for the coder. An exclusion points elsewhere; it does not forbid a pair.
var factLabels = map[string]string{"exclusion": "Excludes", "coding-hint": "Note", "note": "Note"}

func (c class) concept(parent terminology.ID) terminology.Concept {
	concept := terminology.Concept{Code: c.Code, Parent: parent, Level: LevelCode}
	switch {
	case c.Kind == "chapter":
		concept.Level = LevelChapter
	case c.Kind == "block":
		concept.Level = LevelBlock
	case len(c.Code) == len("A00"):
		concept.Level = LevelCategory
	}
	for _, r := range c.Rubrics {
		cited := r.Label.text
		if r.Label.codes != "" {
			cited += " (" + r.Label.codes + ")"
		}
		switch {
		case r.Kind == "preferredLong", r.Kind == "preferred" && concept.Name == "":
			concept.Name = r.Label.text
		case r.Kind == "inclusion":
			concept.Names = append(concept.Names, r.Label.text)
		case factLabels[r.Kind] != "":
			concept.Facts = append(concept.Facts, terminology.Fact{Label: factLabels[r.Kind], Value: cited})
		}
		// A dagger code's title names the asterisk code that goes with it, and the other way round.
		if label := map[string]string{"dagger": terminology.UseAdditional, "aster": terminology.CodeFirst}[c.Usage]; label != "" && r.Kind == "preferred" && r.Label.codes != "" {
			concept.Facts = append(concept.Facts, terminology.Fact{Label: label, Value: cited})
		}
	}
	return concept
}
