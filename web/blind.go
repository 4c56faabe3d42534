package web

import (
	"cmp"
	"fmt"

	"rubric/internal/fault"
	"rubric/internal/oversight"
	"rubric/internal/review"
	"rubric/templates"
)

const blindMatches = 10

func showNextBlind(c *request) error {
	task, err := c.Oversight.NextTask(c.ctx, c.user, c.number("study"))
	if err != nil {
		return err
	}
	if task.ID == 0 {
		return c.page(templates.Frame{Title: "Blind coding", Section: "/blind"}, templates.NoBlindTask())
	}
	return c.blindPage(task, nil)
}

func (c *request) blindTask() (oversight.Task, error) {
	return c.Oversight.Task(c.ctx, c.user, c.id("term"), cmp.Or(c.text("kind"), oversight.Audit))
}

func showBlind(c *request) error {
	task, err := c.blindTask()
	if err != nil {
		return err
	}
	chosen, err := review.Codable(task.Dataset.Dictionary.Title(), task.Content, c.r.Form["code"])
	if err != nil {
		return err
	}
	return c.blindPage(task, chosen)
}

func (c *request) blindPage(task oversight.Task, chosen []string) (err error) {
	view := templates.BlindView{Task: task, Study: c.number("study"), Chosen: chosen, Query: c.text("q")}
	if view.Matches, err = c.Catalog.Search(c.ctx, task.Dataset.Dictionary, view.Query, true, blindMatches); err != nil {
		return err
	}
	return c.page(templates.Frame{Title: "Blind coding", Section: "/blind", Sample: task.Dataset.Study.Sample}, templates.Blind(view))
}

func submitBlind(c *request) error {
	task, err := c.blindTask()
	if err != nil {
		return err
	}
	codes := c.r.Form["code"]
	if (len(codes) == 0) != (c.text("uncodable") != "") {
		return fault.Invalid("Choose a code, or say that the term cannot be coded.")
	}
	if err := c.Oversight.Answer(c.ctx, c.user, task.ID, task.Kind, codes); c.refuse(err) {
		return showNextBlind(c)
	} else if err != nil {
		return err
	}
	return c.redirect(fmt.Sprintf("/blind?study=%d", c.number("study")), "Your answer is saved.")
}
