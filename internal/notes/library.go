package notes

import (
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"

	"rubric/internal/align"
	"rubric/internal/fault"
	"rubric/internal/terminology"
	"rubric/internal/words"
)

// Volume is a dictionary that notes are coded to.
type Volume struct {
	System     *terminology.System
	Dictionary *terminology.Dictionary
	// Engine codes a phrase of evidence through the three stages. It may be nil.
	Engine *align.Engine
}

type volume struct {
	Volume
	*terminology.Book
	paths map[terminology.ID][]int32 // positions in Library.paths
	sided map[sidedTitle]terminology.ID
}

// Library is the dictionaries, prepared for look-up. It is safe for concurrent use.
type Library struct {
	volumes  map[string]*volume // by kind
	paths    []path
	byRarest map[key][]int32 // each path, under its rarest word
	words    map[key]*word
	stems    []*word // in order of stem
	entries  sync.Map
	lookUps  *lru.Cache[string, []align.Candidate]
}

// word is what the dictionaries know of a stem.
type word struct {
	text, stem string
	key        key
	paths      int
	rarity     float32
	leads      [2]int // how many paths it is the main term of, for diagnoses and for procedures
}

// slot is a word of a path, with its alternatives.
type slot []key

// path is an index entry as the words that a note must hold. The first is its lead term.
type path struct {
	*terminology.IndexEntry
	kind     string
	slots    []slot
	optional []key
	residual bool // it asks for "other" or "specified", which no word of a note says
}

// mostSlots leaves out the long titles that no note spells out.
const mostSlots = 7

// NewLibrary prepares at most one dictionary of diagnoses and one of procedures.
func NewLibrary(volumes ...Volume) (*Library, error) {
	l := &Library{volumes: map[string]*volume{}, byRarest: map[key][]int32{}, words: map[key]*word{}}
	l.lookUps, _ = lru.New[string, []align.Candidate](50_000) // fails only for a size under 1
	for _, v := range volumes {
		kind := v.System.InNotes
		if kind == "" {
			return nil, fault.Invalid("Notes cannot be coded to %s.", v.System.Title)
		} else if other := l.volumes[kind]; other != nil {
			return nil, fault.Invalid("%s and %s both code the %s of a note. Choose one.", other.System.Title, v.System.Title, kind)
		}
		book, err := v.System.Book(v.Dictionary)
		if err != nil {
			return nil, err
		}
		l.volumes[kind] = &volume{Volume: v, Book: book, paths: map[terminology.ID][]int32{}, sided: sidedTitles(v.Dictionary)}
	}
	for _, kind := range kinds {
		if v := l.volumes[kind]; v != nil {
			l.addPaths(v)
		}
	}
	for i, p := range l.paths {
		rarest := slices.MinFunc(p.slots, func(a, b slot) int { return l.words[a[0]].paths - l.words[b[0]].paths })
		for _, k := range rarest {
			l.byRarest[k] = append(l.byRarest[k], int32(i))
		}
	}
	for _, w := range l.words {
		w.rarity = float32(1 - math.Log(float64(1+w.paths))/math.Log(float64(2+len(l.paths))))
	}
	l.stems = slices.SortedFunc(maps.Values(l.words), func(a, b *word) int { return strings.Compare(a.stem, b.stem) })
	return l, nil
}

var kinds = []string{terminology.Diagnosis, terminology.Procedure}

func (l *Library) addPaths(v *volume) {
	parsed, kind := map[string]path{}, v.System.InNotes
	// Without an index, the first word of a title stands in for a main term.
	indexed := slices.ContainsFunc(v.Entries, func(e terminology.IndexEntry) bool { return !e.Title })
	for i := range v.Entries {
		p := path{IndexEntry: &v.Entries[i], kind: kind}
		for _, step := range p.Path {
			part, ok := parsed[step]
			if !ok || p.Title {
				part = l.parseStep(step, p.Title)
				parsed[step] = part
			}
			for _, s := range part.slots {
				if !slices.ContainsFunc(p.slots, func(other slot) bool { return slices.Contains(other, s[0]) }) {
					p.slots = append(p.slots, s)
				}
			}
			p.optional, p.residual = append(p.optional, part.optional...), p.residual || part.residual
		}
		if len(p.slots) == 0 || len(p.slots) > mostSlots {
			continue
		}
		for n, s := range p.slots {
			for _, k := range s {
				if l.words[k].paths++; n == 0 && p.Title != indexed {
					l.words[k].leads[slices.Index(kinds, kind)]++
				}
			}
		}
		v.paths[p.Concept] = append(v.paths[p.Concept], int32(len(l.paths)))
		l.paths = append(l.paths, p)
	}
}

var (
	bracketed = regexp.MustCompile(`\([^)]*\)|\[[^\]]*\]`)
	absence   = regexp.MustCompile(`(?i)\b(without|not) [^,]*`)
)

func (l *Library) parseStep(step string, title bool) (p path) {
	if strings.ContainsAny(step, "([") {
		for _, w := range words.Tokens(strings.Join(bracketed.FindAllString(step, -1), " ")) {
			p.optional = append(p.optional, hash(stem(w)))
		}
		step = bracketed.ReplaceAllString(step, " ")
	}
	step = withoutAbsence(step)
	alternatives := !title && !strings.ContainsAny(strings.ReplaceAll(strings.TrimSuffix(words.Squeeze(step), " NEC"), ", ", ""), " -'")
	either, tokens := false, words.Tokens(step)
	for i, w := range tokens {
		switch {
		case cues.residual[w]:
			p.residual = true
		case cues.unsaid[w] || cues.joining[w] && (w == "s" || len(w) > 1 || i+1 < len(tokens)):
			either = w == "or"
		case (either || alternatives) && len(p.slots) > 0:
			p.slots[len(p.slots)-1], either = append(p.slots[len(p.slots)-1], l.intern(w)), false
		default:
			p.slots, either = append(p.slots, slot{l.intern(w)}), false
		}
	}
	return p
}

// withoutAbsence drops what a name says is not there, since a note need not say so.
func withoutAbsence(name string) string {
	if !strings.Contains(name, "ithout ") && !strings.Contains(name, "ot ") {
		return name
	}
	return absence.ReplaceAllString(name, "")
}

func (l *Library) intern(text string) key {
	s := stem(text)
	k := hash(s)
	if w := l.words[k]; w == nil {
		l.words[k] = &word{text: text, stem: s, key: k}
	} else if len(text) < len(w.text) {
		w.text = text
	}
	return k
}

// rarity is a word's inverse frequency among the paths, from 0 to 1.
func (l *Library) rarity(k key) float32 {
	if w := l.words[k]; w != nil {
		return w.rarity
	}
	return 1
}

// leads counts the index paths of a kind that have the word as their main term.
func (l *Library) leads(k key, kind string) int {
	if w := l.words[k]; w != nil {
		return w.leads[slices.Index(kinds, kind)]
	}
	return 0
}

// Volume returns the dictionary for a kind of code.
func (l *Library) Volume(kind string) (Volume, bool) {
	if v := l.volumes[kind]; v != nil {
		return v.Volume, true
	}
	return Volume{}, false
}
