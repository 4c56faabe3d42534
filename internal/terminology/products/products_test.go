package products

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"rubric/internal/align"
	"rubric/internal/dataset"
	"rubric/internal/fault"
	"rubric/internal/terminology"
)

// The products in these files are invented.
var canada = map[string]string{
	"drug.txt":   `"1","","Human","001","ZORBEXAL"` + "\n" + `"2","","Veterinary","002","HOOFEXAL"` + "\n",
	"ingred.txt": `"1","9","METHIMAZOLE","I","5","MG"` + "\n" + `"2","9","METHIMAZOLE","I","5","MG"` + "\n",
	"route.txt":  `"1","56","ORAL","Orale"` + "\n" + `"2","56","ORAL","Orale"` + "\n",
	"ther.txt":   `"1","H03BB02","THIAMAZOLE",""` + "\n" + `"2","H03BB02","THIAMAZOLE",""` + "\n",
}

const orangeBookFile = orangeBookHeader + "Applicant\nMETHIMAZOLE~TABLET, COATED;ORAL~QUENTAREL~ACME\n"

func readFiles(t testing.TB, texts map[string]string, previous *terminology.Dictionary) (*terminology.Dictionary, error) {
	var files []dataset.File
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		path := filepath.Join(t.TempDir(), name)
		if err := os.WriteFile(path, []byte(texts[name]), 0o600); err != nil {
			t.Fatal(err)
		}
		files = append(files, dataset.File{Name: name, Path: path})
	}
	return System.Read(t.Context(), files, previous)
}

// accepted returns the code that the registers alone accept for a verbatim, or "".
func accepted(t *testing.T, d *terminology.Dictionary, verbatim string) string {
	t.Helper()
	e, err := align.New(System, d, nil)
	if err != nil {
		t.Fatal(err)
	}
	p, err := e.Predict(t.Context(), []terminology.Term{{Verbatim: verbatim}})
	if err != nil {
		t.Fatal(err)
	}
	if !p[0].Accepted(System.Threshold) {
		return ""
	}
	return p[0].Suggestion()
}

func TestEachImportAddsToTheLastAndReplacesOnlyItsOwnRegister(t *testing.T) {
	var d *terminology.Dictionary
	for _, step := range []struct {
		files map[string]string
		want  map[string]string
	}{
		{map[string]string{"products.txt": orangeBookFile, "patent.txt": "a~b\n"}, map[string]string{"Quentarel": ""}},
		{canada, map[string]string{"Quentarel": "H03BB02", "Zorbexal 5 mg": "H03BB02", "Hoofexal": ""}},
		{
			map[string]string{"vocabulary.csv": "DrugBank ID,Common name,Synonyms\nDB1,Methimazole,Brelvazole | Other name\n"},
			map[string]string{"brelvazole": "H03BB02", "Quentarel": "H03BB02"},
		},
		{
			map[string]string{"products.txt": strings.ReplaceAll(orangeBookFile, "QUENTAREL", "TIMBRAVEX")},
			map[string]string{"Timbravex": "H03BB02", "Quentarel": "", "Zorbexal": "H03BB02"},
		},
	} {
		var err error
		if d, err = readFiles(t, step.files, d); err != nil {
			t.Fatal(err)
		}
		for verbatim, want := range step.want {
			if got := accepted(t, d, verbatim); got != want {
				t.Errorf("after %v, %s is %q, want %q", slices.Sorted(maps.Keys(step.files)), verbatim, got, want)
			}
		}
	}
}

func TestABadRegisterIsRefusedByName(t *testing.T) {
	partial := maps.Clone(canada)
	delete(partial, "ther.txt")
	for want, files := range map[string]map[string]string{
		"lacks ther.txt":                    partial,
		"cm.csv is not a medicine register": {"cm.csv": "USUBJID,CMTRT\n1,aspirin\n"},
		"products.txt, line 3":              {"products.txt": orangeBookFile + "METHIMAZOLE~TAB"},
		"vocabulary.csv lists no medicines": {"vocabulary.csv": "DrugBank ID,Common name,Synonyms\n"},
		"no medicine register among":        {"patent.txt": "a~b\n"},
	} {
		if _, err := readFiles(t, files, nil); !fault.Is(err, fault.KindInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(orangeBookFile, canada["ingred.txt"])
	f.Add("DrugBank ID,Common name,Synonyms\nDB1,(),|  | anhydrous\n", `"1","9","(","I","",""`)
	f.Fuzz(func(t *testing.T, table, ingredients string) {
		files := maps.Clone(canada)
		files["table.txt"], files["ingred.txt"] = table, ingredients
		d, err := readFiles(t, files, nil)
		if err != nil && fault.From(err) == nil {
			t.Fatalf("not a message for the user: %v", err)
		}
		if err == nil {
			accepted(t, d, "Zorbexal")
		}
	})
}
