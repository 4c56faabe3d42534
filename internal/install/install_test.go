package install

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"rubric/internal/fault"
)

// script stands in for micromamba: it records its arguments and installs one file.
const script = `#!/bin/sh
echo "$@" >> "$RUBRIC_CACHE_DIR/calls"
/bin/mkdir -p "$5/bin" && echo > "$5/bin/tool"
`

var tool = Spec{Name: "tool-1", Packages: []string{"tool=1"}, Provides: "bin/tool"}

// release serves script as micromamba's release, on a machine that has no installer.
func release(t *testing.T, checksumOf string) (cache string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case !strings.HasPrefix(r.URL.Path, "/"+micromambaVersion+"/micromamba-"):
			http.NotFound(w, r)
		case strings.HasSuffix(r.URL.Path, ".sha256"):
			fmt.Fprintf(w, "%x\n", sha256.Sum256([]byte(checksumOf)))
		default:
			fmt.Fprint(w, script)
		}
	}))
	before := micromambaReleases
	micromambaReleases = server.URL
	t.Cleanup(func() { micromambaReleases = before; server.Close() })
	cache = t.TempDir()
	t.Setenv("RUBRIC_CACHE_DIR", cache)
	t.Setenv("PATH", t.TempDir())
	return cache
}

func TestAProgramIsInstalledOnceWithAFetchedMicromamba(t *testing.T) {
	cache := release(t, script)
	defer syscall.Umask(syscall.Umask(0o077))
	prefix := filepath.Join(cache, "programs", tool.Name)
	if err := os.MkdirAll(filepath.Join(prefix, "left-by-a-crash"), 0o755); err != nil {
		t.Fatal(err)
	}
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			if got, err := Program(t.Context(), tool); err != nil || got != prefix {
				t.Errorf("got %q, %v", got, err)
			}
		})
	}
	group.Wait()
	calls, _ := os.ReadFile(filepath.Join(cache, "calls"))
	if want := "create --yes --quiet --prefix " + prefix + " --override-channels --channel conda-forge tool=1\n"; string(calls) != want {
		t.Errorf("calls:\n%swant:\n%s", calls, want)
	}
	if _, err := os.Stat(filepath.Join(prefix, "left-by-a-crash")); err == nil {
		t.Error("a half-finished install was kept")
	}
	if info, err := os.Stat(filepath.Join(prefix, "bin")); err != nil || info.Mode().Perm() != 0o755 {
		t.Errorf("another user could not run the program: %v, %v", info, err)
	}
}

func TestAMicromambaThatFailsItsChecksumIsNeverRun(t *testing.T) {
	cache := release(t, "something else")
	_, err := Program(t.Context(), tool)
	if fault.From(err) == nil || !strings.Contains(err.Error(), "checksum") || !strings.Contains(err.Error(), "-c conda-forge 'tool=1'") {
		t.Errorf("the error should name the cause and what to install by hand: %v", err)
	}
	if _, err := os.Stat(filepath.Join(cache, "calls")); err == nil {
		t.Error("it was run")
	}
}

func TestANewDataFolderIsClosedAndAnExistingOneIsLeftAlone(t *testing.T) {
	existing := t.TempDir()
	if err := os.Chmod(existing, 0o750); err != nil {
		t.Fatal(err)
	}
	for dir, want := range map[string]os.FileMode{filepath.Join(existing, "a", "b"): 0o700, existing: 0o750} {
		t.Setenv("RUBRIC_DATA_DIR", dir)
		got, err := DataDir()
		if err != nil || got != dir {
			t.Fatalf("got %q, %v", got, err)
		}
		if info, _ := os.Stat(dir); info.Mode().Perm() != want {
			t.Errorf("%s has mode %v, want %v", dir, info.Mode().Perm(), want)
		}
	}
	t.Setenv("RUBRIC_DATA_DIR", "install_test.go")
	if _, err := DataDir(); fault.From(err) == nil {
		t.Errorf("a file gave %v", err)
	}
}
