package policy

import (
	"context"
	"fmt"

	"github.com/dustin/go-humanize"

	"rubric/internal/store"
	"rubric/internal/study"
	"rubric/internal/uncertainty"
)

// Proposal is what a choice would buy.
type Proposal struct {
	Choice Choice
	Next   study.Policy
	// Obstacle says why the choice cannot be applied. Next is then the present policy.
	Obstacle string
	Sets     []store.LabelSetsRow
	Evidence *Evidence // nil where there are no labels
	Workload *Workload // nil for a dictionary's default
}

// Propose says what a choice would do, and changes nothing.
func (s *Service) Propose(ctx context.Context, scope Scope, choice Choice) (p Proposal, err error) {
	if p.Choice, err = choice.checked(); err != nil {
		return p, err
	}
	if p.Sets, err = s.DB.LabelSets(ctx, scope.Dictionary.ID, int16(scope.Level()), scope.datasetID()); err != nil {
		return p, err
	}
	if p.Evidence, err = s.evidence(ctx, scope, p.Sets, choice.Labels); err != nil {
		return p, err
	}
	if err := s.resolve(ctx, scope, &p); err != nil {
		return p, err
	}
	if p.Obstacle != "" {
		p.Next = scope.Current
	}
	thresholds, byShare := []float64{p.Next.Threshold}, p.Obstacle == "" && choice.By == ByShare
	if byShare {
		thresholds = roundThresholds
	}
	var terms spread
	if scope.Dataset != nil {
		if terms, err = s.spread(ctx, *scope.Dataset, p.Next, thresholds); err != nil {
			return p, err
		}
	} else if p.Evidence != nil {
		terms = spreadOf(p.Evidence.under(p.Next), thresholds)
	}
	step := 0
	if byShare && len(terms) == 0 {
		p.Next, p.Obstacle = scope.Current, "There are no coded terms or labels yet to take a share of."
	} else if byShare {
		step = terms.deferring(choice.DeferShare, len(thresholds))
		p.Next.Threshold = thresholds[step]
	}
	if p.Evidence != nil {
		p.Choice.Labels = p.Evidence.Set.ID
		p.Evidence.judge(p.Next)
	}
	if scope.Dataset != nil {
		p.Workload = terms.workload(step)
		p.Workload.Pace, err = s.pace(ctx, *scope.Dataset)
	}
	return p, err
}

// resolve turns the choice into a policy, or into an obstacle. The threshold for a share is found later.
func (s *Service) resolve(ctx context.Context, scope Scope, p *Proposal) error {
	c, e := p.Choice, p.Evidence
	p.Next = study.Policy{Threshold: c.Entropy, SingleOnly: c.SingleOnly}
	if c.TrustModel {
		p.Next.Model = scope.Engine.LanguageModel
	}
	if c.By == ByError || c.Coverage > 0 {
		if p.Obstacle = unready(e, c); p.Obstacle != "" {
			return nil
		}
		p.Next.Calibration = &store.Calibration{
			LabelSetID: e.Set.ID, SnapshotID: e.Snapshot.ID, Labels: int32(len(e.trials)),
			MaxError: c.MaxError, Confidence: c.Confidence, Coverage: c.Coverage,
		}
		if withdrawn, err := s.DB.WasWithdrawn(ctx, e.Set.ID, e.Snapshot.ID, p.Next.Calibration.Labels); err != nil || withdrawn {
			p.Obstacle = "Audits have contradicted a guarantee that rested on these labels and this engine. Calibrate on other labels, such as the audits."
			return err
		}
	}
	if c.Coverage > 0 {
		if need := uncertainty.ConformalLabels(c.Coverage); len(e.trials) < need {
			p.Obstacle = fmt.Sprintf("Conformal sets at %s need %s more labels.", Percent(c.Coverage), humanize.Comma(int64(need-len(e.trials))))
			return nil
		}
		p.Next.Calibration.SetFloor = e.floor(c.Coverage)
	}
	if c.By == ByError {
		p.Next.Model = e.Snapshot.LanguageModel
		p.Next.Threshold, p.Obstacle = certify(e.under(p.Next), c)
	}
	return nil
}

// unready says why labels cannot yet calibrate anything.
func unready(e *Evidence, c Choice) string {
	switch {
	case e == nil && c.By == ByError:
		_, obstacle := certify(nil, c)
		return obstacle
	case e == nil:
		return "Conformal sets need labels, and there are none yet."
	case e.Untried > 0:
		return "The engine has not yet been tried on all of these labels."
	}
	return ""
}

// Percent writes a promised rate exactly.
func Percent(share float64) string { return humanize.FtoaWithDigits(100*share+1e-9, 4) + "%" }

func certify(trials []uncertainty.Trial, c Choice) (threshold float64, obstacle string) {
	if cut, ok := c.promise().Choose(trials); ok {
		return cut.Threshold, ""
	}
	promise := fmt.Sprintf("at most %s wrong with %s confidence", Percent(c.MaxError), Percent(c.Confidence))
	more, possible := c.promise().MoreLabels(trials)
	have, need := humanize.Comma(int64(len(trials))), humanize.Comma(int64(more))
	switch {
	case len(trials) == 0:
		return 0, fmt.Sprintf("There are no labels yet. To promise %s takes at least %s.", promise, need)
	case possible:
		return 0, fmt.Sprintf("There are too few labels to promise %s. There are %s; it needs about %s more, if they turn out like these.", promise, have, need)
	}
	return 0, fmt.Sprintf("No threshold can promise %s on these %s labels, and more like them would not help. Look through the disagreements, or promise less.", promise, have)
}
