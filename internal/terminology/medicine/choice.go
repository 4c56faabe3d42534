package medicine

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"rubric/internal/words"
)

// Use is how a medicine was given, and what for.
type Use struct {
	Route      Route
	Milligrams []float64
	Cues       []string
	// Conflict says that the form and the route contradict each other.
	Conflict   bool
	indication string // folded words, each after a space
}

// NewUse gathers what a verbatim and the columns beside it say.
func NewUse(v Verbatim, route, form, dose, indication string) Use {
	implied, stated := v.Route.And(ParseRoute(form)), ParseRoute(route)
	u := Use{
		Route: implied.And(stated), Cues: v.Cues, Milligrams: v.Milligrams,
		Conflict: implied.Known() && stated.Known() && implied.Possible&stated.Likely == 0 && implied.Likely&stated.Possible == 0,
	}
	if len(u.Milligrams) == 0 {
		u.Milligrams = Milligrams(dose)
	}
	if indication != "" || v.Purpose != "" {
		u.indication = " " + words.Key(v.Purpose+indication[:min(len(indication), maxBytes)]) + " "
	}
	return u
}

// Setting is equal for uses that differ only in strength, or in how their route is spelt.
func (u Use) Setting() string { return fmt.Sprint(u.Route.Likely, u.Cues, u.indication) }

// Fit says how well an ATC code suits a use.
type Fit struct {
	// Weight is relative: only its ratio to that of the substance's other codes has meaning.
	Weight float64
	// WrongRoute says that the code's group is never given by this route.
	WrongRoute bool
	// Unusual says that the route is possible for the group, but is not its usual one.
	Unusual bool
}

// The odds by which each kind of evidence favours one of a substance's codes over another.
const (
	oddsLocal      = 0.25   // a local preparation, where no route is given
	oddsPossible   = 0.02   // a route that is possible but not the likely one
	oddsWrongRoute = 0.0001 // routes are sometimes recorded wrongly
	oddsIndication = 40
	oddsCue        = 300
	oddsDose       = 60
)

// Fit rates an ATC code of any level for the use.
func (u Use) Fit(code string) Fit {
	g := groups()
	f := Fit{Weight: 1}
	if w, ok := longest(g.usage, code); ok {
		f.Weight = w
	}
	served, _ := longest(g.routes, code)
	within := func(group string) bool { return strings.HasPrefix(code, group) }
	indicated := u.indicates(within)
	switch {
	case !u.Route.Known():
		if served.Likely&g.systemic == 0 {
			f.Weight *= oddsLocal
			if len(u.Milligrams) > 0 && u.Milligrams[0] >= 1 && u.Milligrams[0] <= 1000 && served.Likely&g.dosedByWeight == 0 {
				f.Weight *= oddsLocal * oddsLocal // a cream or a drop has a percentage, and a tablet milligrams
			}
		}
	case u.Route.Likely == served.Likely && served.Likely == g.eyeOrEar:
		f.Weight *= oddsCue
	case u.Route.Agrees(served):
	case indicated && u.Route.Possible&served.Likely != 0 && (u.Route.Likely|served.Likely)&g.systemic == 0:
		// An ointment is likely for the skin only until the indication says that it is for the eye.
	case u.Route.Likely&served.Possible != 0:
		f.Weight, f.WrongRoute = f.Weight*oddsPossible, served.Likely&g.systemic == 0 && u.Route.Likely&g.systemic == 0
	case u.Route.Possible&served.Likely != 0:
		// "Topical" may mean the eye, but a gel is not taken for a tablet.
		f.Weight, f.WrongRoute = f.Weight*oddsPossible, served.Likely&g.systemic != 0 && u.Route.Likely&g.systemic == 0
	case u.Route.Possible&served.Possible != 0:
		f.Weight, f.WrongRoute = f.Weight*oddsPossible*oddsPossible, true
	default:
		f.Weight, f.WrongRoute = f.Weight*oddsWrongRoute, true
	}
	f.Unusual = u.Route.Known() && !u.Route.Agrees(served)
	if slices.ContainsFunc(u.Cues, within) {
		f.Weight *= oddsCue
	}
	if limits, ok := g.doses[code]; ok && len(u.Milligrams) > 0 {
		if dose := u.Milligrams[0]; dose >= limits[0] && dose <= limits[1] {
			f.Weight *= oddsDose
		}
	}
	if indicated {
		f.Weight *= oddsIndication
	}
	return f
}

// indicates reports whether the indication is one that some such group is given for.
func (u Use) indicates(such func(group string) bool) bool {
	return u.indication != "" && slices.ContainsFunc(groups().indications, func(i indication) bool {
		return slices.ContainsFunc(i.groups, such) &&
			slices.ContainsFunc(i.stems, func(stem string) bool { return strings.Contains(u.indication, stem) })
	})
}

// PointsAway reports whether the indication is one that other groups are given for, and not this code's.
func (u Use) PointsAway(code string) bool {
	return u.indicates(func(string) bool { return true }) && !u.indicates(func(group string) bool { return strings.HasPrefix(code, group) })
}

type indication struct {
	groups []string
	stems  []string
}

// groupFacts is what the word lists say about ATC groups, by the start of a code.
type groupFacts struct {
	routes        map[string]Route
	usage         map[string]float64
	doses         map[string][2]float64
	indications   []indication
	conditions    map[string]bool
	systemic      Sites
	dosedByWeight Sites // of the local ones
	eyeOrEar      Sites
}

var groups = sync.OnceValue(func() groupFacts {
	g := groupFacts{
		routes: map[string]Route{}, usage: map[string]float64{}, doses: map[string][2]float64{},
		conditions: map[string]bool{}, systemic: parseSites("oral vein injected").Likely, dosedByWeight: parseSites("inhaled rectal enema vaginal").Likely,
		eyeOrEar: parseSites("eye ear").Likely,
	}
	for _, line := range list("group-routes") {
		route := parseSites(line.Head)
		if route.Possible&parseSites("rectal").Likely != 0 {
			route = route.Or(parseSites("~ enema"))
		}
		for _, group := range line.Items {
			g.routes[strings.TrimSuffix(group, "*")] = route
		}
	}
	for _, line := range list("group-usage") {
		for _, group := range line.Items {
			g.usage[group] = listNumber(line.Head)
		}
	}
	for _, line := range list("group-doses") {
		least, most, _ := strings.Cut(line.Items[0], "-")
		g.doses[line.Head] = [2]float64{listNumber(least), listNumber(most)}
	}
	for _, line := range list("group-indications") {
		i := indication{groups: strings.Fields(line.Head)}
		for _, item := range line.Items {
			stem, open := strings.CutSuffix(item, "*")
			inside := strings.HasPrefix(stem, "*")
			stem = strings.TrimPrefix(stem, "*")
			g.conditions[item] = true
			if !open {
				stem += " "
			}
			if !inside {
				stem = " " + stem
			}
			i.stems = append(i.stems, stem)
		}
		g.indications = append(g.indications, i)
	}
	return g
})

// longest returns the entry for the longest start of a code that has one.
func longest[V any](byGroup map[string]V, code string) (v V, ok bool) {
	for n := len(code); n >= 0 && !ok; n-- {
		v, ok = byGroup[code[:n]]
	}
	return v, ok
}

// isCondition reports whether a word names what medicines are taken for.
func isCondition(word string) bool {
	const leastStem, mostEnding = 6, 3
	for n := len(word) - 1; n >= max(leastStem, len(word)-mostEnding); n-- {
		if groups().conditions[word[:n]+"*"] {
			return true
		}
	}
	return groups().conditions[word] || groups().conditions[word+"*"]
}
