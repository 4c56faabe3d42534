package meddra

import (
	"cmp"
	"fmt"
	"slices"

	"rubric/internal/fault"
	"rubric/internal/terminology"
)

// release is what the files say, before it is checked as a whole.
type release struct {
	version string
	paths   []path
	llts    []llt
}

type named struct{ code, name string }

// place is where a record stood, for messages.
type place struct {
	file string
	line int
}

func (p place) String() string { return fmt.Sprintf("%s, line %d", p.file, p.line) }

// path leads from a SOC down to a PT.
type path struct {
	place
	terms   [levelPT + 1]named
	primary bool
}

type llt struct {
	place
	named
	pt      string
	current bool
}

// dictionary lays the release out along its primary paths. An HLT or HLGT that
// is on primary paths to two SOCs becomes a concept under each.
func (r release) dictionary() (*terminology.Dictionary, error) {
	type node struct {
		parent terminology.ID
		code   string
	}
	var concepts []terminology.Concept
	nodes, pts := map[node]terminology.ID{}, map[string]terminology.ID{}
	slices.SortStableFunc(r.paths, func(a, b path) int {
		return slices.CompareFunc(a.terms[:], b.terms[:], func(x, y named) int { return cmp.Compare(x.name, y.name) })
	})
	for _, p := range r.paths {
		if !p.primary {
			continue
		}
		parent := terminology.None
		for level, term := range p.terms {
			id, ok := nodes[node{parent, term.code}]
			if !ok {
				id = terminology.ID(len(concepts))
				nodes[node{parent, term.code}] = id
				concepts = append(concepts, terminology.Concept{Code: term.code, Name: term.name, Level: level, Parent: parent})
			}
			parent = id
		}
		pt := p.terms[levelPT].code
		if other, ok := pts[pt]; ok && other != parent {
			return nil, fault.Invalid("%s: PT %s has a second primary path.", p.place, pt)
		}
		pts[pt] = parent
	}
	for _, p := range r.paths {
		id, ok := pts[p.terms[levelPT].code]
		if !ok {
			return nil, fault.Invalid("%s: PT %s has no primary path. The file may be cut off.", p.place, p.terms[levelPT].code)
		}
		if !p.primary {
			concepts[id].Facts = append(concepts[id].Facts, terminology.Fact{
				Label: "Secondary path",
				Value: p.terms[levelSOC].name + " › " + p.terms[levelHLGT].name + " › " + p.terms[levelHLT].name,
			})
		}
	}
	concepts, err := r.addLLTs(concepts, pts)
	if err != nil {
		return nil, err
	}
	return terminology.NewDictionary(r.version, concepts, nil)
}

// addLLTs also checks that the two files cover the same PTs, which is the only
// way to notice a file that was cut at the end of a line.
func (r release) addLLTs(concepts []terminology.Concept, pts map[string]terminology.ID) ([]terminology.Concept, error) {
	seen, used := make(map[string]int, len(r.llts)), make(map[string]bool, len(pts))
	for _, l := range r.llts {
		pt, ok := pts[l.pt]
		if !ok {
			return nil, fault.Invalid("%s: LLT %s belongs to PT %s, which %s lacks. That file may be cut off, or from another release.",
				l.place, l.code, l.pt, hierarchyFile)
		}
		if line, ok := seen[l.code]; ok {
			return nil, fault.Invalid("%s: LLT %s was already given on line %d.", l.place, l.code, line)
		}
		seen[l.code], used[l.pt] = l.line, true
		c := terminology.Concept{Code: l.code, Name: l.name, Level: levelLLT, Parent: pt, Codable: l.current}
		if !l.current {
			c.Facts = []terminology.Fact{{Label: "Currency", Value: "Non-current"}}
		}
		concepts = append(concepts, c)
	}
	for _, p := range r.paths {
		if pt := p.terms[levelPT].code; !used[pt] {
			return nil, fault.Invalid("%s: PT %s has no LLT in %s. That file may be cut off after line %d, or from another release.",
				p.place, pt, lltFile, r.llts[len(r.llts)-1].line)
		}
	}
	return concepts, nil
}
