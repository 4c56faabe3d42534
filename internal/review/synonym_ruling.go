package review

import (
	"context"
	"slices"

	"rubric/internal/account"
	"rubric/internal/catalog"
	"rubric/internal/fault"
	"rubric/internal/learn"
	"rubric/internal/store"
)

// Ruling is what a lead does with a synonym.
type Ruling string

// The rulings.
const (
	RuleApprove  Ruling = "approve"
	RuleReplace  Ruling = "replace" // approves it, and withdraws those that it conflicts with
	RuleDecline  Ruling = "decline"
	RuleWithdraw Ruling = "withdraw"
)

var rulings = map[Ruling]struct{ from, to string }{
	RuleApprove: {Proposed, Approved}, RuleReplace: {Proposed, Approved}, RuleDecline: {Proposed, Declined}, RuleWithdraw: {Approved, Withdrawn},
}

// RuleOnSynonym approves, declines or withdraws a synonym. What it codes, or
// had coded, follows before it returns.
func (s *Service) RuleOnSynonym(ctx context.Context, by account.User, id int64, ruling Ruling) error {
	if err := by.Require(account.Lead); err != nil {
		return err
	}
	syn, err := s.DB.Synonym(ctx, id, by.ID)
	if err != nil {
		return store.Found(err, "synonym")
	}
	move, known := rulings[ruling]
	if !known {
		return fault.Invalid("%q is not something that can be done with a synonym.", ruling)
	}
	v, err := s.Catalog.Version(ctx, syn.DictionaryID)
	if err != nil {
		return err
	}
	engine, err := s.Catalog.LexicalEngine(ctx, v)
	if err != nil {
		return err
	}
	err = s.DB.InTx(ctx, func(tx *store.Tx) error {
		if err := tx.HoldStudy(ctx, studyOf(syn)); err != nil {
			return err
		}
		syn.Status = move.from
		if err := setStatus(ctx, tx, by, studyOf(syn), syn, move.to); err != nil || move.to != Approved {
			return err
		}
		if err := clearWay(ctx, tx, by, syn, ruling == RuleReplace); err != nil {
			return err
		}
		return catalog.Teach(ctx, tx, v, []learn.Lesson{synonymLesson(engine.Lesson(SynonymTerm(syn), syn.Codes), id, studyOf(syn), syn.Shared)})
	})
	if err != nil {
		return err
	}
	return s.CatchUp(ctx)
}

// clearWay withdraws the approved synonyms that one conflicts with, if the lead said so.
func clearWay(ctx context.Context, tx *store.Tx, by account.User, syn store.Synonym, replace bool) error {
	others, err := tx.StandingSynonyms(ctx, [][]byte{syn.Key}, syn.DictionaryID, by.ID)
	for _, other := range others {
		if !conflicts(syn, other) || other.Status != Approved {
			continue
		}
		if !replace {
			return fault.Conflict("This conflicts with the approved %s. Replace that, or decline this.", describeCodes(other.Codes))
		}
		if err := setStatus(ctx, tx, by, studyOf(syn), other, Withdrawn); err != nil {
			return err
		}
	}
	return err
}

func conflicts(a, b store.Synonym) bool {
	return slices.Equal(a.Key, b.Key) && overlaps(b, studyOf(a), a.Shared) && !slices.Equal(a.Codes, b.Codes)
}

// setStatus moves a synonym on from the status that it was seen with, and logs it in the chain that is held.
func setStatus(ctx context.Context, tx *store.Tx, by account.User, held int64, syn store.Synonym, status string) error {
	if moved, err := tx.SetSynonymStatus(ctx, store.SetSynonymStatusParams{ID: syn.ID, Was: syn.Status, Status: status, Actor: by.Name}); err != nil {
		return err
	} else if moved == 0 {
		return fault.Conflict("That synonym is no longer %s.", syn.Status)
	}
	_, err := tx.Log(ctx, by.Actor, store.Change{
		Kind: "rule-on-synonym", Study: held, Before: map[string]string{"status": syn.Status}, After: map[string]string{"status": status},
		Detail: map[string]any{"synonym": syn.ID, "codes": syn.Codes},
	})
	return err
}
