package backup_test

import (
	"context"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"rubric/internal/account"
	"rubric/internal/app"
	"rubric/internal/apptest"
	"rubric/internal/casenote"
	"rubric/internal/jobs"
	"rubric/internal/llm/scripted"
	"rubric/internal/notes"
	"rubric/internal/policy"
	"rubric/internal/review"
	"rubric/internal/store"
	"rubric/internal/study"
	"rubric/internal/terminology"
	"rubric/internal/testbed"
)

// unfinished is the study whose coding waits in the job queue.
const unfinished = "Unfinished"

// unprivileged returns a database as an IT group would give it: with pgvector, and no superuser.
func unprivileged(t *testing.T) string {
	ctx, address := context.Background(), apptest.Must(url.Parse(testbed.Database(t)))
	admin, role := apptest.Must(pgx.Connect(ctx, address.String())), address.Path[1:]
	apptest.Must(admin.Exec(ctx, fmt.Sprintf(`DROP ROLE IF EXISTS %s; CREATE ROLE %[1]s LOGIN; GRANT ALL ON SCHEMA public TO %[1]s; CREATE EXTENSION vector`, role)))
	t.Cleanup(func() {
		defer admin.Close(ctx)
		apptest.Must(admin.Exec(ctx, fmt.Sprintf(`DROP OWNED BY %s CASCADE; DROP ROLE %[1]s`, role)))
	})
	address.User = url.UserPassword(role, "not asked for")
	return address.String()
}

// furnished returns a Rubric, with no workers, that has used as many of its tables as it can.
func furnished(t *testing.T) *apptest.Rubric {
	ctx := t.Context()
	r := apptest.Open(t, app.Config{DatabaseURL: unprivileged(t), LanguageModel: scripted.Start(t, scripted.Script{}).Config()})
	workers := apptest.Must(jobs.Start(ctx, r.App))
	lead := r.User("lead", account.Lead)
	var samples []study.Dataset
	for _, sample := range study.Samples {
		samples = append(samples, apptest.Must(r.Studies.LoadSample(ctx, lead, sample.File)))
		r.Await(samples[len(samples)-1])
	}
	coder := r.User("coder", account.Coder, samples...)
	furnishReview(t, r, lead, coder)
	apptest.Check(t, r.Review.Refit(ctx, review.RefitJob{Dictionary: samples[0].DictionaryID}))
	apptest.Must(r.Accounts.StartSession(ctx, coder))
	furnishPolicy(t, r, samples[0], coder)

	furnishNotes(t, r)
	shared := review.SynonymList{Dictionary: samples[0].Dictionary}
	apptest.Must(r.Review.AddSynonym(ctx, lead, shared, terminology.Term{Verbatim: "house remedy"}, []string{"N02BE01"}))

	advised := r.Code("Advised", "atc", "CMTRT\nwhite tablet\n")
	r.SetMethod(advised, "cascade", 1)
	r.Await(advised)
	locked := r.Code("Locked", "atc", "CMTRT,CMDECOD,CMCLASCD\nTylenol,paracetamol,N02BE01\n")
	apptest.Check(t, r.Studies.SetMember(ctx, r.System, locked.StudyID, lead.ID, true))
	apptest.Check(t, r.Oversight.Lock(ctx, lead, locked.StudyID, apptest.Password))

	apptest.Must(r.Accounts.AddToken(ctx, lead, lead, "nightly load", 1))
	apptest.Must(r.Accounts.JoinAs(ctx, apptest.Must(r.Accounts.Invite(ctx, r.System, account.Reader)), account.Identity{Issuer: "https://sso.invalid", Subject: "1", Name: "reader"}))
	var upload int64
	apptest.Check(t, r.DB.InTx(ctx, func(tx *store.Tx) (err error) {
		upload, err = tx.SaveFile(ctx, lead.Actor, "mh.csv", nil, strings.NewReader("MHTERM\nasthma\n"))
		return err
	}))
	apptest.Must(r.Intake.Receive(ctx, lead, []int64{upload}, "Uploaded"))
	// Two small vectors stand for a model's, which would fill the fixture.
	apptest.Must(r.DB.Pool.Exec(ctx, `
		INSERT INTO embeddings VALUES ('tiny', 'a', '[1,0]'), ('tiny', 'b', '[0,1]');
		INSERT INTO vector_sets (dictionary_id, model) VALUES (1, 'tiny');
		SELECT build_vector_set(1, 'tiny', 2, '{7,8}', '{a,b}')`))

	apptest.Check(t, workers.Stop())
	apptest.Must(r.Studies.Deliver(ctx, lead, r.Delivery(unfinished, "atc", apptest.File(t, "cm.csv", "CMTRT\nmetformin\n"))))
	return r
}

