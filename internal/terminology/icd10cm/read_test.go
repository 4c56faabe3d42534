package icd10cm

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"rubric/internal/align"
	"rubric/internal/dataset"
	"rubric/internal/fault"
	"rubric/internal/terminology"
)

// orderFile lays out lines of "code flag title" in the order file's columns.
func orderFile(lines ...string) string {
	var b strings.Builder
	for i, line := range lines {
		fields := strings.SplitN(line, " ", 3)
		fmt.Fprintf(&b, "%05d %-7s %s %-60.60s %s\r\n", i+1, fields[0], fields[1], fields[2], fields[2])
	}
	return b.String()
}

var order = orderFile(
	"D15 0 Benign neoplasm of other and unspecified intrathoracic organs", "D151 1 Benign neoplasm of heart",
	"I10 1 Essential (primary) hypertension",
	"M25 0 Other joint disorder, not elsewhere classified", "M2556 0 Pain in knee",
	"M25561 1 Pain in right knee", "M25562 1 Pain in left knee", "M25569 1 Pain in unspecified knee",
	"R18 0 Ascites", "R180 1 Malignant ascites", "R188 1 Other ascites",
	"T14 0 Injury of unspecified body region", "T148 0 Other injury of unspecified body region",
	"T148XXA 1 Other injury of unspecified body region, initial encounter",
	"T148XXS 1 Other injury of unspecified body region, sequela",
)

const (
	tabularXML = `<?xml version="1.0" encoding="ISO-8859-1"?><ICD10CM.tabular><version>2021</version><chapter><name>18</name>
<excludes2><note>perinatal conditions (P04-P96)</note></excludes2><section id="R10-R19"><excludes1><note>pylorospasm (Q40.0)</note></excludes1>
<diag><name>R18</name><diag><name>R18.0</name><codeFirst><note>malignancy</note></codeFirst></diag>
<diag><name>R18.8</name><inclusionTerm><note>Ascites NOS</note><note>Peritoneal effusion (chronic)</note></inclusionTerm></diag>
<diag><name>R18.9</name><inclusionTerm><note>Of another year</note></inclusionTerm></diag></diag></section></chapter></ICD10CM.tabular>`
	indexXML = `<ICD10CM.index><title>INDEX TO DISEASES</title><letter>
<mainTerm><title>Gonodynia</title><see>Pain, joint, knee</see></mainTerm>
<mainTerm><title>Hyperpiesia<nemod>(arterial)</nemod></title><code>I10</code></mainTerm>
<mainTerm><title>Myxoma</title><see>Neoplasm, by site, benign</see></mainTerm>
<mainTerm><title>Pain</title><see>Pain</see><term><title>joint</title><term><title>knee</title><code>M25.56-</code></term></term></mainTerm>
</letter></ICD10CM.index>`
	neoplasmXML = `<ICD10CM.index><indexHeading><head>Neoplasm</head><head>Malignant Primary</head></indexHeading><letter>
<mainTerm><title>Neoplasm, neoplastic</title><term><title>heart</title>
<cell>C38.0</cell><cell>-</cell><cell>-</cell><cell>D15.1</cell></term></mainTerm></letter></ICD10CM.index>`
)

