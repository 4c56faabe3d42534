package web

import (
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"os"
	"path"
	"time"

	"rubric/internal/dataset"
	"rubric/internal/fault"
	"rubric/internal/intake"
	"rubric/internal/store"
	"rubric/internal/words"
	"rubric/web/api"
)

const (
	maxUpload      = api.MaxUpload
	maxUploadParts = 2000
	maxField       = 4096
)

// receiveFiles stores a multipart form's files and returns their ids. Its
// other fields become the request's form.
func (c *request) receiveFiles() (ids []int64, err error) {
	if c.r.ContentLength > maxUpload {
		return nil, &http.MaxBytesError{Limit: maxUpload}
	}
	c.r.Body = http.MaxBytesReader(c.w, c.r.Body, maxUpload)
	parts, err := c.r.MultipartReader()
	if err != nil {
		return nil, fault.Invalid("Choose a file to upload.")
	}
	broken := fault.Invalid("The upload broke off. Try it again.")
	err = c.DB.InTx(c.ctx, func(tx *store.Tx) error {
		for range maxUploadParts {
			part, err := parts.NextPart()
			if err == io.EOF { //nolint:errorlint // a cut-off form wraps io.EOF
				return nil
			} else if err != nil {
				return errors.Join(broken, err)
			}
			if part.FileName() == "" {
				value, err := io.ReadAll(io.LimitReader(part, maxField))
				if err != nil {
					return errors.Join(broken, err)
				}
				c.r.Form.Add(part.FormName(), string(value))
				continue
			}
			id, err := tx.SaveFile(c.ctx, c.user.Actor, uploadedName(part), new(time.Now().Add(intake.Life)), part)
			if errors.Is(err, io.ErrUnexpectedEOF) {
				return broken
			} else if err != nil {
				return err
			}
			ids = append(ids, id)
		}
		return fault.TooLarge("That is more than %d files. Put them in a zip.", maxUploadParts)
	})
	return ids, err
}

// uploadedName keeps the folders that Part.FileName drops. It only labels the file, and never reaches a disk.
func uploadedName(part *multipart.Part) string {
	_, params, _ := mime.ParseMediaType(part.Header.Get("Content-Disposition"))
	return path.Clean("/" + words.Storable(params["filename"]))[1:]
}

// withUpload receives a form's one file, and keeps it only while use runs.
func (c *request) withUpload(use func(dataset.File) error) error {
	ids, err := c.receiveFiles()
	if err != nil {
		return err
	}
	defer func() { _ = c.DB.DropFiles(c.ctx, ids) }() // or else they expire
	if len(ids) != 1 {
		return fault.Invalid("Choose one file.")
	}
	dir, err := os.MkdirTemp("", "rubric-upload-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	file, err := c.DB.FetchFile(c.ctx, ids[0], dir)
	if err != nil {
		return err
	}
	return use(file)
}

// download marks the reply as a file to save.
func (c *request) download(name, contentType string) {
	c.w.Header().Set("Content-Type", contentType)
	c.w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
}
