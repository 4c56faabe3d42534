package review_test

import (
	"bytes"
	"strings"
	"testing"

	"rubric/internal/account"
	"rubric/internal/apptest"
	"rubric/internal/fault"
	"rubric/internal/review"
	"rubric/internal/study"
)

func (b *bench) importSynonyms(study int64, csv string) review.Imported {
	b.t.Helper()
	result, err := b.Review.ImportSynonyms(b.t.Context(), b.lead, review.SynonymList{Dictionary: b.d.Dictionary, Study: study}, apptest.File(b.t, "list.csv", csv))
	apptest.Check(b.t, err)
	return result
}

func (b *bench) synonyms(by account.User, tab string) []review.Synonym {
	b.t.Helper()
	list, _, err := b.Review.Synonyms(b.t.Context(), by, tab, "", 0)
	apptest.Check(b.t, err)
	return list
}

func (b *bench) rule(tab string, ruling review.Ruling) error {
	return b.Review.RuleOnSynonym(b.t.Context(), b.lead, b.synonyms(b.lead, tab)[0].Synonym.ID, ruling)
}

func TestASynonymAutocodesFromApprovalToWithdrawal(t *testing.T) {
	const row = "nausea and vomiting"
	b := events(t, row)
	other := b.in(b.study("Second", "meddra", "Nausea  AND vomiting"))
	outsider, split := b.User("outsider", account.Lead, other.d), []string{b.code("Nausea"), b.code("Vomiting")}
	b.decide(b.coder, row, review.Decision{Outcome: review.Accept, Codes: split, Synonym: review.ForAll})
	b.catchUp()
	other.want("Nausea AND vomiting", study.Deferred)
	equal(t, "proposals that an outsider sees", len(b.synonyms(outsider, review.Proposed)), 0)
	id := b.synonyms(b.lead, review.Proposed)[0].Synonym.ID
	wantFault(t, b.Review.RuleOnSynonym(t.Context(), outsider, id, review.RuleApprove), fault.KindNotFound)
	wantFault(t, b.Review.RuleOnSynonym(t.Context(), b.coder, id, review.RuleApprove), fault.KindForbidden)

	apptest.Check(t, b.rule(review.Proposed, review.RuleApprove))
	other.want("Nausea AND vomiting", study.Auto, split...)
	equal(t, "terms that it coded", b.synonyms(outsider, review.Approved)[0].Coded, 1)
	b.SetThreshold(other.d, 0)
	other.want("Nausea AND vomiting", study.Auto, split...)

	apptest.Check(t, b.rule(review.Approved, review.RuleWithdraw))
	other.want("Nausea AND vomiting", study.Deferred)
	b.want(row, study.Coded, split...)
}

func TestAnImportedListAutocodesTeachesAndComesBackOut(t *testing.T) {
	b := drugs(t, "QUORVEX,oral,reflux", "quorvex fastab", "Brillox", "diazepam 5mg", "Vandrel")
	result := b.importSynonyms(0, "verbatim,code,never_autocode\nQuorvex, a02bc03 ,\nBrillox,N02BE01,\nBrillox,N02BA01,\nquorvex,A02BC03,\nVandrel,Z99,\ndiazepam,,yes\n")
	equal(t, "added", result.Added, 2)
	equal(t, "repeated", result.Known, 1)
	problems := strings.Join(result.Problems, "\n")
	for _, part := range []string{`6: "Z99" is not a code`, "N02BE01 conflicts with N02BA01 at line 4", "N02BA01 conflicts with N02BE01 at line 3"} {
		if !strings.Contains(problems, part) {
			t.Errorf("no %q in:\n%s", part, problems)
		}
	}
	b.want("QUORVEX,oral,reflux", study.Auto, lansoprazole)
	b.want("quorvex fastab", study.Deferred, lansoprazole)
	b.want("Brillox", study.Deferred)
	b.want("diazepam 5mg", study.Deferred)
	b.in(b.study("Later", "atc", "quorvex")).want("quorvex", study.Auto, lansoprazole)

	var out bytes.Buffer
	apptest.Check(t, b.Review.ExportSynonyms(t.Context(), b.lead, review.SynonymList{Dictionary: b.d.Dictionary}, "csv", &out))
	again := b.importSynonyms(0, out.String())
	equal(t, "known on coming back", again.Known, 2)
	equal(t, "added or refused on coming back", again.Added+len(again.Problems), 0)

	for _, bad := range []string{"", "verbatim,code\n", "name,colour\na,b\n", "verbatim,code\nx,Z99\n"} {
		_, err := b.Review.ImportSynonyms(t.Context(), b.lead, review.SynonymList{Dictionary: b.d.Dictionary}, apptest.File(t, "bad.csv", bad))
		wantFault(t, err, fault.KindInvalid)
	}
}

func TestAConflictWaitsForALead(t *testing.T) {
	b := drugs(t, "Brillox")
	b.importSynonyms(0, "verbatim,code\nBrillox,N02BE01\n")
	equal(t, "problems", len(b.importSynonyms(b.d.StudyID, "verbatim,code\nBrillox,N02BA01\n").Problems), 1)
	equal(t, "conflicts shown", len(b.synonyms(b.coder, "conflicts")), 2)
	wantFault(t, b.rule(review.Proposed, review.RuleApprove), fault.KindConflict)
	b.want("Brillox", study.Auto, paracetamol)
	apptest.Check(t, b.rule(review.Proposed, review.RuleReplace))
	b.want("Brillox", study.Auto, painAspirin)
	b.in(b.study("Second", "atc", "Brillox")).want("Brillox", study.Deferred)
}

func TestASynonymKeepsToItsContext(t *testing.T) {
	b := drugs(t, "aspirin", "aspirin,oral,headache", "aspirin,oral,stroke prevention", "aspirin,oral,", "aspirin,oral,zzup", "Quorvex,,acne", "Quorvex,,reflux")
	b.importSynonyms(0, "verbatim,indication,code\naspirin,,N02BA01\nQuorvex,Reflux,A02BC03\n")
	b.want("aspirin", study.Auto, painAspirin)
	b.want("aspirin,oral,headache", study.Auto, painAspirin)
	b.want("aspirin,oral,stroke prevention", study.Deferred, heartAspirin)
	b.want("aspirin,oral,", study.Auto, painAspirin)
	b.want("aspirin,oral,zzup", study.Deferred)
	b.want("Quorvex,,reflux", study.Auto, lansoprazole)
	b.want("Quorvex,,acne", study.Deferred, lansoprazole)

	b.importSynonyms(0, "verbatim,indication,code\naspirin,stroke prevention,B01AC06\n")
	b.want("aspirin,oral,stroke prevention", study.Auto, heartAspirin)
}

func TestUndoingADecisionWithdrawsItsSynonym(t *testing.T) {
	b := drugs(t, "Brillox")
	other := b.in(b.study("Second", "atc", "Brillox"))
	receipt := b.decide(b.lead, "Brillox", review.Decision{Outcome: review.Accept, Codes: []string{paracetamol}, Synonym: review.ForAll})
	b.catchUp()
	other.want("Brillox", study.Auto, paracetamol)
	b.undo(b.lead, receipt)
	b.catchUp()
	other.want("Brillox", study.Deferred)
}
