// Package testbed gives tests what they run on: an empty database on a real
// Postgres, and the public data that sits beside the checkout.
package testbed

import (
	"os"
	"path/filepath"
	"testing"
)

// Shared returns the path of a file or folder under ../shared, and skips the
// test if it is not there.
func Shared(t testing.TB, name string) string {
	t.Helper()
	path := filepath.Join(Root(t), "..", "shared", filepath.FromSlash(name))
	if _, err := os.Stat(path); err != nil {
		t.Skipf("../shared/%s is not there", name)
	}
	return path
}

// start is read before any test can change the working directory.
var start, _ = os.Getwd()

// Root returns the folder that holds go.mod. runtime.Caller cannot tell, since
// -trimpath removes it from the build.
func Root(t testing.TB) string {
	t.Helper()
	for dir := start; ; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
		if dir == filepath.Dir(dir) {
			t.Fatalf("no go.mod above %s", start)
		}
	}
}
