package dataset

import (
	"io"
	"path/filepath"
	"slices"
	"strings"

	"rubric/internal/fault"
)

// The formats, each named by its usual extension.
const (
	CSV      = "csv"
	TSV      = "tsv"
	XLSX     = "xlsx"
	XPORT    = "xpt"
	JSON     = "json"
	NDJSON   = "ndjson"
	DSJC     = "dsjc"
	Parquet  = "parquet"
	SAS7BDAT = "sas7bdat"
)

// Writable lists the formats that NewWriter takes.
var Writable = []string{CSV, TSV, XLSX, XPORT, JSON, NDJSON, DSJC, Parquet}

// Writer writes a table. The file is whole only once Close has succeeded.
type Writer interface {
	// Write takes a cell for each column, and does not keep the slice.
	Write(row []string) error
	// Close finishes the file. It leaves the underlying writer open.
	Close() error
	// Notes says, after Close, what the format made Rubric change, such as a column's name.
	Notes() []string
}

// FormatOf returns the format that a path's extension asks for.
func FormatOf(path string) (string, error) {
	format := strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))
	if !slices.Contains(Writable, format) {
		return "", fault.Invalid("%s must end in one of .%s.", path, strings.Join(Writable, ", ."))
	}
	return format, nil
}

// NewWriter starts a table on w.
func NewWriter(format string, w io.Writer, meta Meta) (Writer, error) {
	switch format {
	case CSV:
		return newDelimitedWriter(w, meta, ',')
	case TSV:
		return newDelimitedWriter(w, meta, '\t')
	case XLSX:
		return newSpool(w, meta, xlsxRows-1, writeWorkbook)
	case XPORT:
		return newSpool(w, meta, 0, writeXport)
	case JSON:
		return newSpool(w, meta, 0, writeJSON)
	case NDJSON:
		return newSpool(w, meta, 0, writeNDJSON)
	case DSJC:
		return newSpool(w, meta, 0, writeDSJC)
	case Parquet:
		return newSpool(w, meta, 0, writeParquet)
	}
	return nil, fault.Invalid("%q is not a format that Rubric writes. The formats are %s.", format, strings.Join(Writable, ", "))
}
