package web

import (
	"rubric/internal/audit"
	"rubric/templates"
)

// auditFilter reads the chain from the path. The route without a study gives chain 0.
func (c *request) auditFilter() audit.Filter {
	return audit.Filter{
		Study: c.id("study"), Actor: c.text("actor"), People: c.text("people") != "", Kind: c.text("kind"),
		Term: c.number("term"), Verbatim: c.text("verbatim"), From: c.text("from"), To: c.text("to"),
	}
}

func showTrail(c *request) (err error) {
	view := templates.TrailView{Filter: c.auditFilter(), Query: c.r.URL.Query()}
	if view.Page, err = c.Audit.Trail(c.ctx, c.user, view.Filter, c.number("before")); err != nil {
		return err
	}
	frame := templates.Frame{Title: "Audit trail · " + view.Study.Name, Section: "/", Sample: view.Study.Sample}
	if view.Study.ID == 0 {
		frame.Section = "/system"
	}
	return c.page(frame, templates.Trail(view))
}

func downloadTrail(c *request) error {
	chain, err := c.Audit.Chain(c.ctx, c.user, c.id("study"))
	if err != nil {
		return err
	}
	c.download(chain.Name+" audit trail.csv", "text/csv; charset=utf-8")
	return c.Audit.Export(c.ctx, c.user, c.auditFilter(), c.w)
}
