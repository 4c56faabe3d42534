package study

import (
	"cmp"
	"context"
	"hash/maphash"
	"slices"
	"strings"

	"rubric/internal/dataset"
	"rubric/internal/store"
)

// digest is all that is remembered of a row while two deliveries are compared.
type digest struct {
	content, key, term uint64
	position           int32
	partner            int32 // its position in the other delivery, or 0
}

// side is one of the two deliveries.
type side struct {
	mapping     Mapping
	shared, key []int // columns, in the same order on both sides
	rows        []digest
	hash        maphash.Hash
}

func (s *side) add(cells []string) {
	sum := func(columns []int) uint64 {
		s.hash.Reset()
		for _, at := range columns {
			_, _ = s.hash.WriteString(strings.TrimSpace(cells[at]))
			_ = s.hash.WriteByte(0)
		}
		return s.hash.Sum64()
	}
	term := maphash.Comparable(s.hash.Seed(), keyOf(s.mapping.Term(cells), ""))
	s.rows = append(s.rows, digest{content: sum(s.shared), key: sum(s.key), term: term, position: int32(len(s.rows) + 1)})
}

// comparison pairs the rows of a dataset's present delivery with those of the next.
type comparison struct {
	before, after side
	Changes
}

// newComparison reads the present delivery, and shows see each record. The caller adds the next one's rows to after.
func newComparison(ctx context.Context, q *store.Queries, present Stored, meta dataset.Meta, in Delivery, see func(store.RecordsAfterRow)) (*comparison, error) {
	c := &comparison{before: side{mapping: present.Mapping}, after: side{mapping: in.Mapping}}
	c.after.hash.SetSeed(c.before.hash.Seed())
	c.matchColumns(present.Meta, meta)
	c.chooseKey(meta, in)
	c.before.rows = make([]digest, 0, present.Records)
	return c, present.Each(ctx, q, func(records []store.RecordsAfterRow) error {
		for _, record := range records {
			c.before.add(record.Cells)
			see(record)
		}
		return nil
	})
}

// matchColumns leaves out unnamed columns, which are usually row numbers.
func (c *comparison) matchColumns(before, after dataset.Meta) {
	left := before.Names()
	for i, column := range after.Columns {
		name := strings.TrimSpace(column.Name)
		at := slices.IndexFunc(left, func(other string) bool { return strings.EqualFold(strings.TrimSpace(other), name) })
		if i == c.after.mapping.Verbatim-1 && (at < 0 || name == "") {
			at = c.before.mapping.Verbatim - 1
		} else if name == "" {
			continue
		}
		if at < 0 {
			c.AddedColumns = append(c.AddedColumns, name)
			continue
		}
		left[at], c.before.shared, c.after.shared = "", append(c.before.shared, at), append(c.after.shared, i)
	}
	c.RemovedColumns = slices.DeleteFunc(left, func(name string) bool { return strings.TrimSpace(name) == "" })
}

// chooseKey takes the columns that say which record a row is: the subject with the record's id or sequence number.
func (c *comparison) chooseKey(meta dataset.Meta, in Delivery) {
	record := in.Mapping.Record - 1
	if !slices.Contains(c.after.shared, record) {
		return
	}
	for i, at := range c.after.shared {
		if at == record || at == findColumn(meta, subjectColumns...) {
			c.before.key, c.after.key, c.Key = append(c.before.key, c.before.shared[i]), append(c.after.key, at), append(c.Key, meta.Columns[at].Name)
		}
	}
}

// pair matches equal rows first, so that a key which repeats does little harm, and then the rest by key.
func (c *comparison) pair() {
	c.pairBy(func(d digest) uint64 { return d.content })
	if c.Key != nil {
		c.pairBy(func(d digest) uint64 { return d.key })
	}
	for _, s := range []*side{&c.before, &c.after} {
		slices.SortFunc(s.rows, func(a, b digest) int { return cmp.Compare(a.position, b.position) })
	}
	for _, row := range c.after.rows {
		switch c.kind(row) {
		case RowNew:
			c.New++
		case RowReopened:
			c.Changed, c.Reopened = c.Changed+1, c.Reopened+1
		case RowChanged:
			c.Changed++
		default:
			c.Unchanged++
		}
	}
	c.Gone = len(c.before.rows) - c.Changed - c.Unchanged
}

func (c *comparison) pairBy(hash func(digest) uint64) {
	before, after := c.before.rows, c.after.rows
	for _, rows := range [][]digest{before, after} {
		slices.SortFunc(rows, func(a, b digest) int {
			return cmp.Or(cmp.Compare(hash(a), hash(b)), cmp.Compare(a.position, b.position))
		})
	}
	for len(before) > 0 && len(after) > 0 {
		a, b := &before[0], &after[0]
		switch {
		case a.partner != 0 || b.partner == 0 && hash(*a) < hash(*b):
			before = before[1:]
		case b.partner != 0 || hash(*a) > hash(*b):
			after = after[1:]
		default:
			a.partner, b.partner = b.position, a.position
		}
	}
}

// kind says what happened to a row of the next delivery, or "" if nothing did.
func (c *comparison) kind(row digest) string {
	if row.partner == 0 {
		return RowNew
	}
	switch was := c.before.rows[row.partner-1]; {
	case was.term != row.term:
		return RowReopened
	case was.content != row.content:
		return RowChanged
	}
	return ""
}

// carryOverrides moves each coding of a single record to that record's new row, if it is still the same term.
func (c *comparison) carryOverrides(ctx context.Context, tx *store.Tx, from, to int64) error {
	overrides, err := tx.DeliveryOverrides(ctx, from)
	if err != nil {
		return err
	}
	carry := store.CarryOverridesParams{OldDelivery: from, NewDelivery: to}
	for _, o := range overrides {
		carry.OldPositions, carry.NewPositions = append(carry.OldPositions, o.Position), append(carry.NewPositions, c.before.rows[o.Position-1].partner)
	}
	return tx.CarryOverrides(ctx, carry)
}
