package icd10pcs

import (
	_ "embed"
	"strings"

	"rubric/internal/terminology"
	"rubric/internal/words"
)

//go:embed sample.txt
var sampleList string

func sample() (*terminology.Dictionary, error) {
	r := release{order: map[string]string{}}
	for _, line := range words.Lines(sampleList) {
		fields := strings.Split(line, " | ")
		code, title, _ := strings.Cut(fields[0], " ")
		r.order[code] = title
		for _, path := range fields[1:] {
			r.index = append(r.index, indexPath{Path: strings.Split(path, " > "), Code: code})
		}
	}
	return r.dictionary()
}
