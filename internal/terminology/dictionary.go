// Package terminology holds what all coding systems share: concepts in a
// hierarchy, dictionary versions, and the contract between a system's rules
// and the pipeline. A subpackage per system holds its reader and its rules.
package terminology

import (
	"fmt"
	"slices"
	"strings"
)

// ID is a concept's position in its dictionary. Codes cannot serve: a MedDRA
// PT shares its code with an LLT.
type ID int32

// None stands for no concept, such as the parent of a top-level one.
const None ID = -1

// Concept is one entry of a dictionary.
type Concept struct {
	Code    string
	Name    string
	Level   int      // index into System.Levels; never less than the parent's
	Parent  ID       // on the primary path; comes earlier in the dictionary
	Codable bool     // a term may be coded to it: a current LLT, a billable code
	Names   []string // other names that lead to it
	Facts   []Fact
}

// Fact is something more that the dictionary says about a concept, worded for
// a coder or a language model: a DDD, a note, a secondary path.
type Fact struct {
	Label string `json:"label"`
	Value string `json:"value"`
}

// Dictionary is one version of a coding system. It never changes once built.
type Dictionary struct {
	Version  string // as the files state it, if they do
	Concepts []Concept
	// Annex keeps a system's own tables, such as register rows or an index
	// tree, in an encoding of its choice. It is stored with the concepts, so a
	// later release must still read it.
	Annex map[string][]byte

	byCode   map[string]ID
	children map[ID][]ID
}

// NewDictionary checks the hierarchy and indexes it.
func NewDictionary(version string, concepts []Concept, annex map[string][]byte) (*Dictionary, error) {
	d := &Dictionary{
		Version: version, Concepts: concepts, Annex: annex,
		byCode: make(map[string]ID, len(concepts)), children: map[ID][]ID{},
	}
	for i, c := range concepts {
		id := ID(i)
		if c.Parent < None || c.Parent >= id || c.Parent != None && concepts[c.Parent].Level > c.Level {
			return nil, fmt.Errorf("concept %s does not follow its parent", c.Code)
		}
		d.children[c.Parent] = append(d.children[c.Parent], id)
		key := CodeKey(c.Code)
		if other, taken := d.byCode[key]; !taken || concepts[other].Level < c.Level {
			d.byCode[key] = id
		}
	}
	return d, nil
}

// CodeKey lets a code be written with padding, in lower case or without its dot.
func CodeKey(code string) string {
	return strings.ToUpper(strings.ReplaceAll(strings.TrimSpace(code), ".", ""))
}

// Find returns the lowest concept that has the code, or None.
func (d *Dictionary) Find(code string) ID {
	if id, ok := d.byCode[CodeKey(code)]; ok {
		return id
	}
	return None
}

// Children returns the concepts directly under id, or the top level for None.
func (d *Dictionary) Children(id ID) []ID { return d.children[id] }

// At returns id's ancestor at a level, or id itself if it is no lower than that.
func (d *Dictionary) At(id ID, level int) ID {
	for d.Concepts[id].Level > level && d.Concepts[id].Parent != None {
		id = d.Concepts[id].Parent
	}
	return id
}

// Path returns the primary path from the top level down to id.
func (d *Dictionary) Path(id ID) []ID {
	var path []ID
	for ; id != None; id = d.Concepts[id].Parent {
		path = append(path, id)
	}
	slices.Reverse(path)
	return path
}
