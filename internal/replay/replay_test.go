package replay_test

import (
	"fmt"
	"testing"

	"rubric/internal/app"
	"rubric/internal/apptest"
	"rubric/internal/evaluate"
	"rubric/internal/replay"
	"rubric/internal/terminology"
	"rubric/internal/testbed"
)

func TestAReplayCountsTheCodersWorkAndTeachesNoRealStudy(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	r := apptest.Open(t, app.Config{DatabaseURL: testbed.Database(t)})
	v := apptest.Must(r.Catalog.Resolve(ctx, "atc"))
	row := func(verbatim, code string) evaluate.Row {
		return evaluate.Row{Term: terminology.Term{Verbatim: verbatim}, Gold: []string{code}}
	}
	rows := []evaluate.Row{row("paracetamol", "N02BE01"), row("PARACETAMOL", "N02BE01"), row("diazepam", "A02BC01")}
	for strength := range 6 {
		rows = append(rows, row(fmt.Sprintf("Quorvex %d0 mg capsule", strength+1), "A02BC03"))
	}
	var report replay.Report
	apptest.Check(t, replay.Scratch(ctx, r.App, func(a *app.App) (err error) {
		report, err = replay.Run(ctx, a, v, rows, 1)
		return err
	}))
	off, on := report.Off, report.On
	if off.Terms != 8 || off.Searches != 6 || off.Actions != 12+off.Rejections || off.WrongAuto != 1 ||
		on.Reviewed != 1 || on.Auto != 7 || on.WrongAuto != 1 {
		t.Errorf("got\n%s", report)
	}
	if left := r.Count(`SELECT (SELECT count(*) FROM lessons) + (SELECT count(*) FROM studies)`); left != 0 {
		t.Errorf("%d lessons and studies were left behind", left)
	}
}
