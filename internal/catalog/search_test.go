package catalog_test

import (
	"testing"

	"rubric/internal/apptest"
)

func TestSearchUnderstandsWhatTheRulesDo(t *testing.T) {
	t.Parallel()
	r, ctx := apptest.New(t), t.Context()
	v := apptest.Must(r.Catalog.Resolve(ctx, "meddra"))
	d := apptest.Must(r.Catalog.LexicalEngine(ctx, v)).Dictionary
	for query, want := range map[string]string{"UTI": "Urinary tract infection", "renal calculi": "Nephrolithiasis", "Pain": "Pain"} {
		matches := apptest.Must(r.Catalog.Search(ctx, v, query, true, 5))
		if len(matches) == 0 || d.Concepts[matches[0].Concept].Name != want {
			t.Errorf("%s found %v, want %s first", query, matches, want)
		}
	}
}
