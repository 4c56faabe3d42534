package medicine

import (
	"embed"
	"strconv"
	"strings"
	"sync"

	"rubric/internal/words"
)

//go:embed lists/*.txt
var lists embed.FS

// Line is one entry of a word list: "head: item, item".
type Line struct {
	Head  string
	Items []string
}

// ParseList reads a word list.
func ParseList(list string) []Line {
	var lines []Line
	for _, text := range words.Lines(list) {
		head, rest, _ := strings.Cut(text, ":")
		line := Line{Head: strings.TrimSpace(head)}
		for item := range strings.SplitSeq(rest, ",") {
			if item = strings.TrimSpace(item); item != "" {
				line.Items = append(line.Items, item)
			}
		}
		lines = append(lines, line)
	}
	return lines
}

func list(name string) []Line {
	data, err := lists.ReadFile("lists/" + name + ".txt")
	if err != nil {
		panic(err) // embedded at build time
	}
	return ParseList(string(data))
}

// listNumber reads a number in an embedded list, which a test has loaded before any user does.
func listNumber(text string) float64 {
	v, err := strconv.ParseFloat(text, 64)
	if err != nil {
		panic(err)
	}
	return v
}

// salt is a word that qualifies a substance without changing what it is.
type salt struct {
	key     string
	mineral bool // a substance in its own right where it stands alone
	counter bool // a mineral that is usually only the counter-ion of a drug
}

// salts maps the skeleton of each spelling to its salt.
var salts = sync.OnceValue(func() map[string]salt {
	all := map[string]salt{}
	for _, line := range list("salts") {
		for _, item := range line.Items {
			spellings := strings.Fields(item)
			s := salt{key: skeleton(spellings[0]), mineral: line.Head != "salt", counter: line.Head == "counter-ion"}
			for _, spelling := range spellings {
				all[skeleton(spelling)] = s
			}
		}
	}
	return all
})

// role is what a word that names no medicine does in a verbatim.
type role uint8

const (
	roleFiller role = iota + 1
	roleHydrate
	roleForm
	roleRoute
	roleUnit
	roleJoin
	roleOr
	roleNegation
	roleWithout
	roleDoubt
	roleRestate
	roleIn
	roleFor
	roleVariant
	roleMaker
	roleOrdinary
	roleVaccine
	roleCue
	roleArticle
)

var roleNames = map[string]role{
	"filler": roleFiller, "hydrate": roleHydrate, "join": roleJoin, "or": roleOr, "negation": roleNegation,
	"without": roleWithout, "doubt": roleDoubt, "restate": roleRestate, "in": roleIn, "for": roleFor,
	"variant": roleVariant, "maker": roleMaker, "ordinary": roleOrdinary, "vaccine": roleVaccine, "unit": roleUnit,
}

// listed is what the word lists say about a phrase.
type listed struct {
	role       role
	route      Route
	milligrams float64  // in one of the unit; 0 if it is no weight
	groups     []string // the ATC groups that a cue or an article points to
	rank       int      // of an article: the lowest wins
}

// vocabulary holds the phrases that name no medicine, and each of their words.
type vocabulary struct {
	phrases map[phrase]listed
	words   map[string]bool // skeletons
	spelt   map[string]bool
}

var common = sync.OnceValue(func() vocabulary {
	v := vocabulary{map[phrase]listed{}, map[string]bool{}, map[string]bool{}}
	add := func(items []string, l listed) {
		for _, item := range items {
			tokens := split(item)
			if _, taken := v.phrases[bySkeleton(tokens)]; !taken {
				v.phrases[bySkeleton(tokens)] = l
			}
			for _, t := range tokens {
				v.words[t.key], v.spelt[t.text] = true, true
			}
		}
	}
	for _, line := range list("routes") {
		add(line.Items, listed{role: roleRoute, route: parseSites(line.Head)})
	}
	for _, line := range list("forms") {
		add(line.Items, listed{role: roleForm, route: parseSites(line.Head)})
	}
	for _, line := range list("cues") {
		add(line.Items, listed{role: roleCue, groups: strings.Fields(line.Head)})
	}
	for rank, line := range list("articles") {
		add(line.Items, listed{role: roleArticle, groups: strings.Fields(line.Head), rank: rank})
	}
	for _, line := range list("words") {
		name, amount, weighs := strings.Cut(line.Head, " ")
		l := listed{role: roleNames[name]}
		if weighs {
			l.milligrams = listNumber(amount)
		}
		add(line.Items, l)
	}
	return v
})

// longestPhrase is the most words that a name or a listed phrase may have.
const longestPhrase = 7

// match returns the longest listed phrase that tokens start with, and its length.
func (v vocabulary) match(tokens []token) (found listed, n int) {
	var p phrase
	for i, t := range tokens[:min(len(tokens), longestPhrase)] {
		if !v.words[t.key] {
			break
		}
		p = p.with(t.key)
		if l, ok := v.phrases[p]; ok {
			found, n = l, i+1
		}
	}
	return found, n
}

func (t token) role() role { return common().phrases[phrase(0).with(t.key)].role }
