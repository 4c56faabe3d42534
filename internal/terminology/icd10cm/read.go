package icd10cm

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"strings"

	"rubric/internal/dataset"
	"rubric/internal/fault"
	"rubric/internal/terminology"
)

// release gathers the files of an import. Their names change every year, so each is known by its content.
type release struct {
	sources map[string]string // the file that gave each kind of content
	order   []orderLine
	tabular tabular
	index   Index
}

// The kinds of content, as messages name them.
const (
	orderContent   = "order files"
	tabularContent = "tabular lists"
)

func read(ctx context.Context, files []dataset.File, _ *terminology.Dictionary) (*terminology.Dictionary, error) {
	r := release{sources: map[string]string{}}
	for _, f := range files {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if err := r.addFile(f); err != nil {
			return nil, err
		}
	}
	return r.dictionary()
}

func (r *release) addFile(f dataset.File) error {
	// The publishers' zips also hold guides and schemas.
	if skipped.MatchString(f.Name) {
		return nil
	}
	text, _, err := dataset.Text(f)
	if err != nil {
		return err
	}
	defer text.Close()
	return r.add(f.Name, text)
}

var (
	skipped = regexp.MustCompile(`(?i)\.(pdf|xsd|xlsx?|docx?)$`)
	year    = regexp.MustCompile(`20\d\d`)
)

// add reads one file, and passes over one that it does not recognise.
func (r *release) add(name string, text io.Reader) error {
	in := bufio.NewReader(text)
	start, _ := in.Peek(in.Size()) // an error comes again when the file is read
	var content string
	var err error
	switch head := string(start); {
	case orderStart.MatchString(head):
		content = orderContent
		r.order, err = readOrder(name, in)
	case strings.Contains(head, "<ICD10CM.tabular"):
		content, err = tabularContent, terminology.DecodeXML(name, in, &r.tabular)
	case strings.Contains(head, "<ICD10CM.index"):
		var file indexFile
		if err = terminology.DecodeXML(name, in, &file); err == nil {
			content = r.index.add(file)
		}
	default:
		return nil
	}
	if other, ok := r.sources[content]; ok && err == nil {
		return fault.Invalid("%s and %s are both %s. Import one of each.", other, name, content)
	}
	r.sources[content] = name
	return err
}

func (r *release) dictionary() (*terminology.Dictionary, error) {
	source := r.sources[orderContent]
	if source == "" {
		return nil, fault.Invalid("The order file is missing. It is named like icd10cm-order-2025.txt, and comes in the zip of code descriptions.")
	}
	concepts, ids := hierarchy(r.order)
	r.tabular.annotate(concepts, ids)
	index, err := json.Marshal(r.index)
	if err != nil {
		return nil, fmt.Errorf("encode index: %w", err)
	}
	// The order file does not state its year, but its name does.
	version := cmp.Or(year.FindString(source[strings.LastIndex(source, "/")+1:]), r.tabular.Version)
	return terminology.NewDictionary(version, concepts, map[string][]byte{indexAnnex: index})
}
