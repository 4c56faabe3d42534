package policy

import (
	"context"
	"fmt"
	"math"
	"slices"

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

// Workload is what a policy does to the terms that no person has decided.
type Workload struct {
	Auto, Deferred study.Count
	ToAuto         study.Count // of those, the ones that would leave the queue
	ToDeferred     study.Count // and the ones that would join it
	// Recoded are in none of those: the calibrated engine has yet to code them.
	Recoded study.Count
	Pace    Pace
}

// Pace is how long coders have lately taken over some terms.
type Pace struct {
	Terms   int64
	Seconds float64
}

// minPaceTerms is how many timed decisions make a pace worth showing.
const minPaceTerms = 10

// Measured reports whether there are enough decisions to tell.
func (p Pace) Measured() bool { return p.Terms >= minPaceTerms }

// PerHour is the number of terms that one coder clears in an hour.
func (p Pace) PerHour() float64 { return float64(p.Terms) / p.Seconds * 3600 }

// TeamPace adds coders' paces up.
func TeamPace(coders []store.PacesRow) (team Pace) {
	for _, coder := range coders {
		team.Terms, team.Seconds = team.Terms+coder.Terms, team.Seconds+coder.Seconds
	}
	return team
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
	if p.Evidence != nil {
		p.Choice.Labels = p.Evidence.Set.ID
		p.Evidence.judge(p.Next)
	}
	if scope.Dataset != nil {
		p.Workload, err = s.workload(ctx, *scope.Dataset, p.Next)
	}
	return p, err
}

// resolve turns the choice into a policy, or into an obstacle.
func (s *Service) resolve(ctx context.Context, scope Scope, p *Proposal) (err error) {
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
	switch c.By {
	case ByError:
		p.Next.Model = e.Snapshot.LanguageModel
		p.Next.Threshold, p.Obstacle = certify(e.under(p.Next), c)
	case ByShare:
		err = s.resolveShare(ctx, scope, p)
	}
	return err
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

// resolveShare finds the threshold that defers at least a share: of the
// dataset's undecided terms or, for a default, of the labels.
func (s *Service) resolveShare(ctx context.Context, scope Scope, p *Proposal) (err error) {
	var entropies []float64
	terms := 0
	if scope.Dataset != nil {
		entropies, err = s.DB.UndecidedEntropies(ctx, p.Next.SetFloor(), p.Next.Model, scope.Dataset.ID)
		terms = len(entropies)
		entropies = slices.DeleteFunc(entropies, func(entropy float64) bool { return entropy < 0 })
	} else if p.Evidence != nil {
		for _, t := range p.Evidence.under(p.Next) {
			if terms++; t.Eligible {
				entropies = append(entropies, t.Entropy)
			}
		}
	}
	if terms == 0 {
		p.Obstacle = "There are no coded terms or labels yet to take a share of."
	}
	// The margin keeps 30% of 10 terms from rounding up to 4.
	deferred := int(math.Ceil(p.Choice.DeferShare*float64(terms) - 1e-9))
	p.Next.Threshold = uncertainty.Accepting(entropies, terms-deferred)
	return err
}

func (s *Service) workload(ctx context.Context, d study.Dataset, p study.Policy) (*Workload, error) {
	rows, err := s.DB.PreviewPolicy(ctx, store.PreviewPolicyParams{
		DatasetID: d.ID, Threshold: p.Threshold, SnapshotID: p.Snapshot(), SetFloor: p.SetFloor(), Model: p.Model,
	})
	if err != nil {
		return nil, err
	}
	w := &Workload{}
	for _, row := range rows {
		count, total, moved := study.Count{Terms: row.Terms, Records: row.Records}, &w.Deferred, &w.ToDeferred
		if row.Auto {
			total, moved = &w.Auto, &w.ToAuto
		} else if row.OtherSnapshot {
			w.Recoded = w.Recoded.Plus(count)
			continue
		}
		if *total = total.Plus(count); row.Auto != row.WasAuto {
			*moved = moved.Plus(count)
		}
	}
	alike, err := s.DB.LatestDatasetsOfKind(ctx, d.Dictionary.Kind, d.ID)
	if err != nil {
		return nil, err
	}
	coders, err := s.DB.Paces(ctx, alike)
	w.Pace = TeamPace(coders)
	return w, err
}
