package audit_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"rubric/internal/account"
	"rubric/internal/apptest"
	"rubric/internal/audit"
	"rubric/internal/fault"
	"rubric/internal/store"
)

// addEvents gives chain 1, a study's, events whose detail counts from 1.
const addEvents = `INSERT INTO events (study_id, actor, kind, detail)
SELECT 1, (ARRAY['rubric', 'coder'])[n % 2 + 1], 'note', jsonb_build_object('n', n, 'text', '=Ménière, "x"') FROM generate_series(1, $1) n`

func withChain(t *testing.T, events int) *apptest.Rubric {
	r := apptest.New(t)
	apptest.Must(r.DB.AddStudy(t.Context(), "Trial", false))
	apptest.Must(r.DB.Pool.Exec(t.Context(), addEvents, events))
	return r
}

func TestVerifyFindsWhatWasDoneToAChain(t *testing.T) {
	t.Parallel()
	r := withChain(t, 6)
	exec := func(sql string) { apptest.Must(r.DB.Pool.Exec(t.Context(), sql)) }
	// The database's owner can switch the triggers off.
	tamper := func(sql string) { exec("SET LOCAL session_replication_role = replica;" + sql) }
	anchors := apptest.Must(audit.Anchors(t.Context(), r.DB.Queries))
	findings := func(anchors []audit.Anchor) string {
		return fmt.Sprint(apptest.Must(audit.Verify(t.Context(), r.DB, anchors)).Findings)
	}
	exec(`CREATE TABLE true_events AS TABLE events; CREATE TABLE true_heads AS TABLE chain_heads`)

	const edit, rehash = `UPDATE events SET actor = 'other' WHERE position = %d;`,
		`UPDATE events e SET hash = event_hash((SELECT hash FROM events WHERE position = e.position - 1), e) WHERE position = %d;`
	const forgeHead = `UPDATE chain_heads SET (events, hash) = (SELECT position, hash FROM events ORDER BY position DESC LIMIT 1);`
	for _, c := range []struct {
		name, sql, want string
		needsAnchor     bool
		thenAdd         bool
	}{
		{name: "an edit", sql: fmt.Sprintf(edit, 3), want: "event 3: does not match"},
		{name: "a changed time", sql: `UPDATE events SET at = at + interval '1 microsecond' WHERE position = 2`, want: "event 2: does not match"},
		{name: "an edit with a new hash", sql: fmt.Sprintf(edit+rehash, 3, 3), want: "event 4: does not match"},
		{name: "an edit of the last, with a new hash", sql: fmt.Sprintf(edit+rehash, 6, 6), want: "event 6: is not the last"},
		{name: "a removal", sql: `DELETE FROM events WHERE position = 3`, want: "event 3: was removed"},
		{name: "a removal of the first", sql: `DELETE FROM events WHERE position = 1`, want: "event 1: was removed"},
		{name: "a removal of the last", sql: `DELETE FROM events WHERE position = 6`, want: "holds 5 events, but 6"},
		{name: "the same, then more work", sql: `DELETE FROM events WHERE position = 6`, thenAdd: true, want: "holds 8 events, but 9"},
		{name: "a swap", sql: `UPDATE events SET position = -position WHERE position IN (2, 3); UPDATE events SET position = 5 + position WHERE position < 0`, want: "event 2: does not match"},
		{name: "a removed chain", sql: `DELETE FROM events`, want: "the whole chain is missing"},
		{name: "a removed chain and head", sql: `DELETE FROM events; DELETE FROM chain_heads`, want: "the whole chain is missing"},
		{name: "a removed end and a forged head", sql: `DELETE FROM events WHERE position > 4;` + forgeHead, needsAnchor: true, want: "event 6: is in an anchor but not"},
		{name: "a rewritten chain", sql: fmt.Sprintf(edit+rehash+rehash, 5, 5, 6) + forgeHead, needsAnchor: true, thenAdd: true, want: "event 6: differs from its anchor"},
		{name: "a removed study", sql: `DELETE FROM events; DELETE FROM chain_heads; DELETE FROM studies`, needsAnchor: true, want: "is in an anchor but not"},
	} {
		tamper(`DELETE FROM events; DELETE FROM chain_heads; INSERT INTO chain_heads TABLE true_heads;
			INSERT INTO events OVERRIDING SYSTEM VALUE TABLE true_events`)
		if got := findings(anchors); got != "[]" {
			t.Fatalf("a true chain gave %s", got)
		}
		if tamper(c.sql); c.thenAdd {
			apptest.Must(r.DB.Pool.Exec(t.Context(), addEvents, 3))
		}
		got := findings(nil)
		if c.needsAnchor {
			if got != "[]" {
				t.Errorf("%s was found with no anchor, which the manual denies: %s", c.name, got)
			}
			got = findings(anchors)
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s gave %s, want %q", c.name, got, c.want)
		}
	}
}

func TestALongTrailIsVerifiedPagedFilteredAndExportedWhole(t *testing.T) {
	t.Parallel()
	const events = 5300 // more than is read at once
	r, ctx := withChain(t, events), t.Context()
	if report := apptest.Must(audit.Verify(ctx, r.DB, nil)); report.Events != events || len(report.Findings) > 0 {
		t.Errorf("verify gave %+v", report)
	}
	today, yesterday := time.Now().UTC().Format(time.DateOnly), time.Now().UTC().AddDate(0, 0, -2).Format(time.DateOnly)
	var out bytes.Buffer
	apptest.Check(t, r.Audit.Export(ctx, r.System, audit.Filter{Study: 1, Kind: "note", From: yesterday, To: today}, &out))
	if rows := apptest.Rows(t, out.Bytes()); len(rows) != events || rows[events-1]["detail"] != `{"n": 1, "text": "=Ménière, \"x\""}` {
		t.Errorf("exported %d events, the first of them %v", len(rows), rows[len(rows)-1])
	}
	filter := audit.Filter{Study: 1, People: true, Kind: "note"}
	second := apptest.Must(r.Audit.Trail(ctx, r.System, filter, apptest.Must(r.Audit.Trail(ctx, r.System, filter, 0)).Older))
	if e := second.Events[0].Event; e.Position != events-1-2*audit.PageSize || e.Actor == store.Machine {
		t.Errorf("the second page begins with %+v", e)
	}
	if page := apptest.Must(r.Audit.Trail(ctx, r.System, audit.Filter{Study: 1, To: yesterday}, 0)); len(page.Events) > 0 {
		t.Error("today's events passed a filter that ends earlier")
	}
	lead := r.User("lead", account.Lead)
	for chain, kind := range []fault.Kind{fault.KindForbidden, fault.KindNotFound} {
		if err := r.Audit.Export(ctx, lead, audit.Filter{Study: int64(chain)}, &out); !fault.Is(err, kind) {
			t.Errorf("an outsider's export of chain %d gave %v", chain, err)
		}
	}
}

func FuzzParseAnchors(f *testing.F) {
	f.Add("\uFEFF# kept\r\n" + audit.Anchor{Chain: 1, Position: 2, Hash: strings.Repeat("ab", 32)}.String() + "\r\n")
	f.Fuzz(func(t *testing.T, text string) {
		anchors, err := audit.ParseAnchors(text)
		if err != nil && fault.From(err) == nil {
			t.Fatal(err)
		}
		for _, a := range anchors {
			if again, err := audit.ParseAnchors(a.String()); err != nil || again[0] != a {
				t.Errorf("%v came back as %v, %v", a, again, err)
			}
		}
	})
}
