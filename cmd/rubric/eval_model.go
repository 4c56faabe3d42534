package main

import (
	"fmt"

	"rubric/internal/align"
	"rubric/internal/catalog"
	"rubric/internal/evaluate"
	"rubric/internal/llm"
	"rubric/internal/llm/ledger"
	"rubric/internal/study"
)

// withModel is eval by a method that calls the language model.
func (c *evalCommand) withModel(s *session, v catalog.Version, engine *align.Engine, rows []evaluate.Row, threshold float64) error {
	models := s.Studies.Models
	account, err := models.Open(s.ctx, ledger.Payer{})
	if err != nil {
		return err
	}
	most := float64(len(rows)*max(c.Repeats, 1)) * models.Price(align.TermTokensIn, align.TermTokensOut).Cost
	fmt.Fprintf(s.err, "%s\nThat is up to %d terms, for about %s or less.\n", study.Disclosure(models.Config), len(rows), llm.Dollars(most))
	defer func() {
		fmt.Fprintf(s.err, "Paid %s for %d calls; other replies came from the cache.\n", llm.Dollars(account.Paid().Cost), account.Paid().Calls)
	}()
	adviser, err := s.Studies.Adviser(s.ctx, account, v)
	if err != nil {
		return err
	}
	consultation := evaluate.Consultation{Method: c.Method, Adviser: adviser, Threshold: threshold, AtOnce: models.InFlight, Repeats: c.Repeats}
	report, outcomes, err := consultation.Measure(s.ctx, engine, rows)
	if err != nil {
		return err
	}
	if err := c.writeErrors(engine, outcomes, threshold); err != nil {
		return err
	}
	return c.print(s, report)
}
