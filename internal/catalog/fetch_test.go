package catalog_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"rubric/internal/apptest"
	"rubric/internal/catalog"
	"rubric/internal/fault"
)

const orderFile = `00001 A00     0 Cholera                                                      Cholera
00002 A009    1 Cholera, unspecified                                         Cholera, unspecified
00003 Z99     0 Dependence on enabling machines and devices, NEC             Dependence on enabling machines and devices
00004 Z9989   1 Dependence on other enabling machines and devices            Dependence on other enabling machines and devices
`

func TestFetchFromALoopbackPublisher(t *testing.T) {
	t.Parallel()
	var reply atomic.Value
	publisher := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch body := reply.Load().(string); {
		case body == "":
			http.NotFound(w, r)
		case strings.Contains(r.URL.Path, "order"):
			_, _ = w.Write([]byte(body))
		}
	}))
	defer publisher.Close()
	r := apptest.New(t)
	r.Catalog.Mirror = publisher.URL
	fetch := func(kind string) (catalog.Version, error) {
		return r.Catalog.Fetch(t.Context(), r.System, kind, func(catalog.Progress) error { return nil })
	}

	for body, says := range map[string]string{"": "no such file", "<html>Moved</html>": "cannot be used"} {
		reply.Store(body)
		_, err := fetch("icd10cm")
		for _, want := range []string{says, publisher.URL + "/icd10cm-", "rubric dict import icd10cm"} {
			if fault.From(err) == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%v does not say %q", err, want)
			}
		}
	}
	if _, err := fetch("meddra"); fault.From(err) == nil || !strings.Contains(err.Error(), "not published openly") {
		t.Errorf("MedDRA gave %v", err)
	}
	reply.Store(orderFile)
	if v := apptest.Must(fetch("icd10cm")); v.Codes != 2 {
		t.Errorf("got %+v", v)
	}
}
