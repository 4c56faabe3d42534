package web

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"rubric/internal/catalog"
	"rubric/internal/fault"
	"rubric/internal/oversight"
	"rubric/templates"
)

// oversightScope returns the study in the query, if there is one.
func (c *request) oversightScope() (templates.OversightScope, error) {
	if c.number("study") == 0 {
		return templates.OversightScope{}, nil
	}
	study, err := c.Studies.Study(c.ctx, c.user, c.number("study"))
	return templates.OversightScope(study), err
}

func oversightFrame(scope templates.OversightScope, title string) templates.Frame {
	return templates.Frame{Title: title, Section: "/oversight", Sample: scope.Sample}
}

func showDashboard(c *request) error {
	scope, err := c.oversightScope()
	if err != nil {
		return err
	}
	board, err := c.Oversight.Dashboard(c.ctx, c.user, scope.ID)
	if err != nil {
		return err
	}
	dictionaries, err := c.Catalog.Versions(c.ctx)
	if err != nil {
		return err
	}
	dictionaries = slices.DeleteFunc(dictionaries, func(v catalog.Version) bool { return scope.ID != 0 || v.System.Supplements != "" })
	return c.page(oversightFrame(scope, "Oversight"), templates.Dashboard(scope, board, dictionaries))
}

func showConsistency(c *request) error {
	scope, err := c.oversightScope()
	if err != nil {
		return err
	}
	found, err := c.Oversight.Inconsistencies(c.ctx, c.user, scope.ID)
	if err != nil {
		return err
	}
	return c.page(oversightFrame(scope, "Consistency"), templates.Consistency(scope, found))
}

// coding returns the codes that a lead picked or typed. None means not codable, so that has to be picked too.
func (c *request) coding() ([]string, error) {
	picked := c.text("coding")
	if typed := strings.TrimSpace(c.text("other")); picked == templates.OtherCoding && typed != "" {
		picked = typed
	} else if picked == templates.OtherCoding || !c.r.Form.Has("coding") {
		return nil, fault.Invalid("Choose a coding, or type a code.")
	}
	return strings.FieldsFunc(picked, func(r rune) bool { return r == '|' }), nil
}

func submitConsistency(c *request) error {
	notice, err := c.resolveInconsistency()
	if c.refuse(err) {
		return showConsistency(c)
	} else if err != nil {
		return err
	}
	return c.redirect(c.r.URL.RequestURI(), notice)
}

func (c *request) resolveInconsistency() (notice string, err error) {
	if term := c.number("accept"); term != 0 {
		return "The difference is accepted.", c.Oversight.AcceptDifference(c.ctx, c.user, term, c.text("reason"))
	}
	codes, err := c.coding()
	if err != nil {
		return "", err
	}
	revisions := map[int64]int32{}
	for _, ticked := range c.r.Form["term"] {
		term, revision, _ := strings.Cut(ticked, ":")
		revisions[wholeNumber(term)] = int32(wholeNumber(revision))
	}
	changed, err := c.Oversight.Resolve(c.ctx, c.user, revisions, codes, c.text("reason"))
	return templates.Plural(changed, "term") + " recoded.", err
}

func showDisputes(c *request) error {
	scope, err := c.oversightScope()
	if err != nil {
		return err
	}
	disputes, err := c.Oversight.Disputes(c.ctx, c.user, scope.ID)
	if err != nil {
		return err
	}
	return c.page(oversightFrame(scope, "Adjudication"), templates.Disputes(scope, disputes))
}

func submitRuling(c *request) error {
	codes, err := c.coding()
	if err == nil {
		err = c.Oversight.Adjudicate(c.ctx, c.user, oversight.Ruling{
			Term: c.number("term"), Kind: c.text("kind"), Revision: int32(c.number("revision")), Codes: codes, Reason: c.text("reason"),
		})
	}
	if c.refuse(err) {
		return showDisputes(c)
	} else if err != nil {
		return err
	}
	return c.redirect(c.r.URL.RequestURI(), "Your ruling is saved.")
}

func showLock(c *request) error {
	check, err := c.Oversight.CheckLock(c.ctx, c.user, c.id("study"))
	if err != nil {
		return err
	}
	return c.page(oversightFrame(templates.OversightScope(check.Study), "Lock"), templates.Lock(check))
}

func submitLock(c *request) (err error) {
	if password := c.r.PostForm.Get("password"); c.text("action") == "unlock" {
		err = c.Oversight.Unlock(c.ctx, c.user, c.id("study"), password, c.text("reason"))
	} else {
		err = c.Oversight.Lock(c.ctx, c.user, c.id("study"), password)
	}
	if c.refuse(err) {
		return showLock(c)
	} else if err != nil {
		return err
	}
	return c.redirect(fmt.Sprintf("/studies/%d/lock", c.id("study")), "")
}

func showTermHistory(c *request) error {
	history, err := c.Oversight.TermHistory(c.ctx, c.user, c.id("term"))
	if err != nil {
		return err
	}
	return c.page(datasetFrame(history.Dataset, "History"), templates.History(history))
}

func showRecordHistory(c *request) error {
	history, err := c.Oversight.RecordHistory(c.ctx, c.user, c.id("dataset"), int32(min(c.number("row"), math.MaxInt32)))
	if err != nil {
		return err
	}
	return c.page(datasetFrame(history.Dataset, "History"), templates.History(history))
}
