package web

import (
	"rubric/internal/review"
	"rubric/internal/study"
	"rubric/templates"
)

func showLearning(c *request) error {
	d, err := c.dataset()
	if err != nil {
		return err
	}
	versions, err := c.Review.RankerVersions(c.ctx, d.Dictionary)
	if err != nil {
		return err
	}
	return c.page(datasetFrame(d, "Rules and learning"), templates.Learning(d, versions))
}

// changeLearning makes one change from the learning page, and returns to it.
func (c *request) changeLearning(notice string, change func(study.Dataset) error) error {
	d, err := c.dataset()
	if err != nil {
		return err
	}
	if err := change(d); c.refuse(err) {
		return showLearning(c)
	} else if err != nil {
		return err
	}
	return c.redirect(templates.DatasetURL(d.ID, "/learning"), notice)
}

func submitReviewRules(c *request) error {
	return c.changeLearning("Saved.", func(d study.Dataset) error {
		return c.Review.SetRules(c.ctx, c.user, d, review.Rules{Approval: c.text("approval") != "", Teaches: c.text("teaches") != "", Ranker: c.number("ranker")})
	})
}

func submitRanker(c *request) error {
	return c.changeLearning("That ranker is live. Waiting terms are being ranked again.", func(d study.Dataset) error {
		return c.Review.UseRanker(c.ctx, c.user, d.Dictionary, c.number("version"))
	})
}

func submitRefit(c *request) error {
	return c.changeLearning("The refit has begun. Reload this page in a moment to see how it did.", func(d study.Dataset) error {
		return c.Review.StartRefit(c.ctx, c.user, d.Dictionary)
	})
}

func downloadFeedback(c *request) error {
	d, err := c.dataset()
	if err != nil {
		return err
	}
	c.download(d.Study.Name+" "+d.Domain+" feedback.jsonl", "application/jsonl")
	return c.Review.ExportFeedback(c.ctx, c.user, d, c.w)
}
