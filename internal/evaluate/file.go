package evaluate

import (
	"cmp"
	"context"
	"errors"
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

// Columns names a labelled file's columns where they are not `verbatim`,
// `route`, `indication` and `gold`.
type Columns struct {
	Verbatim, Route, Indication, Gold string
}

// Read reads a labelled file. A row with no verbatim or no code is no label, and is left out.
func Read(ctx context.Context, file dataset.File, columns Columns) ([]Row, error) {
	verbatimName, goldName := cmp.Or(columns.Verbatim, "verbatim"), cmp.Or(columns.Gold, "gold")
	t, err := dataset.Open(ctx, file, dataset.Options{Expect: []string{verbatimName, goldName}})
	if err != nil {
		return nil, err
	}
	defer t.Close()
	for _, name := range []string{verbatimName, goldName, columns.Route, columns.Indication} {
		if name != "" && t.Index(name) < 0 {
			return nil, fault.Invalid("%s has no column named %q. Its columns are %s.", file.Name, name, strings.Join(t.Names(), ", "))
		}
	}
	verbatim, gold, frequency := t.Index(verbatimName), t.Index(goldName), t.Index("frequency")
	route, indication := t.Index(cmp.Or(columns.Route, "route")), t.Index(cmp.Or(columns.Indication, "indication"))

	var rows []Row
	for {
		cells, err := t.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		cell := func(i int) string {
			if i < 0 {
				return ""
			}
			return words.Squeeze(cells[i])
		}
		row := Row{
			Term: terminology.Term{Verbatim: cell(verbatim), Route: cell(route), Indication: cell(indication)},
			Gold: strings.Fields(strings.ReplaceAll(cell(gold), "|", " ")),
		}
		if row.Term.Verbatim == "" || len(row.Gold) == 0 {
			continue
		}
		count, err := strconv.ParseFloat(cmp.Or(cell(frequency), "1"), 64)
		if err != nil || count < 1 || count > math.MaxInt32 || count != math.Trunc(count) {
			return nil, fault.Invalid("%s, %s: the frequency %q is not a count. Write a whole number from 1, with no separators.", file.Name, t.Place(), cell(frequency))
		}
		row.Frequency = int(count)
		rows = append(rows, row)
	}
	if len(rows) == 0 {
		return nil, fault.Invalid("%s has no row with both a verbatim and a code.", file.Name)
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