func furnishReview(t *testing.T, r *apptest.Rubric, lead, coder account.User) {
	const rows = "USUBJID,CMSEQ,CMTRT\n001,1,white tablet\n002,1,white tablet\n003,1,Ménière drops\n004,1,blue pill\n005,1,頭痛薬\n006,1,=1+1\n"
	r.Code("Reviewed", "atc", rows)
	d := r.Code("Reviewed", "atc", rows+"007,1,aspirin\n008,1,\n")
	for _, user := range []account.User{lead, coder} {
		apptest.Check(t, r.Studies.SetMember(t.Context(), r.System, d.StudyID, user.ID, true))
	}
	decide := func(by account.User, verbatim string, decision review.Decision) review.Receipt {
		term := r.Term(d, verbatim)
		decision.Term, decision.Revision = term.ID, term.Revision
		return apptest.Must(r.Review.Decide(t.Context(), by, decision))
	}
	decide(coder, "white tablet", review.Decision{Outcome: review.Accept, Codes: []string{"N02BE01"}, Synonym: review.ForStudy})
	decide(lead, "white tablet", review.Decision{Outcome: review.Approve})
	decide(lead, "white tablet", review.Decision{Outcome: review.Override, Record: 2, Codes: []string{"N02BA01"}})
	decide(coder, "Ménière drops", review.Decision{Outcome: review.Accept, Codes: []string{"N02BE01", "N02BA01"}, Note: "two, \"both\"\nkept"})
	decide(coder, "blue pill", review.Decision{Outcome: review.Query, Note: "Which medicine?"})
	decide(coder, "頭痛薬", review.Decision{Outcome: review.Uncodable})
	decide(coder, "=1+1", review.Decision{Outcome: review.Skip})
	apptest.Must(r.Review.Undo(t.Context(), coder, decide(coder, "aspirin", review.Decision{Outcome: review.Reject, Codes: []string{"B01AC06"}}).Act))
}

func furnishNotes(t *testing.T, r *apptest.Rubric) {
	_, ids := r.ReadNotes("Notes", notes.Note{ID: "000123", Text: "Gout. No asthma; BP <90."}, notes.Note{ID: "2", Text: "Migraine."})
	for _, kind := range []string{casenote.Accept, casenote.Principal, casenote.SignOff} {
		apptest.Check(t, r.Notes.Act(t.Context(), r.System, casenote.Action{
			Note: ids[0], Revision: apptest.Must(r.Notes.Open(t.Context(), r.System, ids[0])).Revision,
			Kind: kind, Code: notes.Code{Kind: terminology.Diagnosis, Value: "M10.9"},
		}))
	}
}

func furnishPolicy(t *testing.T, r *apptest.Rubric, d study.Dataset, coder account.User) {
	ctx := t.Context()
	apptest.Check(t, r.Policies.SetSampling(ctx, r.System, r.Scope(d), study.Sampling{Audit: 0.2}, "routine"))
	task := apptest.Must(r.Oversight.NextTask(ctx, coder, d.StudyID))
	apptest.Check(t, r.Oversight.Answer(ctx, coder, task.ID, task.Kind, []string{"N02BE01"}))

	scope := apptest.Must(r.Policies.OfDictionary(ctx, r.System, d.DictionaryID))
	choice := policy.Choice{By: policy.ByError, MaxError: 0.2, Confidence: 0.9, Labels: r.AddLabels(scope, apptest.LabelledCSV(r.Labels(30)))}
	apptest.Must(r.Policies.Apply(ctx, r.System, scope, choice, "a guarantee"))
}
