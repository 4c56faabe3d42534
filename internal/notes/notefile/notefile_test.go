package notefile

import (
	"archive/zip"
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"rubric/internal/dataset"
	"rubric/internal/fault"
	"rubric/internal/notes"
)

func file(t *testing.T, name, content string) dataset.File {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return dataset.File{Name: name, Path: path}
}

func zipped(namesAndTexts ...string) string {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for i := 0; i < len(namesAndTexts); i += 2 {
		w, _ := archive.Create(namesAndTexts[i])
		_, _ = w.Write([]byte(namesAndTexts[i+1]))
	}
	_ = archive.Close()
	return data.String()
}

func TestEveryFormGivesTheSameNotes(t *testing.T) {
	want := []notes.Note{{ID: "000123", Text: " Niño, BP <90\r\nfiebre"}, {ID: "7", Text: "tos"}}
	for name, content := range map[string]string{
		"plain.csv":   "id,text\n000123,\" Niño, BP <90\r\nfiebre\"\n7,tos\n",
		"windows.csv": "Ward notes\r\n\r\nNote ID;Note Text\r\n000123;\" Ni\xf1o, BP <90\r\nfiebre\"\r\n\r\n7;tos\r\n",
		"lines.jsonl": "\ufeff{\"id\": \"000123\", \"text\": \" Niño, BP <90\\r\\nfiebre\"}\r\n\r\n{\"Text\": \"tos\", \"ID\": 7, \"more\": {}}",
		"texts.zip":   zipped("a/000123.txt", want[0].Text, "a/000123.ann", "T1", "b/7.TXT", "tos"),
	} {
		got, err := Notes(t.Context(), file(t, name, content))
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestBadNotesAreRefusedWithTheCause(t *testing.T) {
	for content, want := range map[string]string{
		"id,text\n1,a\n1,b\n":                    `line 3: the id "1" was already used`,
		"id,text\n,a\n":                          "has no id",
		"id,text\n":                              "holds no notes",
		"who,what\n1,a\n":                        "needs a column named id",
		"{\"id\": 1, \"text\": \"a\"}\n{\"id\":": "line 2 is not a whole JSON object",
		"{\"id\": 1}":                            `needs an "id" and a "text"`,
		"id,text\n1," + strings.Repeat("a", notes.MaxBytes+1): "larger than the limit",
	} {
		if _, err := Notes(t.Context(), file(t, "notes.csv", content)); fault.From(err) == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.30q gave %v, want %q", content, err, want)
		}
	}
}

func TestLabelsKeepOnlySpansThatFitTheirNote(t *testing.T) {
	given := file(t, "notes.csv", "id,text\n1,Niño con tos\n2,sano\n")
	const header = "id,kind,code,spans,evidence,lead_span\n"
	lessons, remarks, err := Lessons(t.Context(), given, file(t, "labels.csv", header+"1,DIAGNOSTICO,r05,9 12,tos,9 12\n1,procedure,BW03ZZZ,0 4,Rx tórax,\n9,,I10,,,\n"))
	span := notes.Span{Start: 9, End: 12}
	want := []notes.Label{{Code: notes.Code{Kind: "diagnosis", Value: "R05"}, Spans: notes.Spans{span}, Lead: span}, {Code: notes.Code{Kind: "procedure", Value: "BW03ZZZ"}}}
	if err != nil || len(lessons) != 1 || len(remarks) != 3 || !cmp.Equal(want, lessons[0].Labels) {
		t.Errorf("got %+v, %q, %v", lessons, remarks, err)
	}
	for _, row := range []string{"1,drug,R05,,,", "1,,R05,12 9,,", "1,,R05,nine,,", "9,,R05,,,"} {
		if _, _, err := Lessons(t.Context(), given, file(t, "labels.csv", header+row)); fault.From(err) == nil {
			t.Errorf("%q gave %v", row, err)
		}
	}
}

func FuzzLessons(f *testing.F) {
	f.Add("id,text\n1,tos\n", "id,code,spans,lead_span\n1,R05,0 3;1 2,0 9\n")
	f.Add(`{"id": 1, "text": "\u0000"}`, "id,kind,code,spans\n1,proc,X,0 1\n")
	f.Fuzz(func(t *testing.T, texts, labels string) {
		lessons, _, err := Lessons(t.Context(), file(t, "notes", texts), file(t, "labels", labels))
		if err != nil && fault.From(err) == nil {
			t.Fatalf("not a fault: %v", err)
		}
		for _, l := range lessons {
			for _, label := range l.Labels {
				if strings.Contains(l.Text, "\x00") || !label.Spans.Within(len([]rune(l.Text))) {
					t.Fatalf("%q has spans %v", l.Text, label.Spans)
				}
			}
		}
	})
}
