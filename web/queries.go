package web

import (
	"rubric/internal/dataset"
	"rubric/internal/review"
	"rubric/internal/study"
	"rubric/templates"
)

func showQueries(c *request) error {
	d, err := c.dataset()
	if err != nil {
		return err
	}
	return c.queriesPage(d, review.Imported{}, "")
}

func (c *request) queriesPage(d study.Dataset, result review.Imported, notice string) error {
	queries, err := c.DB.OpenQueries(c.ctx, d.ID)
	if err != nil {
		return err
	}
	frame := datasetFrame(d, "Queries")
	frame.Notice = notice
	return c.page(frame, templates.Queries(d, queries, result))
}

func downloadQueries(c *request) error {
	d, err := c.dataset()
	if err != nil {
		return err
	}
	format, kind := "csv", "text/csv; charset=utf-8"
	if c.text("format") == "xlsx" {
		format, kind = "xlsx", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
	}
	c.download(d.Study.Name+" "+d.Domain+" queries."+format, kind)
	return c.Review.ExportQueries(c.ctx, c.user, d, format, c.w)
}

func submitAnswers(c *request) error {
	d, err := c.dataset()
	if err != nil {
		return err
	}
	var result review.Imported
	err = c.withUpload(func(file dataset.File) (err error) {
		result, err = c.Review.ImportAnswers(c.ctx, c.user, d, file)
		return err
	})
	if c.refuse(err) {
		return c.queriesPage(d, result, "")
	} else if err != nil {
		return err
	}
	return c.queriesPage(d, result, "Answered, and back in the queue: "+templates.Plural(result.Added, "term")+".")
}
