package medicine

import (
	"slices"
	"strings"
)

// Sites is a set of the places where a medicine is given, as finely as ATC tells them apart.
type Sites uint16

// siteNames gives each site's bit, and its name in the word lists.
var siteNames = []string{
	"oral", "vein", "injected", "rectal", "vaginal", "skin", "transdermal",
	"eye", "ear", "nose", "inhaled", "mouth", "sublingual", "irrigation", "enema",
}

// Route says where a medicine is given. "Cream" is likely to mean the skin and
// may mean the vagina. The zero Route says nothing.
type Route struct {
	Likely   Sites
	Possible Sites // includes Likely
}

// parseSites reads the word lists' notation: likely sites, then after ~ the other possible ones.
func parseSites(text string) Route {
	var r Route
	likely := true
	for _, name := range strings.Fields(text) {
		if name == "~" {
			likely = false
			continue
		}
		site := Sites(1) << slices.Index(siteNames, name) // panics on a misspelt list
		r.Possible |= site
		if likely {
			r.Likely |= site
		}
	}
	return r
}

// Known reports whether the route says anything.
func (r Route) Known() bool { return r.Possible != 0 }

// Or allows either route.
func (r Route) Or(other Route) Route {
	return Route{r.Likely | other.Likely, r.Possible | other.Possible}
}

// And combines two statements about one medicine. Where they contradict each
// other, either may be the mistaken one, so both stay open.
func (r Route) And(other Route) Route {
	possible := r.Possible & other.Possible
	switch {
	case possible == 0:
		return r.Or(other)
	case r.Likely&other.Likely != 0:
		return Route{r.Likely & other.Likely, possible}
	case (r.Likely|other.Likely)&possible != 0:
		return Route{(r.Likely | other.Likely) & possible, possible}
	}
	return Route{possible, possible}
}

// Agrees reports whether two routes are likely to be the same.
func (r Route) Agrees(other Route) bool { return r.Likely&other.Likely != 0 }

// ParseRoute reads a route or a dose form as sites and registers write it:
// "PO", "p.o.", "ORAL USE", "RESPIRATORY (INHALATION)", "SOLUTION/DROPS;OPHTHALMIC".
func ParseRoute(text string) Route { return ReadUse(text).Route }

// ReadUse reads the route, cues and strengths in a text that names no medicine.
func ReadUse(text string) (v Verbatim) {
	var stated, implied Route
	for tokens := split(text); len(tokens) > 0; {
		l, n := common().match(tokens)
		switch l.role {
		case roleRoute:
			stated = stated.Or(l.route)
		case roleForm:
			implied = implied.And(l.route)
		case roleCue:
			v.Cues = append(v.Cues, l.groups...)
		}
		tokens = tokens[max(n, 1):]
	}
	v.Route = settle(stated, implied)
	if strings.Contains(text, "mg") {
		v.Milligrams = Milligrams(text)
	}
	return v
}

// settle combines the route words and the form words of one text. A route word
// overrules the form: an "inhalation capsule" is not swallowed.
func settle(stated, implied Route) Route {
	if stated.Known() && stated.Possible&implied.Possible == 0 {
		return stated
	}
	return stated.And(implied)
}
