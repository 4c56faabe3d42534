package review

import (
	"context"
	"encoding/json"
	"slices"

	"rubric/internal/account"
	"rubric/internal/align"
	"rubric/internal/dataset"
	"rubric/internal/fault"
	"rubric/internal/learn"
	"rubric/internal/store"
	"rubric/internal/study"
	"rubric/internal/terminology"
)

// How much a coder sees at once.
const (
	shownCandidates = 5
	alwaysShown     = 3
	worthShowing    = 0.002 // the probability that a later candidate needs
	shownPrecedents = 4
	shownRecords    = 20
)

// Item is a term as a coder sees it.
type Item struct {
	store.Term
	Dataset    study.Dataset
	Content    *terminology.Dictionary
	Prediction align.Prediction
	// Shown is the best candidates that nobody has rejected.
	Shown []align.Candidate
	// Holder names the colleague who has the term open, if one does.
	Holder string
}

var heldReasons = map[string]string{
	HeldReopened:  "It was sent back for another look.",
	HeldAnswered:  "The site has answered the query.",
	HeldPassed:    "A coder passed it to a lead.",
	HeldWithdrawn: "The synonym that coded it no longer applies.",
}

// Reasons says why the term waits for a coder.
func (i Item) Reasons() (reasons []string) {
	for _, reason := range []string{heldReasons[i.Held], i.Doubt} {
		if reason != "" {
			reasons = append(reasons, reason)
		}
	}
	if reasons = append(reasons, i.Prediction.Reasons(i.Dataset.Threshold)...); reasons != nil {
		return reasons
	} else if i.LanguageModel != "" && i.LanguageModel != i.Dataset.ThresholdModel {
		return []string{"This is a language model's answer, and no threshold has been set for that model."}
	}
	return []string{"The dataset's calibration does not cover this suggestion."}
}

// Approvable reports whether the user could approve the term as it stands.
func (i Item) Approvable(by account.User) bool {
	_, err := StandingOf(i.Term).approve(by, i.Dataset)
	return err == nil && Decided(i.State)
}

func (i Item) predictions() []align.Prediction { return []align.Prediction{i.Prediction} }

// Item returns a term that the user may see, and changes nothing.
func (s *Service) Item(ctx context.Context, by account.User, id int64) (Item, error) {
	term, err := s.DB.Term(ctx, id)
	if err != nil {
		return Item{}, store.Found(err, "term")
	}
	item := Item{Term: term}
	if item.Dataset, err = s.Studies.Dataset(ctx, by, term.DatasetID); fault.Is(err, fault.KindNotFound) {
		return Item{}, fault.NotFound("There is no such term.")
	} else if err != nil {
		return Item{}, err
	}
	if item.Content, err = s.Catalog.Content(ctx, item.Dataset.DictionaryID); err != nil || term.PredictionID == nil {
		return item, err
	}
	stored, err := s.DB.Prediction(ctx, *term.PredictionID)
	if err != nil {
		return Item{}, err
	}
	if err := json.Unmarshal(stored.Body, &item.Prediction); err != nil {
		return Item{}, err
	}
	for _, c := range item.Prediction.Candidates {
		if len(item.Shown) == shownCandidates || len(item.Shown) >= alwaysShown && c.Probability < worthShowing {
			break
		}
		if !slices.Contains(term.Rejected, c.Code) && item.Content.Find(c.Code) != terminology.None {
			item.Shown = append(item.Shown, c)
		}
	}
	return item, nil
}

// Background is what helps a coder with a term, besides its candidates.
type Background struct {
	Precedents []Precedent
	Comments   []store.Comment
	Columns    []string
	Rows       []store.TermRecordsRow // the first few records
	Overrides  []store.Override
	Elsewhere  store.SameTermElsewhereRow // in other studies that the user may see
}

// Precedent is how a similar term was coded, in a study that the user may see, or by a shared synonym.
type Precedent struct {
	terminology.Term
	Codes     []string // none if it was not codable
	DecidedBy string   // empty for a synonym
	Study     string
}

// Background gathers what surrounds a term.
func (s *Service) Background(ctx context.Context, by account.User, item Item) (b Background, err error) {
	d, delivery := item.Dataset, *item.Dataset.DeliveryID
	if b.Precedents, err = s.precedents(ctx, by, item); err != nil {
		return b, err
	}
	if b.Comments, err = s.DB.Comments(ctx, item.ID); err != nil {
		return b, err
	}
	if b.Overrides, err = s.DB.TermOverrides(ctx, delivery, item.ID); err != nil {
		return b, err
	}
	b.Elsewhere, err = s.DB.SameTermElsewhere(ctx, store.SameTermElsewhereParams{
		Key: item.Key, StudyID: d.StudyID, Viewer: by.ID, Kind: d.Dictionary.Kind, Sample: d.Dictionary.Sample,
	})
	if err != nil {
		return b, err
	}
	if b.Columns, err = s.columns(ctx, d); err != nil {
		return b, err
	}
	b.Rows, err = s.DB.TermRecords(ctx, item.ID, delivery, shownRecords)
	slices.SortFunc(b.Rows, func(a, b store.TermRecordsRow) int { return int(a.Position - b.Position) })
	return b, err
}

// columns names the cells of a dataset's records.
func (s *Service) columns(ctx context.Context, d study.Dataset) ([]string, error) {
	delivery, err := s.DB.Delivery(ctx, *d.DeliveryID)
	if err != nil {
		return nil, err
	}
	var meta dataset.Meta
	err = json.Unmarshal(delivery.Meta, &meta)
	names := make([]string, len(meta.Columns))
	for i, column := range meta.Columns {
		names[i] = column.Name
	}
	return names, err
}

func (s *Service) precedents(ctx context.Context, by account.User, item Item) (found []Precedent, err error) {
	engine, err := s.Catalog.LearnedEngine(ctx, item.Dataset.Dictionary, item.Dataset.StudyID)
	if err != nil {
		return nil, err
	}
	var lessons []*learn.Lesson
	var terms []int64
	for _, match := range engine.Memory.Near(item.Prediction.Name, engine.Lexical.Rarity) {
		for _, l := range slices.Backward(match.Lessons[max(len(match.Lessons)-2*shownPrecedents, 0):]) {
			if l.Decision != item.ID && !l.Bars() && (l.Decision != 0 || engine.Memory.Owns(l)) && engine.Applies(l) {
				lessons, terms = append(lessons, l), append(terms, l.Decision)
			}
		}
	}
	if lessons == nil {
		return nil, nil
	}
	visible, err := s.DB.PrecedentTerms(ctx, terms, by.ID, item.ID)
	for _, l := range lessons {
		p := Precedent{Term: l.Term, Codes: l.Codes}
		if at := slices.IndexFunc(visible, func(t store.PrecedentTermsRow) bool { return t.ID == l.Decision }); at >= 0 {
			p.DecidedBy, p.Study = visible[at].DecidedBy, visible[at].Study
		} else if l.Decision != 0 {
			continue
		}
		repeated := slices.ContainsFunc(found, func(other Precedent) bool { return other.Term == p.Term && slices.Equal(other.Codes, p.Codes) })
		if !repeated && len(found) < shownPrecedents {
			found = append(found, p)
		}
	}
	return found, err
}
