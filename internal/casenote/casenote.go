// Package casenote holds what is done with a study's clinical notes: import,
// reading in workers, review, learning and export. Each code proposed for a
// note is a term, so runs, thresholds, states and events are package study's.
package casenote

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"rubric/internal/account"
	"rubric/internal/catalog"
	"rubric/internal/fault"
	"rubric/internal/notes"
	"rubric/internal/store"
	"rubric/internal/study"
	"rubric/internal/terminology"
)

// Service is the use cases of notes.
type Service struct {
	DB      *store.DB
	Catalog *catalog.Catalog
	Studies *study.Service

	libraries *catalog.Cache[string, *notes.Library]
	models    *catalog.Cache[string, *notes.Model]
	learning  sync.Mutex // learning takes every core, and memory in line with its lessons
}

// New returns the service.
func New(studies *study.Service) *Service {
	return &Service{
		DB: studies.DB, Catalog: studies.Catalog, Studies: studies,
		libraries: catalog.NewCache[string, *notes.Library](), models: catalog.NewCache[string, *notes.Model](),
	}
}

// usualKinds are the dictionaries that notes are coded to unless others are named.
var usualKinds = []string{"icd10cm", "icd10pcs"}

// Dictionaries resolves each KIND[@VERSION], diagnoses first. With none named
// it takes the usual kinds, where a sample is never used beside an imported one.
func (s *Service) Dictionaries(ctx context.Context, refs []string) ([]catalog.Version, error) {
	named := slices.DeleteFunc(slices.Clone(refs), func(ref string) bool { return strings.TrimSpace(ref) == "" })
	usual := len(named) == 0
	if usual {
		named = usualKinds
	}
	var versions []catalog.Version
	for _, ref := range named {
		v, err := s.Catalog.Resolve(ctx, strings.TrimSpace(ref))
		if err != nil {
			return nil, err
		}
		if v.System.InNotes == "" {
			return nil, fault.Invalid("Notes cannot be coded to %s. Choose an ICD-10 dictionary.", v.System.Title)
		}
		versions = append(versions, v)
	}
	isSample := func(v catalog.Version) bool { return v.Sample }
	if imported := slices.DeleteFunc(slices.Clone(versions), isSample); len(imported) > 0 && len(imported) < len(versions) {
		if !usual {
			return nil, fault.Invalid("%s has not been imported, and its sample is never used beside an imported dictionary.", versions[slices.IndexFunc(versions, isSample)].Kind)
		}
		versions = imported
	}
	slices.SortStableFunc(versions, func(a, b catalog.Version) int { return strings.Compare(a.System.InNotes, b.System.InNotes) })
	return versions, nil
}

func versionsKey(versions []catalog.Version) string {
	var ids []int64
	for _, v := range versions {
		ids = append(ids, v.ID)
	}
	return fmt.Sprint(ids)
}

func (s *Service) library(ctx context.Context, versions []catalog.Version) (*notes.Library, error) {
	return s.libraries.Get(ctx, versionsKey(versions), func(ctx context.Context) (*notes.Library, error) {
		volumes := make([]notes.Volume, len(versions))
		for i, v := range versions {
			content, err := s.Catalog.Content(ctx, v.ID)
			if err != nil {
				return nil, err
			}
			volumes[i] = notes.Volume{System: v.System, Dictionary: content}
			// The rules that read a verbatim know conditions; a procedure is found by the index alone.
			if v.System.InNotes == terminology.Diagnosis {
				if volumes[i].Engine, err = s.Catalog.LexicalEngine(ctx, v); err != nil {
					return nil, err
				}
			}
		}
		return notes.NewLibrary(volumes...)
	})
}

// Collection is a study's notes. Its own dataset holds them and their runs.
type Collection struct {
	study.Dataset
	Parts []study.Dataset // one for each dictionary, its own first
}

// Versions lists the dictionaries that the notes are coded to.
func (c Collection) Versions() []catalog.Version {
	versions := make([]catalog.Version, len(c.Parts))
	for i, d := range c.Parts {
		versions[i] = d.Dictionary
	}
	return versions
}

// part returns the dataset for a kind of code.
func (c Collection) part(kind string) study.Dataset {
	at := slices.IndexFunc(c.Parts, func(d study.Dataset) bool { return d.Dictionary.System.InNotes == kind })
	return c.Parts[max(at, 0)]
}

// Collection returns the notes that a dataset belongs to, if the user may see them.
func (s *Service) Collection(ctx context.Context, by account.User, dataset int64) (Collection, error) {
	d, err := s.Studies.Dataset(ctx, by, dataset)
	if err != nil {
		return Collection{}, err
	} else if !d.Notes() {
		return Collection{}, fault.NotFound("%s holds no notes.", d.Title())
	}
	all, err := s.Studies.Datasets(ctx, by, d.StudyID)
	if err != nil {
		return Collection{}, err
	}
	parts := slices.DeleteFunc(all, func(other study.Dataset) bool { return !other.Notes() || *other.NotesID != *d.NotesID })
	slices.SortFunc(parts, func(a, b study.Dataset) int { return int(a.ID - b.ID) })
	return Collection{parts[0], parts}, nil
}

// machine is the user for what Rubric does by itself.
var machine = account.User{Actor: store.Actor{Name: store.Machine}, Role: account.Admin}

// PageSize is how many notes a listing shows at a time.
const PageSize = 50

// Overview is where a collection stands, with a page of its notes in one state.
type Overview struct {
	Collection
	Run     store.Run
	Counts  map[string]store.NoteCountsRow // by state
	State   string
	Page    int32
	Notes   []store.NotesInStateRow
	Lessons store.NoteLessonsDigestRow
}

// States lists the states that a note can be in, which are named as a term's are.
var States = []string{study.Deferred, study.Coded, study.Auto, study.Pending}

// Overview lists the notes in a state or, given none, in the first state that has any.
func (s *Service) Overview(ctx context.Context, by account.User, dataset int64, state string, page int32) (o Overview, err error) {
	if o.Collection, err = s.Collection(ctx, by, dataset); err != nil {
		return o, err
	}
	if o.Run, err = s.DB.LatestRun(ctx, o.ID); err != nil {
		return o, err
	}
	if o.Lessons, err = s.DB.NoteLessonsDigest(ctx, o.StudyID); err != nil {
		return o, err
	}
	counts, err := s.DB.NoteCounts(ctx, o.ID)
	if err != nil {
		return o, err
	}
	o.Counts, o.State, o.Page = map[string]store.NoteCountsRow{}, state, page
	for _, row := range counts {
		o.Counts[row.State] = row
	}
	for _, first := range States {
		if o.Counts[o.State].Notes == 0 {
			o.State = first
		}
	}
	o.Notes, err = s.DB.NotesInState(ctx, store.NotesInStateParams{DatasetID: o.ID, State: o.State, Most: PageSize, Skipped: page * PageSize})
	return o, err
}

// Waiting lists the collections that have a note for a coder.
func (s *Service) Waiting(ctx context.Context, by account.User) (waiting []study.Dataset, err error) {
	all, err := s.Studies.Datasets(ctx, by, 0)
	for _, d := range all {
		if !d.Notes() || *d.NotesID != d.ID || d.Study.LockedAt != nil {
			continue
		}
		first, err := s.DB.NotesInState(ctx, store.NotesInStateParams{DatasetID: d.ID, State: study.Deferred, Most: 1})
		if err != nil {
			return nil, err
		} else if len(first) > 0 {
			waiting = append(waiting, d)
		}
	}
	return waiting, err
}
