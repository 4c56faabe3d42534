package web

import (
	"fmt"
	"time"

	"rubric/internal/review"
	"rubric/templates"
)

const reviewMatches = 8

func showQueue(c *request) error {
	queue, err := c.Review.Queue(c.ctx, c.user, c.number("dataset"))
	if err != nil {
		return err
	}
	if queue.Next == 0 {
		return c.page(templates.Frame{Title: "Review", Section: "/review"}, templates.EmptyQueue(queue, c.number("dataset")))
	}
	return c.termPage(queue.Next, queue)
}

func showTerm(c *request) error {
	queue, err := c.Review.Queue(c.ctx, c.user, c.number("dataset"))
	if err != nil {
		return err
	}
	return c.termPage(c.id("term"), queue)
}

func (c *request) termPage(id int64, queue review.Queue) (err error) {
	view := templates.TermView{Queue: queue, Scope: c.number("dataset"), Query: c.text("q"), ShownAt: time.Now()}
	if view.Item, err = c.Review.Item(c.ctx, c.user, id); err != nil {
		return err
	}
	if view.Matches, err = c.Catalog.Search(c.ctx, view.Dataset.Dictionary, view.Query, true, reviewMatches); err != nil {
		return err
	}
	// The title is not the verbatim, which would stay in the browser's history.
	return c.page(templates.Frame{Title: "Review", Section: "/review", Sample: view.Dataset.Study.Sample}, templates.Term(view))
}

func (c *request) answer(outcome review.Outcome) review.Decision {
	a := review.Decision{Term: c.id("term"), Revision: int32(c.number("revision")), Outcome: outcome, Codes: []string{c.text("code")}}
	if shown := c.number("shown"); shown > 0 && shown <= time.Now().UnixMilli() {
		a.ShownAt = time.UnixMilli(shown).UTC()
	}
	return a
}

func acceptCode(c *request) error {
	if _, err := c.Review.Decide(c.ctx, c.user, c.answer(review.Accept)); c.refuse(err) {
		return showTerm(c)
	} else if err != nil {
		return err
	}
	return c.redirect(fmt.Sprintf("/review?dataset=%d", c.number("dataset")), "Coded to "+c.text("code")+".")
}

func rejectCode(c *request) error {
	if _, err := c.Review.Decide(c.ctx, c.user, c.answer(review.Reject)); c.refuse(err) {
		return showTerm(c)
	} else if err != nil {
		return err
	}
	return c.redirect(fmt.Sprintf("/terms/%d?dataset=%d", c.id("term"), c.number("dataset")), "")
}
