package dataset

import (
	"archive/zip"
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

func zipOf(t testing.TB, namesAndContents ...string) []byte {
	t.Helper()
	var out bytes.Buffer
	z := zip.NewWriter(&out)
	for i := 0; i < len(namesAndContents); i += 2 {
		w, _ := z.Create(namesAndContents[i])
		_, _ = w.Write([]byte(namesAndContents[i+1]))
	}
	if err := z.Close(); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

func TestUnpack(t *testing.T) {
	dir, scratch := t.TempDir(), t.TempDir()
	for name, content := range map[string][]byte{
		"b.zip":     zipOf(t, `s1\cm.csv`, "1", "__MACOSX/s1/._cm.csv", "", "../up.csv", "2", "s2.zip", string(zipOf(t, "ae.csv", "3"))),
		"a.xlsx":    written(t, XLSX, typedMeta, typedRows),
		"~$a.xlsx":  nil,
		".DS_Store": nil,
	} {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	files, err := Unpack([]File{{Name: "in", Path: dir}}, scratch)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, f := range files {
		if content, _ := os.ReadFile(f.Path); filepath.Dir(f.Path) == scratch {
			f.Name += "=" + string(content)
		}
		got = append(got, f.Name)
	}
	equal(t, []string{"in/a.xlsx", "in/b.zip/s1/cm.csv=1", "in/b.zip/s2.zip/ae.csv=3", "in/b.zip/up.csv=2"}, got)
}

func TestUnpackRefuses(t *testing.T) {
	raw := func(header zip.FileHeader) []byte {
		var out bytes.Buffer
		z := zip.NewWriter(&out)
		_, _ = z.CreateRaw(&header)
		_ = z.Close()
		return out.Bytes()
	}
	whole, nested := zipOf(t, "cm.csv", "a"), zipOf(t, "cm.csv", "a")
	for range maxZipDepth {
		nested = zipOf(t, "again.zip", string(nested))
	}
	for says, content := range map[string][]byte{
		"password":       raw(zip.FileHeader{Name: "llt.asc", Flags: 1}),
		"limit of 16 GB": raw(zip.FileHeader{Name: "cm.csv", UncompressedSize64: MaxUnpackedBytes + 1}),
		"cut off":        whole[:len(whole)-30],
		"nested":         nested,
		"holds no files": zipOf(t),
	} {
		_, err := Unpack([]File{fileOf(t, content)}, t.TempDir())
		wantFault(t, err, "cm.dat", says)
	}
}
