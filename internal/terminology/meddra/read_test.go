package meddra

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"rubric/internal/dataset"
	"rubric/internal/fault"
	"rubric/internal/terminology"
)

const (
	llts = "91$Ménière's disease$91$$$$$$$Y$$\r\n" +
		"92$Labyrinth \"storm\"$91$$$$$$$N$$\r\n" +
		"93$Headache$93$$$$$$$Y$$\r\n"
	paths = "91$81$71$61$Ménière's disease$Inner ear$Ear conditions$Ear disorders$Ear$$61$Y$\r\n" +
		"91$82$72$62$Ménière's disease$Symptoms$Nerve conditions$Nervous disorders$Nerv$$61$N$\r\n" +
		"93$82$72$62$Headache$Symptoms$Nerve conditions$Nervous disorders$Nerv$$62$Y$\r\n"
)

func readTexts(t *testing.T, texts map[string]string) (*terminology.Dictionary, error) {
	t.Helper()
	var files []dataset.File
	for name, text := range texts {
		f := dataset.File{Name: name, Path: filepath.Join(t.TempDir(), "file")}
		check(t, os.WriteFile(f.Path, []byte(text), 0o600))
		files = append(files, f)
	}
	return read(t.Context(), files, nil)
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAReleaseIsLaidOutAlongPrimaryPaths(t *testing.T) {
	d, err := readTexts(t, map[string]string{
		"27/MedAscii/LLT.asc": llts, "27/MedAscii/mdhier.asc": paths, "27/MedAscii/meddra_release.asc": "27.0$English$$$$", "readme.pdf": "\x00",
	})
	check(t, err)
	var names []string
	for _, id := range d.Path(d.Find("92")) {
		names = append(names, d.Concepts[id].Name)
	}
	want := []string{"Ear disorders", "Ear conditions", "Inner ear", "Ménière's disease", `Labyrinth "storm"`}
	if diff := cmp.Diff(want, names); diff != "" || d.Version != "27.0" {
		t.Errorf("version %q, path: %s", d.Version, diff)
	}
	if d.Concepts[d.Find("92")].Codable || !d.Concepts[d.Find("91")].Codable {
		t.Error("only current LLTs are codable")
	}
	secondary := []terminology.Fact{{Label: "Secondary path", Value: "Nervous disorders › Nerve conditions › Symptoms"}}
	if diff := cmp.Diff(secondary, d.Concepts[d.At(d.Find("91"), levelPT)].Facts); diff != "" {
		t.Error(diff)
	}
}

func TestAccentsAndChineseSurviveImportAndMatch(t *testing.T) {
	windows := strings.NewReplacer("é", "\xe9", "è", "\xe8")
	for encoding, texts := range map[string][2]string{
		"UTF-8":        {llts + "94$头痛$93$$$$$$$Y$$\n", paths},
		"Windows-1252": {windows.Replace(llts), windows.Replace(paths)},
	} {
		d, err := readTexts(t, map[string]string{lltFile: texts[0], hierarchyFile: texts[1]})
		check(t, err)
		if got := d.Concepts[d.Find("91")].Name; got != "Ménière's disease" {
			t.Errorf("%s gave %q", encoding, got)
		}
		want := map[string]string{"Ménière's disease": "91", "Meniere disease": "91", "MENIERES DISEASE": "91"}
		if encoding == "UTF-8" {
			want["头痛"] = "94"
		}
		for verbatim, code := range want {
			if p := predict(t, newEngine(t, d), verbatim)[0]; p.Suggestion() != code || !p.Accepted(System.Threshold) {
				t.Errorf("%s: %s gave %+v", encoding, verbatim, p)
			}
		}
	}
}

func TestABadReleaseIsRefusedWithItsFileAndPlace(t *testing.T) {
	firstLines := func(text string, n int) string { return strings.Join(strings.SplitAfter(text, "\n")[:n], "") }
	for want, texts := range map[string]map[string]string{
		"mdhier.asc is missing":                        {lltFile: llts},
		"llt.asc is missing":                           {hierarchyFile: paths},
		"llt.asc is empty":                             {lltFile: "\r\n", hierarchyFile: paths},
		"llt.asc, line 3: the record has 3 of its 11":  {lltFile: llts[:len(llts)-11], hierarchyFile: paths},
		"llt.asc. That file may be cut off after line": {lltFile: firstLines(llts, 2), hierarchyFile: paths},
		"llt.asc, line 3: LLT 93 belongs to PT 93":     {lltFile: llts, hierarchyFile: firstLines(paths, 2)},
		"line 4: LLT 91 was already given on line 1":   {lltFile: llts + firstLines(llts, 1), hierarchyFile: paths},
		"line 2: field 10, the currency":               {lltFile: strings.Replace(llts, "$N$", "$$", 1), hierarchyFile: paths},
		"PT 91 has a second primary path":              {lltFile: llts, hierarchyFile: strings.Replace(paths, "$N$", "$Y$", 1)},
		"PT 91 has no primary path":                    {lltFile: llts, hierarchyFile: strings.Replace(paths, "$Y$", "$N$", 1)},
		"line 1 is far too long":                       {lltFile: strings.Repeat("x", 1<<17), hierarchyFile: paths},
		"bare carriage return":                         {lltFile: strings.ReplaceAll(llts, "\n", ""), hierarchyFile: paths},
		"two releases":                                 {"26/llt.asc": llts, "27/llt.asc": llts, hierarchyFile: paths},
	} {
		if d, err := readTexts(t, texts); d != nil || !fault.Is(err, fault.KindInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a fault with %q", err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(llts, paths)
	f.Fuzz(func(t *testing.T, llts, paths string) {
		d, err := readTexts(t, map[string]string{lltFile: llts, hierarchyFile: paths})
		if err == nil {
			predict(t, newEngine(t, d), d.Concepts[len(d.Concepts)-1].Name)
		} else if fault.From(err) == nil {
			t.Errorf("not a fault: %v", err)
		}
	})
}
