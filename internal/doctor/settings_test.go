package doctor_test

import (
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"

	"rubric/internal/apptest"
	"rubric/internal/testbed"
)

func TestTheManualNamesEverySetting(t *testing.T) {
	source := os.DirFS(testbed.Root(t))
	manual := string(apptest.Must(fs.ReadFile(source, "docs/settings.md")))
	setting := regexp.MustCompile(`"(RUBRIC_[A-Z_]*[A-Z])"`)
	apptest.Check(t, fs.WalkDir(source, ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		for _, match := range setting.FindAllSubmatch(apptest.Must(fs.ReadFile(source, path)), -1) {
			// The language model's have a page of their own.
			if name := string(match[1]); !strings.HasPrefix(name, "RUBRIC_LLM_") && !strings.Contains(manual, "`"+name+"`") {
				t.Errorf("%s reads %s, which docs/settings.md does not name", path, name)
			}
		}
		return nil
	}))
}
