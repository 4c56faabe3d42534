package notefile

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"rubric/internal/dataset"
	"rubric/internal/fault"
	"rubric/internal/notes"
	"rubric/internal/terminology"
	"rubric/internal/words"
)

// Columns is the layout of a file of labels, which is also that of Rubric's proposals.
var Columns = []string{"id", "kind", "code", "spans", "evidence", "lead_span"}

// Lessons joins notes with their labels. It also returns what it had to leave out, as sentences for the user.
func Lessons(ctx context.Context, notesFile, labelsFile dataset.File) (lessons []notes.Lesson, remarks []string, err error) {
	all, err := Notes(ctx, notesFile)
	if err != nil {
		return nil, nil, err
	}
	table, err := dataset.Open(ctx, labelsFile, dataset.Options{Expect: []string{"code"}})
	if err != nil {
		return nil, nil, err
	}
	defer table.Close()
	if table.Index(idNames...) < 0 || table.Index("code") < 0 {
		return nil, nil, fault.Invalid("%s needs a column named id and one named code. It may also have kind, spans, evidence and lead_span.", labelsFile.Name)
	}
	position := map[string]int{}
	for i, n := range all {
		position[n.ID], lessons = i, append(lessons, notes.Lesson{Note: n})
	}
	var strays, misplaced, last int
	var text []rune
	err = table.Each(func(row []string) error {
		cell := func(names ...string) string {
			if i := table.Index(names...); i >= 0 {
				return strings.TrimSpace(row[i])
			}
			return ""
		}
		i, ok := position[cell(idNames...)]
		if cell("code") == "" {
			return nil // as in an export, for a note with no code
		} else if !ok {
			strays++
			return nil
		}
		if text == nil || i != last {
			text, last = []rune(lessons[i].Text), i
		}
		label, err := parseLabel(cell("kind"), cell("code"), cell("spans"), cell("lead_span"))
		if err != nil {
			return fault.Invalid("%s, %s: %v.", labelsFile.Name, table.Place(), err)
		}
		if !fits(label, cell("evidence"), text) {
			label.Spans, label.Lead = nil, notes.Span{}
			misplaced++
		}
		lessons[i].Labels = append(lessons[i].Labels, label)
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	if lessons = slices.DeleteFunc(lessons, func(l notes.Lesson) bool { return l.Labels == nil }); len(lessons) == 0 {
		return nil, nil, fault.Invalid("No row of %s has both a code and the id of a note in %s.", labelsFile.Name, notesFile.Name)
	}
	remark := func(count int, what string) {
		if count > 0 {
			remarks = append(remarks, fmt.Sprintf("%s: %d.", what, count))
		}
	}
	remark(len(all)-len(lessons), "Notes left out because they have no label")
	remark(strays, "Labels left out because no note has their id")
	remark(misplaced, "Labels used without their spans, which lie outside the note or do not hold their evidence")
	return lessons, remarks, nil
}

// fits allows for evidence that was retyped, but not for spans that belong to another version of the text.
func fits(label notes.Label, evidence string, text []rune) bool {
	if !label.Spans.Within(len(text)) || label.Lead.End > len(text) {
		return false
	}
	said, held := words.Tokens(evidence), words.Tokens(label.Spans.Text(text))
	missing := slices.DeleteFunc(slices.Clone(said), func(w string) bool { return slices.Contains(held, w) })
	return len(label.Spans) == 0 || 2*len(missing) <= len(said)
}

// kinds holds the beginnings of the words for each kind, as in CodiEsp's DIAGNOSTICO and PROCEDIMIENTO.
var kinds = map[string]string{"": terminology.Diagnosis, "d": terminology.Diagnosis, "diag": terminology.Diagnosis, "p": terminology.Procedure, "proc": terminology.Procedure}

func parseLabel(kind, code, spans, lead string) (label notes.Label, err error) {
	label.Code = notes.Code{Kind: kinds[strings.ToLower(kind[:min(len(kind), 4)])], Value: strings.ToUpper(code)}
	if label.Kind == "" {
		return label, fmt.Errorf("the kind is %q, not diagnosis or procedure", kind)
	}
	if label.Spans, err = ParseSpans(spans); err != nil {
		return label, err
	}
	leads, err := ParseSpans(lead)
	if len(leads) > 0 {
		label.Lead = leads[0]
	}
	return label, err
}

// ParseSpans reads what notes.Spans.String writes.
func ParseSpans(text string) (notes.Spans, error) {
	var spans notes.Spans
	for part := range strings.SplitSeq(text, ";") {
		ends := strings.Fields(part)
		if len(ends) == 0 {
			continue
		}
		start, badStart := strconv.Atoi(ends[0])
		end, badEnd := strconv.Atoi(ends[len(ends)-1])
		if len(ends) != 2 || badStart != nil || badEnd != nil || start < 0 || end < start {
			return nil, fmt.Errorf(`%q is not a start and an end, as in "12 20;31 36"`, text)
		}
		if end > start {
			spans = append(spans, notes.Span{Start: start, End: end})
		}
	}
	return spans, nil
}
