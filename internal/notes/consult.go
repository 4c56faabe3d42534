package notes

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"rubric/internal/align"
	"rubric/internal/llm"
	"rubric/internal/words"
)

//go:embed lists/prompt.txt
var prompt string

const (
	// PassageReach is how many characters on each side of a lead term a language model is sent.
	PassageReach = 300
	// mostConsulted bounds what one note can cost, in calls.
	mostConsulted = 80
	// modelTrust is the most that a model's description adds to a code's probability. It is set by judgement.
	modelTrust = 0.6
)

var answerSchema = llm.Object(
	llm.Field{Name: "evidence", Schema: llm.List(4, llm.Text(120))},
	llm.Field{Name: "description", Schema: llm.Text(200)},
)

// Consult has a language model widen each lead term to its evidence and write
// a code-style description, which is then looked up (Puts et al., steps 2 to 4).
// It passes over a lead term that already has a code with probability sure or more.
func (c Coder) Consult(ctx context.Context, chat align.Chat, text string, reading Reading, sure float64) (Reading, error) {
	runes, asked := []rune(text), 0
	reading.Proposals = slices.Clone(reading.Proposals)
	best := map[Span]Mention{}
	for _, p := range reading.Proposals {
		for _, m := range p.Mentions {
			if m.Probability > best[m.Lead].Probability {
				best[m.Lead] = m
			}
		}
	}
	for _, lead := range reading.Leads {
		if best[lead.Span].Probability >= sure || asked == mostConsulted {
			continue
		}
		asked++
		spans, description, err := ask(ctx, chat, runes, lead)
		if err != nil {
			return reading, err
		}
		found, err := c.Suggest(ctx, lead.Kind, description)
		if err != nil {
			return reading, err
		}
		if len(found) > 0 {
			m := Mention{Spans: spans, Lead: lead.Span, Context: best[lead.Span].Context, Probability: modelTrust * found[0].Probability}
			m.Path = fmt.Sprintf("The language model's description: %q", description)
			if m.Context&(Negated|Relative) != 0 {
				m.Probability *= best[lead.Span].Probability
			}
			reading.advise(found[0].Code, m)
		}
	}
	slices.SortStableFunc(reading.Proposals, func(a, b Proposal) int { return cmp.Compare(b.Probability, a.Probability) })
	return reading, nil
}

// ask returns no description if the reply is unusable. Evidence that the passage does not hold is dropped.
func ask(ctx context.Context, chat align.Chat, note []rune, lead Lead) (Spans, string, error) {
	start := max(lead.Start-PassageReach, 0)
	passage := string(note[start:min(lead.End+PassageReach, len(note))])
	material, err := json.Marshal(map[string]string{"kind": lead.Kind, "lead_term": Spans{lead.Span}.Text(note), "passage": passage})
	if err != nil {
		return nil, "", err
	}
	reply, err := chat.Ask(ctx, llm.Question{Instructions: prompt, Material: string(material), Schema: answerSchema, MaxTokens: 300})
	var answer struct {
		Evidence    []string
		Description string
	}
	if err != nil || reply.Failure != "" || reply.Decode(&answer) != nil {
		return nil, "", err
	}
	spans := Spans{lead.Span}
	for _, piece := range answer.Evidence {
		if span, ok := Locate(passage, piece, lead.Start-start); ok {
			spans = append(spans, Span{start + span.Start, start + span.End})
		}
	}
	return spans.Merged(), fmt.Sprintf("%.200s", words.Squeeze(strings.ReplaceAll(answer.Description, "\x00", ""))), nil
}

// Locate finds the place nearest to an offset where a text holds a piece, exactly.
func Locate(text, piece string, near int) (best Span, found bool) {
	piece = strings.TrimSpace(piece)
	length, offset := utf8.RuneCountInString(piece), 0
	away := func(s Span) int { return max(s.Start-near, near-s.End, 0) }
	for piece != "" {
		before, after, ok := strings.Cut(text, piece)
		if !ok {
			break
		}
		offset += utf8.RuneCountInString(before)
		if here := (Span{offset, offset + length}); !found || away(here) < away(best) {
			best, found = here, true
		}
		text, offset = after, offset+length
	}
	return best, found
}

// Merged sorts spans and joins those that touch.
func (spans Spans) Merged() Spans {
	var merged Spans
	for _, s := range slices.SortedFunc(slices.Values(spans), func(a, b Span) int { return a.Start - b.Start }) {
		if n := len(merged) - 1; n >= 0 && s.Start <= merged[n].End {
			merged[n].End = max(merged[n].End, s.End)
		} else {
			merged = append(merged, s)
		}
	}
	return merged
}

func (r *Reading) advise(code Code, m Mention) {
	at := slices.IndexFunc(r.Proposals, func(p Proposal) bool { return p.Code == code })
	if at < 0 {
		at, r.Proposals = len(r.Proposals), append(r.Proposals, Proposal{Code: code})
	}
	p := &r.Proposals[at]
	// A second mention of the same thing is not a second opinion.
	if !p.Advised {
		p.Probability, p.Advised = 1-(1-p.Probability)*(1-m.Probability), true
	}
	others := slices.DeleteFunc(slices.Clone(p.Mentions), func(other Mention) bool { return other.Lead == m.Lead })
	p.Mentions = append([]Mention{m}, others...)
}

// Suggest ranks the codes of a kind for a phrase that stands alone, such as one that a coder has selected.
func (c Coder) Suggest(ctx context.Context, kind, phrase string) ([]Proposal, error) {
	if strings.TrimSpace(phrase) == "" {
		return nil, nil
	}
	reading, err := c.Read(ctx, phrase, false)
	if err != nil {
		return nil, err
	}
	found := slices.DeleteFunc(reading.Proposals, func(p Proposal) bool { return p.Kind != kind })
	searched, err := c.lookUp(ctx, kind, phrase, true)
	for _, s := range searched {
		code := Code{kind, s.Code}
		if at := slices.IndexFunc(found, func(p Proposal) bool { return p.Code == code }); at >= 0 {
			found[at].Probability = max(found[at].Probability, s.Probability)
		} else {
			found = append(found, Proposal{Code: code, Probability: s.Probability})
		}
	}
	slices.SortStableFunc(found, func(a, b Proposal) int { return cmp.Compare(b.Probability, a.Probability) })
	return found, err
}
