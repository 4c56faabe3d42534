package study

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"rubric/internal/account"
	"rubric/internal/dataset"
	"rubric/internal/store"
)

// What can happen to a row between two deliveries.
const (
	RowNew      = "new"
	RowReopened = "reopened" // its verbatim or context changed
	RowChanged  = "changed"
	RowGone     = "gone"
)

// examplesOfEach is how many rows of each kind a preview shows.
const examplesOfEach = 15

// Changes is how a file differs from its dataset's present delivery.
type Changes struct {
	SameFile  bool `json:"same_file,omitempty"`
	New       int  `json:"new"`
	Changed   int  `json:"changed"`
	Reopened  int  `json:"reopened"` // of the changed
	Gone      int  `json:"gone"`
	Unchanged int  `json:"unchanged"`
	// Key names the columns that identify a record. Without one, an edited row counts as gone and new.
	Key            []string  `json:"key,omitempty"`
	AddedColumns   []string  `json:"added_columns,omitempty"`
	RemovedColumns []string  `json:"removed_columns,omitempty"`
	Examples       []Example `json:"examples,omitempty"`
}

// Example is one row that differs.
type Example struct {
	Kind     string     `json:"kind"`
	Row      int32      `json:"row"` // in the old file if it is gone
	Key      string     `json:"key"`
	Verbatim string     `json:"verbatim"`
	Cells    []CellEdit `json:"cells,omitempty"`
}

// CellEdit is a value that changed.
type CellEdit struct {
	Column string `json:"column"`
	Was    string `json:"was"`
	Now    string `json:"now"`
}

func (c Changes) String() string {
	if c.SameFile {
		return "the same file as before"
	}
	return fmt.Sprintf("%d new, %d changed (%d in verbatim or context), %d gone, %d unchanged", c.New, c.Changed, c.Reopened, c.Gone, c.Unchanged)
}

// Compare says what delivering a file would change, and changes nothing. It
// returns nil if the file would be its dataset's first.
func (s *Service) Compare(ctx context.Context, by account.User, in Delivery) (changes *Changes, err error) {
	table, sum, err := in.open(ctx, by)
	if err != nil {
		return nil, err
	}
	defer table.Close()
	d, found, err := s.Find(ctx, by, in.Study, in.Domain)
	if !found || d.DeliveryID == nil {
		return nil, err
	}
	if err := in.suits(d); err != nil {
		return nil, err
	}
	present, err := Present(ctx, s.DB.Queries, d)
	if err != nil || present.is(sum, in.Mapping) {
		return &Changes{SameFile: true, Unchanged: int(present.Records)}, err
	}
	c, err := newComparison(ctx, s.DB.Queries, present, table.Meta, in, func(store.RecordsAfterRow) {})
	if err != nil {
		return nil, err
	}
	err = table.Each(func(cells []string) error {
		if c.after.add(cells); len(c.after.rows)%stepCells == 0 && in.Progress != nil {
			return in.Progress(len(c.after.rows))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	c.pair()
	return &c.Changes, c.illustrate(ctx, s.DB.Queries, present, in)
}

// Find returns the dataset that a study's name and a domain lead to, if there is one that the user may see.
func (s *Service) Find(ctx context.Context, by account.User, name, domain string) (d Dataset, found bool, err error) {
	study, err := s.DB.StudyByName(ctx, name)
	if store.Missing(err) {
		return d, false, nil
	} else if err != nil {
		return d, false, err
	}
	datasets, err := s.Datasets(ctx, by, study.ID)
	if at := slices.IndexFunc(datasets, func(d Dataset) bool { return strings.EqualFold(d.Domain, domain) }); at >= 0 {
		return datasets[at], true, nil
	}
	return d, false, err
}

// illustrate reads again the first rows that differ, as only their digests were kept.
func (c *comparison) illustrate(ctx context.Context, q *store.Queries, present Stored, in Delivery) error {
	table, err := dataset.Open(ctx, in.File, in.options())
	if err != nil {
		return err
	}
	defer table.Close()
	old := func(position int32) ([]string, error) {
		records, err := q.RecordsAfter(ctx, present.ID, position-1, 1)
		if err != nil {
			return nil, err
		}
		return records[0].Cells, nil
	}
	left := map[string]int{RowNew: min(c.New, examplesOfEach), RowReopened: min(c.Reopened, examplesOfEach), RowChanged: min(c.Changed-c.Reopened, examplesOfEach)}
	for i := 0; left[RowNew]+left[RowReopened]+left[RowChanged] > 0; i++ {
		cells, err := table.Next()
		if err != nil {
			return err
		}
		row := c.after.rows[i]
		kind := c.kind(row)
		if left[kind] == 0 {
			continue
		}
		left[kind]--
		example := c.after.example(kind, row, cells)
		if kind != RowNew {
			was, err := old(row.partner)
			if err != nil {
				return err
			}
			example.Cells = c.edits(table.Names(), was, cells)
		}
		c.Examples = append(c.Examples, example)
	}
	shown := 0
	for _, row := range c.before.rows {
		if row.partner == 0 && shown < examplesOfEach {
			cells, err := old(row.position)
			if err != nil {
				return err
			}
			c.Examples, shown = append(c.Examples, c.before.example(RowGone, row, cells)), shown+1
		}
	}
	order := []string{RowReopened, RowChanged, RowGone, RowNew}
	slices.SortStableFunc(c.Examples, func(a, b Example) int { return slices.Index(order, a.Kind) - slices.Index(order, b.Kind) })
	return nil
}

func (s *side) example(kind string, row digest, cells []string) Example {
	var key []string
	for _, at := range s.key {
		key = append(key, brief(cells[at]))
	}
	return Example{Kind: kind, Row: row.position, Key: strings.Join(key, " · "), Verbatim: brief(s.mapping.Term(cells).Verbatim)}
}

func (c *comparison) edits(names, was, now []string) (edits []CellEdit) {
	for i, at := range c.after.shared {
		if a, b := strings.TrimSpace(was[c.before.shared[i]]), strings.TrimSpace(now[at]); a != b {
			edits = append(edits, CellEdit{names[at], brief(a), brief(b)})
		}
	}
	return edits
}

// brief shortens a value that is only shown.
func brief(cell string) string {
	if short := fmt.Sprintf("%.120s", cell); short != cell {
		return short + "…"
	}
	return cell
}
