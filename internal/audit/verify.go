package audit

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"math"
	"slices"

	"rubric/internal/store"
)

const (
	step        = 5000 // events read at once
	maxFindings = 100
)

// Finding is a place where a chain is not as it was written.
type Finding struct {
	Chain, Position int64
	What            string
}

func (f Finding) String() string {
	return fmt.Sprintf("chain %d, event %d: %s", f.Chain, f.Position, f.What)
}

// Report is the result of checking every chain.
type Report struct {
	Chains, Events int
	Findings       []Finding // the first maxFindings
}

func (r *Report) add(chain, position int64, what string, args ...any) {
	if len(r.Findings) < maxFindings {
		r.Findings = append(r.Findings, Finding{chain, position, fmt.Sprintf(what, args...)})
	}
}

// tip is how far a chain has been read.
type tip struct {
	position, events int64
	hash             []byte
}

// Verify recomputes every hash, and compares each chain with its recorded head
// and with any anchors that were kept outside the database.
func Verify(ctx context.Context, db *store.DB, anchors []Anchor) (r Report, err error) {
	unmet := map[[2]int64][]string{}
	for _, a := range anchors {
		at := [2]int64{a.Chain, a.Position}
		unmet[at] = append(unmet[at], a.Hash)
	}
	err = db.InView(ctx, func(tx *store.Tx) error {
		tips := map[int64]tip{}
		err := eachLink(ctx, tx, func(link store.ChainLinksRow) {
			tips[link.StudyID] = r.follow(tips[link.StudyID], link)
			at := [2]int64{link.StudyID, link.Position}
			if slices.ContainsFunc(unmet[at], func(hash string) bool { return hash != hex.EncodeToString(link.Hash) }) {
				r.add(link.StudyID, link.Position, "differs from its anchor: the chain was rewritten at or before this event")
			}
			delete(unmet, at)
		})
		if err != nil {
			return err
		}
		r.Chains = len(tips)
		return r.compareHeads(ctx, tx, tips)
	})
	for _, at := range slices.SortedFunc(maps.Keys(unmet), func(a, b [2]int64) int { return slices.Compare(a[:], b[:]) }) {
		r.add(at[0], at[1], "is in an anchor but not in the database: it was removed, or an older backup was restored")
	}
	return r, err
}

func eachLink(ctx context.Context, tx *store.Tx, visit func(store.ChainLinksRow)) error {
	for last := (store.ChainLinksRow{StudyID: math.MinInt64}); ; {
		links, err := tx.ChainLinks(ctx, last.StudyID, last.Position, step)
		if err != nil || len(links) == 0 {
			return err
		}
		for _, last = range links {
			visit(last)
		}
	}
}

// follow checks a link against the stored hash of the one before, so that one
// edit gives one finding and does not hide a later edit.
func (r *Report) follow(t tip, link store.ChainLinksRow) tip {
	r.Events++
	want := sha256.Sum256(slices.Concat(t.hash, []byte(link.Content)))
	if missing := link.Position - t.position - 1; missing > 0 {
		r.add(link.StudyID, t.position+1, "was removed (%d missing here)", missing)
	} else if !bytes.Equal(link.Hash, want[:]) {
		r.add(link.StudyID, link.Position, "does not match its hash: it was edited or moved, or the event before it was replaced")
	}
	return tip{link.Position, t.events + 1, link.Hash}
}

func (r *Report) compareHeads(ctx context.Context, tx *store.Tx, tips map[int64]tip) error {
	heads, err := tx.ChainHeads(ctx)
	if err != nil {
		return err
	}
	chains, err := tx.StudyIDs(ctx)
	if err != nil {
		return err
	}
	recorded := map[int64]store.ChainHead{}
	for _, head := range heads {
		recorded[head.StudyID], chains = head, append(chains, head.StudyID)
	}
	chains = slices.Sorted(slices.Values(slices.AppendSeq(chains, maps.Keys(tips))))
	for _, chain := range slices.Compact(chains) {
		switch t, head := tips[chain], recorded[chain]; {
		case t.events == 0:
			r.add(chain, 1, "the whole chain is missing")
		case t.events != head.Events:
			r.add(chain, t.position, "the chain holds %d events, but %d were written", t.events, head.Events)
		case !bytes.Equal(t.hash, head.Hash):
			r.add(chain, t.position, "is not the last event that was written")
		}
	}
	return nil
}
