package align

import (
	"crypto/sha256"
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"rubric/internal/terminology"
	"rubric/internal/words"
)

//go:embed prompts
var promptFiles embed.FS

// Lengths in characters, which bound what one term can cost.
const (
	maxField = 300 // of the verbatim, and of each field of its context
	maxFacts = 160 // of a dictionary entry's facts
)

func promptFile(name string) string {
	text, err := promptFiles.ReadFile("prompts/" + name + ".txt")
	if err != nil {
		panic(err)
	}
	return string(text)
}

// PromptVersion changes whenever a prompt does.
var PromptVersion = sync.OnceValue(func() string {
	hash := sha256.New()
	files, _ := fs.ReadDir(promptFiles, "prompts")
	for _, file := range files {
		hash.Write([]byte(promptFile(strings.TrimSuffix(file.Name(), ".txt"))))
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:4])
})

// instructions holds only Rubric's own words; a user's text never joins them.
func (e *Engine) instructions(prompts ...string) string {
	text := strings.ReplaceAll(promptFile("role"), "{system}", e.System.Title)
	for _, name := range prompts {
		text += promptFile(name)
	}
	return text
}

// quote writes text as JSON, which keeps it to one line and escapes the angle
// brackets of a chat template's markers.
func quote(v any) string {
	text, _ := json.Marshal(v)
	return string(text)
}

// showTerm is all of a study's data that a model sees. study.Disclosure promises so.
func showTerm(t terminology.Term) string {
	return "Term: " + quote(terminology.Term{
		Verbatim: clip(t.Verbatim, maxField), Route: clip(t.Route, maxField), Indication: clip(t.Indication, maxField),
		Form: clip(t.Form, maxField), Dose: clip(t.Dose, maxField),
	}) + "\n"
}

// showEntry gives a concept with its nearest ancestors, as the dictionary words them.
func (e *Engine) showEntry(id terminology.ID, ancestors int) string {
	concept := e.Dictionary.Concepts[id]
	names := []string{concept.Name}
	for _, above := range slices.Backward(e.Dictionary.Path(id)) {
		if name := e.Dictionary.Concepts[above].Name; len(names) <= ancestors && !strings.EqualFold(name, names[len(names)-1]) {
			names = append(names, name)
		}
	}
	// Capitals take about twice the tokens.
	return concept.Code + " " + strings.ToLower(words.Squeeze(strings.Join(names, " < ")))
}

func (e *Engine) showFacts(id terminology.ID) string {
	var facts []string
	for _, fact := range e.Dictionary.Concepts[id].Facts {
		facts = append(facts, fact.Label+": "+fact.Value)
	}
	if facts == nil {
		return ""
	}
	return " (" + clip(strings.Join(facts, "; "), maxFacts) + ")"
}

// clip also drops the NUL that a model can emit and Postgres cannot store.
func clip(text string, limit int) string {
	runes := []rune(words.Squeeze(strings.ReplaceAll(text, "\x00", "")))
	if len(runes) <= limit {
		return string(runes)
	}
	return string(runes[:limit]) + "…"
}
