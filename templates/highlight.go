package templates

import (
	"strings"

	"rubric/internal/notes"
)

// The marks that a character of a note may carry, each named by its class.
const (
	markLead = 1 << iota
	markWaiting
	markAccepted
	markProposed
	markSelected
)

var markClasses = []string{"lead", "waiting", "accepted", "proposed", "selected"}

// piece is a run of a note's characters with the same marks.
type piece struct {
	at    int // in characters, from which the script works out a selection's offsets
	text  string
	class string
}

// pieces cuts the note where its marks change.
func (v NoteView) pieces() []piece {
	marks := make([]uint8, len(v.Runes))
	mark := func(spans notes.Spans, with uint8) {
		for _, s := range spans {
			for i := s.Start; i < s.End; i++ {
				marks[i] |= with
			}
		}
	}
	for _, lead := range v.Reading.Leads {
		mark(notes.Spans{lead.Span}, markLead)
	}
	for _, l := range v.Lines {
		if l.Accepted() {
			mark(l.Place.Spans, markAccepted)
		} else if !l.Rejected() {
			mark(l.Place.Spans, markWaiting)
		}
	}
	if len(v.Offers) > 0 && v.SignedAt == nil {
		for _, m := range v.Offers[0].Mentions {
			mark(m.Spans, markProposed)
			mark(notes.Spans{m.Lead}, markLead)
		}
	}
	mark(v.Selected, markSelected)

	var pieces []piece
	start := 0
	for i := 1; i <= len(v.Runes); i++ {
		// A browser reads CR LF as one character, so a piece ends there and the next says where it begins.
		if i < len(v.Runes) && marks[i] == marks[start] && (v.Runes[i-1] != '\r' || v.Runes[i] != '\n') {
			continue
		}
		p := piece{at: start, text: string(v.Runes[start:i])}
		if i < len(v.Runes) && v.Runes[i] == '\n' {
			p.text = strings.TrimSuffix(p.text, "\r")
		}
		for bit, class := range markClasses {
			if marks[start]&(1<<bit) != 0 {
				p.class = strings.TrimSpace(p.class + " " + class)
			}
		}
		pieces, start = append(pieces, p), i
	}
	return pieces
}

// quote gives evidence as a coder reads it, with a gap where it is discontinuous.
func (v NoteView) quote(spans notes.Spans) string {
	parts := make([]string, len(spans))
	for i, s := range spans {
		parts[i] = string(v.Runes[s.Start:min(s.End, s.Start+300)])
	}
	return strings.Join(parts, " … ")
}
