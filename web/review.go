package web

import (
	"fmt"
	"math"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/a-h/templ"

	"rubric/internal/account"
	"rubric/internal/fault"
	"rubric/internal/review"
	"rubric/internal/terminology"
	"rubric/templates"
)

const reviewMatches = 12

func (c *request) queueScope() review.Scope {
	return review.Scope{Dataset: c.number("dataset"), Approval: c.text("approval") != ""}
}

func showQueue(c *request) error {
	item, queue, err := c.Review.Next(c.ctx, c.user, c.queueScope())
	if err != nil {
		return err
	} else if item.ID != 0 {
		return c.termPage(item, queue)
	}
	tally, err := c.Review.Tally(c.ctx, queue)
	if err != nil {
		return err
	}
	last, err := c.Review.LastAct(c.ctx, c.user)
	if err != nil {
		return err
	}
	waiting, err := c.Notes.Waiting(c.ctx, c.user)
	if err != nil {
		return err
	}
	page := templ.Join(templates.WaitingNotes(waiting), templates.EmptyQueue(queue, c.queueScope(), tally, last))
	return c.page(templates.Frame{Title: "Review", Section: "/review"}, page)
}

func showTerm(c *request) error {
	item, err := c.Review.Open(c.ctx, c.user, c.id("term"))
	if err != nil {
		return err
	}
	queue, err := c.Review.Queue(c.ctx, c.user, c.number("dataset"))
	if err != nil {
		return err
	}
	return c.termPage(item, queue)
}

func (c *request) termPage(item review.Item, queue review.Queue) (err error) {
	view := templates.TermView{
		Item: item, Queue: queue, ShownAt: time.Now(), Note: c.text("note"), Record: c.text("record"), Synonym: review.Reach(c.text("synonym")),
	}
	if view.Lookup, err = c.lookup(item); err != nil {
		return err
	}
	if view.Background, err = c.Review.Background(c.ctx, c.user, item); err != nil {
		return err
	}
	if view.Last, err = c.Review.LastAct(c.ctx, c.user); err != nil {
		return err
	}
	if set, err := c.Policies.PredictionSet(c.ctx, item.Dataset, item.ID); err != nil {
		return err
	} else if set != nil {
		view.Set = set.Answers
	}
	// The title is not the verbatim, which would stay in the browser's history.
	return c.page(templates.Frame{Title: "Review", Section: "/review", Sample: item.Dataset.Study.Sample}, templates.Term(view))
}

// parts returns the codes of the split that the coder is putting together.
func (c *request) parts(content *terminology.Dictionary) (parts []string) {
	for _, code := range c.r.Form["part"] {
		if code != c.text("drop") && content.Find(code) != terminology.None && !slices.Contains(parts, code) && len(parts) < review.MaxCodes {
			parts = append(parts, code)
		}
	}
	return parts
}

// concept returns a field that holds a concept's id plus one.
func (c *request) concept(name string, content *terminology.Dictionary) terminology.ID {
	if n := c.number(name); n <= int64(len(content.Concepts)) {
		return terminology.ID(n - 1)
	}
	return terminology.None
}

func (c *request) lookup(item review.Item) (l templates.Lookup, err error) {
	l = templates.Lookup{
		For: item.ID, Scope: c.queueScope(), In: item.Content, Parts: c.parts(item.Content), Query: c.text("q"),
		Browsing: c.r.Form.Has("at"), At: c.concept("at", item.Content), From: c.concept("from", item.Content),
		Editable: c.user.Is(account.Coder) && item.Dataset.Study.LockedAt == nil,
	}
	l.Matches, err = c.Catalog.Search(c.ctx, item.Dataset.Dictionary, l.Query, true, reviewMatches)
	return l, err
}

func showChoices(c *request) error {
	item, err := c.Review.Item(c.ctx, c.user, c.id("term"))
	if err != nil {
		return err
	}
	l, err := c.lookup(item)
	if err != nil {
		return err
	}
	return c.fragment(templates.Choices(l))
}

func (c *request) smallNumber(name string) int32 { return int32(min(c.number(name), math.MaxInt32)) }

// decision reads the form of a term's page. The button that was pressed names the outcome.
func (c *request) decision() (review.Decision, error) {
	d := review.Decision{
		Term: c.id("term"), Revision: c.smallNumber("revision"), Outcome: review.Outcome(c.text("outcome")),
		Codes: c.r.Form["part"], Note: c.text("note"),
	}
	if shown := c.number("shown"); shown > 0 && shown <= time.Now().UnixMilli() {
		d.ShownAt = time.UnixMilli(shown).UTC()
	}
	switch {
	case c.r.Form.Has("accept"):
		d.Outcome, d.Codes = review.Accept, review.SplitCodes(c.text("accept"))
	case c.r.Form.Has("reject"):
		d.Outcome, d.Codes = review.Reject, []string{c.text("reject")}
	case c.r.Form.Has("restore"):
		d.Outcome, d.Codes, d.Record = review.Override, nil, c.smallNumber("restore")
		return d, nil
	}
	row := strings.TrimSpace(strings.ReplaceAll(c.text("record"), ",", ""))
	switch {
	case d.Outcome == review.Accept && row != "":
		d.Outcome, d.Record = review.Override, int32(min(wholeNumber(row), math.MaxInt32))
	case d.Outcome == review.Accept:
		d.Synonym = review.Reach(c.text("synonym"))
	case row != "" && d.Outcome != review.Skip && d.Outcome != review.Comment && d.Outcome != "":
		return d, fault.Invalid("One row can only be given a code of its own. Clear “Only row” to do this to the whole term.")
	}
	return d, nil
}

func submitDecision(c *request) error {
	d, err := c.decision()
	if err == nil && d.Outcome == "" {
		return showTerm(c) // a split is being put together
	} else if err == nil {
		_, err = c.Review.Decide(c.ctx, c.user, d)
	}
	if c.refuse(err) {
		return showTerm(c)
	} else if err != nil {
		return err
	}
	if slices.Contains([]review.Outcome{review.Reject, review.Comment, review.Override, review.Answer}, d.Outcome) {
		to := templates.TermURL(d.Term, c.queueScope())
		if parts := c.r.Form["part"]; parts != nil && d.Outcome != review.Override {
			to += "&" + url.Values{"part": parts}.Encode()
		}
		return c.redirect(to, "")
	}
	return c.redirect(templates.QueueURL(c.queueScope()), "")
}

func submitUndo(c *request) error {
	undone, err := c.Review.Undo(c.ctx, c.user, c.id("act"))
	if fault.Is(err, fault.KindConflict) && c.refuse(err) {
		return showQueue(c)
	} else if err != nil {
		return err
	}
	if undone.Terms+undone.Left == 1 {
		return c.redirect(templates.TermURL(undone.Term, c.queueScope()), "Undone.")
	}
	return c.redirect(templates.TableURL(undone.Dataset, nil), "Undone for "+touched(undone.Receipt))
}

// touched says how many terms an act changed, and how many it left.
func touched(r review.Receipt) string {
	if r.Left == 0 {
		return templates.Plural(r.Terms, "term") + "."
	}
	return fmt.Sprintf("%s. Left alone, having changed meanwhile: %s.", templates.Plural(r.Terms, "term"), templates.Plural(r.Left, "term"))
}
