package web

import (
	"rubric/internal/doctor"
	"rubric/internal/jobs"
	"rubric/templates"
)

func showSystem(c *request) (err error) {
	view := templates.SystemView{Checks: doctor.Examine(c.ctx, c.App), Settings: doctor.Settings()}
	if view.Failed, err = jobs.Failed(c.ctx, c.App, c.user); err != nil {
		return err
	}
	return c.page(templates.Frame{Title: "System", Section: "/system"}, templates.System(view))
}

func retryJob(c *request) error {
	if err := jobs.Retry(c.ctx, c.App, c.user, c.id("job")); c.refuse(err) {
		return showSystem(c)
	} else if err != nil {
		return err
	}
	return c.redirect("/system", "The job's work has begun again.")
}
