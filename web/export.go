package web

func downloadExport(c *request) error {
	d, err := c.dataset()
	if err != nil {
		return err
	}
	c.download(d.Study.Name+" "+d.Domain+".csv", "text/csv; charset=utf-8")
	return c.Studies.Export(c.ctx, c.user, d.ID, "csv", c.w)
}
