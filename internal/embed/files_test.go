package embed

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"rubric/internal/fault"
)

func TestAModelIsDownloadedWholeAndThenNeedsNoNetwork(t *testing.T) {
	averaged := embed(t, model(t), "fever")[0]
	source, err := locate(t.Context(), Default)
	if err != nil {
		t.Fatal(err)
	}
	var cutOff atomic.Bool
	hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch file := strings.TrimPrefix(r.URL.Path, "/some/model/resolve/main/"); {
		case file == poolingFile:
			_, _ = w.Write([]byte(`{"pooling_mode_cls_token": true}`))
		case file == graphFile && cutOff.Load():
			w.Header().Set("Content-Length", "1000")
			_, _ = w.Write([]byte("half"))
		default:
			http.ServeFile(w, r, filepath.Join(source, file))
		}
	}))
	defer hub.Close()
	t.Setenv("HF_ENDPOINT", hub.URL)
	t.Setenv("RUBRIC_CACHE_DIR", t.TempDir())

	cutOff.Store(true)
	if _, err := Open(t.Context(), "some/model"); fault.From(err) == nil {
		t.Fatalf("a cut-off download gave %v", err)
	}
	cutOff.Store(false)
	if _, err := locate(t.Context(), "some/model"); err != nil {
		t.Fatal(err)
	}
	hub.Close()
	m, err := Open(t.Context(), "some/model")
	if err != nil {
		t.Fatal(err)
	}
	if m.Dimensions() != 384 || slices.Equal(embed(t, m, "fever")[0], averaged) {
		t.Error("the model's own pooling was not used")
	}
	if err := m.Close(); err != nil {
		t.Fatal(err)
	}
	if _, err := m.Embed(t.Context(), []string{"fever"}); err == nil {
		t.Error("a closed model still embeds")
	}
}

func TestWhatIsNoModelIsAFault(t *testing.T) {
	for _, name := range []string{"", "../../etc/model", "/no/such/folder", t.TempDir()} {
		if _, err := Open(t.Context(), name); fault.From(err) == nil {
			t.Errorf("%q gave %v", name, err)
		}
	}
}
