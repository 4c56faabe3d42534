package web

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/go-rod/rod/lib/proto"

	"rubric/internal/account"
	"rubric/internal/apptest"
	"rubric/internal/review"
)

// findings runs axe-core, or only some of its rules, and describes what is serious or critical.
const findings = `async (only) => {
	const { violations } = await axe.run({ resultTypes: ["violations"], preload: false, ...(only && { runOnly: only }) });
	return violations.filter((v) => ["serious", "critical"].includes(v.impact))
		.map((v) => v.id + ": " + v.help + ": " + v.nodes.slice(0, 3).map((n) => n.html.slice(0, 160)).join(" ")).join("\n");
}`

func (b *tab) scheme(name string) *tab {
	features := []*proto.EmulationMediaFeature{{Name: "prefers-color-scheme", Value: name}}
	apptest.Check(b.site.t, proto.EmulationSetEmulatedMedia{Features: features}.Call(b))
	return b
}

// axe checks the page as it stands, in light and in dark.
func (b *tab) axe(name string) {
	b.site.t.Helper()
	if !b.MustEval(`() => "axe" in window`).Bool() {
		apptest.Must(proto.RuntimeEvaluate{Expression: string(apptest.Must(os.ReadFile("testdata/axe-core/axe.min.js")))}.Call(b))
	}
	if found := b.scheme("dark").MustEval(findings, []string{"color-contrast", "link-in-text-block"}).Str(); found != "" {
		b.site.t.Errorf("%s, in dark:\n%s", name, found)
	}
	if found := b.scheme("light").MustEval(findings, nil).Str(); found != "" {
		b.site.t.Errorf("%s:\n%s", name, found)
	}
}

func TestAxeFindsNothingSeriousOnAnyPageInChromium(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	admin := s.User("admin", account.Admin)
	s.User("bystander", account.Coder)
	d := s.furnish("kestrel", admin)
	things, v, b := s.things(d), s.visit("admin"), s.browse()
	b.open("/login").axe("/login")
	b.open("/join/" + apptest.Must(s.Accounts.Invite(t.Context(), admin, account.Coder))).axe("/join")
	b.signIn("admin")

	for _, r := range routes {
		path := parameter.ReplaceAllStringFunc(r.pattern, func(match string) string { return things.Get(parameter.FindStringSubmatch(match)[1]) })
		if r.method != http.MethodGet || r.role == anyone {
			continue
		}
		if _, body := v.get(path); strings.HasPrefix(strings.ToLower(body), "<!doctype html>") { // not a download or a fragment
			b.open(path).axe(r.pattern)
		}
	}

	// The workbench, in the states that no address by itself gives.
	events := s.doubtful([]string{"nausea and vomiting", "congestion", "nausea and tummy ache"}, 4)
	for verbatim, decision := range map[string]review.Decision{
		"congestion":            {Outcome: review.Query, Note: "Where?"},
		"nausea and tummy ache": {Outcome: review.Accept, Codes: []string{s.Term(events, "nausea and vomiting").Suggestion}},
	} {
		term := s.Term(events, verbatim)
		decision.Term, decision.Revision = term.ID, term.Revision
		apptest.Must(s.Review.Decide(t.Context(), admin, decision))
	}
	b.open(fmt.Sprint("/review?dataset=", events.ID)).press("x", "s", "v").axe("a split")
	b.press("/pain").axe("a search")
	b.press("\x1b", "h").axe("the hierarchy")
	b.press("?").axe("the keys")
	for _, page := range []string{"/queries", "/terms?state="} {
		b.open(fmt.Sprint("/datasets/", events.ID, page)).axe(page)
	}
	b.follow("All 4 terms").axe("a bulk action")
}
