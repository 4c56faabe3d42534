package uncertainty

import (
	"cmp"
	"math"
	"slices"
)

// Promise is "at most MaxError of the auto-accepted terms are wrong, with this
// confidence". Both lie strictly between 0 and 1.
type Promise struct {
	MaxError   float64
	Confidence float64
}

// Trial is a labelled term as a threshold sees it.
type Trial struct {
	Entropy  float64
	Eligible bool // some threshold would auto-accept it
	Right    bool
}

// Accepted reports whether a threshold auto-accepts the term.
func (t Trial) Accepted(threshold float64) bool { return t.Eligible && t.Entropy < threshold }

// Cut is a threshold, with the labelled terms that it auto-accepts.
type Cut struct {
	Threshold float64
	Accepted  int
	Wrong     int
}

// Apply counts the labelled terms that a threshold auto-accepts.
func Apply(trials []Trial, threshold float64) Cut {
	c := Cut{Threshold: threshold}
	for _, t := range trials {
		if t.Accepted(threshold) {
			c.Accepted++
			if !t.Right {
				c.Wrong++
			}
		}
	}
	return c
}

const (
	// Thresholds are tried at this many quantiles of the eligible terms' entropy.
	quantiles = 100
	// The allowed risk is released in this many equal parts, one at each quarter of those terms.
	parts = 4
	// headroom puts the last threshold above the highest entropy seen.
	headroom = 1e-4
)

// Choose returns the highest threshold that the labels certify, if any.
//
// This is Learn-then-Test (Angelopoulos et al. 2021). Each threshold's null
// hypothesis, that its error rate exceeds the promise, has the exact binomial
// p-value. They are tested from the lowest up by the fallback procedure (Wiens
// 2003), which keeps the chance of any false certificate under δ = 1 −
// Confidence: a test that passes hands its share of δ on, and one that fails
// loses it. A plain fixed sequence would end at one early mislabelled term.
// Which thresholds are tested, and where δ is released, depends on entropies
// alone, never on labels.
func (p Promise) Choose(trials []Trial) (chosen Cut, ok bool) {
	all := cuts(trials)
	level, released := 0.0, 0
	for _, c := range all {
		for ; (released+1)*all[len(all)-1].Accepted <= c.Accepted*parts; released++ {
			level += (1 - p.Confidence) / parts
		}
		switch {
		case level == 0 || binomialTail(0, c.Accepted, p.MaxError) > level:
			// So few terms could not pass even if all were right: spend nothing on them.
		case binomialTail(c.Wrong, c.Accepted, p.MaxError) <= level:
			chosen, ok = c, true
		default:
			level = 0
		}
	}
	return chosen, ok
}

// cuts lists thresholds from the lowest up. Each lies midway between two
// entropies, so that equal entropies stay together however they are rounded.
func cuts(trials []Trial) []Cut {
	eligible := slices.DeleteFunc(slices.Clone(trials), func(t Trial) bool { return !t.Eligible })
	slices.SortFunc(eligible, func(a, b Trial) int { return cmp.Compare(a.Entropy, b.Entropy) })
	var all []Cut
	wrong, quantile := 0, 0
	for i, t := range eligible {
		if !t.Right {
			wrong++
		}
		next := t.Entropy + 2*headroom
		if i+1 < len(eligible) {
			next = eligible[i+1].Entropy
		}
		if reached := (i + 1) * quantiles / len(eligible); next > t.Entropy && reached > quantile {
			all, quantile = append(all, Cut{(t.Entropy + next) / 2, i + 1, wrong}), reached
		}
	}
	return all
}

// maxLabels is more than any team would label.
const maxLabels = 1_000_000

// MoreLabels estimates how many more labels Choose needs, if they turn out
// like those so far. It returns false where no number would do, because the
// error seen is above the promise at every threshold.
func (p Promise) MoreLabels(trials []Trial) (int, bool) {
	all, risk := cuts(trials), 1-p.Confidence
	if len(all) == 0 {
		fewest := p.sampleSize(0, risk)
		return fewest, len(trials) < fewest
	}
	eligible, fewest := all[len(all)-1].Accepted, maxLabels
	for _, c := range all {
		released := c.Accepted * parts / eligible
		if released == 0 {
			continue
		}
		level := risk / parts // a wrong term may have cost the earlier parts
		if c.Wrong == 0 {
			level *= float64(released)
		}
		accepted := p.sampleSize(float64(c.Wrong)/float64(c.Accepted), level)
		fewest = min(fewest, (accepted*len(trials)+c.Accepted-1)/c.Accepted)
	}
	return max(fewest-len(trials), 1), fewest < maxLabels
}

// sampleSize is about the fewest accepted terms that pass a test at a level
// when a share of them is wrong. It is exact for a share of 0.
func (p Promise) sampleSize(share, level float64) int {
	n := int(math.Ceil(math.Log(level) / math.Log1p(-p.MaxError)))
	if share >= p.MaxError {
		return maxLabels
	}
	for ; n < maxLabels; n += 1 + n/50 {
		if binomialTail(int(math.Ceil(share*float64(n))), n, p.MaxError) <= level {
			return n
		}
	}
	return maxLabels
}
