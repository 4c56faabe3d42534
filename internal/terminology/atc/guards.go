package atc

import (
	"fmt"
	"slices"
	"strings"

	"rubric/internal/terminology/medicine"
)

// decisive is the share of the rules' belief that one of a substance's codes
// needs before route, form, dose and indication count as having chosen it.
const decisive = 0.9

// safeToCorrect is the length from which a name with one typing error, and no
// look-alike, may be accepted. The error must not be in the first two letters:
// that is where related substances differ, as laquinimod and paquinimod do.
const safeToCorrect = 8

// shortestBrand is the length from which a registered trade name is taken at its word.
const shortestBrand = 4

const wrongRoute = "Medicines of this ATC group are not given by this route."

func quote(words []string) string {
	const most = 4
	return "“" + strings.Join(words[:min(len(words), most)], "”, “") + "”"
}

// objections returns the reasons not to accept the term, whichever code leads.
func (g *reading) objections() []string {
	if len(g.Article) > 0 {
		return []string{"This looks like a dressing, a device or a food rather than a medicine."}
	}
	var reasons []string
	add := func(format string, args ...any) { reasons = append(reasons, fmt.Sprintf(format, args...)) }
	if g.TooLong {
		add("The verbatim is too long for the name of one medicine, and only its start was read.")
	}
	if g.Negation != "" {
		add("“%s” suggests that the medicine was not taken.", g.Negation)
	}
	if g.Doubt != "" {
		add("“%s” leaves it uncertain what was taken.", g.Doubt)
	}
	if g.Alternatives {
		add("The verbatim offers a choice of medicines. Ask which was taken.")
	}
	if len(g.Brands) > mostBrands {
		add("The verbatim names several medicines. Split it.")
	}
	if c := g.lookAlike(); c != nil {
		add("“%s” could be a misspelling of %s or of %s.", c.Typed, c.Read, c.LookAlike)
	}
	if g.Query == "" || g.everyday() {
		add("The verbatim names no medicine.")
	}
	return reasons
}

// everyday reports whether the verbatim holds only common words, as "white tablet" and "headache" do.
func (g *reading) everyday() bool {
	return len(g.options)+len(g.Ingredients)+len(g.Brands) == 0 && len(g.Unknown) > 0 &&
		!slices.ContainsFunc(g.Unknown, func(u medicine.Unknown) bool { return !u.Everyday })
}

func (g *reading) lookAlike() *medicine.Correction {
	if at := slices.IndexFunc(g.Corrections, func(c medicine.Correction) bool { return c.LookAlike != "" }); at >= 0 {
		return &g.Corrections[at]
	}
	return nil
}

// guess returns a correction that is too bold to accept, if there is one.
func (g *reading) guess() *medicine.Correction {
	for i, c := range g.Corrections {
		if c.Edits > 1 || len(c.Typed) < safeToCorrect || !strings.HasPrefix(c.Read, c.Typed[:2]) || g.brand != nil && g.brand.Guessed {
			return &g.Corrections[i]
		}
	}
	return nil
}

// objection returns the reason not to accept one option, or "".
func (g *reading) objection(o option) string {
	if o.basis == byArticle {
		return ""
	}
	for _, guard := range []func(option) string{g.misread, g.incomplete, g.undecided, g.unlisted} {
		if reason := guard(o); reason != "" {
			return reason
		}
	}
	return ""
}

