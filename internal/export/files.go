package export

import (
	"archive/zip"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"math"
	"os"
	"slices"

	"github.com/klauspost/compress/zstd"

	"rubric/internal/dataset"
	"rubric/internal/fault"
)

// draft is a file being written. It waits on disk, compressed, until its export is stored.
type draft struct {
	file    *os.File
	encoder *zstd.Encoder
	hash    hash.Hash
	size    int64
}

func newDraft() (*draft, error) {
	file, err := dataset.ScratchFile()
	if err != nil {
		return nil, err
	}
	encoder, err := zstd.NewWriter(file, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(2))
	return &draft{file: file, encoder: encoder, hash: sha256.New()}, err
}

func (d *draft) Write(p []byte) (int, error) {
	d.hash.Write(p)
	d.size += int64(len(p))
	return d.encoder.Write(p)
}

func (d *draft) finish() (checksum string, size int64, err error) {
	return hex.EncodeToString(d.hash.Sum(nil)), d.size, d.encoder.Close()
}

func (d *draft) compressed() io.Reader { return io.NewSectionReader(d.file, 0, math.MaxInt64) }

func (d *draft) discard() {
	_ = d.encoder.Close()
	_ = d.file.Close()
}

// Names lists an export's files, the manifest last.
func (e Export) Names() []string {
	var names []string
	for _, f := range e.Manifest.Files {
		names = append(names, f.Name)
	}
	if e.State == Done {
		names = append(names, ManifestName)
	}
	return names
}

// Copy writes one of an export's files to w. zstd's checksum makes it fail if the stored file has been damaged.
func (s *Service) Copy(ctx context.Context, e Export, name string, w io.Writer) error {
	at := slices.Index(e.Names(), name)
	if at < 0 {
		return fault.NotFound("This export has no such file.")
	} else if name == ManifestName {
		_, err := w.Write(e.Export.Manifest)
		return err
	}
	stored, pipe := io.Pipe()
	defer stored.Close()
	go func() { pipe.CloseWithError(s.Studies.DB.CopyFile(ctx, e.FileIds[at], pipe)) }()
	decoder, err := zstd.NewReader(stored, zstd.WithDecoderConcurrency(1))
	if err != nil {
		return err
	}
	defer decoder.Close()
	if n, err := decoder.WriteTo(w); err != nil {
		return err
	} else if want := e.Manifest.Files[at].Bytes; n != want {
		return fmt.Errorf("export %d: file %d has %d of %d bytes", e.ID, at, n, want)
	}
	return nil
}

// Zip writes all of an export's files to w.
func (s *Service) Zip(ctx context.Context, e Export, w io.Writer) error {
	if e.State != Done {
		return fault.NotFound("This export has no files.")
	}
	archive := zip.NewWriter(w)
	for _, name := range e.Names() {
		member, err := archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Modified: e.Manifest.Created})
		if err != nil {
			return err
		}
		if err := s.Copy(ctx, e, name, member); err != nil {
			return err
		}
	}
	return archive.Close()
}
