package web

import (
	"fmt"
	"slices"
	"strings"

	"rubric/internal/dataset"
	"rubric/internal/export"
	"rubric/internal/fault"
	"rubric/internal/study"
	"rubric/internal/words"
	"rubric/templates"
)

func downloadExport(c *request) error {
	d, err := c.dataset()
	if err != nil {
		return err
	}
	c.download(d.Study.Name+" "+d.Domain+".csv", "text/csv; charset=utf-8")
	return c.Exports.Dataset(c.ctx, c.user, d.ID, dataset.CSV, c.w)
}

func (c *request) exportRequest() export.Request {
	r := export.Request{Format: c.text("format"), Layout: export.Layout(c.text("layout"))}
	for _, id := range c.r.Form["dataset"] {
		r.Datasets = append(r.Datasets, wholeNumber(id))
	}
	for _, ref := range c.r.Form["version"] {
		if ref != "" {
			r.Versions = append(r.Versions, words.Storable(ref))
		}
	}
	return r
}

func showExports(c *request) error {
	exports, err := c.Exports.List(c.ctx, c.user, c.number("before"))
	if err != nil {
		return err
	}
	return c.page(templates.Frame{Title: "Exports", Section: "/exports"}, templates.Exports(exports))
}

func showExportForm(c *request) (err error) {
	view := templates.ExportForm{Request: c.exportRequest()}
	if view.Listing, err = c.datasetListing(0); err != nil {
		return err
	}
	view.Listing.Datasets = slices.DeleteFunc(view.Listing.Datasets, func(d study.Dataset) bool { return !export.Takes(d) })
	slices.SortStableFunc(view.Listing.Datasets, func(a, b study.Dataset) int {
		return strings.Compare(strings.ToLower(a.Study.Name), strings.ToLower(b.Study.Name))
	})
	for _, d := range view.Listing.Datasets {
		if d.StudyID == c.number("study") || c.text("all") != "" && !d.Study.Sample {
			view.Request.Datasets = append(view.Request.Datasets, d.ID)
		}
	}
	if view.Versions, err = c.Catalog.Versions(c.ctx); err != nil {
		return err
	}
	return c.page(templates.Frame{Title: "New export", Section: "/exports"}, templates.NewExport(view))
}

func submitExport(c *request) error {
	e, err := c.Exports.Queue(c.ctx, c.user, c.exportRequest())
	if c.refuse(err) {
		return showExportForm(c)
	} else if err != nil {
		return err
	}
	err = c.await(func() (bool, error) {
		now, err := c.Exports.Get(c.ctx, c.user, e.ID)
		return now.State == export.Running, err
	})
	if err != nil {
		return err
	}
	return c.redirect(templates.ExportURL(e.ID, ""), "")
}

func showExport(c *request) error {
	e, err := c.Exports.Get(c.ctx, c.user, c.id("export"))
	if err != nil {
		return err
	}
	sample := slices.ContainsFunc(e.Manifest.Files, func(f export.File) bool { return f.Sample })
	return c.page(templates.Frame{Title: fmt.Sprint("Export ", e.ID), Section: "/exports", Sample: sample}, templates.Export(e))
}

func downloadExportFile(c *request) error {
	e, err := c.Exports.Get(c.ctx, c.user, c.id("export"))
	if err != nil {
		return err
	}
	// By position, as a name may need escaping.
	at := int(c.id("file")) - 1
	if at < 0 || at >= len(e.Names()) {
		return fault.NotFound("This export has no such file.")
	}
	c.download(e.Names()[at], "application/octet-stream")
	return c.Exports.Copy(c.ctx, e, e.Names()[at], c.w)
}

func downloadExportZip(c *request) error {
	e, err := c.Exports.Get(c.ctx, c.user, c.id("export"))
	if err != nil {
		return err
	}
	c.download(fmt.Sprintf("rubric-export-%d.zip", e.ID), "application/zip")
	return c.Exports.Zip(c.ctx, e, c.w)
}
