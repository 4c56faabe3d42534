package condition

import (
	"math/bits"
	"slices"
)

// match is how well one name fits one wording of a verbatim.
type match struct {
	name    *name
	wording *wording
	variant *variant // nil where the concept has none
	cost    float32
	exact   bool // the name equals the verbatim, but for national spelling
	literal bool // and so does the concept's own title, to the letter

	missing    uint64 // bits of the wording's parts that the name leaves out
	extra      uint64 // bits of the name's parts that the wording lacks
	shared     int    // substantive senses that both have
	synonyms   int    // shared senses that are in other words
	unusual    bool   // one of those is not the usual word for its sense
	inflected  int    // and that are in another form of the same word
	vaguer     bool   // a broader sense stands in for something other than a part of the body
	broader    int    // steps up from the wording's senses to the name's
	hinted     int    // senses that the name has only in brackets
	akin       int    // pairs of different words that begin alike
	undirected bool   // a vaguer word stands in for a direction
	residual   bool   // the name says "other", and the wording has a detail left over
	catchAll   bool   // the same for a word such as "disorder"
	crossed    bool   // one is a test result and the other a diagnosis
	detailed   bool   // the verbatim asked for the variant by more than a side
	clash      [2]part
}

// What the looser ways of matching cost, on the scale of classInfo.
const (
	synonymCost   = 0.03
	inflectedCost = 0.01
	remoteCost    = 0.05
	hintCost      = 0.04
	rewordedCost  = 0.06
	looseCost     = 0.15
	broaderCost   = 0.1 // for each step
	crossedCost   = 0.4
	akinCost      = 0.5
	absentCost    = 0.02
	absorbed      = 0.15 // the share of a detail's cost that "other" takes away
	clashCost     = 3
	exactBonus    = 0.1
)

// mostParts is how many parts of a text are compared: one for each bit of a mask.
const mostParts = 64

// effective is a part's class when it is left unmatched. Half a word, or a word
// after "non-", is never a mere qualifier.
func (p part) effective() class {
	if p.is(compound) && p.class != finding && p.class != direction && p.class != specimen || p.is(denied) && p.class != degree && p.class != filler {
		return other
	}
	return p.class
}

func (x *lexicon) missingCost(p part) float32 {
	return x.scaled(p, classes[p.effective()].missing)
}

func (x *lexicon) extraCost(p part) float32 {
	switch {
	case p.is(optional):
		return 0
	case p.is(absent):
		return absentCost
	}
	return x.scaled(p, classes[p.effective()].extra)
}

// scaled makes a rare word count for more than a common one.
func (x *lexicon) scaled(p part, cost float32) float32 {
	return cost * (0.7 + 0.5*x.senses[p.sense].rarity)
}

// each calls visit with the parts whose bits are set.
func each(mask uint64, parts []part, visit func(i int, p part)) {
	for ; mask != 0; mask &= mask - 1 {
		i := bits.TrailingZeros64(mask)
		visit(i, parts[i])
	}
}

func all(parts []part) uint64 { return 1<<min(len(parts), mostParts) - 1 }

func (r *rules) compare(w *wording, n *name) match {
	m := match{name: n, wording: w, missing: all(w.parts), extra: all(n.parts)}
	each(m.missing, w.parts, func(i int, q part) {
		for j, p := range n.parts {
			if p.sense == q.sense && p.agrees(q) {
				m.pair(i, j)
				r.note(&m, q, p)
				return
			}
		}
	})
	r.chooseVariant(&m)
	r.relate(&m)
	each(m.extra, n.parts, func(j int, p part) {
		if p.is(optional) {
			m.extra &^= 1 << j
		}
	})
	r.contradict(&m)
	r.price(&m)
	if m.missing == 0 && m.extra == 0 && len(w.parts) > 0 {
		m.shared = max(m.shared, 1)
	}
	return m
}

// pair marks two parts as accounted for, and the name's alternatives with them.
func (m *match) pair(i, j int) {
	m.missing &^= 1 << i
	m.extra &^= 1 << j
	if group := m.name.parts[j].group; group != 0 {
		for k, p := range m.name.parts {
			if p.group == group {
				m.extra &^= 1 << k
			}
		}
	}
}

func (r *rules) note(m *match, q, p part) {
	switch {
	case p.is(optional):
		m.hinted++
	case r.stems[q.form] != r.stems[p.form]:
		m.synonyms++
		m.unusual = m.unusual || r.written[p.form] != r.senses[p.sense].label
	case q.form != p.form:
		m.inflected++
	}
	if c := q.effective(); c.substantive() && c != direction {
		m.shared++
	}
	if q.class == direction && q.is(compound) != p.is(compound) {
		m.crossed = true
	}
}

