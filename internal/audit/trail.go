// Package audit reads the event log back: to show it, to export it, and to
// check that nobody has changed it. Each study has a chain, numbered as the
// study is; chain 0 holds what belongs to no study.
package audit

import (
	"cmp"
	"context"
	"encoding/hex"
	"io"
	"math"
	"strconv"
	"strings"
	"time"

	"rubric/internal/account"
	"rubric/internal/dataset"
	"rubric/internal/fault"
	"rubric/internal/store"
	"rubric/internal/study"
)

// PageSize is the number of events on a page.
const PageSize = 100

// Service is the audit trail's use cases.
type Service struct {
	DB      *store.DB
	Studies *study.Service
}

// Filter picks events of one chain. A zero field lets everything through.
type Filter struct {
	Study    int64  `json:"-"`
	Actor    string `json:"actor,omitempty"`
	People   bool   `json:"people,omitempty"` // leave out what Rubric did by itself
	Kind     string `json:"kind,omitempty"`
	Term     int64  `json:"term,omitempty"`
	Verbatim string `json:"verbatim,omitempty"` // a part of it
	From     string `json:"from,omitempty"`     // a day in UTC, as 2026-12-31
	To       string `json:"to,omitempty"`       // the last such day
}

func (f Filter) params() (p store.TrailParams, err error) {
	p = store.TrailParams{
		StudyID: f.Study, Actor: strings.TrimSpace(f.Actor), People: f.People, Machine: store.Machine, Kind: f.Kind,
		TermID: f.Term, Verbatim: strings.TrimSpace(f.Verbatim), Before: math.MaxInt64,
	}
	if p.Since, err = midnight(f.From, 0); err == nil {
		p.Until, err = midnight(f.To, 1)
	}
	return p, err
}

func midnight(day string, daysLater int) (*time.Time, error) {
	if day == "" {
		return nil, nil
	}
	t, err := time.Parse(time.DateOnly, day)
	if err != nil {
		return nil, fault.Invalid("Write a day as 2026-12-31, not as %q.", day)
	}
	return new(t.AddDate(0, 0, daysLater)), nil
}

// Chain returns the study whose trail a user may read. Chain 0 is for admins.
func (s *Service) Chain(ctx context.Context, by account.User, id int64) (store.Study, error) {
	if id == 0 {
		return store.Study{Name: "System"}, by.Require(account.Admin)
	}
	return s.Studies.Study(ctx, by, id)
}

// Page is some of a chain's events, newest first.
type Page struct {
	Study  store.Study
	Events []store.TrailRow
	Older  int64    // where the next page begins, or 0
	Kinds  []string // all that the chain has
}

// Trail returns the events before a position, or for 0 the latest.
func (s *Service) Trail(ctx context.Context, by account.User, f Filter, before int64) (page Page, err error) {
	if page.Study, err = s.Chain(ctx, by, f.Study); err != nil {
		return page, err
	}
	p, err := f.params()
	if err != nil {
		return page, err
	}
	p.Before, p.Most = cmp.Or(before, p.Before), PageSize+1
	if page.Events, err = s.DB.Trail(ctx, p); err != nil {
		return page, err
	}
	if len(page.Events) > PageSize {
		page.Events = page.Events[:PageSize]
		page.Older = page.Events[PageSize-1].Event.Position
	}
	page.Kinds, err = s.DB.EventKinds(ctx, f.Study)
	return page, err
}

var columns = []string{"study", "chain", "position", "time", "actor", "kind", "dataset", "term", "verbatim", "before", "after", "detail", "hash"}

// Export writes the events that pass a filter as CSV, newest first, and records that it did.
func (s *Service) Export(ctx context.Context, by account.User, f Filter, w io.Writer) error {
	chain, err := s.Chain(ctx, by, f.Study)
	if err != nil {
		return err
	}
	p, err := f.params()
	if err != nil {
		return err
	}
	err = s.DB.InTx(ctx, func(tx *store.Tx) error {
		_, err := tx.Log(ctx, by.Actor, store.Change{Kind: "export-trail", Study: f.Study, Detail: f})
		return err
	})
	if err != nil {
		return err
	}
	var meta dataset.Meta
	for _, name := range columns {
		meta.Columns = append(meta.Columns, dataset.Column{Name: name})
	}
	out, err := dataset.NewWriter("csv", w, meta)
	if err != nil {
		return err
	}
	// Events never change, so reading backwards needs no transaction.
	for p.Most = step; ; {
		rows, err := s.DB.Trail(ctx, p)
		if err != nil {
			return err
		}
		for _, row := range rows {
			if err := out.Write(cells(chain, row)); err != nil {
				return err
			}
			p.Before = row.Event.Position
		}
		if len(rows) < step {
			return out.Close()
		}
	}
}

func cells(chain store.Study, row store.TrailRow) []string {
	e, term := row.Event, ""
	if e.TermID != nil {
		term = strconv.FormatInt(*e.TermID, 10)
	}
	return []string{
		chain.Name, strconv.FormatInt(e.StudyID, 10), strconv.FormatInt(e.Position, 10), e.At.UTC().Format("2006-01-02T15:04:05.000000Z"),
		e.Actor, e.Kind, row.Domain, term, row.Verbatim, string(e.Before), string(e.After), string(e.Detail), hex.EncodeToString(e.Hash),
	}
}