// misread objects where the medicine may not be the one that the verbatim names.
func (g *reading) misread(o option) string {
	if c := g.guess(); c != nil {
		return fmt.Sprintf("“%s” is not in the dictionary. It was read as %s, but may be another medicine.", c.Typed, c.Read)
	}
	switch {
	case o.vaccine && !g.Vaccine && g.brand == nil:
		return "The verbatim names a disease, and does not say that a vaccine was given."
	case g.several && o.share < decisive:
		return fmt.Sprintf("%s is the name of products with different ingredients.", quote([]string{g.brand.Name}))
	case g.brand != nil && len(g.brand.Products) == 0 && (!g.brand.Telling || o.basis > byClass || g.d.Concepts[o.id].Level < substanceLevel):
		return fmt.Sprintf("No product is called just %s; some only start with that name.", quote([]string{g.brand.Name}))
	case g.brand != nil && len(g.brand.Name) < shortestBrand && !g.products[slices.Concat(g.brand.Products, g.brand.Family)[0]].listed:
		return fmt.Sprintf("%s is a trade name, but short enough to be an abbreviation of something else.", quote([]string{g.brand.Name}))
	case len(g.setAside) > 0:
		return fmt.Sprintf("The verbatim also names %s, which is a different medicine.", quote(g.setAside))
	}
	return ""
}

// incomplete objects where the code leaves part of the verbatim unexplained.
func (g *reading) incomplete(o option) string {
	switch {
	case o.basis == byPart:
		names := make([]string, len(o.leaves))
		for i, left := range o.leaves {
			names[i] = g.lexicon.Name(left.Substance)
		}
		return fmt.Sprintf("No code covers all the ingredients: this one leaves out %s. If they are separate medicines, split the term.", quote(names))
	case g.worst() == medicine.Added:
		return fmt.Sprintf("%s may be another ingredient, which this code would leave out.", quote(g.unknown(medicine.Added)))
	case g.worst() == medicine.InName:
		return fmt.Sprintf("Nothing explains %s, which may change what the medicine is.", quote(g.unknown(medicine.InName)))
	case !o.registered && (o.basis == byOthers || o.loose):
		return "No product is known with these ingredients. If they are separate medicines, split the term."
	case g.TwoStrengths && g.single != nil:
		return "The verbatim gives two strengths, as a combination does, but only one ingredient was recognised."
	case o.basis == byWholeName && g.d.Concepts[o.id].Level < substanceLevel:
		return "The verbatim names a group of medicines. Ask which was taken."
	case o.basis == byRegister && g.single != nil && g.d.Concepts[o.id].Level < substanceLevel:
		return "A register gives only this group. The substance may have a code of its own by now."
	case o.noSalt:
		return "The code is for one salt, and the verbatim does not say which was given."
	}
	return ""
}

// undecided objects where the context does not single the code out.
func (g *reading) undecided(o option) string {
	if o.fit.WrongRoute {
		return wrongRoute
	}
	if o.conflict && len(g.options) > 1 {
		return "The route contradicts the form or the trade name, and the code depends on which is right."
	}
	if o.share >= decisive {
		return ""
	}
	var codes []string
	for _, other := range g.options {
		if other.id == o.id || other.share > (1-decisive)/float64(len(g.options)) {
			codes = append(codes, g.d.Concepts[other.id].Code)
		}
	}
	return fmt.Sprintf("The medicine has several codes (%s), and route, form, dose and indication do not choose between them.", strings.Join(codes, ", "))
}

// unlisted objects where the right code may be one that the registers lack. A mineral has many.
func (g *reading) unlisted(o option) string {
	if !g.partial || g.brand != nil && !o.fit.Unusual {
		return ""
	}
	if o.fit.Unusual || g.use.PointsAway(g.d.Concepts[o.id].Code) || g.single != nil && g.lexicon.Mineral(g.single.Substance) {
		return "The medicine may have another code for this use, which the registers lack. The ATC index has them all."
	}
	return ""
}

// ruledOut returns why an option is out of the question beside the best one, or "".
func (g *reading) ruledOut(o option) string {
	switch best := g.options[0]; {
	case o.share >= remoteShare || slices.Contains(g.sameName, o.id) && !g.use.Route.Known() || best.fit.WrongRoute || best.basis == byArticle:
	case o.fit.WrongRoute:
		return wrongRoute
	case best.share >= decisive && o.share < best.share/50:
		return fmt.Sprintf("%s suits the ingredients and their use far better.", g.d.Concepts[best.id].Code)
	}
	return ""
}
