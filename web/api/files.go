package api

import (
	"errors"
	"io"
	"mime"
	"net/http"
	"os"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humachi"

	"rubric/internal/dataset"
	"rubric/internal/export"
	"rubric/internal/fault"
	"rubric/internal/study"
)

// MaxUpload is the most that one request may upload, in bytes.
const MaxUpload = 4 << 30

var anyFile = map[string]*huma.MediaType{"application/octet-stream": {Schema: &huma.Schema{Type: huma.TypeString, Format: "binary"}}}

func takesFile(o *huma.Operation) {
	o.RequestBody = &huma.RequestBody{Required: true, Description: "The file itself, not a form. Its content tells its format.", Content: anyFile}
}

func givesFile(o *huma.Operation) {
	o.Responses = map[string]*huma.Response{"200": {Description: "The file.", Content: anyFile}, "default": {Description: "Problem details."}}
}

type upload struct {
	Study      text `query:"study" required:"true" doc:"It is created if new, with you as its member."`
	Dictionary text `query:"dictionary" required:"true" doc:"KIND or KIND@VERSION."`
	Name       text `query:"name" default:"upload" maxLength:"255" doc:"The file's name, for the audit trail."`
	Domain     text `query:"domain" doc:"By default, from the verbatim's column."`
	Column     text `query:"column" doc:"The verbatim's column, unless it has one of SDTM's names."`
	Route      text `query:"route_column"`
	Indication text `query:"indication_column"`
	Code       text `query:"code_column" doc:"The column of the sponsor's own codes."`
	Sheet      text `query:"sheet"`
	Encoding   text `query:"encoding" doc:"By default it is detected."`
	Recode     bool `query:"recode" doc:"Also code the terms that the sponsor has coded."`

	r *http.Request
	w http.ResponseWriter
}

// Resolve keeps the request, so that its body can go to disk and not into memory.
func (u *upload) Resolve(ctx huma.Context) []error {
	u.r, u.w = humachi.Unwrap(ctx)
	return nil
}

func (u *upload) save(to io.Writer) error {
	if strings.HasPrefix(u.r.Header.Get("Content-Type"), "multipart/") {
		return fault.Invalid("Send the file itself as the body, as curl --data-binary @FILE does, and not a form.")
	}
	if u.r.ContentLength > MaxUpload {
		return &http.MaxBytesError{Limit: MaxUpload}
	}
	_, err := io.Copy(to, http.MaxBytesReader(u.w, u.r.Body, MaxUpload))
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return fault.Invalid("The upload broke off. Try it again.")
	}
	return err
}

func deliver(c call, u *upload) (*reply[Progress], error) {
	v, err := c.Catalog.Resolve(c.ctx, string(u.Dictionary))
	if err != nil {
		return nil, err
	}
	spool, err := os.CreateTemp("", "rubric-upload-")
	if err != nil {
		return nil, err
	}
	defer os.Remove(spool.Name())
	if err := errors.Join(u.save(spool), spool.Close()); err != nil {
		return nil, err
	}
	in := study.Delivery{
		File: dataset.File{Name: string(u.Name), Path: spool.Name()}, Study: string(u.Study), Domain: string(u.Domain), Dictionary: v,
		Mapping: study.Mapping{Sheet: string(u.Sheet), Encoding: string(u.Encoding)}, Recode: u.Recode,
	}
	named := map[string]string{"verbatim": string(u.Column), "route": string(u.Route), "indication": string(u.Indication), "code": string(u.Code)}
	if _, err := c.Studies.MapColumns(c.ctx, c.user, &in, named); err != nil {
		return nil, err
	}
	d, err := c.Studies.Deliver(c.ctx, c.user, in)
	return c.progress(d.ID, err)
}

func exportDataset(c call, in *struct {
	InDataset
	Format string `query:"format" default:"csv" doc:"csv, tsv, xlsx, xpt, json, ndjson, dsjc or parquet."`
	Layout string `query:"layout" default:"delivered" enum:"delivered,sdtm,terms"`
}) (*huma.StreamResponse, error) {
	e, err := c.Exports.Make(c.ctx, c.user, export.Request{Datasets: []int64{in.Dataset}, Format: in.Format, Layout: export.Layout(in.Layout)})
	if err != nil {
		return nil, err
	}
	file := e.Manifest.Files[0]
	return &huma.StreamResponse{Body: func(ctx huma.Context) {
		ctx.SetHeader("Content-Type", "application/octet-stream")
		ctx.SetHeader("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": file.Name}))
		ctx.SetHeader("Rubric-Sha256", file.SHA256)
		if err := c.Exports.Copy(c.ctx, e, file.Name, ctx.BodyWriter()); err != nil {
			_ = problem(c.ctx, err)     // which logs it
			panic(http.ErrAbortHandler) // so that a download that broke off does not look whole
		}
	}}, nil
}
