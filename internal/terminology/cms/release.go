// Package cms reads what the releases of ICD-10-CM and ICD-10-PCS have in
// common: zips whose file names change every year, and the order file.
package cms

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"path"
	"regexp"

	"rubric/internal/dataset"
	"rubric/internal/fault"
)

// Take reads a file that it knows by its head, and names the kind of content
// in the plural, as "order files". For any other file it returns "".
type Take func(name, head string, in io.Reader) (content string, err error)

// The zips also hold guides and schemas.
var skipped = regexp.MustCompile(`(?i)\.(pdf|xsd|xlsx?|docx?)$`)

// ReadFiles offers each file to take, and refuses two with the same kind of content.
func ReadFiles(ctx context.Context, files []dataset.File, take Take) error {
	sources := map[string]string{}
	for _, f := range files {
		if skipped.MatchString(f.Name) {
			continue
		}
		content, err := readFile(f, take)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if other, ok := sources[content]; ok && content != "" {
			return fault.Invalid("%s and %s are both %s. Import one of each.", other, f.Name, content)
		}
		sources[content] = f.Name
	}
	return nil
}

func readFile(f dataset.File, take Take) (string, error) {
	text, _, err := dataset.Text(f)
	if err != nil {
		return "", err
	}
	defer text.Close()
	in := bufio.NewReader(text)
	head, _ := in.Peek(in.Size()) // an error comes again when the file is read
	return take(f.Name, string(head), in)
}

var year = regexp.MustCompile(`20\d\d`)

// Year returns the year in a file's name, or "". An order file states it nowhere else.
func Year(name string) string { return year.FindString(path.Base(name)) }
