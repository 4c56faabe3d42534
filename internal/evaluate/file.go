package evaluate

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"rubric/internal/dataset"
	"rubric/internal/fault"
	"rubric/internal/terminology"
	"rubric/internal/words"
)

// maxRows bounds the memory that a labelled file takes.
const maxRows = 2_000_000

// Read reads a file of `verbatim` and `gold`, and perhaps `route`, `indication` and `frequency`.
func Read(ctx context.Context, file dataset.File) ([]Row, error) {
	t, err := dataset.Open(ctx, file, dataset.Options{Expect: []string{"verbatim"}})
	if err != nil {
		return nil, err
	}
	defer t.Close()
	verbatim, route, indication, gold := t.Index("verbatim"), t.Index("route"), t.Index("indication"), t.Index("gold")
	if verbatim < 0 || gold < 0 {
		return nil, fault.Invalid("%s needs columns named verbatim and gold.", file.Name)
	}
	return ReadRows(t, file.Name, func(cells []string) (terminology.Term, string) {
		return terminology.Term{Verbatim: cell(cells, verbatim), Route: cell(cells, route), Indication: cell(cells, indication)}, cells[gold]
	})
}

func cell(cells []string, i int) string {
	if i < 0 {
		return ""
	}
	return words.Squeeze(cells[i])
}

// ReadRows reads an open table, given how a row holds a term and its codes. A
// row with no verbatim or no code is no label, and is left out.
func ReadRows(t *dataset.Table, name string, label func(cells []string) (terminology.Term, string)) ([]Row, error) {
	var rows []Row
	frequency := t.Index("frequency")
	err := t.Each(func(cells []string) error {
		term, codes := label(cells)
		row := Row{Term: term}
		for code := range strings.SplitSeq(codes, "|") {
			if code = words.Squeeze(code); code != "" {
				row.Gold = append(row.Gold, code)
			}
		}
		if term.Verbatim == "" || len(row.Gold) == 0 {
			return nil
		}
		count, err := strconv.ParseFloat(cmp.Or(cell(cells, frequency), "1"), 64)
		if err != nil || count < 1 || count > math.MaxInt32 || count != math.Trunc(count) {
			return fault.Invalid("%s, %s: the frequency %q is not a count. Write a whole number from 1, with no separators.", name, t.Place(), cells[frequency])
		}
		if len(rows) == maxRows {
			return fault.TooLarge("%s has more than %d labelled rows. Give a random sample of them.", name, maxRows)
		}
		row.Frequency = int(count)
		rows = append(rows, row)
		return nil
	})
	if err != nil {
		return nil, err
	}
	if len(rows) == 0 {
		return nil, fault.Invalid("%s has no row with both a verbatim and a code.", name)
	}
	return rows, nil
}

// WriteErrors lists the terms that are wrong at the scoring level, those that
// the threshold accepts first, and then the most confident.
func WriteErrors(w io.Writer, format string, system *terminology.System, d *terminology.Dictionary, outcomes []Outcome, threshold float64) error {
	var meta dataset.Meta
	for name := range strings.FieldsSeq("state verbatim route indication frequency gold gold_term suggestion suggestion_term confidence entropy gold_rank reasons") {
		meta.Columns = append(meta.Columns, dataset.Column{Name: name})
	}
	out, err := dataset.NewWriter(format, w, meta)
	if err != nil {
		return err
	}
	for _, o := range Wrong(outcomes, system.ScoringLevel, threshold) {
		p, rank := o.Prediction, ""
		if o.Rank > 0 {
			rank = strconv.Itoa(o.Rank)
		} else if o.Pruned {
			rank = "pruned"
		}
		err := out.Write([]string{
			o.state(threshold), o.Term.Verbatim, o.Term.Route, o.Term.Indication, strconv.Itoa(o.Frequency),
			strings.Join(o.Gold, "|"), Names(d, o.Gold...), p.Suggestion(), Names(d, p.Suggestion()),
			fmt.Sprintf("%.3f", p.Confidence), fmt.Sprintf("%.3f", p.Entropy), rank, strings.Join(p.Reasons(threshold), " "),
		})
		if err != nil {
			return err
		}
	}
	return out.Close()
}

// Wrong returns the outcomes that are wrong at a level, the worst first.
func Wrong(outcomes []Outcome, level int, threshold float64) []Outcome {
	wrong := slices.DeleteFunc(slices.Clone(outcomes), func(o Outcome) bool { return o.Right[level] })
	slices.SortStableFunc(wrong, func(a, b Outcome) int {
		return cmp.Or(cmp.Compare(a.state(threshold), b.state(threshold)), cmp.Compare(b.Prediction.Confidence, a.Prediction.Confidence))
	})
	return wrong
}

func (o Outcome) state(threshold float64) string {
	if o.Prediction.Accepted(threshold) {
		return "auto"
	}
	return "deferred"
}

// Names joins the names of those codes that the dictionary has.
func Names(d *terminology.Dictionary, codes ...string) string {
	var names []string
	for _, code := range codes {
		if id := d.Find(code); id != terminology.None {
			names = append(names, d.Concepts[id].Name)
		}
	}
	return strings.Join(names, "|")
}
