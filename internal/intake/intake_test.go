package intake_test

import (
	"io"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"rubric/internal/account"
	"rubric/internal/app"
	"rubric/internal/apptest"
	"rubric/internal/intake"
	"rubric/internal/store"
	"rubric/internal/testbed"
)

// upload receives one file on a Rubric with no workers, and returns a way to see its item as it stands.
func upload(t *testing.T, content io.Reader) (*apptest.Rubric, account.User, func() intake.Item) {
	r, ctx := apptest.Open(t, app.Config{DatabaseURL: testbed.Database(t)}), t.Context()
	lead := r.User("lee", account.Lead)
	var file int64
	apptest.Check(t, r.DB.InTx(ctx, func(tx *store.Tx) (err error) {
		file, err = tx.SaveFile(ctx, lead.Actor, "trial", nil, content)
		return err
	}))
	id := apptest.Must(r.Intake.Receive(ctx, lead, []int64{file}, "S"))
	return r, lead, func() intake.Item { return apptest.Must(r.Intake.Items(ctx, lead, id))[0] }
}

func TestAnotherSheetIsRecognisedAfresh(t *testing.T) {
	t.Parallel()
	book := excelize.NewFile()
	apptest.Must(book.NewSheet("Events"))
	apptest.Check(t, book.SetSheetCol("Sheet1", "A1", &[]string{"CMTRT", "aspirin"}))
	apptest.Check(t, book.SetSheetRow("Events", "A1", &[]string{"USUBJID", "AETERM"}))
	r, lead, item := upload(t, apptest.Must(book.WriteToBuffer()))
	plan := item().Plan
	plan.Mapping.Sheet = "Events"
	apptest.Must(r.Intake.Replan(t.Context(), lead, item(), plan))
	if now := item().Plan; plan.Domain != "CM" || now.Domain != "AE" || now.Dictionary != "meddra@sample" || now.Mapping.Verbatim != 2 || now.Mapping.Sheet != "Events" {
		t.Errorf("%+v became %+v", plan, now)
	}
}

func TestACancelledOrBrokenImportLoadsNothing(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	r, lead, item := upload(t, strings.NewReader("ID,AETERM\n"+strings.Repeat("1,rash\n", 100)+`2,"cut`))
	start := func() intake.Job {
		apptest.Check(t, r.Intake.Start(ctx, intake.Ready, item()))
		return intake.Job{Item: item().ID, Round: item().Round}
	}
	cancelled := start()
	apptest.Must(r.Intake.Replan(ctx, lead, item(), item().Plan))
	apptest.Check(t, r.Intake.Work(ctx, cancelled))

	job := start()
	apptest.Check(t, r.Intake.Abandon(ctx, job, r.Intake.Work(ctx, job)))
	if now := item(); now.State != intake.Ready || !strings.Contains(now.Message, "trial, line 102") || r.Count("SELECT count(*) FROM studies") != 0 {
		t.Errorf("it is %s: %s", now.State, now.Message)
	}
}
