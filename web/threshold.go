package web

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"rubric/templates"
)

// threshold returns the form's threshold, or NaN, which no service accepts.
func (c *request) threshold() float64 {
	value, err := strconv.ParseFloat(strings.Replace(strings.TrimSpace(c.text("threshold")), ",", ".", 1), 64)
	if err != nil {
		return math.NaN()
	}
	return value
}

func showThreshold(c *request) error {
	d, err := c.dataset()
	if err != nil {
		return err
	}
	effect, err := c.Studies.PreviewThreshold(c.ctx, d, d.Threshold)
	if err == nil && c.text("threshold") != "" {
		effect, err = c.Studies.PreviewThreshold(c.ctx, d, c.threshold())
	}
	if err != nil {
		return err
	}
	return c.page(datasetFrame(d, "Threshold"), templates.Threshold(d, effect))
}

func submitThreshold(c *request) error {
	moved, err := c.Studies.SetThreshold(c.ctx, c.user, c.id("dataset"), c.threshold())
	if err != nil {
		return err
	}
	notice := fmt.Sprintf("The threshold is now %.2f bits. %s moved.", c.threshold(), templates.Plural(moved, "term"))
	return c.redirect(templates.DatasetURL(c.id("dataset"), ""), notice)
}
