package store

import (
	"context"
	"errors"
	"io"
	"os"
	"time"

	"rubric/internal/dataset"
)

const chunkSize = 1 << 20

// SaveFile stores a file for a user and returns its id. With a nil expiry it is kept for good.
func (tx *Tx) SaveFile(ctx context.Context, by Actor, name string, expires *time.Time, r io.Reader) (int64, error) {
	id, err := tx.AddFile(ctx, name, Optional(by.ID), expires)
	if err != nil {
		return 0, err
	}
	chunk := make([]byte, chunkSize)
	for position := int32(0); ; position++ {
		// Not io.ReadFull, which could not tell a short last chunk from a broken upload.
		n, readErr := 0, error(nil)
		for n < len(chunk) && readErr == nil {
			var more int
			more, readErr = r.Read(chunk[n:])
			n += more
		}
		if readErr != nil && !errors.Is(readErr, io.EOF) {
			return 0, readErr
		}
		// A short chunk, even an empty one, marks the end.
		if err := tx.AddFileChunk(ctx, id, position, chunk[:n]); err != nil || n < len(chunk) {
			return id, err
		}
	}
}

// CopyFile writes a stored file to w.
func (q *Queries) CopyFile(ctx context.Context, id int64, w io.Writer) error {
	for position := int32(0); ; position++ {
		chunk, err := q.FileChunk(ctx, id, position)
		if err != nil {
			return Found(err, "file")
		}
		if _, err := w.Write(chunk); err != nil || len(chunk) < chunkSize {
			return err
		}
	}
}

// FetchFile copies a stored file into dir, where readers can open it.
func (q *Queries) FetchFile(ctx context.Context, id int64, dir string) (dataset.File, error) {
	file, err := q.File(ctx, id)
	if err != nil {
		return dataset.File{}, Found(err, "file")
	}
	out, err := os.CreateTemp(dir, "file-")
	if err != nil {
		return dataset.File{}, err
	}
	return dataset.File{Name: file.Name, Path: out.Name()}, errors.Join(q.CopyFile(ctx, id, out), out.Close())
}
