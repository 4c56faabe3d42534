package casenote

import (
	"context"
	"slices"
	"time"

	"rubric/internal/account"
	"rubric/internal/fault"
	"rubric/internal/notes"
	"rubric/internal/store"
	"rubric/internal/study"
	"rubric/internal/terminology"
)

// What a coder can do to a note. Each is also the kind of its event.
const (
	Accept    = "accept" // a proposal, or any other code with the evidence selected for it
	Reject    = "reject"
	Withdraw  = "withdraw" // take an accept or reject back
	Complete  = "complete" // put the code To in an accepted code's place
	Respan    = "respan"
	MoveUp    = "move-up"
	MoveDown  = "move-down"
	Principal = "principal"
	SignOff   = "sign-off"
	Reopen    = "reopen-note"
)

// Action is one step of a review.
type Action struct {
	Note     int64
	Revision int32 // of the note that the coder was shown
	Kind     string
	Code     notes.Code
	To       string
	Spans    notes.Spans
	Despite  bool // sign off although there are flags
	ShownAt  time.Time
}

// longestStep is the most that one step counts towards the time spent on a note. A longer one was a break.
const longestStep = 10 * time.Minute

// step is an action in its transaction.
type step struct {
	*Chart
	Action
	ctx     context.Context
	tx      *store.Tx
	by      account.User
	seconds float64
	rank    int // of the code among the proposals shown, from 1; 0 if it was not among them
}

// Shown is how many proposals a review page shows.
const Shown = 5

// Act takes one step of a review.
func (s *Service) Act(ctx context.Context, by account.User, a Action) error {
	c, err := s.chart(ctx, by, a.Note)
	if err != nil {
		return err
	}
	if !a.Spans.Within(len(c.Runes)) {
		return fault.Invalid("The selection lies outside the note.")
	}
	a.Spans = a.Spans.Merged()
	if e := c.coder.Entry(a.Code); e != nil {
		a.Code = e.Code
	} else if a.Kind != SignOff && a.Kind != Reopen {
		return fault.Invalid("%q is not a code in this study's dictionaries.", a.Code.Value)
	}
	st := &step{Chart: c, Action: a, ctx: ctx, by: by}
	st.rank = 1 + slices.IndexFunc(c.Next(Shown), func(o Offer) bool { return o.Code == a.Code })
	if !a.ShownAt.IsZero() {
		st.seconds = min(max(time.Since(a.ShownAt), 0), longestStep).Seconds()
	}
	return s.Studies.Edit(ctx, by, account.Coder, c.DatasetID, func(tx *store.Tx, _ study.Dataset) error {
		now, err := tx.Note(ctx, a.Note)
		switch {
		case err != nil:
			return err
		case now.Note.Revision != a.Revision:
			return fault.Conflict("This note changed after it was shown to you, so your last step was not saved. Here it is as it stands.")
		case now.Note.SignedAt != nil && a.Kind != Reopen:
			return fault.Conflict("This note has been signed off. Reopen it to change its codes.")
		}
		st.tx = tx
		if err := c.load(ctx, tx.Queries); err != nil {
			return err
		}
		if err := st.take(); err != nil {
			return err
		}
		signer := ""
		if a.Kind == SignOff {
			signer = by.Name
		}
		return tx.ChangeNote(ctx, st.seconds, signer, a.Note)
	})
}

func (s *step) take() error {
	line := s.line(s.Code)
	switch s.Kind {
	case Accept, Reject:
		return s.answer(s.Code, s.Kind == Accept, s.place(line))
	case SignOff:
		return s.signOff()
	case Reopen:
		if s.SignedAt == nil {
			return fault.Conflict("This note is open already.")
		}
		if err := s.tx.DropNoteLesson(s.ctx, s.Collection.StudyID, s.lessonKey()); err != nil {
			return err
		}
		return s.log(Reopen, nil, nil, nil)
	case Withdraw:
		if line != nil {
			return s.decide(Withdraw, line, study.Deferred)
		}
	}
	if line == nil || !line.Accepted() {
		return fault.Conflict("%s is not among this note's codes.", s.Code.Value)
	}
	switch s.Kind {
	case Complete:
		return s.complete(*line)
	case Respan:
		if len(s.Spans) == 0 {
			return fault.Invalid("Select the evidence in the note first.")
		}
		if _, err := s.keep(line.Entry, s.place(line)); err != nil {
			return err
		}
		return s.log(Respan, line, line.Place.Spans, s.Spans)
	case MoveUp, MoveDown, Principal:
		return s.reorder(line)
	}
	return fault.Invalid("%q is not a step of a review.", s.Kind)
}

// place returns the evidence for the step's code: what the coder selected, or else what was proposed.
func (s *step) place(line *Line) (place notes.Mention) {
	if line != nil {
		place = line.Place
	} else if i := slices.IndexFunc(s.Reading.Proposals, func(p notes.Proposal) bool { return p.Code == s.Code && p.Mentions != nil }); i >= 0 {
		place = s.Reading.Proposals[i].Mentions[0]
	}
	if len(s.Spans) > 0 && !s.Spans.Overlaps(place.Lead) {
		place = notes.Mention{}
	}
	if len(s.Spans) > 0 {
		place.Spans = s.Spans
	}
	return place
}

