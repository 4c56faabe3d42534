package web

import (
	"cmp"
	"math"
	"net/url"
	"strings"

	"rubric/internal/fault"
	"rubric/internal/review"
	"rubric/internal/study"
	"rubric/templates"
)

// filter reads the table's filter, and returns it also as an address holds it.
func (c *request) filter() (review.Filter, url.Values) {
	f := review.Filter{
		State: c.text("state"), Text: c.text("q"), Code: c.text("code"), Sort: cmp.Or(c.text("sort"), "code"),
		Confidence: float64(c.number("confidence")) / 100,
	}
	if !c.r.Form.Has("state") {
		f.State = study.Deferred
	}
	if c.text("assigned") != "" {
		f.Assignee = new(c.number("assigned"))
	}
	values := url.Values{"state": {f.State}, "sort": {f.Sort}}
	for _, name := range []string{"q", "code", "confidence", "assigned"} {
		if c.text(name) != "" {
			values.Set(name, c.text(name))
		}
	}
	return f, values
}

func (c *request) pageNumber() int32 {
	return int32(min(c.number("page"), math.MaxInt32/review.PageSize-1))
}

func showTable(c *request) (err error) {
	filter, values := c.filter()
	view := templates.TableView{Filter: values, Page: c.pageNumber(), Typed: c.r.PostForm}
	if view.Dataset, err = c.dataset(); err != nil {
		return err
	}
	if view.Content, err = c.Catalog.Content(c.ctx, view.DictionaryID); err != nil {
		return err
	}
	if view.Rows, err = c.Review.Table(c.ctx, view.Dataset, filter, view.Page); err != nil {
		return err
	}
	if view.Reviewers, err = c.Review.Reviewers(c.ctx, view.Dataset); err != nil {
		return err
	}
	if view.Last, err = c.Review.LastAct(c.ctx, c.user); err != nil {
		return err
	}
	return c.page(datasetFrame(view.Dataset, "Terms"), templates.Table(view))
}

// bulkPlan reads the table's form: an action, and the terms that were ticked or that pass the filter.
func (c *request) bulkPlan(d study.Dataset, filter review.Filter) (review.Plan, error) {
	action, assignee, _ := strings.Cut(c.text("action"), ":")
	model := review.Decision{Outcome: review.Outcome(action), Note: c.text("note"), Assignee: wholeNumber(assignee)}
	if codes := review.SplitCodes(c.text("to")); action == "recode" && len(codes) > 0 {
		model.Outcome, model.Codes = review.Accept, codes
	} else if action == "recode" || len(codes) > 0 {
		return review.Plan{}, fault.Invalid("To give terms one code, choose “Code to…” and type the code. Otherwise leave the code blank.")
	}
	if c.text("all") != "" {
		chosen, err := c.Review.Matching(c.ctx, d, filter)
		if err != nil {
			return review.Plan{}, err
		}
		return c.Review.Plan(c.ctx, c.user, d, chosen, model)
	}
	var chosen []review.Seen
	for pair := range strings.FieldsSeq(strings.Join(c.r.Form["term"], " ")) {
		id, revision, _ := strings.Cut(pair, ":")
		chosen = append(chosen, review.Seen{Term: wholeNumber(id), Revision: int32(min(wholeNumber(revision), math.MaxInt32))})
	}
	return c.Review.Plan(c.ctx, c.user, d, chosen, model)
}

// submitBulk says what an action would touch, and does it once that is confirmed.
func submitBulk(c *request) error {
	d, err := c.dataset()
	if err != nil {
		return err
	}
	filter, values := c.filter()
	view := templates.BulkView{Dataset: d, Back: templates.TableURL(d.ID, values), Typed: c.r.PostForm}
	view.Plan, err = c.bulkPlan(d, filter)
	if err == nil && c.text("confirmed") != "" {
		var receipt review.Receipt
		if receipt, err = c.Review.Decide(c.ctx, c.user, view.Decisions...); err == nil {
			receipt.Left += view.Left
			return c.redirect(view.Back, "Done for "+touched(receipt))
		}
	}
	if c.refuse(err) {
		return showTable(c)
	} else if err != nil {
		return err
	}
	if view.Content, err = c.Catalog.Content(c.ctx, d.DictionaryID); err != nil {
		return err
	}
	reviewers, err := c.Review.Reviewers(c.ctx, d)
	if err != nil {
		return err
	}
	view.Assignee = templates.ReviewerName(reviewers, view.Decisions[0].Assignee)
	return c.page(datasetFrame(d, "Terms"), templates.Bulk(view))
}
