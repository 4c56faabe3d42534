package dataset

import (
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"

	"rubric/internal/fault"
	"rubric/internal/words"
)

var jsonStart = regexp.MustCompile(`^\s*(\[\s*)?\{\s*["}]`)

// OtherJSON is the fault for sound JSON that was never a table, such as a schema or a manifest.
type OtherJSON struct{ error }

func (e OtherJSON) Unwrap() error { return e.error }

// jsonHead is the part of Dataset-JSON 1.1 that comes before the rows.
type jsonHead struct {
	Created      string       `json:"datasetJSONCreationDateTime"`
	Version      string       `json:"datasetJSONVersion"`
	ItemGroupOID string       `json:"itemGroupOID"`
	Records      *int         `json:"records"`
	Name         string       `json:"name"`
	Label        string       `json:"label"`
	Columns      []jsonColumn `json:"columns"`
}

type jsonColumn struct {
	ItemOID string `json:"itemOID"`
	Name    string `json:"name"`
	Label   string `json:"label"`
	Type    Type   `json:"dataType"`
	Target  Type   `json:"targetDataType,omitempty"`
	Length  int    `json:"length,omitempty"`
	Display string `json:"displayFormat,omitempty"`
	Key     int    `json:"keySequence,omitempty"`
}

type jsonReader struct {
	table   *Table
	input   *io.LimitedReader // topped up for each row, so that no row can fill memory
	decoder *json.Decoder
	head    jsonHead
	nested  bool // the rows are an array inside the head, not lines after it
}

func (t *Table) openJSON(text io.Reader, content *io.SectionReader) error {
	r := &jsonReader{table: t}
	skipped, err := r.readHead(text)
	if skipped && err == nil && r.head.Columns != nil {
		// Members may come in any order. Now that the columns are known, go back for the rows.
		if text, _, err = decoded(content, t.Encoding); err == nil {
			_, err = r.readHead(text)
		}
	}
	switch {
	case err != nil:
		return r.broken(err)
	case strings.HasPrefix(r.head.Version, "1.0"):
		return fault.Invalid("%s is Dataset-JSON 1.0. Rubric reads version 1.1.", t.name)
	case len(r.head.Columns) == 0:
		return OtherJSON{fault.Invalid("%s is JSON, but not Dataset-JSON: it has no list of \"columns\".", t.name)}
	case len(r.head.Columns) > MaxColumns:
		return t.tooWide()
	}
	if r.nested {
		t.Format = JSON
	} else if t.Format == "" {
		t.Format = NDJSON
	}
	t.Name, t.Label, t.next = r.head.Name, r.head.Label, r.row
	for _, c := range r.head.Columns {
		_, moment := serials[c.Type]
		t.Columns = append(t.Columns, Column{
			Name: c.Name, Label: c.Label, Type: Type(words.Storable(string(c.Type))), Display: c.Display, Key: c.Key, Serial: moment && c.Target != Untyped,
		})
	}
	return nil
}

// readHead stops at the first row, unless it meets the rows before the columns and skips them.
func (r *jsonReader) readHead(text io.Reader) (skipped bool, err error) {
	r.input = &io.LimitedReader{R: text, N: MaxRowBytes}
	r.decoder = json.NewDecoder(r.input)
	r.decoder.UseNumber()
	if token, err := r.decoder.Token(); err != nil || token != json.Delim('{') {
		return false, err
	}
	members := map[any]any{
		"datasetJSONVersion": &r.head.Version, "records": &r.head.Records,
		"name": &r.head.Name, "label": &r.head.Label, "columns": &r.head.Columns,
	}
	for r.decoder.More() {
		key, err := r.decoder.Token()
		if err != nil {
			return false, err
		}
		if key == "rows" {
			if token, err := r.decoder.Token(); err != nil || token != json.Delim('[') {
				return false, errors.Join(err, errors.New(`"rows" is not a list`))
			}
			if r.nested = r.head.Columns != nil; r.nested {
				return false, nil
			}
			skipped, err = true, r.skipRows()
		} else if into := members[key]; into != nil {
			err = r.decoder.Decode(into)
		} else {
			err = r.decoder.Decode(new(json.RawMessage))
		}
		if err != nil {
			return false, err
		}
	}
	_, err = r.decoder.Token()
	return skipped, err
}

func (r *jsonReader) skipRows() error {
	for r.decoder.More() {
		r.input.N = MaxRowBytes
		if err := r.decoder.Decode(new(json.RawMessage)); err != nil {
			return err
		}
	}
	_, err := r.decoder.Token()
	return err
}

func (r *jsonReader) row() ([]string, error) {
	t := r.table
	r.input.N = MaxRowBytes
	if !r.decoder.More() {
		return nil, r.end()
	}
	t.at++
	values := make([]any, 0, len(t.Columns))
	if err := r.decoder.Decode(&values); err != nil {
		return nil, r.broken(err)
	}
	if len(values) != len(t.Columns) {
		return nil, t.faultAt("it has %d values, but there are %d columns.", len(values), len(t.Columns))
	}
	row := make([]string, len(values))
	for i, value := range values {
		switch value := value.(type) {
		case nil:
		case string:
			row[i] = words.Storable(value)
		case bool:
			row[i] = strconv.FormatBool(value)
		case json.Number:
			row[i] = value.String()
			if x, ok := exactNumber(row[i]); ok {
				row[i] = formatNumber(x)
			}
		default:
			return nil, t.faultAt("%s holds a list or an object, not a value.", t.Columns[i].Name)
		}
	}
	return row, nil
}

func (r *jsonReader) end() error {
	if r.nested {
		r.nested = false
		if _, err := r.decoder.Token(); err != nil {
			return r.broken(err)
		}
	}
	if stated := r.head.Records; stated != nil && *stated != r.table.at {
		return fault.Invalid("%s says that it has %d records, but has %d. It was cut off or edited.", r.table.name, *stated, r.table.at)
	}
	return io.EOF
}

func (r *jsonReader) broken(err error) error {
	t := r.table
	cause := "the JSON is malformed (" + err.Error() + ")."
	switch {
	case diskError(err):
		return err
	case r.input.N <= 0:
		return t.tooLong()
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		cause = "the file ends too soon, so it was cut off."
	}
	if t.at == 0 {
		return fault.Invalid("%s, before its first row: %s", t.name, cause)
	}
	return t.faultAt("%s", cause)
}
