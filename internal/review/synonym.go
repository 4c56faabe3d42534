package review

import (
	"context"
	"crypto/sha256"
	"slices"
	"strings"

	"rubric/internal/account"
	"rubric/internal/catalog"
	"rubric/internal/fault"
	"rubric/internal/learn"
	"rubric/internal/store"
	"rubric/internal/terminology"
	"rubric/internal/words"
)

// The statuses of a synonym.
const (
	Proposed  = "proposed"
	Approved  = "approved"
	Declined  = "declined"
	Withdrawn = "withdrawn"
)

// maxSynonym is the most that a synonym's verbatim and context hold together, in bytes.
const maxSynonym = 4000

// entry is a synonym on its way in. With no codes it is for the never-autocode list.
type entry struct {
	learn.Lesson
	place    string // in its file
	status   string // once added; empty if it was there already
	conflict []string
	succeeds int64 // the synonym that it stands for in another version
}

func synonymKey(t terminology.Term) []byte {
	var parts []string
	for _, part := range []string{t.Verbatim, t.Route, t.Indication, t.Form, t.Dose} {
		parts = append(parts, learn.Wording(part))
	}
	sum := sha256.Sum256([]byte(strings.Join(parts, "\n")))
	return sum[:16]
}

// SynonymTerm returns a synonym's verbatim and context.
func SynonymTerm(s store.Synonym) terminology.Term {
	return terminology.Term{Verbatim: s.Verbatim, Route: s.Route, Indication: s.Indication, Form: s.Form, Dose: s.Dose}
}

func studyOf(s store.Synonym) int64 {
	if s.StudyID == nil {
		return 0
	}
	return *s.StudyID
}

// overlaps reports whether a synonym would meet another, with this reach, in some study.
func overlaps(s store.Synonym, study int64, shared bool) bool {
	return shared || s.Shared || studyOf(s) == study
}

// proposal is synonyms that one person adds at once.
type proposal struct {
	by      account.User
	version catalog.Version
	study   int64 // where they come from, or 0
	shared  bool
	approve bool
	act     int64
	entries []*entry
}

// add stores the entries that are new. One that conflicts with an approved
// synonym is only proposed, for a lead to choose. The caller holds the study.
func (p proposal) add(ctx context.Context, tx *store.Tx) error {
	keys := make([][]byte, len(p.entries))
	for i, e := range p.entries {
		keys[i] = synonymKey(e.Term)
	}
	rows, err := tx.StandingSynonyms(ctx, keys, p.version.ID, p.by.ID)
	if err != nil {
		return err
	}
	standing := map[string][]store.Synonym{}
	for _, row := range rows {
		standing[string(row.Key)] = append(standing[string(row.Key)], row)
	}
	add := store.AddSynonymsParams{DictionaryID: p.version.ID, StudyID: store.Optional(p.study), Shared: p.shared, ActID: store.Optional(p.act), Actor: p.by.Name}
	var added []*entry
	for i, e := range p.entries {
		if e.status = p.status(e, standing[string(keys[i])]); e.status != "" {
			added, add.Keys, add.Statuses = append(added, e), append(add.Keys, keys[i]), append(add.Statuses, e.status)
			add.Terms, add.Codes = append(add.Terms, store.JSON(e.Term)), append(add.Codes, store.JSON(e.Codes))
		}
	}
	if added == nil {
		return nil
	}
	ids, err := tx.AddSynonyms(ctx, add)
	if err != nil {
		return err
	}
	var lessons []learn.Lesson
	byStatus := map[string][]int64{}
	for i, e := range added {
		if byStatus[e.status] = append(byStatus[e.status], ids[i]); e.status == Approved {
			lessons = append(lessons, synonymLesson(e.Lesson, ids[i], p.study, p.shared))
		}
	}
	detail := map[string]any{"dictionary": p.version.Ref(), "shared": p.shared}
	if _, err := tx.Log(ctx, p.by.Actor, store.Change{Kind: "add-synonyms", Study: p.study, After: byStatus, Detail: detail}); err != nil {
		return err
	}
	return catalog.Teach(ctx, tx, p.version, lessons)
}

// status says how an entry comes in, given the synonyms that have its verbatim and context.
func (p proposal) status(e *entry, others []store.Synonym) string {
	others = slices.DeleteFunc(slices.Clone(others), func(s store.Synonym) bool { return !overlaps(s, p.study, p.shared) || s.ID == e.succeeds })
	for _, s := range others {
		// Barring a verbatim is always safe, so nothing stands in its way.
		if s.Status == Approved && len(e.Codes) > 0 && !slices.Equal(s.Codes, e.Codes) {
			e.conflict = append(e.conflict, "the approved "+describeCodes(s.Codes))
		}
	}
	status := Proposed
	if p.approve && e.conflict == nil {
		status = Approved
	}
	if slices.ContainsFunc(others, func(s store.Synonym) bool {
		return slices.Equal(s.Codes, e.Codes) && (s.Shared || !p.shared) && (s.Status == Approved || status == Proposed)
	}) {
		return ""
	}
	return status
}

func describeCodes(codes []string) string {
	if len(codes) == 0 {
		return "never-autocode entry"
	}
	return strings.Join(codes, " + ")
}

func synonymLesson(l learn.Lesson, id, study int64, shared bool) learn.Lesson {
	if l.Synonym, l.Study = id, study; shared {
		l.Study = 0
	}
	return l
}

