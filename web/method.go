package web

import (
	"math"
	"strconv"
	"strings"

	"rubric/internal/align"
	"rubric/internal/fault"
	"rubric/templates"
)

func showMethod(c *request) (err error) {
	models := c.Studies.Models
	view := templates.MethodView{Config: models.Config, Chosen: c.text("method"), Cap: c.text("cap")}
	if view.Study, err = c.Studies.Study(c.ctx, c.user, c.id("study")); err != nil {
		return err
	}
	if view.Method, err = c.Studies.Method(c.ctx, view.Study); err != nil {
		return err
	}
	if view.Estimates, err = c.Studies.Estimates(c.ctx, c.user, view.Study); err != nil {
		return err
	}
	if view.Runs, err = c.Studies.Spending(c.ctx, view.Study); err != nil {
		return err
	}
	if view.Support, err = models.Tested(c.ctx); err != nil {
		return err
	}
	view.Mismatch = c.Studies.CheckMethod(view.Method)
	return c.page(templates.Frame{Title: "Method · " + view.Study.Name, Section: "/", Sample: view.Study.Sample}, templates.Method(view))
}

func submitMethod(c *request) error {
	err := c.setMethod()
	if c.refuse(err) {
		return showMethod(c)
	} else if err != nil {
		return err
	}
	return c.redirect(templates.MethodURL(c.id("study")), "The method is now "+c.text("method")+".")
}

func (c *request) setMethod() (err error) {
	// The lead agrees to the server that the page named, which a restart may since have changed.
	if c.text("method") != align.Local && c.text("model") != c.Studies.Models.String() {
		return fault.Conflict("The language model has changed since this page was shown. Check it, and apply again.")
	}
	limit := math.Inf(1)
	if text := strings.TrimSpace(c.text("cap")); text != "" {
		if limit, err = strconv.ParseFloat(text, 64); err != nil {
			limit = math.NaN()
		}
	}
	choice, err := c.Studies.Choose(c.ctx, c.user, c.text("method"), &limit)
	if err != nil {
		return err
	}
	return c.Studies.SetMethod(c.ctx, c.user, c.id("study"), choice)
}

func testModel(c *request) error {
	study, err := c.Studies.Study(c.ctx, c.user, c.id("study"))
	if err != nil {
		return err
	}
	if _, err := c.Studies.Models.Test(c.ctx); c.refuse(err) {
		return showMethod(c)
	} else if err != nil {
		return err
	}
	return c.redirect(templates.MethodURL(study.ID), "The connection works.")
}
