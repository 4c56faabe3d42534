package upgrade_test

import (
	"strings"
	"testing"

	"rubric/internal/account"
	"rubric/internal/apptest"
	"rubric/internal/dataset"
	"rubric/internal/fault"
	"rubric/internal/review"
	"rubric/internal/terminology"
	"rubric/internal/testbed"
	"rubric/internal/upgrade"
)

func accept(codes ...string) review.Decision {
	return review.Decision{Outcome: review.Accept, Codes: codes}
}

func TestWhatIsCertainIsAppliedAndTheRestQueued(t *testing.T) {
	t.Parallel()
	r, ctx := apptest.New(t), t.Context()
	r.ImportTables("custom", "1", "code,name,parent\nA,Head,\nB,Skin,\n1,Headache,A\n2,Itching,A\n3,Nausea,A\n4,Vomiting,A\n5,Diarrhea,A\n")
	d := r.Code("S", "custom", "AETERM,sponsor_code\nnausea and vomiting,\nzorb,\nquib,\nquib,\nheadache,\nflurp,5\nsick,3\n")
	r.Settle(d, "nausea and vomiting", accept("3", "4"))
	r.Settle(d, "zorb", accept("2"))
	r.Settle(d, "quib", accept("1"))
	r.Settle(d, "quib", review.Decision{Outcome: review.Override, Record: 4, Codes: []string{"4"}})
	next := r.ImportTables("custom", "2", "code,name,parent\nA,Head,\nB,Skin,\n1,Headache,A\n2,Itching,B\n5,Diarrhoea,A\n6,Nausea and vomiting,A\n")

	impact := apptest.Must(r.Upgrades.Preview(ctx, r.System, d.ID, next))
	for _, change := range []terminology.Change{terminology.Unchanged, terminology.Renamed, terminology.Moved} {
		if impact.Counts[upgrade.Decision][change] != 1 {
			t.Errorf("%s: %v", change, impact.Counts)
		}
	}
	if split := impact.Items[0]; impact.Queued() != 3 || len(split.Fates) != 2 || split.Fates[0].Change != terminology.Retired || split.Fates[1].Change != terminology.Retired {
		t.Errorf("%d would be queued, first %+v", impact.Queued(), split)
	}
	if got := r.Export(d)[0]["rubric_code"]; got != "3|4" {
		t.Errorf("loading and previewing a version made the split %q", got)
	}
	if _, err := r.Upgrades.Apply(ctx, r.User("coder", account.Coder, d), d.ID, next); !fault.Is(err, fault.KindForbidden) {
		t.Errorf("a coder got %v", err)
	}

	apptest.Must(r.Upgrades.Apply(ctx, r.System, d.ID, next))
	r.Await(d)
	later := apptest.Open(t, r.Config)
	apptest.WantColumns(t, later.Export(d), "rubric_dictionary_version/rubric_state/rubric_term/rubric_top_name",
		"2/deferred//", "2/coded/Itching/Skin", "2/deferred//", "2/deferred//", "2/auto/Headache/Head", "2/coded/Diarrhoea/Head", "2/deferred//")
	for verbatim, says := range map[string]string{"nausea and vomiting": "coded this to 3 Nausea and 4 Vomiting", "quib": "the other records to 1", "sick": "sponsor coded"} {
		if doubt := later.Term(d, verbatim).Doubt; !strings.Contains(doubt, says) {
			t.Errorf("the coder is told %q", doubt)
		}
	}

	r.Settle(d, "sick", accept("6"))
	r.Code("S", "custom", "AETERM,sponsor_code\nsick,3\n")
	apptest.WantColumns(t, r.Export(d), "rubric_code", "6")
}

func TestFromATC2021To2026(t *testing.T) {
	t.Parallel()
	r, ctx := apptest.New(t), t.Context()
	shared := func(name string) dataset.File {
		return dataset.File{Name: name, Path: testbed.Shared(t, "data/atc/"+name)}
	}
	apptest.Must(r.Catalog.Import(ctx, r.System, "atc", "2021", []dataset.File{shared("atc-2021.csv")}, nil))
	d := r.Code("S", "atc", "CMTRT\nzorbimab\nquibpentin\nflurpamol\nrituximab\n")
	r.Settle(d, "zorbimab", review.Decision{Outcome: review.Accept, Codes: []string{"L01XC03"}, Synonym: review.ForStudy}) // trastuzumab, changed in 2022
	r.Settle(d, "quibpentin", accept("L04AA29"))                                                                           // tofacitinib, changed after the list ends
	r.Settle(d, "flurpamol", accept("N02BE01"))

	next := apptest.Must(r.Catalog.Import(ctx, r.System, "atc", "2026", []dataset.File{shared("atc-2026.csv"), shared("alterations-2005-2023.csv")}, nil))
	if impact := apptest.Must(r.Upgrades.Apply(ctx, r.System, d.ID, next)); impact.Counts[upgrade.Synonym][terminology.Replaced] != 1 {
		t.Errorf("got %v", impact.Counts)
	}
	r.Await(d)
	apptest.WantColumns(t, r.Export(d), "rubric_state/rubric_code", "coded/L01FD01", "deferred/", "coded/N02BE01", "auto/L01FA01")
	if doubt := r.Term(d, "quibpentin").Doubt; !strings.Contains(doubt, "L04AF01") {
		t.Errorf("the coder is told %q", doubt)
	}
	if n := r.Count("SELECT count(*) FROM synonyms WHERE status = 'approved' AND codes = '{L01FD01}'"); n != 1 {
		t.Errorf("the synonym has %d successors", n)
	}
}
