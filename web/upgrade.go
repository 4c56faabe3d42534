package web

import (
	"cmp"
	"fmt"

	"rubric/templates"
)

func showUpgrade(c *request) (err error) {
	var view templates.UpgradeView
	if view.Dataset, err = c.dataset(); err != nil {
		return err
	}
	if view.Targets, err = c.Upgrades.Targets(c.ctx, view.Dataset); err != nil {
		return err
	}
	if len(view.Targets) > 0 {
		to, err := c.Catalog.Resolve(c.ctx, cmp.Or(c.text("to"), view.Targets[0].Ref()))
		if err != nil {
			return err
		}
		if view.Impact, err = c.Upgrades.Preview(c.ctx, c.user, view.ID, to); err != nil {
			return err
		}
	}
	return c.page(datasetFrame(view.Dataset, "Dictionary version"), templates.Upgrade(view))
}

func submitUpgrade(c *request) error {
	d, err := c.dataset()
	if err != nil {
		return err
	}
	to, err := c.Catalog.Resolve(c.ctx, c.text("to"))
	if err != nil {
		return err
	}
	impact, err := c.Upgrades.Apply(c.ctx, c.user, d.ID, to)
	if err != nil {
		return err
	}
	return c.redirect(templates.DatasetURL(d.ID, ""), fmt.Sprintf("Moved to %s. Back in the queue: %s.", to.Title(), templates.Plural(impact.Queued(), "decision")))
}
