package icd10cm

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"rubric/internal/dataset"
	"rubric/internal/fault"
	"rubric/internal/terminology"
	"rubric/internal/terminology/cms"
)

// release gathers the files of an import.
type release struct {
	order     []cms.Line
	orderYear string
	tabular   tabular
	index     Index
}

func read(ctx context.Context, files []dataset.File, _ *terminology.Dictionary) (*terminology.Dictionary, error) {
	var r release
	if err := cms.ReadFiles(ctx, files, r.take); err != nil {
		return nil, err
	}
	return r.dictionary()
}

func (r *release) take(name, head string, in io.Reader) (content string, err error) {
	switch {
	case orderStart.MatchString(head):
		r.orderYear = cms.Year(name)
		r.order, err = readOrder(name, in)
		return "order files", err
	case strings.Contains(head, "<ICD10CM.tabular"):
		return "tabular lists", terminology.DecodeXML(name, in, &r.tabular)
	case strings.Contains(head, "<ICD10CM.index"):
		var file indexFile
		if err := terminology.DecodeXML(name, in, &file); err != nil {
			return "", err
		}
		return r.index.add(file), nil
	}
	return "", nil
}

func (r *release) dictionary() (*terminology.Dictionary, error) {
	if r.order == nil {
		return nil, fault.Invalid("The order file is missing. It is named like icd10cm-order-2025.txt, and comes in the zip of code descriptions.")
	}
	concepts, ids := hierarchy(r.order)
	r.tabular.annotate(concepts, ids)
	index, err := json.Marshal(r.index)
	if err != nil {
		return nil, fmt.Errorf("encode index: %w", err)
	}
	return terminology.NewDictionary(cmp.Or(r.orderYear, r.tabular.Version), concepts, map[string][]byte{indexAnnex: index})
}
