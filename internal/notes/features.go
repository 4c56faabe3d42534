package notes

// The positions of a candidate's features. A source's features lie together, its overall fit first.
const (
	phraseFeatures = 0                  // fit, precision, seen, overall precision, words, weakest, gap, closeness
	pairFeatures   = phraseFeatures + 8 // the same, for a phrase that was put together
	pathFeatures   = pairFeatures + 8   // fit, found, words, weakest, gap, title, reference, residual, characters added
	stageFeatures  = pathFeatures + 9   // probability, share, first, objected to, words matched
	// contextFeatures holds a flag for each mark of a Context.
	contextFeatures = stageFeatures + 5
)

const (
	phraseVotes = contextFeatures + 5 + iota
	phraseLessons
	pathVotes
	leadTagged
	leadMain
	leadRarity
	leadShort
	leadUses
	leadCode
	leadCategory
	wordsCategory
	evidenceTagged
	phraseCovered
	phraseLeft
	phraseOutside
	titleNear
	_ // within the sentence or so
	_ // within a few sentences
	titleMissing
	sideRight
	sideWrong
	sideMoved
	inConclusion
	inAside
	inList
	besideConclusion
	position
	codeProcedure
	codeIncomplete
	codeLength
	codeChapter
	codeUnspecified
	codeSymptom
	codeCircumstance
	codeObstetric
	codePast
	codeLessons
	categoryLessons

	// The rest compare candidates, so they are known only after a first pass.
	ownChance
	sameCodeBest
	sameCodeTotal
	rivalBest
	rivalTotal
	rivalAhead
	rivalLonger
	rivalSibling
	rivalShare
	rivalElsewhere // the same lead term, with more words, elsewhere in the note
	explainsInjury
	featureCount
)

// priorStart is the log odds of a candidate that nothing speaks for.
const priorStart = -5.2

// withoutPath is what a sure reading of an English phrase adds where the index has no path, as for an abbreviation.
const withoutPath = 2.5

// prior scores a candidate where there are no lessons, and is what lessons
// correct. Its weights are set by judgement, never fitted.
var prior = [featureCount]float32{
	phraseFeatures: 1.2, phraseFeatures + 1: 3.5, phraseFeatures + 6: -0.5,
	pairFeatures + 1: 1, pairFeatures + 6: -0.3,

	pathFeatures: 0.6, pathFeatures + 3: 1.5, pathFeatures + 4: -0.7, pathFeatures + 7: -1,
	stageFeatures: 2.2, stageFeatures + 1: 0.6, stageFeatures + 2: 0.4,

	contextFeatures:     -4,   // negated
	contextFeatures + 1: -1.5, // uncertain: outpatient guidelines code the symptoms instead
	contextFeatures + 3: -3,   // about a relative
	contextFeatures + 4: -1.5, // planned

	leadShort: -3, phraseCovered: 1.2, phraseOutside: -0.5, titleNear + 1: 1,
	sideRight: 1.2, sideWrong: -2, sideMoved: -0.3,
	besideConclusion: -1, inConclusion: 0.5, inList: 1.2, inAside: -1,
	codeProcedure:    2.5,  // it has the index alone to speak for it
	codeSymptom:      -1,   // a symptom is not coded beside the diagnosis that explains it
	codeCircumstance: -1.5, // their main terms are everyday words
	codeObstetric:    -1.5,
	codePast:         1.2,

	rivalTotal: -0.4, rivalAhead: -0.7, rivalLonger: -2, rivalElsewhere: -2, explainsInjury: 3,
}

func weigh(weights, features []float32) float64 {
	var sum float32
	for i, w := range weights {
		sum += w * features[i]
	}
	return float64(sum)
}
