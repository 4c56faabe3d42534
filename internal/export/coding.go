package export

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"rubric/internal/catalog"
	"rubric/internal/dataset"
	"rubric/internal/store"
	"rubric/internal/study"
	"rubric/internal/terminology"
)

const (
	// sampleMark fills a column of every export that rests on a sample dictionary.
	sampleMark = "SAMPLE: coded to a sample dictionary, not for real use"
	// multiple stands in an SDTM variable where the parts of a split differ.
	multiple = "MULTIPLE"
)

// decision is a term's or a record's standing, as stored.
type decision = store.ExportedTermsRow

// coder describes one dataset's decisions in the pool's dictionary version.
type coder struct {
	from, to    *terminology.Dictionary
	own, target catalog.Version
	approval    bool // a decision stays open until a second person approves it
	mixed       bool
	variables   []terminology.Variable
	codings     map[string]*coding
}

// coding is what a list of codes gives in each column. Many terms share one.
type coding struct {
	codes, names string
	levels       []string // a code and a name for each
	variables    []string
	above        []bool // for each variable: the coding stops above its level
	change       terminology.Change
	fates        []terminology.Fate
	records      int64
}

// outcome is what an export says about a record.
type outcome struct {
	*coding
	state    string
	open     bool
	sponsor  bool
	comments string
	cells    []string // for coder.columns
}

func codingColumns(target catalog.Version, mixed bool) []dataset.Column {
	var columns []dataset.Column
	add := func(name, short, label string) {
		columns = append(columns, dataset.Column{Name: "rubric_" + name, Short: "R" + short, Label: label, Type: dataset.String})
	}
	add("state", "STATE", "Coding State")
	add("code", "CODE", "Accepted Code")
	add("term", "TERM", "Name of the Accepted Code")
	add("suggestion", "SUGGEST", "Best Code, Accepted or Not")
	add("confidence", "CONF", "Probability of the Best Code")
	add("entropy", "ENTROPY", "Entropy in Bits")
	columns[4].Type, columns[5].Type = dataset.Double, dataset.Double
	for _, level := range target.System.Levels {
		short := strings.ToUpper(level.Column[:min(len(level.Column), 5)])
		add(level.Column+"_code", short+"CD", level.Name+" Code")
		add(level.Column+"_name", short+"NM", level.Name+" Name")
	}
	add("decided_by", "DECBY", "Decided By")
	add("decided_at", "DECDTC", "Date/Time of the Decision")
	add("approved_by", "APPBY", "Approved By")
	add("comments", "COMMENT", "Comments and Queries")
	add("dictionary", "DICT", "Dictionary")
	add("dictionary_version", "DICTVER", "Dictionary Version")
	if mixed {
		add("coded_version", "OLDVER", "Version That the Study Is Coded To")
		add("coded_code", "OLDCODE", "Code in That Version")
		add("change", "CHANGE", "Change Between the Versions")
	}
	if target.Sample {
		add("sample", "SAMPLE", "Sample Warning")
	}
	return columns
}

func (c *coder) outcome(d decision) *outcome {
	o := &outcome{coding: c.coding(d.Codes), state: d.State, sponsor: d.DecidedBy == study.Sponsor, comments: d.Comments}
	var confidence, entropy, by, at string
	// A score says nothing about a code that a person chose instead.
	if d.Predicted && (d.DecidedBy == "" || slices.Equal(d.Codes, []string{d.Suggestion})) {
		confidence, entropy = strconv.FormatFloat(d.Confidence, 'f', 4, 64), strconv.FormatFloat(d.Entropy, 'f', 4, 64)
	}
	suggestion := d.Suggestion
	if !d.Predicted && len(d.Codes) > 0 {
		suggestion = d.Codes[0]
	}
	if c.from != c.to && suggestion != "" {
		if suggestion = c.target.System.Follow(c.from, c.to, suggestion).NewCode; suggestion == "" {
			confidence, entropy = "", ""
		}
	}
	switch {
	case o.change == terminology.Retired:
		o.state, d.ApprovedBy = study.Deferred, ""
	case o.sponsor:
		by = study.Sponsor // when is not known
	case d.DecidedAt != nil && d.DecidedBy != "":
		by, at = d.DecidedBy, d.DecidedAt.UTC().Format(time.RFC3339)
	case d.DecidedAt != nil:
		by = store.Machine
	}
	o.open = slices.Contains(study.OpenStates, o.state) || c.approval && d.ID != 0 && by != store.Machine && d.ApprovedBy == ""
	o.cells = slices.Concat([]string{o.state, o.codes, o.names, suggestion, confidence, entropy}, o.levels,
		[]string{by, at, d.ApprovedBy, d.Comments, c.target.Kind, c.target.Version})
	if c.mixed {
		o.cells = append(o.cells, c.own.Version, strings.Join(d.Codes, "|"), string(o.change))
	}
	if c.target.Sample {
		o.cells = append(o.cells, sampleMark)
	}
	return o
}

func (c *coder) coding(codes []string) *coding {
	key := strings.Join(codes, "|")
	if known := c.codings[key]; known != nil {
		return known
	}
	k := &coding{}
	if c.from != c.to && len(codes) > 0 {
		codes, k.fates, k.change = c.target.System.FollowAll(c.from, c.to, codes)
	}
	var names []string
	for _, code := range codes {
		names = append(names, c.at(code, len(c.target.System.Levels)).Name)
	}
	k.codes, k.names = strings.Join(codes, "|"), strings.Join(names, "|")
	for level := range c.target.System.Levels {
		atCodes, atNames := make([]string, len(codes)), make([]string, len(codes))
		for i, code := range codes {
			if concept := c.at(code, level); concept.Level == level {
				atCodes[i], atNames[i] = concept.Code, concept.Name
			}
		}
		k.levels = append(k.levels, strings.Join(atCodes, "|"), strings.Join(atNames, "|"))
	}
	for _, v := range c.variables {
		value, above := c.variable(v, codes)
		k.variables, k.above = append(k.variables, value), append(k.above, above)
	}
	c.codings[key] = k
	return k
}

// at returns a code's ancestor at a level, or its own concept if that is no lower.
func (c *coder) at(code string, level int) terminology.Concept {
	id := c.to.Find(code)
	if id == terminology.None {
		return terminology.Concept{}
	}
	return c.to.Concepts[c.to.At(id, level)]
}

func (c *coder) variable(v terminology.Variable, codes []string) (value string, above bool) {
	for i, code := range codes {
		concept := c.at(code, v.Level)
		own := concept.Name
		if v.Code {
			own = concept.Code
		}
		if above = concept.Level < v.Level; above && !v.Required || concept.Level > v.Level {
			own = ""
		}
		if i > 0 && own != value && v.Numeric {
			return "", false
		} else if i > 0 && own != value {
			return multiple, false
		}
		value = own
	}
	return value, above
}

// value is what an SDTM variable holds for a record that was delivered with a value.
func (o *outcome) value(i int, v *terminology.Variable, delivered string) string {
	switch {
	case o.state == study.Uncodable || o.change == terminology.Retired:
		return ""
	case o.codes == "" && v.Numeric && strings.Trim(delivered, "0123456789") != "":
		return ""
	case o.codes == "":
		return delivered
	case o.sponsor && o.above[i]:
		return cmp.Or(delivered, o.variables[i]) // the sponsor's substance says more than its class
	}
	return o.variables[i]
}
