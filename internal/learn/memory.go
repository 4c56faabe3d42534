package learn

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"rubric/internal/terminology"
	"rubric/internal/words"
)

// Lesson is what one decision or approved synonym teaches. Its body is stored
// as JSON, so a field may be added but never renamed.
type Lesson struct {
	ID        int64 `json:"-"`
	Study     int64 `json:"-"` // 0 for a shared synonym
	Decision  int64 `json:"-"` // the term that was decided, or 0
	Synonym   int64 `json:"-"`
	Taught    int64 `json:"-"` // positions in the event log
	Withdrawn int64 `json:"-"` // 0 while it stands

	Term   terminology.Term `json:"term"`
	Traits Traits           `json:"traits"`
	// Codes is empty for a term that is not codable, and for a synonym that
	// puts its verbatim on the never-autocode list.
	Codes []string `json:"codes"`
	Names []string `json:"names"` // of the codes, which another dictionary may use for something else
	// Tentative marks a decision that still waits for approval.
	Tentative bool `json:"tentative,omitempty"`
}

// Traits is a term as the rules read it, without strength, spelling of case and the like.
type Traits struct {
	Name    string   `json:"name"` // the words that name the thing, as they were written
	Setting string   `json:"setting,omitempty"`
	Leader  string   `json:"leader,omitempty"`  // the code that the rules put first
	Doubts  []string `json:"doubts,omitempty"`  // what the guards said
	Remarks []string `json:"remarks,omitempty"` // words outside the name that nothing explains
	Numbers string   `json:"numbers,omitempty"`
}

// Bars reports whether the lesson is an entry of the never-autocode list.
func (l *Lesson) Bars() bool { return l.Synonym != 0 && len(l.Codes) == 0 }

// Wording is the form in which a synonym is matched. It keeps punctuation,
// since "HIV+" is not "HIV-", except for a closing stop.
func Wording(text string) string { return strings.TrimRight(words.Squeeze(words.Fold(text)), " .,;") }

// Archive indexes every lesson of one subject, withdrawn ones too, so that it
// can be read as it stood at any position. It is safe for concurrent use.
type Archive struct {
	mu       sync.RWMutex
	position int64
	lessons  map[int64]*Lesson
	byName   map[string]*topic
	byWord   map[string][]*topic
	byEnds   map[string][]string  // words, by their first and by their last two letters
	rulings  map[string][]*Lesson // synonyms, by the words of their verbatim
}

// topic is the lessons that share a name, oldest first.
type topic struct {
	name    string
	words   []string
	lessons []*Lesson
}

// NewArchive returns an archive that knows nothing.
func NewArchive() *Archive {
	return &Archive{
		lessons: map[int64]*Lesson{}, byName: map[string]*topic{}, byWord: map[string][]*topic{},
		byEnds: map[string][]string{}, rulings: map[string][]*Lesson{},
	}
}

// Position is the last change that the archive holds.
func (a *Archive) Position() int64 {
	a.mu.RLock()
	defer a.mu.RUnlock()
	return a.position
}

// Add takes in new lessons, and the withdrawal of known ones.
func (a *Archive) Add(lessons ...Lesson) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, l := range lessons {
		a.position = max(a.position, l.Taught, l.Withdrawn)
		if known := a.lessons[l.ID]; known != nil {
			known.Withdrawn = max(known.Withdrawn, l.Withdrawn)
			continue
		}
		a.lessons[l.ID] = &l
		t := a.topic(l.Traits.Name)
		t.lessons = inOrder(t.lessons, &l)
		if l.Synonym != 0 {
			key := words.Key(l.Term.Verbatim)
			a.rulings[key] = inOrder(a.rulings[key], &l)
		}
	}
}

// inOrder makes the index the same in whatever order a process met the lessons.
func inOrder(list []*Lesson, l *Lesson) []*Lesson {
	at, _ := slices.BinarySearchFunc(list, l, func(a, b *Lesson) int { return cmp.Compare(a.ID, b.ID) })
	return slices.Insert(list, at, l)
}

func (a *Archive) topic(name string) *topic {
	if t := a.byName[name]; t != nil {
		return t
	}
	t := &topic{name: name, words: distinctWords(name)}
	a.byName[name] = t
	for _, word := range t.words {
		if a.byWord[word] == nil {
			for _, end := range ends(word) {
				a.byEnds[end] = append(a.byEnds[end], word)
			}
		}
		a.byWord[word] = append(a.byWord[word], t)
	}
	return t
}

// mostWords bounds the work for one name. No real name has as many.
const mostWords = 24

func distinctWords(name string) (list []string) {
	for word := range strings.FieldsSeq(name) {
		if len(list) < mostWords && !slices.Contains(list, word) {
			list = append(list, word)
		}
	}
	return list
}

// ends returns the keys under which a word's misspellings are found: one
// error leaves one end whole. Short words and numbers have no misspellings.
func ends(word string) []string {
	if len(word) < 3 || strings.ContainsAny(word, "0123456789") {
		return nil
	}
	return []string{word[:2] + "-", "-" + word[len(word)-2:]}
}

// Memory is an archive as it stood at one position, seen from one study.
type Memory struct {
	archive   *Archive
	to, study int64
}

// At returns the memory at a position. A study of 0 has no lessons of its own.
func (a *Archive) At(position, study int64) *Memory { return &Memory{a, position, study} }

// Owns reports whether a lesson may decide this study's terms. Those of other studies only suggest.
func (m *Memory) Owns(l *Lesson) bool { return l.Study == 0 || l.Study == m.study }

func (m *Memory) knows(l *Lesson) bool {
	return l.Taught <= m.to && (l.Withdrawn == 0 || l.Withdrawn > m.to)
}

func (m *Memory) known(lessons []*Lesson) (found []*Lesson) {
	for _, l := range lessons {
		if m.knows(l) {
			found = append(found, l)
		}
	}
	return found
}

// Rulings returns the study's synonyms that have the verbatim's words, and
// its never-autocode entries that have those words or that name.
func (m *Memory) Rulings(verbatim, name string) (found []*Lesson) {
	m.archive.mu.RLock()
	defer m.archive.mu.RUnlock()
	if len(m.archive.rulings) == 0 {
		return nil
	}
	key := words.Key(verbatim)
	found = m.known(m.archive.rulings[key])
	if name != key {
		for _, l := range m.archive.rulings[name] {
			if l.Bars() && m.knows(l) {
				found = append(found, l)
			}
		}
	}
	return slices.DeleteFunc(found, func(l *Lesson) bool { return !m.Owns(l) })
}
