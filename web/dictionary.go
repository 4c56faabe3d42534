package web

import (
	"rubric/internal/terminology"
	"rubric/templates"
)

const dictionaryMatches = 30

func showDictionaries(c *request) (err error) {
	view := templates.DictionariesView{Kind: c.text("kind"), Version: c.text("version"), ModelNotice: c.Catalog.ModelNotice()}
	// Imports are read first, so that a finished one never comes without its dictionary.
	if view.Imports, err = c.Catalog.Imports(c.ctx); err != nil {
		return err
	}
	if view.Versions, err = c.Catalog.Versions(c.ctx); err != nil {
		return err
	}
	return c.page(templates.Frame{Title: "Dictionaries", Section: "/dictionaries"}, templates.Dictionaries(view))
}

func submitDictionary(c *request) error {
	files, err := c.receiveFiles()
	if err == nil {
		err = c.Catalog.QueueImport(c.ctx, c.user, c.text("kind"), c.text("version"), files)
	}
	if c.refuse(err) {
		return showDictionaries(c)
	} else if err != nil {
		return err
	}
	return c.redirect("/dictionaries", "")
}

func fetchDictionary(c *request) error {
	if err := c.Catalog.QueueFetch(c.ctx, c.user, c.text("fetch")); err != nil {
		return err
	}
	return c.redirect("/dictionaries", "")
}

func cancelDictionaryImport(c *request) error {
	if err := c.Catalog.CancelImport(c.ctx, c.user, c.id("import")); err != nil {
		return err
	}
	return c.redirect("/dictionaries", "")
}

func showDictionary(c *request) (err error) {
	view := templates.DictionaryView{Query: c.text("q"), At: terminology.None}
	if view.Version, err = c.Catalog.Version(c.ctx, c.id("dictionary")); err != nil {
		return err
	}
	if view.Content, err = c.Catalog.Content(c.ctx, view.Version.ID); err != nil {
		return err
	}
	if at := c.number("at"); c.text("at") != "" && at < int64(len(view.Content.Concepts)) {
		view.At = terminology.ID(at)
	}
	if view.Matches, err = c.Catalog.Search(c.ctx, view.Version, view.Query, false, dictionaryMatches); err != nil {
		return err
	}
	frame := templates.Frame{Title: view.Version.Title(), Section: "/dictionaries", Sample: view.Version.Sample}
	return c.page(frame, templates.Dictionary(view))
}
