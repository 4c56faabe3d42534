package catalog

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"rubric/internal/terminology"
	"rubric/internal/words"
)

// maxQuery is the most of a search that is read, in bytes. No name is as long.
const maxQuery = 500

// Match is a concept that a search found.
type Match struct {
	Concept terminology.ID
	Via     string // the other name that matched, such as a brand, if not its own
}

// finder holds a dictionary's names and codes as a search compares them.
type finder struct{ names, codes []string }

func compactCode(code string) string { return strings.Join(words.Tokens(code), "") }

// Search finds up to limit concepts by name or code, as they are being typed.
// With codable set, it leaves out headings and retired terms.
func (c *Catalog) Search(ctx context.Context, v Version, query string, codable bool, limit int) ([]Match, error) {
	query = strings.ToValidUTF8(query[:min(len(query), maxQuery)], "")
	key, code := words.Key(query), compactCode(query)
	if key == "" {
		return nil, nil
	}
	engine, err := c.LexicalEngine(ctx, v)
	if err != nil {
		return nil, err
	}
	concepts := engine.Dictionary.Concepts
	f, err := c.finders.Get(ctx, v.ID, func(context.Context) (*finder, error) {
		f := &finder{make([]string, len(concepts)), make([]string, len(concepts))}
		for i, concept := range concepts {
			f.names[i], f.codes[i] = words.Key(concept.Name), compactCode(concept.Code)
		}
		return f, nil
	})
	if err != nil {
		return nil, err
	}

	// Lexical scores are at most 1, so each of these outranks all below it.
	const sameText, sameKey, codeStart, sameOtherName, nameStart, understood = 7, 6, 5, 4, 2, 1.5
	type scored struct {
		Match
		score float64
	}
	var found []scored
	numbered := strings.ContainsAny(code, "0123456789")
	for i, concept := range concepts {
		m := Match{Concept: terminology.ID(i)}
		switch {
		case codable && !concept.Codable:
		case f.names[i] == key && strings.EqualFold(concept.Name, strings.TrimSpace(query)):
			found = append(found, scored{m, sameText})
		case f.names[i] == key || f.codes[i] == code:
			found = append(found, scored{m, sameKey})
		case numbered && strings.HasPrefix(f.codes[i], code):
			found = append(found, scored{m, codeStart})
		case strings.HasPrefix(f.names[i], key):
			found = append(found, scored{m, nameStart + float64(len(key))/float64(len(f.names[i]))})
		}
	}
	names := engine.Rules.Names()
	for _, hit := range slices.Concat(engine.Lexical.BM25(query, limit), engine.Lexical.Grams(query, limit)) {
		s := scored{Match{Concept: hit.Concept}, hit.Score}
		if other := words.Key(names[hit.Name].Text); other != f.names[hit.Concept] {
			s.Via = names[hit.Name].Text
			if other == key {
				s.score = sameOtherName
			}
		}
		found = append(found, s)
	}
	// The rules know abbreviations and, in ICD-10-CM, the index and which side is meant.
	if plan := engine.Rules.Read(terminology.Term{Verbatim: query}).Plan(); plan.Settled && len(plan.Proposals) > 0 {
		found = append(found, scored{Match{Concept: plan.Proposals[0]}, understood})
	}
	slices.SortFunc(found, func(a, b scored) int {
		return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(a.Concept, b.Concept))
	})
	var matches []Match
	for _, s := range found {
		if len(matches) == limit {
			break
		}
		if !slices.ContainsFunc(matches, func(m Match) bool { return m.Concept == s.Concept }) {
			matches = append(matches, s.Match)
		}
	}
	return matches, nil
}
