package web

import (
	"fmt"
	"slices"
	"time"

	"rubric/internal/fault"
	"rubric/internal/intake"
	"rubric/internal/study"
	"rubric/templates"
)

// patience is how long a request waits for its job, so that small work needs no progress page.
const patience = 3 * time.Second

// await returns when busy says no, or after a while.
func (c *request) await(busy func() (bool, error)) error {
	tick := time.NewTicker(40 * time.Millisecond)
	defer tick.Stop()
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); <-tick.C {
		if going, err := busy(); !going || err != nil {
			return err
		}
	}
	return nil
}

func showUploadForm(c *request) error {
	return c.page(templates.Frame{Title: "Upload study files", Section: "/"}, templates.UploadForm(c.text("study")))
}

func submitUpload(c *request) error {
	files, err := c.receiveFiles()
	var upload int64
	if err == nil {
		upload, err = c.Intake.Receive(c.ctx, c.user, files, c.text("study"))
	}
	if c.refuse(err) {
		return showUploadForm(c)
	} else if err != nil {
		return err
	}
	return c.redirect(templates.UploadURL(upload, 0), "")
}

// upload returns the upload in the path, with the item that the path names or else its only one.
func (c *request) upload() (view templates.UploadView, err error) {
	if view.Items, err = c.Intake.Items(c.ctx, c.user, c.id("upload")); err != nil {
		return view, err
	}
	if at := slices.IndexFunc(view.Items, func(i intake.Item) bool { return i.ID == c.id("item") || len(view.Items) == 1 }); at >= 0 {
		view.Item = view.Items[at]
	} else if c.id("item") != 0 {
		return view, fault.NotFound("This upload has no such file.")
	}
	return view, nil
}

func showUpload(c *request) error {
	view, err := c.upload()
	if err != nil {
		return err
	}
	if view.Dictionaries, err = c.Intake.Dictionaries(c.ctx); err != nil {
		return err
	}
	frame, item := templates.Frame{Title: "Check the upload", Section: "/"}, view.Item
	switch {
	case item.ID == 0:
		return c.page(frame, templates.Upload(view))
	case item.State == intake.Working:
		return c.page(frame, templates.Importing(item))
	case c.partial(): // the progress page has outlived the work
		c.w.Header().Set("HX-Redirect", c.r.URL.Path)
		return nil
	case item.State == intake.Done && item.Changes != nil:
		return c.redirect(templates.DatasetURL(*item.DatasetID, ""), fmt.Sprintf("Delivered: %s.", item.Changes))
	case item.State == intake.Done:
		return c.redirect(templates.DatasetURL(*item.DatasetID, ""), "")
	case item.State == intake.Compared:
		return c.page(frame, templates.Changes(item))
	case item.State == intake.Unreadable:
		return fault.Invalid("%s", item.Plan.Omitted)
	case item.Message != "" && c.problem == "":
		c.refuse(fault.Invalid("%s", item.Message))
	}
	return c.page(frame, templates.Preview(view))
}

// submitItem does what a button on one file's page says.
func submitItem(c *request) error {
	view, err := c.upload()
	if err != nil {
		return err
	}
	item, reread := view.Item, false
	if item.ID == 0 {
		return submitItems(c, view.Items)
	}
	next := templates.UploadURL(item.Upload, 0)
	switch c.text("action") {
	case "apply":
		err = c.Intake.Start(c.ctx, intake.Compared, item)
	case "cancel":
		_, err = c.Intake.Replan(c.ctx, c.user, item, item.Plan)
	default:
		item.Plan = c.plan()
		if reread, err = c.Intake.Replan(c.ctx, c.user, item, item.Plan); reread {
			next = c.r.URL.Path
		} else if err == nil && len(view.Items) == 1 && c.text("action") != "reread" {
			err = c.Intake.Start(c.ctx, intake.Ready, item)
		}
	}
	return c.afterStart(err, next)
}

func (c *request) plan() intake.Plan {
	plan := intake.Plan{
		Study: c.text("study"), Domain: c.text("domain"), Dictionary: c.text("dictionary"), Recode: c.text("sponsor") == "recode",
		Mapping: study.Mapping{Sheet: c.text("sheet"), Encoding: c.text("encoding")},
	}
	for _, field := range plan.Mapping.Fields() {
		*field.Column = int(c.number(field.Name))
	}
	return plan
}

// submitItems imports the ticked files of an upload, or applies those that have been compared.
func submitItems(c *request, items []intake.Item) error {
	state := intake.Ready
	if c.text("action") == "apply" {
		state = intake.Compared
	}
	var chosen []intake.Item
	for _, item := range items {
		field := func(name string) string { return c.text(fmt.Sprint(name, "-", item.ID)) }
		if item.State != state {
			continue
		}
		if state == intake.Ready {
			item.Plan.Study, item.Plan.Dictionary = field("study"), field("dictionary")
			if field("import") != "" {
				item.Plan.Omitted, item.Plan.Recode = "", item.Plan.Recode || c.text("sponsor") == "recode"
			} else if item.Plan.Omitted == "" {
				item.Plan.Omitted = "You left it out."
			}
			if _, err := c.Intake.Replan(c.ctx, c.user, item, item.Plan); err != nil {
				return c.afterStart(err, "")
			}
		}
		if item.Plan.Omitted == "" {
			chosen = append(chosen, item)
		}
	}
	return c.afterStart(c.Intake.Start(c.ctx, state, chosen...), c.r.URL.Path)
}

func (c *request) afterStart(err error, next string) error {
	if c.refuse(err) {
		return showUpload(c)
	} else if err != nil {
		return err
	}
	err = c.await(func() (bool, error) {
		view, err := c.upload()
		return view.Count(intake.Working) > 0, err
	})
	if err != nil {
		return err
	}
	return c.redirect(next, "")
}

func showSponsorCoding(c *request) error {
	coding, err := c.Studies.SponsorCoding(c.ctx, c.user, c.id("dataset"))
	if err != nil {
		return err
	}
	content, err := c.Catalog.Content(c.ctx, coding.DictionaryID)
	if err != nil {
		return err
	}
	return c.page(datasetFrame(coding.Dataset, "Sponsor's codes"), templates.SponsorCoding(coding, content))
}

func submitSponsorPolicy(c *request) error {
	if err := c.Studies.SetRecode(c.ctx, c.user, c.id("dataset"), c.text("sponsor") == "recode"); err != nil {
		return err
	}
	return c.redirect(templates.DatasetURL(c.id("dataset"), ""), "")
}
