package dataset

import (
	"encoding/json"
	"io"
	"math"
	"slices"
	"time"

	"github.com/parquet-go/parquet-go"
)

// parquetGroupCells bounds memory: a row group is held whole until it is written.
const parquetGroupCells = 2_000_000

// orderedGroup keeps the table's column order, where parquet.Group sorts by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

func writeParquet(w io.Writer, s *spool) error {
	s.nameUniquely()
	s.noteSpecialMissing()
	root, labels := orderedGroup{Group: parquet.Group{}}, map[string]string{}
	values := make([]func(string) parquet.Value, len(s.Columns))
	for i, c := range s.Columns {
		var node parquet.Node
		node, values[i] = parquetColumn(c, s.seen[i])
		root.Group[c.Name], labels[c.Name] = parquet.Optional(node), c.Label
		root.fields = append(root.fields, parquet.Group{c.Name: root.Group[c.Name]}.Fields()...)
	}
	labelsJSON, err := json.Marshal(labels)
	if err != nil {
		return err
	}
	out := parquet.NewWriter(w, parquet.NewSchema("dataset", root), parquet.Compression(&parquet.Snappy),
		parquet.MaxRowsPerRowGroup(int64(parquetGroupCells/max(1, len(s.Columns)))), parquet.PageBufferSize(64<<10),
		parquet.KeyValueMetadata("label", s.Label), parquet.KeyValueMetadata("column_labels", string(labelsJSON)))
	const batchRows = 64
	batch := make([]parquet.Row, 0, batchRows)
	flush := func() error {
		_, err := out.WriteRows(batch)
		batch = batch[:0]
		return err
	}
	err = s.each(func(cells []string) error {
		batch = batch[:len(batch)+1]
		row := slices.Grow(batch[len(batch)-1][:0], len(cells))
		for i, cell := range cells {
			if c := &s.Columns[i]; cell == "" || (c.Type.Numeric() || c.Serial) && specialMissing(cell) {
				row = append(row, parquet.NullValue().Level(0, 0, i))
			} else {
				row = append(row, values[i](cell).Level(0, 1, i))
			}
		}
		if batch[len(batch)-1] = row; len(batch) < batchRows {
			return nil
		}
		return flush()
	})
	if err != nil {
		return err
	}
	if err := flush(); err != nil {
		return err
	}
	return out.Close()
}

func parquetColumn(c Column, seen survey) (parquet.Node, func(string) parquet.Value) {
	number := func(cell string) float64 { x, _ := parseNumber(cell); return x }
	moment := func(cell string) time.Time { t, _ := time.Parse(serials[c.Type].layout, cell); return t }
	switch {
	case c.Type == Boolean:
		return parquet.Leaf(parquet.BooleanType), func(cell string) parquet.Value { return parquet.BooleanValue(cell == "true") }
	case c.Type == Integer:
		return parquet.Int(64), func(cell string) parquet.Value { return parquet.Int64Value(int64(number(cell))) }
	case c.Type.Numeric():
		return parquet.Leaf(parquet.DoubleType), func(cell string) parquet.Value { return parquet.DoubleValue(number(cell)) }
	case c.Serial && !seen.counts && c.Type == Date:
		return parquet.Date(), func(cell string) parquet.Value {
			return parquet.Int32Value(int32(math.Floor(float64(moment(cell).Unix()) / 86400)))
		}
	case c.Serial && !seen.counts && c.Type == DateTime:
		return parquet.TimestampAdjusted(parquet.Microsecond, false), func(cell string) parquet.Value {
			return parquet.Int64Value(moment(cell).UnixMicro())
		}
	}
	return parquet.Encoded(parquet.String(), &parquet.RLEDictionary), func(cell string) parquet.Value { return parquet.ByteArrayValue([]byte(cell)) }
}
