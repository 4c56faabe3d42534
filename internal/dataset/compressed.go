package dataset

import (
	"compress/gzip"
	"compress/zlib"
	"errors"
	"io"
	"io/fs"
	"os"

	"rubric/internal/fault"
)

// Dataset-JSON's specification compresses with zlib, and CDISC's own examples with gzip.
const gzipMagic = "\x1f\x8b"

var zlibMagics = []string{"\x78\x01", "\x78\x5e", "\x78\x9c", "\x78\xda"}

func (t *Table) openCompressed(content *io.SectionReader, gzipped bool, opts Options) error {
	file, err := ScratchFile()
	if err != nil {
		return err
	}
	t.closers = append(t.closers, file.Close)
	var in io.Reader
	if gzipped {
		in, err = gzip.NewReader(content)
	} else {
		in, err = zlib.NewReader(content)
	}
	var size int64
	if err == nil {
		size, err = io.Copy(file, io.LimitReader(in, MaxFileBytes+1))
	}
	switch {
	case diskError(err):
		return err
	case err != nil:
		return fault.Invalid("%s is compressed, and was cut off or is damaged (%v). Copy or download it again.", t.name, err)
	case size > MaxFileBytes:
		return fault.TooLarge("%s unpacks to more than the limit of %d GB.", t.name, MaxFileBytes>>30)
	}
	t.Format = DSJC // also stops a second unpacking
	return t.recognise(io.NewSectionReader(file, 0, size), opts)
}

// diskError tells Rubric's trouble with a disk from a fault in what it was reading.
func diskError(err error) bool {
	_, ok := errors.AsType[*fs.PathError](err)
	return ok
}

// ScratchFile returns a file with no name, so that no crash leaves clinical text behind.
func ScratchFile() (*os.File, error) {
	file, err := os.CreateTemp("", "rubric-")
	if err != nil {
		return nil, err
	}
	return file, os.Remove(file.Name())
}
