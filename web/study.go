package web

import (
	"fmt"
	"slices"

	"rubric/internal/account"
	"rubric/internal/catalog"
	"rubric/templates"
)

func showStudies(c *request) error {
	listing, err := c.datasetListing(0)
	if err != nil {
		return err
	}
	versions, err := c.Catalog.Versions(c.ctx)
	if err != nil {
		return err
	}
	imported := slices.ContainsFunc(versions, func(v catalog.Version) bool { return !v.Sample })
	return c.page(templates.Frame{Title: "Studies", Section: "/"}, templates.Studies(listing, imported))
}

func showStudy(c *request) (err error) {
	var view templates.StudyView
	if view.Study, err = c.Studies.Study(c.ctx, c.user, c.id("study")); err != nil {
		return err
	}
	if view.Listing, err = c.datasetListing(view.Study.ID); err != nil {
		return err
	}
	if c.user.Is(account.Lead) {
		if view.Members, err = c.Studies.Members(c.ctx, c.user, view.Study.ID); err != nil {
			return err
		}
	}
	return c.page(templates.Frame{Title: view.Study.Name, Section: "/", Sample: view.Study.Sample}, templates.Study(view))
}

func (c *request) datasetListing(study int64) (listing templates.DatasetListing, err error) {
	if listing.Datasets, err = c.Studies.Datasets(c.ctx, c.user, study); err != nil {
		return listing, err
	}
	listing.Tallies, err = c.Studies.Tallies(c.ctx, listing.Datasets...)
	return listing, err
}

func submitMember(c *request) error {
	if err := c.Studies.SetMember(c.ctx, c.user, c.id("study"), c.number("user"), c.text("member") == "true"); err != nil {
		return err
	}
	return c.redirect(fmt.Sprintf("/studies/%d", c.id("study")), "")
}

func loadSample(c *request) error {
	d, err := c.Studies.LoadSample(c.ctx, c.user, c.text("sample"))
	if err != nil {
		return err
	}
	return c.redirect(templates.DatasetURL(d.ID, ""), "")
}
