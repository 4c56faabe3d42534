package llm

import (
	"encoding/json"
	"fmt"
	"strings"
)

// Schema is the shape of a JSON reply. Its fields keep their order, so that a
// model gives its reason before its conclusion.
type Schema struct {
	kind   string
	limit  int
	item   *Schema
	fields []Field
}

// Field is a required member of an object.
type Field struct {
	Name   string
	Schema *Schema
}

// Text is a string of at most so many characters.
func Text(limit int) *Schema { return &Schema{kind: "string", limit: limit} }

// Bool is true or false.
func Bool() *Schema { return &Schema{kind: "boolean"} }

// List is an array of at most so many items.
func List(limit int, item *Schema) *Schema { return &Schema{kind: "array", limit: limit, item: item} }

// Object has exactly these fields.
func Object(fields ...Field) *Schema { return &Schema{kind: "object", fields: fields} }

// render writes a strict JSON Schema. Not every server accepts the limits.
func (s *Schema) render(limits bool) json.RawMessage {
	var b strings.Builder
	fmt.Fprintf(&b, `{"type":%q`, s.kind)
	if s.item != nil {
		fmt.Fprintf(&b, `,"items":%s`, s.item.render(limits))
	}
	if limits && s.limit > 0 {
		fmt.Fprintf(&b, `,%q:%d`, map[string]string{"string": "maxLength", "array": "maxItems"}[s.kind], s.limit)
	}
	if s.fields != nil {
		var names, members []string
		for _, f := range s.fields {
			names = append(names, fmt.Sprintf("%q", f.Name))
			members = append(members, fmt.Sprintf("%q:%s", f.Name, f.Schema.render(limits)))
		}
		fmt.Fprintf(&b, `,"properties":{%s},"required":[%s],"additionalProperties":false`, strings.Join(members, ","), strings.Join(names, ","))
	}
	return json.RawMessage(b.String() + "}")
}

// Decode reads the first JSON object in the reply into v. A server that cannot
// enforce a schema may put words or a code fence round it.
func (r Reply) Decode(v any) error {
	_, rest, _ := strings.Cut(r.Text, "{")
	return json.NewDecoder(strings.NewReader("{" + rest)).Decode(v)
}
