package policy

import (
	"context"
	"encoding/json"
	"math"
	"slices"

	"rubric/internal/account"
	"rubric/internal/evaluate"
	"rubric/internal/fault"
	"rubric/internal/store"
	"rubric/internal/study"
)

// AddLabels keeps a coded file's distinct terms as a label set, and has a
// worker try the scope's engine on them. It returns the set's id.
func (s *Service) AddLabels(ctx context.Context, by account.User, scope Scope, name string, rows []evaluate.Row) (id int64, err error) {
	engine, err := s.Catalog.LexicalEngine(ctx, scope.Dictionary)
	if err != nil {
		return 0, err
	}
	rows = distinct(engine.Rules, rows)
	unknown := slices.DeleteFunc(slices.Clone(rows), func(row evaluate.Row) bool {
		return evaluate.NewGold(engine.System, engine.Dictionary, row.Gold).Known()
	})
	if len(unknown) > len(rows)/2 {
		return 0, fault.Invalid("Most of the codes in %s, such as %.40q, are not codes of %s at %s or below. Check the column and the dictionary.",
			name, unknown[0].Gold[0], scope.Dictionary.Title(), engine.System.Levels[engine.System.ScoringLevel].Name)
	}
	err = s.edit(ctx, by, scope, func(tx *store.Tx, scope Scope) error {
		add := store.AddLabelSetParams{DictionaryID: scope.Dictionary.ID, Level: int16(scope.Level()), Name: name, CreatedBy: by.Name}
		if scope.Dataset != nil {
			add.DatasetID, add.SnapshotID = &scope.Dataset.ID, store.Optional(scope.Engine.ID)
		}
		set, err := tx.AddLabelSet(ctx, add)
		if err != nil {
			return err
		}
		labels := make([]store.AddLabelsParams, len(rows))
		for i, row := range rows {
			labels[i] = store.AddLabelsParams{SetID: set.ID, Key: study.Key(row.Term), Records: int32(min(row.Frequency, math.MaxInt32)), Codes: row.Gold}
			if labels[i].Term, err = json.Marshal(row.Term); err != nil {
				return err
			}
		}
		if _, err := tx.AddLabels(ctx, labels); err != nil {
			return err
		}
		change := scope.change("add-labels")
		change.After = map[string]any{"labels": set.ID, "file": name, "terms": len(rows), "dictionary": scope.Dictionary.Ref()}
		if _, err := tx.Log(ctx, by.Actor, change); err != nil {
			return err
		}
		id = set.ID
		return tx.Enqueue(ctx, TryJob{set.ID})
	})
	return id, err
}

// KeepAudit makes a blind answer, or a ruling on one, a label of its dataset,
// which the caller holds. A split matches no single code.
func KeepAudit(ctx context.Context, tx *store.Tx, d study.Dataset, t store.Term, codes []string) error {
	snapshot, err := engineOf(ctx, tx.Queries, d)
	if err != nil {
		return err
	}
	set, err := tx.AddLabelSet(ctx, store.AddLabelSetParams{
		DictionaryID: d.DictionaryID, DatasetID: &d.ID, Level: d.Level, Audit: true, Name: "Blind audits", SnapshotID: snapshot, CreatedBy: store.Machine,
	})
	if err != nil {
		return err
	}
	label := store.KeepLabelParams{SetID: set.ID, Key: t.Key, Records: max(t.Records, 1), Codes: []string{}}
	if len(codes) == 1 {
		label.Codes = codes
	}
	if label.Term, err = json.Marshal(study.TermOf(t)); err != nil {
		return err
	}
	if err := tx.KeepLabel(ctx, label); err != nil {
		return err
	}
	return tx.Enqueue(ctx, TryJob{set.ID})
}
