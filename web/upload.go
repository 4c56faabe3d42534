package web

import (
	"fmt"
	"net/url"
	"slices"

	"rubric/internal/catalog"
	"rubric/internal/dataset"
	"rubric/internal/fault"
	"rubric/internal/study"
	"rubric/internal/terminology/systems"
	"rubric/templates"
)

func showUploadForm(c *request) error {
	return c.page(templates.Frame{Title: "Upload a study file", Section: "/"}, templates.UploadForm(c.text("study")))
}

func submitUpload(c *request) error {
	files, err := c.receiveFiles()
	if err == nil && len(files) != 1 {
		err = fault.Invalid("Choose one file.")
	}
	if c.refuse(err) {
		return showUploadForm(c)
	} else if err != nil {
		return err
	}
	return c.redirect(fmt.Sprintf("/uploads/%d?study=%s", files[0], url.QueryEscape(c.text("study"))), "")
}

func showPreview(c *request) error {
	view := templates.PreviewView{Study: c.text("study"), Domain: c.text("domain"), Dictionary: c.text("dictionary")}
	err := c.Studies.WithUpload(c.ctx, c.user, c.id("upload"), func(file dataset.File) (err error) {
		view.Preview, err = study.Look(c.ctx, file, "")
		return err
	})
	if c.refuse(err) {
		return showUploadForm(c)
	} else if err != nil {
		return err
	}
	if view.Dictionaries, err = c.dictionaryChoices(); err != nil {
		return err
	}
	if view.Dictionary != "" {
		view.Mapping = c.mapping()
	} else {
		view.Domain = view.Mapping.Domain(view.Meta)
		if i := slices.IndexFunc(view.Dictionaries, func(v catalog.Version) bool { return slices.Contains(v.System.Domains, view.Domain) }); i >= 0 {
			view.Dictionary = view.Dictionaries[i].Ref()
		}
	}
	return c.page(templates.Frame{Title: "Check the columns", Section: "/"}, templates.Preview(view))
}

// dictionaryChoices lists what a study can be coded to. A sample is offered only where nothing is imported.
func (c *request) dictionaryChoices() ([]catalog.Version, error) {
	versions, err := c.Catalog.Versions(c.ctx)
	if err != nil {
		return nil, err
	}
	var choices []catalog.Version
	for _, system := range systems.All {
		usual, err := c.Catalog.Resolve(c.ctx, system.Kind)
		if system.Supplements != "" || fault.Is(err, fault.KindNotFound) {
			continue
		} else if err != nil {
			return nil, err
		}
		choices = append(choices, usual)
		for _, v := range versions {
			if v.System == system && !v.Sample && v.ID != usual.ID {
				choices = append(choices, v)
			}
		}
	}
	return choices, nil
}

func (c *request) mapping() study.Mapping {
	var m study.Mapping
	for _, field := range m.Fields() {
		*field.Column = int(c.number(field.Name))
	}
	return m
}

func submitDelivery(c *request) error {
	var d study.Dataset
	err := c.Studies.WithUpload(c.ctx, c.user, c.id("upload"), func(file dataset.File) (err error) {
		in := study.Delivery{File: file, Study: c.text("study"), Domain: c.text("domain"), Mapping: c.mapping()}
		if in.Dictionary, err = c.Catalog.Resolve(c.ctx, c.text("dictionary")); err == nil {
			d, err = c.Studies.Deliver(c.ctx, c.user, in)
		}
		return err
	})
	if c.refuse(err) {
		return showPreview(c)
	} else if err != nil {
		return err
	}
	if err := c.DB.DropFiles(c.ctx, []int64{c.id("upload")}); err != nil {
		return err
	}
	return c.redirect(templates.DatasetURL(d.ID, ""), "")
}