// readTexts names the files 1, 2 and so on, since content alone tells them apart.
func readTexts(texts ...string) (*terminology.Dictionary, error) {
	var r release
	for i, text := range texts {
		if _, err := r.take(fmt.Sprint("file ", i+1), text, strings.NewReader(text)); err != nil {
			return nil, err
		}
	}
	return r.dictionary()
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func coder(t testing.TB, d *terminology.Dictionary) func(string) align.Prediction {
	t.Helper()
	e, err := align.New(System, d, nil)
	check(t, err)
	return func(verbatim string) align.Prediction {
		predictions, err := e.Predict(t.Context(), []terminology.Term{{Verbatim: verbatim}})
		check(t, err)
		return predictions[0]
	}
}

func TestTheOrderFileAloneIsEnough(t *testing.T) {
	d, err := readTexts(order)
	check(t, err)
	var codes []string
	for _, id := range d.Path(d.Find("t148xxa")) {
		codes = append(codes, d.Concepts[id].Code)
	}
	if diff := cmp.Diff([]string{"S00-T88", "T14", "T14.8", "T14.8XXA"}, codes); diff != "" {
		t.Error(diff)
	}
	if p := coder(t, d)("HTN"); p.Suggestion() != "I10" {
		t.Errorf("got %+v", p)
	}
}

// notesOf returns the tabular notes with a label that hold for a concept: its own, then its ancestors'.
func notesOf(d *terminology.Dictionary, id terminology.ID, label string) []string {
	var notes []string
	for ; id != terminology.None; id = d.Concepts[id].Parent {
		for _, fact := range d.Concepts[id].Facts {
			if fact.Label == label {
				notes = append(notes, fact.Value)
			}
		}
	}
	return notes
}

func TestNotesHoldForEverythingUnderThem(t *testing.T) {
	d, err := readTexts(tabularXML, "a read-me", order)
	check(t, err)
	for label, want := range map[string][]string{
		CodeFirst: {"malignancy"}, Excludes1: {"pylorospasm (Q40.0)"}, Excludes2: {"perinatal conditions (P04-P96)"}, CodeAlso: nil,
	} {
		if diff := cmp.Diff(want, notesOf(d, d.Find("R18.0"), label)); diff != "" {
			t.Error(label, diff)
		}
	}
}

func TestPhrasesAreFoundByTitleInclusionTermIndexAndTable(t *testing.T) {
	d, err := readTexts(neoplasmXML, indexXML, tabularXML, order)
	check(t, err)
	code := coder(t, d)
	for verbatim, want := range map[string]string{
		"ascites": "R18.8", "peritoneal effusion": "R18.8", "arterial hyperpiesia": "I10", "cardiac myxoma": "D15.1",
		"knee pain": "M25.569", "L knee pain": "M25.562", "gonodynia, right": "M25.561",
		"injury of body region": "T14.8XXA", "sequela of injury of body region": "T14.8XXS",
	} {
		if got := code(verbatim).Suggestion(); got != want {
			t.Errorf("%s gave %s, want %s", verbatim, got, want)
		}
	}
}

func TestBadFilesAreRefusedWithTheirPlace(t *testing.T) {
	for want, texts := range map[string][]string{
		"The order file is missing":                  {indexXML, ""},
		"file 1, line 15: this is not a whole line":  {order[:len(order)-70]},
		"file 1 is cut off: it stops at M25":         {strings.Join(strings.SplitAfter(order, "\n")[:4], "")},
		"file 1 is cut off: it stops at A00.0":       {orderFile("A00 0 Cholera", "A000 1 Classical cholera")},
		"line 16: D15 was already given on line 1":   {order + order},
		"file 2, line 3: the XML is cut off":         {order, indexXML[:170]},
		"file 1, line 16 is far too long for an ord": {order + strings.Repeat("x", 1<<17)},
	} {
		if _, err := readTexts(texts...); !fault.Is(err, fault.KindInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a fault with %q", err, want)
		}
	}
}

func TestTwoFilesOfOneKindAreRefused(t *testing.T) {
	for want, texts := range map[string][]string{
		"1.txt and 2.txt are both order files":   {order, order},
		"4.txt and 5.txt are both tabular lists": {order, "a read-me", "a licence", tabularXML, tabularXML},
	} {
		var files []dataset.File
		for i, text := range texts {
			name := fmt.Sprint(i+1, ".txt")
			files = append(files, dataset.File{Name: name, Path: filepath.Join(t.TempDir(), name)})
			check(t, os.WriteFile(files[i].Path, []byte(text), 0o600))
		}
		if _, err := read(t.Context(), files, nil); !fault.Is(err, fault.KindInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want a fault with %q", err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, xml := range []string{tabularXML, indexXML, neoplasmXML} {
		f.Add(order, xml)
	}
	f.Fuzz(func(t *testing.T, order, xml string) {
		d, err := readTexts(order, xml)
		if err == nil {
			coder(t, d)("left knee pain")
		} else if fault.From(err) == nil {
			t.Errorf("not a fault: %v", err)
		}
	})
}
