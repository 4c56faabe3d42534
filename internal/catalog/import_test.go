package catalog_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"rubric/internal/align"
	"rubric/internal/app"
	"rubric/internal/apptest"
	"rubric/internal/catalog"
	"rubric/internal/dataset"
	"rubric/internal/embed"
	"rubric/internal/fault"
	"rubric/internal/terminology"
	"rubric/internal/testbed"
)

// release is a MedDRA-shaped release with a PT of each name.
func release(t *testing.T, names ...string) []dataset.File {
	var llt, hierarchy string
	for i, name := range names {
		code := "9000000" + string(rune('1'+i))
		llt += code + "$" + name + "$" + code + "$$$$$$$Y$$\r\n"
		hierarchy += code + "$91000000$92000000$93000000$" + name + "$Group$Class$System$Sys$$93000000$Y$\r\n"
	}
	return []dataset.File{apptest.File(t, "llt.asc", llt), apptest.File(t, "mdhier.asc", hierarchy)}
}

func TestAVersionNeverChangesAndTheNewestIsTheDefault(t *testing.T) {
	t.Parallel()
	r, ctx := apptest.New(t), t.Context()
	if v := apptest.Must(r.Catalog.Resolve(ctx, "meddra")); !v.Sample {
		t.Fatalf("with nothing imported, got %s", v.Ref())
	}
	first := apptest.Must(r.Catalog.Import(ctx, r.System, "meddra", "1", release(t, "Cough"), nil))
	if again := apptest.Must(r.Catalog.Import(ctx, r.System, "MedDRA", "1", release(t, "Cough"), nil)); again.ID != first.ID {
		t.Error("the same files made a second version")
	}
	if _, err := r.Catalog.Import(ctx, r.System, "meddra", "1", release(t, "Rash"), nil); !fault.Is(err, fault.KindConflict) {
		t.Errorf("other content under the same name gave %v", err)
	}
	second := apptest.Must(r.Catalog.Import(ctx, r.System, "meddra", "2", release(t, "Rash"), nil))
	for ref, want := range map[string]int64{"meddra": second.ID, "meddra@1": first.ID} {
		if v := apptest.Must(r.Catalog.Resolve(ctx, ref)); v.ID != want {
			t.Errorf("%s gave %s", ref, v.Ref())
		}
	}
	if _, err := r.Catalog.Resolve(ctx, "meddra@3"); !fault.Is(err, fault.KindNotFound) {
		t.Errorf("an unknown version gave %v", err)
	}
}

func TestAFailedOrStoppedImportLoadsNothing(t *testing.T) {
	t.Parallel()
	r, ctx := apptest.New(t), t.Context()
	if _, err := r.Catalog.Import(ctx, r.System, "meddra", "1", release(t, "Cough")[:1], nil); fault.From(err) == nil || !strings.Contains(err.Error(), "mdhier.asc") {
		t.Errorf("a missing file gave %v", err)
	}
	stop := errors.New("stop")
	_, err := r.Catalog.Import(ctx, r.System, "meddra", "1", release(t, "Cough"), func(p catalog.Progress) error {
		if strings.HasPrefix(p.Stage, "Storing") {
			return stop
		}
		return nil
	})
	if !errors.Is(err, stop) {
		t.Errorf("stopping gave %v", err)
	}
	if n := r.Count("SELECT (SELECT count(*) FROM dictionaries) + (SELECT count(*) FROM concepts)"); n != 0 {
		t.Errorf("%d rows were left", n)
	}
}

func TestVectorsFindMeaningAndServeLaterVersions(t *testing.T) {
	t.Parallel()
	r, ctx := apptest.Open(t, app.Config{DatabaseURL: testbed.Database(t), EmbeddingModel: embed.Default}), t.Context()
	apptest.Must(r.Catalog.Import(ctx, r.System, "meddra", "1", release(t, "Cough", "Bicycle accident"), nil))
	embedded := 0
	v := apptest.Must(r.Catalog.Import(ctx, r.System, "meddra", "2", release(t, "Cough", "Bicycle accident", "Rash"), func(p catalog.Progress) error {
		embedded += p.Total
		return nil
	}))
	if embedded != 1 {
		t.Errorf("%d names were embedded for a version that adds one", embedded)
	}
	engine := apptest.Must(r.Catalog.CurrentEngine(ctx, v))
	hits := apptest.Must(engine.Dense.Nearest(ctx, []string{"itchy red skin", "bike crash", "itchy red skin"}, 2))
	var names []string
	for _, found := range hits {
		names = append(names, engine.Dictionary.Concepts[found[0].Concept].Name)
	}
	if !slices.Equal(names, []string{"Rash", "Bicycle accident", "Rash"}) {
		t.Errorf("nearest are %q", names)
	}
	p := apptest.Must(engine.Predict(ctx, []terminology.Term{{Verbatim: "bike crash"}}))[0]
	if !slices.ContainsFunc(slices.Concat(p.Candidates, p.Pruned), func(c align.Candidate) bool { return slices.Contains(c.Sources, align.SourceDense) }) {
		t.Errorf("no candidate came from the vectors: %+v", p)
	}
}

func TestWithoutItsModelRubricCodesLexicallyAndSaysSo(t *testing.T) {
	t.Parallel()
	r := apptest.Open(t, app.Config{DatabaseURL: testbed.Database(t), EmbeddingModel: t.TempDir()})
	r.StartWorkers()
	if rows := r.Export(r.Code("S", "meddra", "AETERM\nHeadache\n")); rows[0]["rubric_state"] != "auto" {
		t.Errorf("got %v", rows[0])
	}
	if notice := r.Catalog.ModelNotice(); !strings.Contains(notice, "spelling only") {
		t.Errorf("the notice is %q", notice)
	}
}
