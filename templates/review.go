package templates

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"rubric/internal/align"
	"rubric/internal/catalog"
	"rubric/internal/review"
	"rubric/internal/store"
	"rubric/internal/study"
	"rubric/internal/terminology"
)

// TermView is one term in front of a coder.
type TermView struct {
	review.Item
	review.Background
	Lookup
	Queue   review.Queue
	Last    store.LastActRow
	Set     []align.Answer // the conformal set, if the dataset has one
	ShownAt time.Time
	// What was typed, when the page is shown again.
	Note, Record string
	Synonym      review.Reach
}

// Lookup is a coder's search for a term's code, or their place in the hierarchy.
type Lookup struct {
	For      int64 // the term
	Scope    review.Scope
	In       *terminology.Dictionary
	Parts    []string // the codes of a split so far
	Query    string
	Matches  []catalog.Match
	Browsing bool
	At, From terminology.ID
	Editable bool
}

// QueueURL is the address that hands out the next term of a scope.
func QueueURL(scope review.Scope) string { return "/review?" + scopeValues(scope).Encode() }

// TermURL is a term's address, from which a coder goes on in a scope.
func TermURL(id int64, scope review.Scope) string {
	return fmt.Sprintf("/terms/%d?%s", id, scopeValues(scope).Encode())
}

func scopeValues(scope review.Scope) url.Values {
	values := url.Values{"dataset": {strconv.FormatInt(scope.Dataset, 10)}}
	if scope.Approval {
		values.Set("approval", "1")
	}
	return values
}

func reviewURL(dataset int64) string { return QueueURL(review.Scope{Dataset: dataset}) }

func termURL(id, dataset int64) string { return TermURL(id, review.Scope{Dataset: dataset}) }

// browseURL lists what is under a concept, with one of those marked. under is "" or "/choices".
func (l Lookup) browseURL(under string, at, from terminology.ID) string {
	values := scopeValues(l.Scope)
	values["part"], values["at"], values["from"] = l.Parts, []string{fmt.Sprint(at + 1)}, []string{fmt.Sprint(from + 1)}
	return fmt.Sprintf("/terms/%d%s?%s", l.For, under, values.Encode())
}

func (v TermView) open() bool { return !review.Decided(v.State) && v.State != study.Queried }

func (v TermView) inSet(code string) bool {
	path := v.Content.Path(v.Content.Find(code))
	return slices.ContainsFunc(v.Set, func(a align.Answer) bool { return slices.Contains(path, a.Concept) })
}

func (v TermView) setIsOpen() bool {
	return slices.ContainsFunc(v.Set, func(a align.Answer) bool { return a.Concept == terminology.None })
}

func (v TermView) override(position int32) string {
	for _, o := range v.Overrides {
		if o.Position == position {
			return strings.Join(o.Codes, " + ")
		}
	}
	return ""
}

func contextFacts(t terminology.Term) (facts []terminology.Fact) {
	for _, f := range []terminology.Fact{
		{Label: "Route", Value: t.Route}, {Label: "Form", Value: t.Form}, {Label: "Dose", Value: t.Dose}, {Label: "Indication", Value: t.Indication},
	} {
		if f.Value != "" {
			facts = append(facts, f)
		}
	}
	return facts
}

func queueLength(n int64) string {
	if n >= review.MostCounted {
		return number(n) + "+"
	}
	return number(n)
}

func studies(n int64) string {
	if n == 1 {
		return "1 other study"
	}
	return number(n) + " other studies"
}

// outcomeNames says what an outcome is called before and after it is done.
var outcomeNames = map[review.Outcome]struct{ do, done string }{
	review.Accept: {"Code", "Coded"}, review.Reject: {"Reject", "Rejected a code for"}, review.Query: {"Query", "Queried"},
	review.Answer: {"Answer", "Answered the query on"}, review.Uncodable: {"Mark as not codable", "Marked as not codable"},
	review.Pass: {"Pass to a lead", "Passed on"}, review.Skip: {"Skip", "Skipped"}, review.Comment: {"Comment on", "Commented on"},
	review.Approve: {"Approve", "Approved"}, review.Reopen: {"Send back", "Sent back"}, review.Assign: {"Assign", "Assigned"},
	review.Override: {"Code one record of", "Changed one record of"},
}

var commentLabels = map[review.Outcome]string{
	review.Query: "asked the site", review.Answer: "recorded the answer", review.Reject: "rejected a code", review.Pass: "passed it to a lead",
	review.Reopen: "sent it back", review.Uncodable: "marked it not codable", review.Accept: "coded it", review.Approve: "approved it",
}

func describeAct(a store.LastActRow) string {
	outcome := review.Outcome(a.Outcome)
	if a.Terms > 1 {
		return outcomeNames[outcome].done + ": " + Plural(a.Terms, "term")
	}
	text := fmt.Sprintf("%s “%.60s”", outcomeNames[outcome].done, a.Verbatim)
	if outcome == review.Accept && len(a.Codes) > 0 {
		text += " to " + strings.Join(a.Codes, " + ")
	}
	return text
}

// shortcut is a line of the list of keys.
type shortcut struct{ keys, does string }

var termKeys = []shortcut{
	{"Enter", "Accept the marked code"}, {"1 … 9", "Accept that line"}, {"j k", "Move the mark; so do the arrows"},
	{"x", "Reject the marked code"}, {"X", "Reject it with a reason"}, {"s", "Add it to a split; Shift+Enter while searching"},
	{"a", "Accept the split, or approve"}, {"/", "Search by name or code"}, {"h l", "Up and down the hierarchy"},
	{"Esc", "Back to the candidates"}, {"y", "Also make it a synonym"}, {"r", "Code one row only"},
	{"q", "Query the site"}, {"w", "Record the site's answer"}, {"n", "Not codable"}, {"p", "Pass to a lead"},
	{"o", "Send a decided term back"}, {"c", "Comment"}, {"→", "Skip"}, {"u", "Undo"}, {"v", "Fold the records away"}, {"t", "Go to the table"},
}

var tableKeys = []shortcut{
	{"j k", "Move the mark; so do the arrows"}, {"x", "Select the marked term"}, {"X", "Select the page"}, {"Enter", "Open the marked term"},
	{"/", "Filter"}, {"b", "Choose a bulk action"}, {"← →", "Turn the page"}, {"u", "Undo"},
}
