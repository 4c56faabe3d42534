package dataset

import (
	"os"
	"testing"

	"rubric/internal/testbed"
)

func sharedFile(t *testing.T, name string) File {
	return File{Name: name, Path: testbed.Shared(t, "data/"+name)}
}

func TestOneStudyInFourFormats(t *testing.T) {
	for domain, count := range map[string]int{"ae": 74, "cm": 68, "mh": 17} {
		want, wantRows := mustRead(t, sharedFile(t, "studies/dataset-json/"+domain+".xpt"), Options{})
		equal(t, count, len(wantRows))
		for _, format := range []string{JSON, NDJSON, DSJC} {
			got, rows := mustRead(t, sharedFile(t, "studies/dataset-json/"+domain+"."+format), Options{})
			equal(t, want.Names(), got.Names())
			equal(t, wantRows, rows)
		}
	}
}

func TestSASDataSetsEqualTheirTransportTwins(t *testing.T) {
	for set, twin := range map[string]string{"sample": "sample.xpt", "sample_bincompressed": "sample.xpt", "dates_xpt": "dates_xpt_v8.xpt"} {
		_, want := mustRead(t, sharedFile(t, "sas/pyreadstat/"+twin), Options{})
		_, got := mustRead(t, sharedFile(t, "sas/pyreadstat/"+set+".sas7bdat"), Options{})
		equal(t, want, got)
	}
}

func TestSASDatesInEveryLayout(t *testing.T) {
	for _, name := range []string{"test1", "test2", "test3", "test7", "test10", "test13"} {
		meta, rows := mustRead(t, sharedFile(t, "sas/datareader/"+name+".sas7bdat"), Options{})
		equal(t, []any{"MMDDYY10.", "1965-12-10", 10}, []any{meta.Columns[3].Display, rows[0][3], len(rows)})
	}
}

func TestCutOffSASDataSet(t *testing.T) {
	content, err := os.ReadFile(sharedFile(t, "sas/datareader/test1.sas7bdat").Path)
	if err != nil {
		t.Fatal(err)
	}
	_, _, err = readAll(t, fileOf(t, content[:70_000]), Options{})
	wantFault(t, err, "cm.dat", "cut off")
}
