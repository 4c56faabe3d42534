package policy

import (
	"rubric/internal/fault"
	"rubric/internal/uncertainty"
)

// Way is how a lead states a threshold.
type Way string

// The three ways.
const (
	ByEntropy Way = "entropy"
	ByShare   Way = "share"
	ByError   Way = "error"
)

const (
	// MaxThreshold is the highest entropy threshold, in bits: sixteen equally likely options.
	MaxThreshold = 4.0
	// Confidence is that of a guarantee and of an interval, unless a lead says otherwise.
	Confidence = 0.95
)

// Choice is a policy as a lead states it. Shares run from 0 to 1.
type Choice struct {
	By         Way     `json:"by"`
	Entropy    float64 `json:"entropy,omitempty"`
	DeferShare float64 `json:"defer_share,omitempty"` // of the terms that no person has decided
	MaxError   float64 `json:"max_error,omitempty"`
	Confidence float64 `json:"confidence,omitempty"`

	Coverage   float64 `json:"coverage,omitempty"` // of conformal sets; 0 for none
	SingleOnly bool    `json:"single_only,omitempty"`
	// TrustModel lets a threshold that is not calibrated cover a language model's answers.
	TrustModel bool `json:"trust_model,omitempty"`
	// Labels is the label set to go by. If 0, it is the calibration's, or else the latest.
	Labels int64 `json:"labels,omitempty"`
}

// Choice restates the scope's present policy, with usual values for the other ways.
func (s Scope) Choice() Choice {
	p := s.Current
	c := Choice{By: ByEntropy, Entropy: p.Threshold, DeferShare: 0.3, MaxError: 0.02, Confidence: Confidence, TrustModel: p.Model != ""}
	if p.Calibration != nil {
		c.Coverage, c.SingleOnly = p.Calibration.Coverage, p.SingleOnly
	}
	if p.Guaranteed() {
		c.By, c.MaxError, c.Confidence = ByError, p.Calibration.MaxError, p.Calibration.Confidence
	}
	return c
}

func (c Choice) promise() uncertainty.Promise {
	return uncertainty.Promise{MaxError: c.MaxError, Confidence: c.Confidence}
}

// within is false for NaN.
func within(x, low, high float64) bool { return x >= low && x <= high }

// Check returns a fault for a choice that makes no sense, whatever the labels.
func (c Choice) Check() error {
	_, err := c.checked()
	return err
}

// checked returns the choice without the values of the ways not taken.
func (c Choice) checked() (Choice, error) {
	kept := Choice{By: c.By, Coverage: c.Coverage, SingleOnly: c.SingleOnly, TrustModel: c.TrustModel, Labels: c.Labels}
	switch c.By {
	case ByEntropy:
		if kept.Entropy = c.Entropy; !within(c.Entropy, 0, MaxThreshold) {
			return c, fault.Invalid("The threshold is an entropy from 0 to %g bits.", MaxThreshold)
		}
	case ByShare:
		if kept.DeferShare = c.DeferShare; !within(c.DeferShare, 0, 1) {
			return c, fault.Invalid("The share to defer runs from 0 to 100%%.")
		}
	case ByError:
		kept.MaxError, kept.Confidence = c.MaxError, c.Confidence
		if !within(c.MaxError, 0.0001, 0.5) || !within(c.Confidence, 0.5, 0.9999) {
			return c, fault.Invalid("The error rate runs from 0.01%% to 50%% (0.0001 to 0.5), and the confidence from 50%% to 99.99%%.")
		}
		if c.SingleOnly {
			// The sets come from the same labels, so the thresholds' tests would no longer be exact.
			return c, fault.Invalid("Choose an error guarantee or deferral by conformal set, not both. Coders can still be shown the sets.")
		}
	default:
		return c, fault.Invalid("Set the threshold by entropy, share or error.")
	}
	if (c.Coverage != 0 || c.SingleOnly) && !within(c.Coverage, 0.5, 0.9999) {
		return c, fault.Invalid("Conformal sets need a coverage from 50%% to 99.99%%.")
	}
	return kept, nil
}
