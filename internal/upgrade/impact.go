// Package upgrade moves a dataset to another version of its dictionary. It
// shows first what the version does to decisions and synonyms, then applies
// what is certain and puts the rest in the queue.
package upgrade

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"rubric/internal/account"
	"rubric/internal/catalog"
	"rubric/internal/fault"
	"rubric/internal/review"
	"rubric/internal/store"
	"rubric/internal/study"
	"rubric/internal/terminology"
)

// Service is the upgrade use cases.
type Service struct {
	Studies *study.Service
	Review  *review.Service
}

// Holder says what holds a coding.
type Holder string

// The holders, as a preview heads them.
const (
	Decision Holder = "Decision" // a coder's or the sponsor's
	Override Holder = "Single record"
	Auto     Holder = "Auto-accepted"
	Synonym  Holder = "Synonym"
)

// Holders lists them in the order of a preview.
var Holders = []Holder{Decision, Override, Auto, Synonym}

// Item is one coding, with what the new version does to it.
type Item struct {
	Holder   Holder
	Verbatim string
	Records  int32
	By       string
	Change   terminology.Change // the greatest of its fates
	Fates    []terminology.Fate

	id        int64 // of the term or the synonym
	position  int32 // of an override's record
	was, next []string
}

// Impact is what moving a dataset to a version would do.
type Impact struct {
	study.Dataset
	To     catalog.Version
	Counts map[Holder]map[terminology.Change]int
	Items  []Item // those that change, the greatest change first

	from, to *terminology.Dictionary
	terms    []store.TermsWithCodesRow
}

// Queued counts the decisions that would go back to a coder.
func (i Impact) Queued() int {
	return i.Counts[Decision][terminology.Retired] + i.Counts[Override][terminology.Retired]
}

// Targets lists the versions that a dataset can move to, the newest first.
func (s *Service) Targets(ctx context.Context, d study.Dataset) ([]catalog.Version, error) {
	versions, err := s.Studies.Catalog.Versions(ctx)
	versions = slices.DeleteFunc(versions, func(v catalog.Version) bool { return Check(d, v) != nil })
	slices.SortFunc(versions, func(a, b catalog.Version) int {
		if a.Newer(b) {
			return -1
		}
		return 1
	})
	return versions, err
}

// Check returns a fault unless a dataset can move to a version.
func Check(d study.Dataset, to catalog.Version) error {
	switch {
	case d.Notes():
		return fault.Invalid("Notes stay on the version that they were coded to.")
	case to.ID == d.DictionaryID:
		return fault.Conflict("%s is on %s already.", d.Title(), to.Title())
	case !to.Continues(d.Dictionary) || to.System != d.Dictionary.System && to.System.Supplements != "":
		return fault.Invalid("%s is coded to %s, and cannot move to %s.", d.Title(), d.Dictionary.Title(), to.Title())
	}
	return nil
}

// Preview returns the impact of a version on a dataset, and changes nothing.
func (s *Service) Preview(ctx context.Context, by account.User, id int64, to catalog.Version) (Impact, error) {
	d, err := s.Studies.Dataset(ctx, by, id)
	if err != nil {
		return Impact{}, err
	}
	return s.assess(ctx, s.Studies.DB.Queries, d, to)
}

func (s *Service) assess(ctx context.Context, q *store.Queries, d study.Dataset, to catalog.Version) (i Impact, err error) {
	i = Impact{Dataset: d, To: to, Counts: map[Holder]map[terminology.Change]int{}}
	if err := Check(d, to); err != nil {
		return i, err
	}
	if i.from, err = s.Studies.Catalog.Content(ctx, d.DictionaryID); err != nil {
		return i, err
	}
	if i.to, err = s.Studies.Catalog.Content(ctx, to.ID); err != nil {
		return i, err
	}
	if i.terms, err = q.TermsWithCodes(ctx, d.ID); err != nil {
		return i, err
	}
	for _, t := range i.terms {
		item := Item{Holder: Decision, Verbatim: t.Verbatim, Records: t.Records, By: t.DecidedBy, id: t.ID, was: t.Codes}
		if t.State == study.Auto {
			item.Holder = Auto
		}
		i.add(item)
	}
	overrides, err := q.OverridesWithTerms(ctx, *d.DeliveryID)
	if err != nil {
		return i, err
	}
	for _, o := range overrides {
		i.add(Item{Holder: Override, Verbatim: o.Verbatim, Records: 1, By: o.DecidedBy, id: o.TermID, position: o.Position, was: o.Codes})
	}
	if err := s.assessSynonyms(ctx, q, &i); err != nil {
		return i, err
	}
	slices.SortStableFunc(i.Items, func(a, b Item) int {
		return cmp.Compare(slices.Index(terminology.Changes, b.Change), slices.Index(terminology.Changes, a.Change))
	})
	return i, nil
}

func (i *Impact) add(item Item) {
	if len(item.was) == 0 {
		return
	}
	item.next, item.Fates, item.Change = i.To.System.FollowAll(i.from, i.to, item.was)
	if i.Counts[item.Holder] == nil {
		i.Counts[item.Holder] = map[terminology.Change]int{}
	}
	if i.Counts[item.Holder][item.Change]++; item.Change != terminology.Unchanged {
		i.Items = append(i.Items, item)
	}
}

// assessSynonyms takes the approved synonyms that serve the dataset now and have no successor yet.
func (s *Service) assessSynonyms(ctx context.Context, q *store.Queries, i *Impact) error {
	for _, owner := range []int64{0, i.StudyID} {
		synonyms, err := q.ApprovedSynonyms(ctx, i.Dictionary.Kind, i.Dictionary.Sample, owner)
		if err != nil {
			return err
		}
		var serving []store.Synonym
		succeeded := map[string]bool{}
		for _, syn := range synonyms {
			own, err := s.Studies.Catalog.Content(ctx, syn.DictionaryID)
			if err != nil {
				return err
			}
			if serves(own, i.from, syn.Codes) {
				serving = append(serving, syn)
			} else if serves(own, i.to, syn.Codes) {
				succeeded[string(syn.Key)] = true
			}
		}
		for _, syn := range serving {
			if !succeeded[string(syn.Key)] {
				i.add(Item{Holder: Synonym, Verbatim: syn.Verbatim, By: syn.RuledBy, id: syn.ID, was: syn.Codes})
			}
		}
	}
	return nil
}

// serves reports whether a version has a synonym's codes under the names that they had in its own.
func serves(own, version *terminology.Dictionary, codes []string) bool {
	return !slices.ContainsFunc(codes, func(code string) bool {
		was, is := own.Find(code), version.Find(code)
		return was == terminology.None || is == terminology.None || !strings.EqualFold(own.Concepts[was].Name, version.Concepts[is].Name)
	})
}
