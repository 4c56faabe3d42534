package web

import (
	"fmt"
	"slices"

	"rubric/internal/catalog"
	"rubric/internal/dataset"
	"rubric/internal/fault"
	"rubric/internal/review"
	"rubric/internal/terminology"
	"rubric/templates"
)

func showSynonyms(c *request) error { return c.synonymsPage(c.text("tab"), review.Imported{}, "") }

func (c *request) synonymsPage(tab string, result review.Imported, notice string) (err error) {
	view := templates.SynonymsView{Query: c.text("q"), Page: c.pageNumber(), Imported: result, Typed: c.r.Form}
	// Unless a list is asked for, what waits for a lead comes first.
	tabs := []string{review.Proposed, review.Approved}
	if slices.Contains(review.SynonymTabs, tab) {
		tabs = []string{tab}
	}
	for _, view.Tab = range tabs {
		if view.Synonyms, view.Total, err = c.Review.Synonyms(c.ctx, c.user, view.Tab, view.Query, view.Page); err != nil {
			return err
		} else if view.Total > 0 {
			break
		}
	}
	if view.Dictionaries, err = c.Catalog.Versions(c.ctx); err != nil {
		return err
	}
	datasets, err := c.Studies.Datasets(c.ctx, c.user, 0)
	if err != nil {
		return err
	}
	used := map[int64]bool{}
	for _, d := range datasets {
		if used[d.DictionaryID] = true; len(view.Studies) == 0 || view.Studies[len(view.Studies)-1].ID != d.StudyID {
			view.Studies = append(view.Studies, d.Study)
		}
	}
	view.Dictionaries = slices.DeleteFunc(view.Dictionaries, func(v catalog.Version) bool { return v.System.Supplements != "" && !used[v.ID] })
	return c.page(templates.Frame{Title: "Synonyms", Section: "/synonyms", Notice: notice}, templates.Synonyms(view))
}

func (c *request) synonymList() (review.SynonymList, error) {
	v, err := c.Catalog.Version(c.ctx, c.number("dictionary"))
	return review.SynonymList{Dictionary: v, Study: c.number("study")}, err
}

func (c *request) addSynonym() (tab string, err error) {
	list, err := c.synonymList()
	if err != nil {
		return "", err
	}
	term, codes := terminology.Term{Verbatim: c.text("verbatim"), Route: c.text("route"), Indication: c.text("indication")}, review.SplitCodes(c.text("code"))
	if c.text("never") != "" {
		_, err = c.Review.AddSynonym(c.ctx, c.user, list, term, nil)
		return "never", err
	} else if len(codes) == 0 {
		return "", fault.Invalid("Give the synonym a code.")
	}
	return c.Review.AddSynonym(c.ctx, c.user, list, term, codes)
}

func submitSynonym(c *request) error {
	tab, err := c.addSynonym()
	if c.refuse(err) {
		return showSynonyms(c)
	} else if err != nil {
		return err
	} else if tab == review.Proposed {
		return c.redirect(templates.SynonymsURL("conflicts", "", 0), "It conflicts with an approved synonym, so choose between them.")
	}
	return c.redirect(templates.SynonymsURL(tab, "", 0), "Added.")
}

func submitSynonymRuling(c *request) error {
	err := c.Review.RuleOnSynonym(c.ctx, c.user, c.id("synonym"), review.Ruling(c.text("ruling")))
	if c.refuse(err) {
		return showSynonyms(c)
	} else if err != nil {
		return err
	}
	return c.redirect(templates.SynonymsURL(c.text("tab"), "", 0), "Done. Terms that no person has decided now follow it.")
}

func submitSynonymFile(c *request) error {
	var result review.Imported
	err := c.withUpload(func(file dataset.File) error {
		list, err := c.synonymList()
		if err == nil {
			result, err = c.Review.ImportSynonyms(c.ctx, c.user, list, file)
		}
		return err
	})
	if c.refuse(err) {
		return showSynonyms(c)
	} else if err != nil {
		return err
	}
	return c.synonymsPage("", result, fmt.Sprintf("Added %s. Already on the list: %d.", templates.Plural(result.Added, "synonym"), result.Known))
}

func downloadSynonyms(c *request) error {
	list, err := c.synonymList()
	if err != nil {
		return err
	}
	c.download(list.Dictionary.Kind+" synonyms.csv", "text/csv; charset=utf-8")
	return c.Review.ExportSynonyms(c.ctx, c.user, list, "csv", c.w)
}