// SynonymList says which list synonyms belong to: a dictionary's, for one study or for all.
type SynonymList struct {
	Dictionary catalog.Version
	Study      int64 // or 0 for all
}

func (s *Service) mayEdit(ctx context.Context, by account.User, list SynonymList) error {
	if err := by.Require(account.Lead); err != nil || list.Study == 0 {
		return err
	}
	_, err := s.Studies.Study(ctx, by, list.Study)
	return err
}

// addApproved adds a lead's entries, and applies them to the terms that no person has decided.
func (s *Service) addApproved(ctx context.Context, by account.User, list SynonymList, entries []*entry) error {
	err := s.DB.InTx(ctx, func(tx *store.Tx) error {
		if err := tx.HoldStudy(ctx, list.Study); err != nil {
			return err
		}
		return proposal{by: by, version: list.Dictionary, study: list.Study, shared: list.Study == 0, approve: true, entries: entries}.add(ctx, tx)
	})
	if err != nil {
		return err
	}
	return s.CatchUp(ctx)
}

// AddSynonym adds one approved synonym, or with no codes a never-autocode
// entry. It returns its status, which is Proposed if it conflicts with another.
func (s *Service) AddSynonym(ctx context.Context, by account.User, list SynonymList, term terminology.Term, codes []string) (string, error) {
	status, err := s.addOne(ctx, by, list, term, codes, 0)
	if err == nil && status == "" {
		err = fault.Conflict("That is on the list already.")
	}
	return status, err
}

func (s *Service) addOne(ctx context.Context, by account.User, list SynonymList, term terminology.Term, codes []string, succeeds int64) (string, error) {
	if err := s.mayEdit(ctx, by, list); err != nil {
		return "", err
	}
	read, err := s.entryReader(ctx, list.Dictionary)
	if err != nil {
		return "", err
	}
	e, err := read(term, codes)
	if err != nil {
		return "", err
	}
	e.succeeds = succeeds
	err = s.addApproved(ctx, by, list, []*entry{e})
	return e.status, err
}

// entryReader returns the function that checks and reads what someone typed or listed.
func (s *Service) entryReader(ctx context.Context, v catalog.Version) (func(terminology.Term, []string) (*entry, error), error) {
	engine, err := s.Catalog.LexicalEngine(ctx, v)
	return func(t terminology.Term, codes []string) (*entry, error) {
		size := 0
		for _, part := range []*string{&t.Verbatim, &t.Route, &t.Indication, &t.Form, &t.Dose} {
			*part = words.Squeeze(*part)
			size += len(*part)
		}
		if t.Verbatim == "" {
			return nil, fault.Invalid("The verbatim is blank.")
		} else if size > maxSynonym {
			return nil, fault.Invalid("A verbatim and its context hold at most %d bytes.", maxSynonym)
		}
		spelt, err := Codable(v.Title(), engine.Dictionary, codes)
		if err != nil {
			return nil, err
		}
		// A study's terms keep only the context that can change their code.
		if t = engine.Rules.Narrow(t); len(spelt) == 0 {
			t = terminology.Term{Verbatim: t.Verbatim}
		}
		return &entry{Lesson: engine.Lesson(t, spelt)}, nil
	}, err
}

// MoveSynonym gives an approved synonym a successor with another version's
// codes. The old one stays, for the studies that are still on its version.
func (s *Service) MoveSynonym(ctx context.Context, by account.User, id int64, to catalog.Version, codes []string) error {
	syn, err := s.DB.Synonym(ctx, id, by.ID)
	if err != nil {
		return store.Found(err, "synonym")
	}
	list := SynonymList{Dictionary: to}
	if !syn.Shared {
		list.Study = studyOf(syn)
	}
	_, err = s.addOne(ctx, by, list, SynonymTerm(syn), codes, id)
	return err
}

// SynonymTabs names the lists that synonyms are shown in.
var SynonymTabs = []string{Proposed, "conflicts", Approved, "never", "ended"}

// Synonym is a synonym as a lead sees it.
type Synonym struct {
	store.ListSynonymsRow
	Dictionary catalog.Version
	Content    *terminology.Dictionary
	Conflicts  []store.Synonym
}

// Synonyms returns a page of one of SynonymTabs, with the length of the whole.
func (s *Service) Synonyms(ctx context.Context, by account.User, tab, text string, page int32) (list []Synonym, total int64, err error) {
	rows, err := s.DB.ListSynonyms(ctx, store.ListSynonymsParams{Viewer: by.ID, List: tab, Text: text, Most: PageSize, Skip: page * PageSize})
	if err != nil {
		return nil, 0, err
	}
	for _, row := range rows {
		syn := Synonym{ListSynonymsRow: row}
		if syn.Dictionary, err = s.Catalog.Version(ctx, row.Synonym.DictionaryID); err != nil {
			return nil, 0, err
		}
		if syn.Content, err = s.Catalog.Content(ctx, syn.Dictionary.ID); err != nil {
			return nil, 0, err
		}
		if syn.Conflicts, err = s.DB.StandingSynonyms(ctx, [][]byte{row.Synonym.Key}, syn.Dictionary.ID, by.ID); err != nil {
			return nil, 0, err
		}
		syn.Conflicts = slices.DeleteFunc(syn.Conflicts, func(other store.Synonym) bool { return tab == "ended" || !conflicts(row.Synonym, other) })
		list, total = append(list, syn), row.Total
	}
	return list, total, nil
}
