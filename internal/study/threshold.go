package study

import (
	"context"

	"rubric/internal/account"
	"rubric/internal/catalog"
	"rubric/internal/fault"
	"rubric/internal/store"
	"rubric/internal/terminology"
)

// defaultAuditShare is the share of terms that coders check blind.
const defaultAuditShare = 0.05

// Policy says what a machine may accept. It is logged as JSON.
type Policy struct {
	Threshold float64 `json:"threshold"`
	// Calibration, if any, pins the snapshot that alone may auto-accept.
	Calibration *store.Calibration `json:"calibration,omitempty"`
	// SingleOnly defers a term unless the calibration's conformal set is a single code.
	SingleOnly bool `json:"single_only,omitempty"`
	// Model is the language model whose answers the threshold also covers.
	Model string `json:"model,omitempty"`
}

// Sampling is the shares of terms that go to coders blind.
type Sampling struct {
	Audit  float64 `json:"audit"`  // of all terms
	Second float64 `json:"second"` // of those that people decided
}

// Snapshot is the snapshot that the policy pins, or nil.
func (p Policy) Snapshot() *int64 {
	if p.Calibration == nil {
		return nil
	}
	return &p.Calibration.SnapshotID
}

// SetFloor is the conformal floor that a term must clear alone, or nil.
func (p Policy) SetFloor() *float64 {
	if !p.SingleOnly {
		return nil
	}
	return &p.Calibration.SetFloor
}

// CalibrationID is the calibration's id, or nil.
func (p Policy) CalibrationID() *int64 {
	if p.Calibration == nil {
		return nil
	}
	return &p.Calibration.ID
}

// Guaranteed reports whether an error guarantee is in force.
func (p Policy) Guaranteed() bool {
	return p.Calibration != nil && p.Calibration.MaxError > 0 && p.Calibration.Withdrawal == ""
}

func (p Policy) params(dataset int64) store.SetPolicyParams {
	return store.SetPolicyParams{
		ID: dataset, Threshold: p.Threshold, SnapshotID: p.Snapshot(), SetFloor: p.SetFloor(), ThresholdModel: p.Model, CalibrationID: p.CalibrationID(),
	}
}

// PolicyOf returns a dataset's policy.
func PolicyOf(ctx context.Context, q *store.Queries, d Dataset) (Policy, error) {
	p := Policy{Threshold: d.Threshold, Model: d.ThresholdModel}
	if d.CalibrationID == nil {
		return p, nil
	}
	calibration, err := q.Calibration(ctx, *d.CalibrationID)
	p.Calibration, p.SingleOnly = &calibration, d.SetFloor != nil
	return p, err
}

// DefaultPolicy returns what new datasets of a dictionary version start with.
//
// A calibration does not outlive its withdrawal or its release of Rubric, or
// pass to another version. Its threshold then stands only if it is stricter than the shipped one.
func DefaultPolicy(ctx context.Context, q *store.Queries, v catalog.Version) (Policy, Sampling, error) {
	row, err := q.DefaultPolicy(ctx, v.Kind, v.Sample, v.ID)
	if store.Missing(err) {
		return Policy{Threshold: v.System.Threshold}, Sampling{Audit: defaultAuditShare}, nil
	}
	p, sampling := Policy{Threshold: row.Threshold}, Sampling{row.AuditShare, row.SecondShare}
	if err != nil || row.CalibrationID == nil {
		return p, sampling, err
	}
	calibration, err := q.Calibration(ctx, *row.CalibrationID)
	if err != nil {
		return p, sampling, err
	}
	pinned, err := q.Snapshot(ctx, calibration.SnapshotID)
	if row.DictionaryID == v.ID && calibration.Withdrawal == "" && CheckRelease(pinned) == nil {
		p.Calibration, p.SingleOnly = &calibration, row.SingleOnly
	} else {
		p.Threshold = min(p.Threshold, v.System.Threshold)
	}
	return p, sampling, err
}

// CheckRelease refuses to code more under a calibrated snapshot whose rules this build no longer has.
func CheckRelease(snapshot store.Snapshot) error {
	if snapshot.Release == catalog.Release {
		return nil
	}
	return fault.Conflict("This calibration is of Rubric %s, whose rules %s cannot repeat. On the threshold page, try the newest engine on the labels and apply it.",
		snapshot.Release, catalog.Release)
}

// NewDataset adds a dataset with its dictionary's default policy.
func NewDataset(ctx context.Context, tx *store.Tx, study int64, domain string, v catalog.Version) (store.Dataset, error) {
	p, sampling, err := DefaultPolicy(ctx, tx.Queries, v)
	if err != nil {
		return store.Dataset{}, err
	}
	row, err := tx.AddDataset(ctx, store.AddDatasetParams{
		StudyID: study, Domain: domain, DictionaryID: v.ID, Level: int16(v.System.CodingLevel), Threshold: p.Threshold,
	})
	if err != nil {
		return row, err
	}
	if err := tx.SetPolicy(ctx, p.params(row.ID)); err != nil {
		return row, err
	}
	if err := tx.SetSampling(ctx, row.ID, sampling.Audit, sampling.Second); err != nil {
		return row, err
	}
	return tx.DatasetByDomain(ctx, study, domain)
}

// SetPolicy changes the policy of a dataset that the caller holds, and returns
// how many terms moved. It never touches a person's decision. Terms that a
// newly pinned snapshot has not seen wait in the queue while it codes them.
func SetPolicy(ctx context.Context, tx *store.Tx, by account.User, d Dataset, p Policy, detail any) (moved int64, err error) {
	change := d.Change("set-threshold")
	change.After, change.Detail = p, detail
	if change.Before, err = PolicyOf(ctx, tx.Queries, d); err != nil {
		return 0, err
	}
	if err := tx.SetPolicy(ctx, p.params(d.ID)); err != nil {
		return 0, err
	}
	if _, err := tx.Log(ctx, by.Actor, change); err != nil {
		return 0, err
	}
	terms, err := tx.TermsAgainstPolicy(ctx, d.ID)
	if err != nil {
		return 0, err
	}
	if moved, err = tx.ApplyPolicy(ctx, store.Machine, terms); err != nil || p.Calibration == nil {
		return moved, err
	}
	if err := tx.UnpinRun(ctx, d.ID); err != nil {
		return 0, err
	}
	run, err := tx.LatestRun(ctx, d.ID)
	if err != nil {
		return 0, err
	}
	stale, err := tx.HasTermsOfOtherSnapshots(ctx, d.ID, p.Calibration.SnapshotID)
	if err == nil && (stale || run.State == RunRunning) {
		err = startRun(ctx, tx, by, d)
	}
	return moved, err
}

// Key identifies a narrowed term, as terms.key does where the sponsor gave no code.
func Key(t terminology.Term) []byte {
	key := keyOf(t, "")
	return key[:]
}
