package align

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"

	"rubric/internal/llm"
)

// The reply's cap is verifyTokens, and tokensPerCheck for each candidate.
const (
	verifyTokens   = 70
	tokensPerCheck = 30
	// checkedAncestors is how much of its path describes a candidate: in ATC, up to level 2.
	checkedAncestors = 3
)

var checkSchema = llm.Object(llm.Field{Name: "why", Schema: llm.Text(45)}, llm.Field{Name: "fits", Schema: llm.Bool()})

// verify is the model's part of stage 2: it checks that the term entails each
// candidate's entry in the dictionary, and reasons over those that survive.
func (k *consultation) verify(ctx context.Context, shortlist []option) (survivors []option, err error) {
	if len(shortlist) == 0 {
		return nil, nil
	}
	material := showTerm(k.c.Term)
	var fields []llm.Field
	for i, o := range shortlist {
		material += fmt.Sprintf("%d. %s%s\n", i+1, k.showEntry(k.concept(o), checkedAncestors), k.showFacts(k.concept(o)))
		fields = append(fields, llm.Field{Name: strconv.Itoa(i + 1), Schema: checkSchema})
	}
	reply, err := k.ask(ctx, llm.Question{
		Instructions: k.instructions("verify"), Material: material, MaxTokens: verifyTokens + tokensPerCheck*len(shortlist),
		Schema: llm.Object(append(fields, llm.Field{Name: "reasoning", Schema: llm.Text(170)})...),
	})
	if err != nil {
		return nil, err
	}
	var members map[string]json.RawMessage
	var reasoning string
	if reply.Decode(&members) != nil || json.Unmarshal(members["reasoning"], &reasoning) != nil {
		return nil, malformed
	}
	var checks []Check
	for i, o := range shortlist {
		var verdict struct {
			Why  string
			Fits *bool
		}
		if json.Unmarshal(members[strconv.Itoa(i+1)], &verdict) != nil || verdict.Fits == nil {
			return nil, malformed
		}
		checks = append(checks, Check{
			Code: k.code(o), Fits: *verdict.Fits, Reason: clip(verdict.Why, maxKept),
			Sources: slices.Concat(sources(k.c.Evidence[o.candidate]), k.added[k.unit(k.concept(o))]),
		})
		if *verdict.Fits {
			survivors = append(survivors, o)
		}
	}
	k.advice.Checks, k.advice.Reasoning = checks, clip(reasoning, maxKept)
	return survivors, nil
}
