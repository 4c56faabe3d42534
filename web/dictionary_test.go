package web

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"rubric/internal/account"
)

func TestFetchingADictionaryInChromium(t *testing.T) {
	t.Parallel()
	var published atomic.Bool
	publisher := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !published.Load() {
			http.NotFound(w, r)
		} else if strings.Contains(r.URL.Path, "order") {
			fmt.Fprintf(w, "00001 I10     1 %-60s Essential (primary) hypertension\n", "Hypertension")
		}
	}))
	defer publisher.Close()
	s := newSite(t)
	s.Catalog.Mirror = publisher.URL
	s.User("lee", account.Lead)

	b := s.browse().signIn("lee").open("/dictionaries").follow("Fetch ICD-10-CM")
	b.see("could not download " + publisher.URL).see("rubric dict import icd10cm").shoot("fetch-failed")
	published.Store(true)
	b.follow("Fetch ICD-10-CM").see("ICD-10-CM 2027").shoot("fetched")
	if b.MustHas(".message.bad") {
		t.Error("the failure is still shown")
	}
}
