package main

import (
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// name is a dictionary's text, with the code that it is scored by.
type name struct{ text, code string }

// term is a generated verbatim, with the codes that count as right.
type term struct {
	verbatim, route string
	gold            []string
}

// style is what sites write around a name.
type style struct {
	around []string // formats, with the name at %s and a number at %d
	routes []string
}

var (
	drugStyle = style{
		[]string{"%s %d mg", "%s %dmg tablet", "%s %d mg po daily", "%s injection %d mg/mL", "%s %d mcg prn"},
		[]string{"", "", "ORAL", "ORAL", "INTRAVENOUS"},
	}
	conditionStyle = style{
		[]string{"mild %[1]s", "%[1]s (severe)", "intermittent %[1]s", "%s since day %d", "%[1]s, ongoing"},
		[]string{""},
	}
)

func (b *bench) random(purpose uint64) *rand.Rand { return rand.New(rand.NewPCG(b.seed, purpose)) }

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

// terms makes distinct verbatims from names. Of ten, two are a name as it
// stands, four have words around them, two of those and one more a typing
// error, one has its words turned round, one joins two names and one is nonsense.
func terms(random *rand.Rand, names []name, s style, n int) []term {
	codes := map[string][]string{}
	for _, name := range names {
		codes[strings.ToLower(name.text)] = append(codes[strings.ToLower(name.text)], name.code)
	}
	seen := map[string]bool{}
	var made []term
	for len(made) < n {
		text := pick(random, names).text
		t := term{text, pick(random, s.routes), codes[strings.ToLower(text)]}
		dressed := func(text string) string { return fmt.Sprintf(pick(random, s.around), text, 5*(1+random.IntN(100))) }
		switch len(made) % 10 {
		case 2, 3:
			t.verbatim = dressed(text)
		case 4, 5:
			t.verbatim = dressed(mistype(random, text))
		case 6:
			t.verbatim = mistype(random, text)
		case 7:
			words := strings.Fields(text)
			t.verbatim = strings.ToUpper(strings.Join(append(words[1:], words[0]), " "))
		case 8:
			t.verbatim, t.gold = text+" or "+pick(random, names).text, nil
		case 9:
			t.verbatim, t.gold = dressed(nonsense(random)), nil
		}
		if key := strings.ToLower(t.verbatim + t.route); !seen[key] {
			seen[key], made = true, append(made, t)
		}
	}
	return made
}

func mistype(random *rand.Rand, text string) string {
	letters := []rune(text)
	if len(letters) < 5 {
		return text
	}
	at := 1 + random.IntN(len(letters)-2)
	switch random.IntN(3) {
	case 0:
		letters = slices.Delete(letters, at, at+1)
	case 1:
		letters[at], letters[at+1] = letters[at+1], letters[at]
	default:
		letters[at] = 'a' + random.Int32N(26)
	}
	return string(letters)
}

func nonsense(random *rand.Rand) string {
	var word []byte
	for range 3 + random.IntN(2) {
		word = append(word, pick(random, []byte("bdfgklmnprstvz")), pick(random, []byte("aeiou")))
	}
	return string(word)
}

// writeCSV writes rows to a new file in the work folder.
func (b *bench) writeCSV(file string, header []string, n int, row func(i int) []string) string {
	f := must(os.Create(filepath.Join(b.work, file)))
	w := csv.NewWriter(f)
	check(w.Write(header))
	for i := range n {
		check(w.Write(row(i)))
	}
	check(w.WriteAll(nil))
	check(f.Close())
	return f.Name()
}

func (b *bench) writeTerms(file string, made []term) string {
	return b.writeCSV(file, []string{"verbatim", "route"}, len(made), func(i int) []string { return []string{made[i].verbatim, made[i].route} })
}

// meddraSize is about the number of LLTs in a real release.
const meddraSize = 85_000

// writeMedDRA makes a release of the real size. Its LLTs are the shortest
// ICD-10-CM wordings, since those are real medical English; their codes become its PTs.
func (b *bench) writeMedDRA(icd []name) string {
	icd = slices.Clone(icd)
	slices.SortStableFunc(icd, func(a, b name) int { return len(a.text) - len(b.text) })
	var llt, hierarchy strings.Builder
	pts, seen := map[string]int{}, map[string]bool{}
	for _, n := range icd {
		key := strings.ToLower(n.text)
		if len(seen) == meddraSize || seen[key] || strings.Contains(key, "$") {
			continue
		}
		seen[key] = true
		code := 10_000_000 + len(seen)
		if pts[n.code] == 0 {
			pts[n.code] = code
			hlt := len(pts) % 1700
			hlgt := hlt % 340
			soc := hlgt % 27
			fmt.Fprintf(&hierarchy, "%d$%d$%d$%d$%s$Group %d$Class %d$System %d$S$$%[4]d$Y$\r\n",
				code, 11_000_000+hlt, 12_000_000+hlgt, 13_000_000+soc, n.text, hlt, hlgt, soc)
		}
		fmt.Fprintf(&llt, "%d$%s$%d$$$$$$$Y$$\r\n", code, n.text, pts[n.code])
	}
	if len(seen) < meddraSize {
		panic(fmt.Sprint("only ", len(seen), " names to make LLTs of"))
	}
	dir := filepath.Join(b.work, "meddra")
	check(os.MkdirAll(dir, 0o700))
	check(os.WriteFile(filepath.Join(dir, "llt.asc"), []byte(llt.String()), 0o600))
	check(os.WriteFile(filepath.Join(dir, "mdhier.asc"), []byte(hierarchy.String()), 0o600))
	return dir
}
