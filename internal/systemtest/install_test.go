package systemtest

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"rubric/internal/apptest"
	"rubric/internal/testbed"
)

var install = flag.Bool("install", false, "also build from a copy of the checkout, which takes minutes")

func TestInstalledProgramsRunWithTheCheckoutGone(t *testing.T) {
	if !*install {
		t.Skip("run make test-install")
	}
	place := t.TempDir()
	script := exec.Command("sh", "-ec", `
		mkdir "$1/checkout" "$1/archive"
		git ls-files -z --cached --others --exclude-standard | xargs -0 tar -cf - | tar -xf - -C "$1/checkout"
		cd "$1/checkout"
		GOBIN="$1/go-install" go install ./cmd/rubric
		make dist
		cd dist && sha256sum -c *.sha256 && tar -xzf *.tar.gz --strip-components 1 -C "$1/archive"
		cd / && rm -r "$1/checkout" && test -f "$1/archive/docs/operations.md"`, "sh", place)
	script.Dir = testbed.Root(t)
	if out, err := script.CombinedOutput(); err != nil {
		t.Fatalf("%v:\n%s", err, out)
	}
	for _, way := range []string{"go-install", "archive"} {
		t.Run(way, func(t *testing.T) {
			m := newMachine(t, filepath.Join(place, way, "rubric"), t.TempDir())
			m.run("code", m.write("cm.csv", []byte("CMTRT\nparacetamol 500 mg\nwhite tablet\n")), "--dict", "atc", "--out", "coded.csv")
			rows := apptest.Rows(t, apptest.Must(os.ReadFile(filepath.Join(m.work, "coded.csv"))))
			if rows[0]["rubric_code"] != "N02BE01" || rows[1]["rubric_state"] != "deferred" {
				t.Errorf("coded %v", rows)
			}
			m.open()
			m.ask("GET "+string(regexp.MustCompile(`/static/[^"]*css[^"]*`).Find(m.ask("GET /login", nil))), nil)
			m.run("backup", "backup.zip")
		})
	}
}
