package align

import (
	"context"

	"golang.org/x/sync/errgroup"

	"rubric/internal/terminology"
)

// The methods that a study can be coded by.
const (
	Local   = "local"   // calls nothing
	Cascade = "cascade" // sends the terms that local coding defers
	Full    = "align"   // sends every term, as the paper does
)

// Methods lists the methods, from the one that sends least.
var Methods = []string{Local, Cascade, Full}

// Sends reports whether a method asks the model about a term with this local prediction.
// An approved synonym is a person's decision, and is never put to a model.
func Sends(method string, local Prediction, threshold float64) bool {
	return local.Synonym == 0 && (method == Full || method == Cascade && !local.Accepted(threshold))
}

// A term's four calls take about this many tokens if it has the most candidates
// and every reply runs to its cap. A test holds the prompts to it.
const (
	TermTokensIn  = 1700
	TermTokensOut = proposeTokens + verifyTokens + maxChecked*tokensPerCheck + 2
)

// PredictWith is Predict by any method, asking about so many terms at once.
func (e *Engine) PredictWith(ctx context.Context, adviser Adviser, method string, threshold float64, atOnce int, terms []terminology.Term) ([]Prediction, error) {
	predictions, err := e.Predict(ctx, terms)
	if err != nil {
		return nil, err
	}
	return predictions, Each(len(terms), atOnce, func(i int) (err error) {
		if Sends(method, predictions[i], threshold) {
			predictions[i], err = e.Advise(ctx, adviser, terms[i])
		}
		return err
	})
}

// Each calls do for 0 to n-1, so many at once. After an error it starts no
// more, but lets the others finish, since their replies are being paid for.
func Each(n, atOnce int, do func(i int) error) error {
	group, failed := errgroup.WithContext(context.Background())
	group.SetLimit(atOnce)
	for i := 0; i < n && failed.Err() == nil; i++ {
		group.Go(func() error { return do(i) })
	}
	return group.Wait()
}
