package web

import (
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"

	"rubric/internal/fault"
	"rubric/internal/policy"
	"rubric/internal/study"
	"rubric/templates"
)

// decimal returns a field as a number, or NaN, which no service accepts.
func (c *request) decimal(name string) float64 {
	value, err := strconv.ParseFloat(strings.Replace(strings.TrimSpace(c.text(name)), ",", ".", 1), 64)
	if err != nil {
		return math.NaN()
	}
	return value
}

// scope returns the dataset or the dictionary in the path.
func (c *request) scope() (policy.Scope, error) {
	if id := c.id("dictionary"); id != 0 {
		return c.Policies.OfDictionary(c.ctx, c.user, id)
	}
	return c.Policies.OfDataset(c.ctx, c.user, c.id("dataset"))
}

// choice reads the threshold form, or restates the present policy if it was not sent.
func (c *request) choice(scope policy.Scope) policy.Choice {
	choice := scope.Choice()
	if c.text("by") != "" {
		choice = policy.Choice{
			By: policy.Way(c.text("by")), Entropy: c.decimal("threshold"), DeferShare: c.decimal("share") / 100,
			MaxError: c.decimal("error") / 100, Confidence: c.decimal("confidence") / 100,
			SingleOnly: c.text("single") != "", TrustModel: c.text("model") != "",
		}
		if c.text("coverage") != "" {
			choice.Coverage = c.decimal("coverage") / 100
		}
	}
	choice.Labels = c.number("labels")
	return choice
}

func showThreshold(c *request) error {
	scope, err := c.scope()
	if err != nil {
		return err
	}
	view := templates.ThresholdView{Scope: scope, Typed: c.choice(scope), Reason: c.text("reason"), Page: int(min(c.number("page"), math.MaxInt16))}
	view.Proposal, err = c.Policies.Propose(c.ctx, scope, view.Typed)
	if f := fault.From(err); f != nil {
		view.Proposal, err = c.Policies.Propose(c.ctx, scope, scope.Choice())
		view.Obstacle = f.Message
	}
	if err != nil {
		return err
	}
	if view.Evidence != nil {
		if view.Content, err = c.Catalog.Content(c.ctx, scope.Dictionary.ID); err != nil {
			return err
		}
		if view.Disagreements, err = c.Policies.Disagreements(c.ctx, view.Evidence, view.Page*templates.DisagreementsPage, templates.DisagreementsPage); err != nil {
			return err
		}
	}
	frame := templates.Frame{Title: "Default threshold", Section: "/oversight", Sample: scope.Dictionary.Sample}
	if scope.Dataset != nil {
		frame = datasetFrame(*scope.Dataset, "Threshold")
	}
	return c.page(frame, templates.Threshold(view))
}

// changeThreshold adapts a change that ends on another page, or on the threshold page with its fault.
func changeThreshold(change func(*request, policy.Scope) (to, notice string, err error)) func(*request) error {
	return func(c *request) error {
		scope, err := c.scope()
		if err != nil {
			return err
		}
		to, notice, err := change(c, scope)
		if c.refuse(err) {
			return showThreshold(c)
		} else if err != nil {
			return err
		}
		return c.redirect(to, notice)
	}
}

func submitThreshold(c *request, scope policy.Scope) (to, notice string, err error) {
	applied, err := c.Policies.Apply(c.ctx, c.user, scope, c.choice(scope), c.text("reason"))
	notice = templates.PolicyText(applied.Next)
	if scope.Dataset == nil {
		return templates.ThresholdURL(scope, ""), "Saved for new studies. " + notice, err
	}
	outcome := templates.Plural(applied.Moved, "term") + " moved."
	if err == nil && applied.Workload.Recoded.Terms > 0 {
		outcome = "The calibrated engine is coding the undecided terms again."
	}
	return templates.DatasetURL(scope.Dataset.ID, ""), notice + " " + outcome, err
}

func submitSampling(c *request, scope policy.Scope) (to, notice string, err error) {
	sampling := study.Sampling{Audit: c.decimal("audit") / 100, Second: c.decimal("second") / 100}
	return templates.ThresholdURL(scope, ""), "The blind samples are saved.", c.Policies.SetSampling(c.ctx, c.user, scope, sampling, c.text("why"))
}

func submitLabels(c *request, scope policy.Scope) (to, notice string, err error) {
	files, err := c.receiveFiles()
	if err != nil {
		return "", "", err
	}
	// Only the labels are kept. If this fails, the file expires by itself.
	defer func() { _ = c.DB.DropFiles(c.ctx, files) }()
	if len(files) != 1 {
		return "", "", fault.Invalid("Choose one file.")
	}
	dir, err := os.MkdirTemp("", "rubric-labels-")
	if err != nil {
		return "", "", err
	}
	defer os.RemoveAll(dir)
	file, err := c.DB.FetchFile(c.ctx, files[0], dir)
	if err != nil {
		return "", "", err
	}
	rows, err := c.Policies.ReadLabels(c.ctx, scope.Dictionary, file, policy.Columns{Verbatim: c.text("verbatim-column"), Code: c.text("code-column")})
	if err != nil {
		return "", "", err
	}
	id, err := c.Policies.AddLabels(c.ctx, c.user, scope, file.Name, rows)
	return templates.ThresholdURL(scope, fmt.Sprintf("?labels=%d", id)), "", err
}

func tryLabels(c *request, scope policy.Scope) (to, notice string, err error) {
	id := c.number("labels")
	return templates.ThresholdURL(scope, fmt.Sprintf("?labels=%d", id)), "", c.Policies.Try(c.ctx, c.user, scope, id, c.text("engine") == "newest")
}
