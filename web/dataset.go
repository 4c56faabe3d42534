package web

import (
	"math"
	"slices"

	"rubric/internal/fault"
	"rubric/internal/study"
	"rubric/templates"
)

func datasetFrame(d study.Dataset, title string) templates.Frame {
	if title != "" {
		title += " · "
	}
	return templates.Frame{Title: title + d.Title(), Section: "/", Sample: d.Study.Sample}
}

func showDataset(c *request) (err error) {
	view := templates.DatasetView{State: c.text("state"), Page: int32(min(c.number("page"), math.MaxInt16)), ModelNotice: c.Catalog.ModelNotice()}
	if view.Progress, err = c.Studies.Progress(c.ctx, c.user, c.id("dataset")); err != nil {
		return err
	}
	if err := c.Studies.CheckRun(c.ctx, view.Dataset); fault.From(err) != nil {
		view.ModelNotice = "This study is coded with a language model. " + err.Error()
	} else if err != nil {
		return err
	}
	if !slices.Contains(study.States, view.State) {
		view.State = study.Deferred
		if view.Tally[study.Deferred].Terms == 0 {
			view.State = study.Auto
		}
	}
	if view.Terms, err = c.Review.Terms(c.ctx, view.Dataset, view.State, view.Page); err != nil {
		return err
	}
	if view.Content, err = c.Catalog.Content(c.ctx, view.DictionaryID); err != nil {
		return err
	}
	return c.page(datasetFrame(view.Dataset, ""), templates.Dataset(view))
}

func startRun(c *request) error {
	if err := c.Studies.StartRun(c.ctx, c.user, c.id("dataset")); err != nil {
		return err
	}
	return c.redirect(templates.DatasetURL(c.id("dataset"), ""), "")
}

func cancelRun(c *request) error {
	if err := c.Studies.CancelRun(c.ctx, c.user, c.id("dataset")); err != nil {
		return err
	}
	return c.redirect(templates.DatasetURL(c.id("dataset"), ""), "")
}