// keep stores a code's evidence, and returns its line.
func (s *step) keep(e *notes.Entry, place notes.Mention) (*Line, error) {
	var add store.KeepMentionsParams
	addMention(&add, s.Collection, s.ID, s.Runes, e, place)
	if _, err := keepMentions(s.ctx, s.tx, add); err != nil {
		return nil, err
	}
	err := s.load(s.ctx, s.tx.Queries)
	return s.line(e.Code), err
}

func (s *step) answer(code notes.Code, accepted bool, place notes.Mention) error {
	line, err := s.keep(s.coder.Entry(code), place)
	if err != nil {
		return err
	} else if accepted {
		return s.decide(Accept, line, study.Coded)
	}
	return s.decide(Reject, line, study.Uncodable)
}

// decide moves a line's term to a state. An accepted code goes to the end of the list.
func (s *step) decide(kind string, line *Line, state string) error {
	before, after := standingOf(line.State, line.Value), standingOf(state, line.Value)
	decision := store.DecideMentionParams{ID: line.term, State: state, Codes: after.Codes, DecidedBy: s.by.Name, Records: 1}
	if state == study.Deferred {
		// Only a likely code waits for an answer. Any other goes back to being a proposal.
		if decision.DecidedBy = ""; !line.LikelyAt(line.Confidence) {
			decision.Records = 0
		}
	}
	if state != study.Coded {
		line.position, line.Principal = 0, false
	} else if line.position == 0 {
		line.position = 1 + slices.MaxFunc(s.Lines, func(a, b Line) int { return int(a.position - b.position) }).position
	}
	line.State = state
	if err := s.tx.DecideMention(s.ctx, decision); err != nil {
		return err
	}
	if err := s.tx.PlaceMention(s.ctx, line.term, line.position, line.Principal); err != nil {
		return err
	}
	return s.log(kind, line, before, after)
}

type standing struct {
	State string   `json:"state"`
	Codes []string `json:"codes"`
}

func standingOf(state, code string) standing {
	if (Line{State: state}).Accepted() {
		return standing{state, []string{code}}
	}
	return standing{state, []string{}}
}

func (s *step) log(kind string, line *Line, before, after any) error {
	change, detail := s.Collection.Change(kind), map[string]any{"note_id": s.Name}
	if line != nil {
		change.Dataset, change.Term = s.Collection.part(line.Kind).ID, line.term
		detail["code"], detail["spans"], detail["prediction"] = line.Value, line.Place.Spans.String(), line.prediction
	}
	// The time belongs to the step, not to the other codes that it settles.
	if kind == s.Kind {
		detail["rank"], detail["seconds"] = s.rank, s.seconds
		if !s.ShownAt.IsZero() {
			detail["shown_at"] = s.ShownAt
		}
	} else {
		detail["bulk"] = true
	}
	change.Before, change.After, change.Detail = before, after, detail
	_, err := s.tx.Log(s.ctx, s.by.Actor, change)
	return err
}

func (s *step) complete(old Line) error {
	e := s.coder.Entry(notes.Code{Kind: old.Kind, Value: s.To})
	if e == nil || e == old.Entry {
		return fault.Invalid("Choose the code that %s should become.", old.Value)
	}
	if err := s.decide(Reject, s.line(old.Code), study.Uncodable); err != nil {
		return err
	}
	line, err := s.keep(e, old.Place)
	if err != nil {
		return err
	}
	line.position, line.Principal = old.position, old.Principal || line.Principal
	return s.decide(Complete, line, study.Coded)
}

// reorder moves a code among those of its kind. The principal diagnosis goes first.
func (s *step) reorder(line *Line) error {
	if s.Kind == Principal && line.Kind != terminology.Diagnosis {
		return fault.Invalid("Only a diagnosis can be the principal one.")
	}
	order := slices.DeleteFunc(s.Accepted(), func(l Line) bool { return l.Kind != line.Kind })
	codes := func() (list []string) {
		for _, l := range order {
			list = append(list, l.Value)
		}
		return list
	}
	before, from := codes(), slices.IndexFunc(order, func(l Line) bool { return l.Entry == line.Entry })
	to := map[string]int{MoveUp: max(from-1, 0), MoveDown: min(from+1, len(order)-1), Principal: 0}[s.Kind]
	order = slices.Insert(slices.Delete(order, from, from+1), to, *line)
	// Backward, so that the old principal is cleared before the new one is set.
	for i, l := range slices.Backward(order) {
		principal := l.Principal && s.Kind != Principal || s.Kind == Principal && i == 0
		if err := s.tx.PlaceMention(s.ctx, l.term, int32(i+1), principal); err != nil {
			return err
		}
	}
	return s.log(s.Kind, line, before, codes())
}
