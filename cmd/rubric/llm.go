package main

import (
	"fmt"
	"strings"

	"rubric/internal/align"
	"rubric/internal/fault"
	"rubric/internal/llm"
	"rubric/internal/study"
)

type llmTestCommand struct{}

func (llmTestCommand) Run(s *session) error {
	support, err := s.Studies.Models.Test(s.ctx)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(s.out, "%s works.\n%s\n", s.Studies.Models, strings.Join(support.Sentences(), "\n"))
	return err
}

// methodFlags choose a study's method from the command line.
type methodFlags struct {
	Method string   `placeholder:"local|cascade|align" help:"cascade sends the language model what local coding defers, and align every term. By default, the study's own method: local for a new one."`
	Cap    *float64 `placeholder:"DOLLARS" help:"With --method, the most that the study may spend on the language model."`
}

// choice returns nil if the flags leave the study as it is.
func (f methodFlags) choice(s *session) (*study.Choice, error) {
	if f.Method == "" && f.Cap != nil {
		return nil, fault.Invalid("--cap needs --method.")
	}
	if f.Method == "" {
		return nil, nil
	}
	return s.Studies.Choose(s.ctx, s.user, f.Method, f.Cap)
}

// announceMethod says what is about to be sent, and returns what says how much it cost.
func (s *session) announceMethod(d study.Dataset) (spent func(), err error) {
	before, err := s.Studies.Method(s.ctx, d.Study)
	if err != nil || before.Method == align.Local {
		return func() {}, err
	}
	if err := s.Studies.CheckMethod(before); err != nil {
		return nil, err
	}
	estimates, err := s.Studies.Estimates(s.ctx, s.user, d.Study)
	e := estimates[before.Method]
	fmt.Fprintf(s.err, "%s\nBy %s, that is up to %d terms, for about %s or less.\n", study.Disclosure(s.Studies.Models.Config), before.Method, e.Terms, llm.Dollars(e.Cost))
	return func() {
		if after, err := s.Studies.Method(s.ctx, d.Study); err == nil {
			fmt.Fprintf(s.err, "The language model cost %s; the study has spent %s.\n", llm.Dollars(max(after.Spent-before.Spent, 0)), llm.Dollars(after.Spent))
		}
	}, err
}
