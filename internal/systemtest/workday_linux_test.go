package systemtest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"rubric/internal/apptest"
	"rubric/internal/study"
	"rubric/web/api"
)

const (
	studyRows  = 12000
	studyTerms = 1500
	decisions  = 120
)

// workday takes one study from its file to its export, as a client that
// retries would, and remembers what was acknowledged.
type workday struct {
	*machine
	dataset string
	coded   []byte           // the export before anyone has decided
	decided map[int64]string // the state and codes that each decision should leave
	final   []byte
}

type phase struct {
	name string
	do   func(*workday)
}

var phases = []phase{
	{"dictionary", (*workday).importDictionary}, {"import", (*workday).deliver}, {"coding", (*workday).awaitCoding},
	{"review", (*workday).review}, {"export", (*workday).export},
}

// importDictionary loads an invented release in the layout of ICD-10-CM's order file.
func (w *workday) importDictionary() {
	var order bytes.Buffer
	for i := range 20000 {
		code, billable := fmt.Sprintf("%c%02d", 'Y'+i/10000, i/100%100), 0
		if i%100 > 0 {
			code, billable = fmt.Sprintf("%s%02d", code, i%100), 1
		}
		fmt.Fprintf(&order, "%05d %-7s %d %-60s Invented condition %d\n", i+1, code, billable, "Invented", i)
	}
	file := w.write("icd10cm_order_2025.txt", order.Bytes())
	w.await("the dictionary", func() bool {
		cmd, ended := w.start("dict", "import", "icd10cm", file)
		<-ended
		return cmd.ProcessState.Success()
	})
}

func studyFile() []byte {
	names := []string{"paracetamol", "asprin", "metformin", "white tablet", "omeprazol", "no ibuprofen", "Lipitor", "warfarin or heparin"}
	file := bytes.NewBufferString("USUBJID,CMTRT,CMROUTE\n")
	for row := range studyRows {
		term := row % studyTerms
		fmt.Fprintf(file, "%06d,%s %d mg,ORAL\n", row, names[term%len(names)], term/len(names)+1)
	}
	return file.Bytes()
}

func (w *workday) get(route string, body []byte, out any) {
	w.t.Helper()
	apptest.Check(w.t, json.Unmarshal(w.ask(route, body), out))
}

const deliver = "POST /api/v1/deliveries?study=Trial&dictionary=atc&name=cm.csv"

func (w *workday) deliver() {
	var p api.Progress
	w.get(deliver, studyFile(), &p)
	w.dataset = fmt.Sprint("/api/v1/datasets/", p.ID)
}

func (w *workday) awaitCoding() {
	w.await("the run to resume and finish", func() bool {
		var p api.Progress
		if w.get("GET "+w.dataset+"?wait=1", nil, &p); p.Run.State != study.RunRunning && p.Run.State != study.RunDone {
			w.t.Fatalf("the run gave up: %+v", p.Run)
		}
		return p.Run.State == study.RunDone
	})
}

func (w *workday) review() {
	w.coded, w.decided = w.ask("GET "+w.dataset+"/export", nil), map[int64]string{}
	var page api.Page[api.Term]
	w.get(fmt.Sprintf("GET %s/terms?state=deferred&limit=%d", w.dataset, decisions), nil, &page)
	for i, term := range page.Items {
		outcome, codes, want := "accept", `["N02BE01"]`, "coded {N02BE01}"
		if i%3 == 0 {
			outcome, codes, want = "uncodable", "[]", "uncodable {}"
		}
		route := fmt.Sprintf("POST /api/v1/terms/%d/decisions", term.ID)
		w.await(route, func() bool {
			status, _ := w.try(route, fmt.Appendf(nil, `{"revision": %d, "outcome": %q, "codes": %s}`, term.Revision, outcome, codes))
			if status == 409 { // what was learned from the last decision has reordered its candidates
				if w.get(fmt.Sprint("GET /api/v1/terms/", term.ID), nil, &term); term.DecidedBy != "" {
					w.t.Fatalf("the retry of a saved decision was refused: %+v", term)
				}
			}
			return status == 200
		})
		w.decided[term.ID] = want
	}
}