// relate matches a sense with a broader one: "knee pain" is a "joint pain". It
// also forgives a sense that a shared one implies, as in "knee joint".
func (r *rules) relate(m *match) {
	w, n := m.wording, m.name
	for i, q := range w.parts[:min(len(w.parts), mostParts)] {
		if info := &r.senses[q.sense]; info.broader == nil && info.implies == nil {
			continue
		}
		shared := m.missing&(1<<i) == 0
		for j, p := range n.parts[:min(len(n.parts), mostParts)] {
			steps := r.steps(q.sense, p.sense)
			switch open := m.missing&(1<<i) != 0; {
			case !p.agrees(q):
			case open && steps > 0 && !q.is(compound):
				m.pair(i, j)
				m.generalise(q, steps)
			case !open && m.extra&(1<<j) != 0 && !p.is(optional) && r.goesWithoutSaying(p, q):
				m.pair(i, j)
				m.synonyms++
			}
		}
		each(m.missing, w.parts, func(k int, p part) {
			if shared && r.goesWithoutSaying(p, q) {
				m.missing &^= 1 << k
				m.synonyms++
			}
		})
	}
}

func (r *rules) goesWithoutSaying(p, given part) bool {
	return !p.is(compound) && p.agrees(given) && given.class != direction &&
		(r.steps(given.sense, p.sense) > 0 || slices.Contains(r.senses[given.sense].implies, p.sense))
}

func (m *match) generalise(q part, steps int) {
	m.broader += steps
	m.vaguer = m.vaguer || q.class != site && q.class != organ
	m.undirected = m.undirected || q.class == direction
	if q.class.substantive() && q.class != direction {
		m.shared++
	}
}

// chooseVariant takes the first of the variants that explain most of what the name left out.
func (r *rules) chooseVariant(m *match) {
	variants := r.variants[m.name.concept]
	if len(variants) == 0 {
		return
	}
	m.variant = &variants[0]
	if m.missing == 0 {
		return
	}
	var most uint64
	for i := range variants {
		var explained uint64
		unasked := false
		for _, p := range variants[i].parts {
			at := slices.IndexFunc(m.wording.parts, func(q part) bool { return q.sense == p.sense && q.agrees(p) })
			if at >= 0 {
				explained |= 1 << at & m.missing
			}
			unasked = unasked || at < 0 && p.class == side
		}
		if !unasked && bits.OnesCount64(explained) > bits.OnesCount64(most) {
			m.variant, most = &variants[i], explained
		}
	}
	m.missing &^= most
	each(most, m.wording.parts, func(_ int, p part) { m.detailed = m.detailed || p.class != side })
}

// akin reports whether two words differ only towards their ends, as papilloma and papillomatosis do.
func akin(a, b string) bool {
	n := max(6, min(len(a), len(b))*2/3)
	return len(a) >= n && len(b) >= n && a[:n] == b[:n]
}

// contradict looks among the unmatched parts for opposites, and failing that for related words.
func (r *rules) contradict(m *match) {
	each(m.missing, m.wording.parts, func(i int, q part) {
		info := &r.senses[q.sense]
		each(m.extra, m.name.parts, func(j int, p part) {
			switch {
			case m.missing&(1<<i) == 0:
			case p.sense == q.sense && q.class.substantive(), p.agrees(q) && slices.Contains(info.excludes, p.sense):
				m.clash = [2]part{q, p}
			case akin(info.label, r.senses[p.sense].label):
				m.pair(i, j)
				m.akin++
			}
		})
	})
}

func (m *match) clashes() bool { return m.clash[0].sense != unknown }

// unexplained is the class under which a missing part counts. "Increased" only
// tells the course of a finding that the name has: "increased knee pain".
func (r *rules) unexplained(m *match, q part) class {
	if q.sense == r.increased && !q.is(compound) &&
		slices.ContainsFunc(m.name.parts, func(p part) bool { return p.class == finding && has(m.wording.parts, p) }) {
		return course
	}
	return q.effective()
}

func (r *rules) price(m *match) {
	m.cost = synonymCost*float32(m.synonyms) + inflectedCost*float32(m.inflected) + hintCost*float32(m.hinted) + broaderCost*float32(m.broader) +
		akinCost*float32(m.akin) + rewordedCost*float32(m.wording.reworded) + looseCost*float32(m.wording.loose)
	var dearest float32 // of the details that the name leaves out
	lacksFinding := false
	each(m.missing, m.wording.parts, func(_ int, q part) {
		c := r.unexplained(m, q)
		cost := r.scaled(q, classes[c].missing)
		m.cost += cost
		if c == finding || c == other || c == strange || c == organ {
			dearest, lacksFinding = max(dearest, cost), lacksFinding || c == finding
		}
	})
	var group uint8
	each(m.extra, m.name.parts, func(j int, p part) {
		if p.group != 0 && p.group == group {
			m.extra &^= 1 << j
			return
		}
		m.cost += r.extraCost(p)
		group = p.group
		m.residual = m.residual || p.class == residual && dearest > 0
		m.catchAll = m.catchAll || p.class == generic && dearest > 0
	})
	// "Other disorders of breast" exists for the findings that have no name of their own.
	if m.residual && m.shared > 0 {
		m.cost -= classes[residual].extra + dearest*absorbed
	}
	if m.catchAll && lacksFinding && m.shared > 0 {
		m.cost -= classes[generic].extra
	}
	if m.unusual {
		m.cost += inflectedCost
	}
	if m.crossed {
		m.cost += crossedCost
	}
	if m.clashes() {
		m.cost += clashCost
	}
	if m.name.indirect {
		m.cost += remoteCost
	}
}
