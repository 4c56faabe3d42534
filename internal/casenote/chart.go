package casenote

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"rubric/internal/account"
	"rubric/internal/fault"
	"rubric/internal/notes"
	"rubric/internal/store"
	"rubric/internal/study"
	"rubric/internal/terminology"
)

// Line is a code that a note has been given, or that was proposed for it.
type Line struct {
	*notes.Entry
	Place      notes.Mention
	State      string // its term's
	Principal  bool
	DecidedBy  string
	Confidence float64

	term       int64
	position   int32
	prediction *int64
}

// Accepted reports whether the code stands, by a person's word or a threshold's.
func (l Line) Accepted() bool { return l.State == study.Coded || l.State == study.Auto }

// Rejected reports whether a person has ruled the code out.
func (l Line) Rejected() bool { return l.State == study.Uncodable }

// Chart is a note with its coding as it stands.
type Chart struct {
	Collection Collection
	store.Note
	State   string
	Runes   []rune
	Reading notes.Reading
	Lines   []Line // by kind, in the coder's order

	coder notes.Coder
}

func (s *Service) chart(ctx context.Context, by account.User, id int64) (*Chart, error) {
	row, err := s.DB.Note(ctx, id)
	if err != nil {
		return nil, store.Found(err, "note")
	}
	c := &Chart{Note: row.Note, State: row.State, Runes: []rune(row.Note.Text)}
	if c.Collection, err = s.Collection(ctx, by, c.DatasetID); fault.Is(err, fault.KindNotFound) {
		return nil, fault.NotFound("There is no such note.")
	} else if err != nil {
		return nil, err
	}
	if c.SnapshotID == nil {
		return nil, fault.Conflict("This note has not been read yet.")
	}
	// Without its model, a review still has the stored ranking and the tabular list.
	if c.coder, _, err = s.pinned(ctx, c.Collection, *c.SnapshotID); err != nil && !store.Missing(err) {
		return nil, err
	}
	if err := json.Unmarshal(c.Note.Reading, &c.Reading); err != nil {
		return nil, fmt.Errorf("read note %d: %w", id, err)
	}
	return c, c.load(ctx, s.DB.Queries)
}

func (c *Chart) load(ctx context.Context, q *store.Queries) error {
	lines, err := linesOf(ctx, q, c.coder.Library, []int64{c.ID})
	c.Lines = lines[c.ID]
	return err
}

func linesOf(ctx context.Context, q *store.Queries, library *notes.Library, ids []int64) (map[int64][]Line, error) {
	rows, err := q.Mentions(ctx, ids)
	lines := map[int64][]Line{}
	for _, row := range rows {
		m := row.Mention
		l := Line{
			Entry: library.Entry(notes.Code{Kind: m.Kind, Value: m.Code}), State: row.State, Principal: m.Principal,
			DecidedBy: row.DecidedBy, Confidence: row.Confidence, term: m.TermID, position: m.Position, prediction: row.PredictionID,
		}
		err = errors.Join(err, json.Unmarshal(m.Place, &l.Place))
		lines[m.NoteID] = append(lines[m.NoteID], l)
	}
	return lines, err
}

// Open returns a note for review. A coder who opens it has it to themselves in the queue for ten minutes.
func (s *Service) Open(ctx context.Context, by account.User, id int64) (*Chart, error) {
	c, err := s.chart(ctx, by, id)
	if err == nil && by.Is(account.Coder) && c.SignedAt == nil {
		err = s.DB.OpenNote(ctx, by.ID, id)
	}
	return c, err
}

// Take returns the next note that waits for a coder after a given one, coming round to the first, or 0.
func (s *Service) Take(ctx context.Context, by account.User, dataset, after int64) (int64, error) {
	if err := by.Require(account.Coder); err != nil {
		return 0, err
	}
	c, err := s.Collection(ctx, by, dataset)
	if err != nil {
		return 0, err
	}
	for _, from := range []int64{after, 0} {
		if id, err := s.DB.TakeNote(ctx, by.ID, c.ID, from); !store.Missing(err) {
			return id, err
		}
	}
	return 0, nil
}

// Accepted returns the codes that stand.
func (c *Chart) Accepted() []Line {
	return slices.DeleteFunc(slices.Clone(c.Lines), func(l Line) bool { return !l.Accepted() })
}

func (c *Chart) line(code notes.Code) *Line {
	if i := slices.IndexFunc(c.Lines, func(l Line) bool { return l.Code == code }); i >= 0 {
		return &c.Lines[i]
	}
	return nil
}

// Offer is a code that a coder might accept.
type Offer struct {
	*notes.Entry
	Probability float64
	Mentions    []notes.Mention
}

// Next returns up to n proposals, best first, given the answers so far.
func (c *Chart) Next(n int) []Offer {
	review := c.coder.Review(c.Reading)
	for _, l := range c.Lines {
		if l.Accepted() || l.Rejected() {
			review.Answer(l.Code, l.Accepted())
		}
	}
	var offers []Offer
	for p, more := review.Next(); more && len(offers) < n; p, more = review.Next() {
		offers = append(offers, Offer{c.coder.Entry(p.Code), p.Probability, p.Mentions})
		review.Pass(p.Code)
	}
	return offers
}

// Flags lists what should be seen to before the note is signed off.
func (c *Chart) Flags() []string {
	var codes []notes.Code
	var diagnoses, principal bool
	for _, l := range c.Accepted() {
		codes = append(codes, l.Code)
		diagnoses, principal = diagnoses || l.Kind == terminology.Diagnosis, principal || l.Principal
	}
	flags := c.coder.Check(codes)
	if diagnoses && !principal {
		flags = append(flags, "No diagnosis is marked as principal.")
	}
	if open := len(c.Lines) - len(slices.DeleteFunc(slices.Clone(c.Lines), func(l Line) bool { return l.State == study.Deferred })); open > 0 {
		flags = append(flags, fmt.Sprintf("Likely codes with no answer: %d. Signing off rejects them.", open))
	} else if len(codes) == 0 {
		flags = append(flags, "The note has no code.")
	}
	return flags
}

// Completions lists the billable codes that an incomplete one could become.
func (c *Chart) Completions(e *notes.Entry) []*notes.Entry {
	const most = 300
	return c.coder.Completions(e, most)
}

// Find offers codes for what a coder typed or, failing that, for the text that they selected.
func (s *Service) Find(ctx context.Context, c *Chart, query string, selected notes.Spans) ([]*notes.Entry, error) {
	const each, longest = 6, 300
	if query == "" && selected.Within(len(c.Runes)) {
		query = selected.Text(c.Runes)
	}
	query = fmt.Sprintf("%.*s", longest, query)
	var found []*notes.Entry
	for _, v := range c.Collection.Versions() {
		kind, before := v.System.InNotes, len(found)
		keep := func(code string, limit int) {
			if e := c.coder.Entry(notes.Code{Kind: kind, Value: code}); e != nil && len(found) < before+limit && !slices.Contains(found, e) {
				found = append(found, e)
			}
		}
		keep(query, 1)
		suggested, err := c.coder.Suggest(ctx, kind, query)
		if err != nil {
			return nil, err
		}
		for _, p := range suggested {
			keep(p.Value, each/2)
		}
		matches, err := s.Catalog.Search(ctx, v, query, true, each)
		if err != nil {
			return nil, err
		}
		volume, _ := c.coder.Volume(kind)
		for _, m := range matches {
			keep(volume.Dictionary.Concepts[m.Concept].Code, each)
		}
	}
	return found, nil
}
