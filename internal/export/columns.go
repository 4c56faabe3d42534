package export

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"rubric/internal/dataset"
	"rubric/internal/study"
	"rubric/internal/terminology"
)

// originalSuffix names the companion that keeps a delivered column's values.
const originalSuffix = "_ORIG"

// column is one column of a pooled file.
type column struct {
	dataset.Column
	key      string // its name in upper case, and which of that name it is
	from     []int  // for each member, its delivered column, or -1
	variable int    // index into the system's variables, or -1
}

func (p *pool) newColumn(c dataset.Column, key string) *column {
	return &column{Column: c, key: key, from: slices.Repeat([]int{-1}, len(p.members)), variable: -1}
}

func columnKey(name string, repeat int) string {
	return fmt.Sprintf("%s#%d", strings.ToUpper(strings.TrimSpace(name)), repeat)
}

func find(columns []*column, name string) int {
	key := columnKey(name, 0)
	return slices.IndexFunc(columns, func(c *column) bool { return c.key == key })
}

// unite matches the members' columns by name. One that is new goes after the column that it followed.
func (p *pool) unite() []*column {
	var columns []*column
	for m, member := range p.members {
		at, repeats := -1, map[string]int{}
		for i, delivered := range member.delivery.Meta.Columns {
			first := columnKey(delivered.Name, 0)
			key := columnKey(delivered.Name, repeats[first])
			repeats[first]++
			if known := slices.IndexFunc(columns, func(c *column) bool { return c.key == key }); known >= 0 {
				at = known
				columns[at].merge(delivered)
			} else {
				at++
				columns = slices.Insert(columns, at, p.newColumn(delivered, key))
			}
			if columns[at].from[m] = i; len(p.members) > 1 {
				columns[at].Key = 0
			}
		}
	}
	return columns
}

func (c *column) merge(other dataset.Column) {
	typ := dataset.Widen(c.Type, other.Type)
	c.Label, c.Display, c.Serial = cmp.Or(c.Label, other.Label), cmp.Or(c.Display, other.Display), c.Serial || other.Serial
	if typ == dataset.String && c.Type != other.Type {
		c.Display, c.Serial = "", false
	}
	c.Type = typ
}

// sdtmNumbers matches what follows the domain in the variables that SDTM types as numbers.
var sdtmNumbers = regexp.MustCompile(`^(..(SEQ|DY|STDY|ENDY|DOSE|DOSTOT)|VISITNUM|VISITDY|TAETORD)#0$`)

// withVariables puts SDTM's coding variables in their places. It returns the
// companions too, which keep what was delivered in them.
func (p *pool) withVariables(columns []*column, variables []terminology.Variable) (all, companions []*column) {
	for _, c := range columns {
		if c.Type == dataset.Untyped && sdtmNumbers.MatchString(c.key) {
			c.Type = dataset.Double
		}
	}
	filled := make([]*column, len(variables))
	for i, v := range variables {
		name := p.domain + v.Suffix
		c := p.newColumn(dataset.Column{Name: name, Label: v.Label, Type: dataset.String}, columnKey(name, 0))
		if c.variable, filled[i] = i, c; v.Numeric {
			c.Type = dataset.Integer
		}
		if at := find(columns, name); at >= 0 {
			original := columns[at]
			c.from, columns = original.from, slices.Delete(columns, at, at+1)
			original.Name, original.Short, original.Key = name+originalSuffix, "OR"+v.Suffix, 0
			original.Label = cmp.Or(original.Label, name+" as Delivered")
			companions = append(companions, original)
		}
	}
	columns, at := p.withTopic(columns)
	at = max(at, find(columns, p.domain+"MODIFY"))
	for i, v := range variables {
		for _, suffix := range v.After {
			at = max(at, find(columns, p.domain+suffix))
		}
		at++
		columns = slices.Insert(columns, at, filled[i])
	}
	return columns, companions
}

// withTopic gathers the verbatims of raw exports under SDTM's name, and returns where the verbatim stands.
func (p *pool) withTopic(columns []*column) ([]*column, int) {
	at := slices.IndexFunc(columns, func(c *column) bool { return c.from[0] == p.members[0].delivery.Mapping.Verbatim-1 })
	topic, ok := study.Topics[p.domain]
	if !ok {
		return columns, at
	}
	if known := find(columns, topic.Name); known >= 0 {
		at = known
	} else {
		at++
		columns = slices.Insert(columns, at, p.newColumn(topic, columnKey(topic.Name, 0)))
	}
	columns[at].Label = cmp.Or(columns[at].Label, topic.Label)
	for m, member := range p.members {
		if columns[at].from[m] < 0 {
			columns[at].from[m] = member.delivery.Mapping.Verbatim - 1
		}
	}
	return columns, at
}

// yield renames each delivered column whose name an added one takes, as when an export is delivered again.
func yield(delivered []*column, added []dataset.Column) (notes []string) {
	taken, reserved := map[string]bool{}, map[string]bool{}
	for _, c := range added {
		taken[strings.ToUpper(c.Name)], reserved[strings.ToUpper(c.Name)] = true, true
	}
	for _, c := range delivered {
		taken[strings.ToUpper(c.Name)] = true
	}
	for _, c := range delivered {
		if was := c.Name; reserved[strings.ToUpper(was)] {
			for taken[strings.ToUpper(c.Name)] {
				c.Name += originalSuffix
			}
			taken[strings.ToUpper(c.Name)] = true
			notes = append(notes, fmt.Sprintf("The delivered column %s is named %s, as the export adds one of that name.", was, c.Name))
		}
	}
	return notes
}

func described(columns []*column) []dataset.Column {
	all := make([]dataset.Column, len(columns))
	for i, c := range columns {
		all[i] = c.Column
	}
	return all
}
