package atc

import (
	_ "embed"
	"strings"

	"rubric/internal/terminology"
	"rubric/internal/words"
)

//go:embed lists/sample.txt
var sampleList string

// sample builds a small part of the index. Its trade names are the ones that
// the rules know without a register.
func sample() (*terminology.Dictionary, error) {
	names := map[string]string{}
	for _, line := range words.Lines(sampleList) {
		for item := range strings.SplitSeq(line, " | ") {
			code, name, _ := strings.Cut(item, " ")
			names[code] = name
		}
	}
	return terminology.NewDictionary("sample", Concepts(names), nil)
}