func (w *workday) export() {
	w.ask("GET "+w.dataset+"/export?format=xlsx&layout=sdtm", nil)
	w.final = w.ask("GET "+w.dataset+"/export", nil)
}

// halfLoaded names what is there in part. It must find nothing at any moment.
const halfLoaded = `SELECT concat_ws(', ',
    (SELECT 'a dictionary' WHERE (SELECT count(*) FROM concepts WHERE dictionary_id NOT IN (SELECT id FROM dictionaries WHERE sample))
        <> 20000 * (SELECT count(*) FROM dictionaries WHERE NOT sample) + (SELECT count(*) FROM concepts WHERE level = 0 AND dictionary_id IN (SELECT id FROM dictionaries WHERE NOT sample))),
    (SELECT 'records' WHERE (SELECT count(*) FROM records) <> $1 * (SELECT count(*) FROM studies)),
    (SELECT 'terms' WHERE (SELECT coalesce(sum(records), 0) FROM terms) <> (SELECT count(*) FROM records)),
    (SELECT 'a delivery' WHERE (SELECT count(*) FROM deliveries) <> (SELECT count(*) FROM studies)),
    (SELECT 'a run' WHERE (SELECT count(*) FROM terms WHERE state <> 'pending') <> (SELECT count(DISTINCT term_id) FROM predictions)))`

// audit compares the day's end with what was acknowledged, and with a day that had no fault.
func (w *workday) audit(calm *workday) {
	t := w.t
	for _, check := range []struct{ name, got, want string }{
		{"half loaded", apptest.Must(w.query(halfLoaded, studyRows)), ""},
		{"dictionaries", apptest.Must(w.query(`SELECT count(*) FROM dictionaries WHERE NOT sample`)), "1"},
		{"terms coded twice in one engine", apptest.Must(w.query(`SELECT count(*) - count(DISTINCT (term_id, snapshot_id)) FROM predictions`)), "0"},
		{"failed jobs", apptest.Must(w.query(`SELECT count(*) FROM river_job WHERE state IN ('cancelled', 'discarded')`)), "0"},
		{"decisions", apptest.Must(w.query(`SELECT count(*) || ' on ' || count(DISTINCT term_id) FROM events WHERE kind IN ('accept', 'uncodable')`)), fmt.Sprint(decisions, " on ", decisions)},
	} {
		if check.got != check.want {
			t.Errorf("%s: %q, want %q", check.name, check.got, check.want)
		}
	}
	var saved map[int64]string
	apptest.Check(t, json.Unmarshal([]byte(apptest.Must(w.query(`SELECT json_object_agg(id, state || ' ' || codes::text) FROM terms WHERE decided_by = 'admin'`))), &saved))
	if fmt.Sprint(saved) != fmt.Sprint(w.decided) {
		t.Errorf("saved %v\nacknowledged %v", saved, w.decided)
	}
	if !bytes.Equal(w.coded, calm.coded) || len(apptest.Rows(t, w.coded)) != studyRows {
		t.Error("the coding differs from that of a day with no fault")
	}
	if got, want := strings.Count(string(w.final), ",admin,"), decisions*studyRows/studyTerms; got != want || len(apptest.Rows(t, w.final)) != studyRows {
		t.Errorf("the export shows a decision on %d rows, want %d", got, want)
	}
	w.await("interrupted jobs and exports to end", func() bool {
		return apptest.Must(w.query(`SELECT EXISTS (SELECT FROM exports WHERE state = 'running') OR EXISTS (SELECT FROM river_job WHERE state = 'running')`)) == "false"
	})
	w.run("audit", "verify")
	w.signal(syscall.SIGTERM)
	if left := apptest.Must(os.ReadDir(filepath.Join(w.data, "tmp"))); len(left) > 0 {
		t.Errorf("temporary files are left: %v", left)
	}
}
