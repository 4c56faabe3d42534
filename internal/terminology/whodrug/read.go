package whodrug

import (
	"bufio"
	"cmp"
	"context"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"rubric/internal/dataset"
	"rubric/internal/fault"
	"rubric/internal/terminology"
	"rubric/internal/terminology/atc"
	"rubric/internal/words"
)

// A drug code is a record number (6), sequence 1 (2) and sequence 2 (3), in
// which 001 marks the preferred name. A check digit follows it on each line.
const (
	codeLength    = 11
	preferredName = "001"
	nameStart     = 30
	classLength   = 5 // of an ATC code at level 4
)

var (
	drugCode    = regexp.MustCompile(`^[0-9A-Z]{6}\d\d[0-9A-Z]{3}`)
	releaseDate = regexp.MustCompile(`([A-Za-z]+) \d\d?, (\d{4})`)
)

type release struct {
	version    string
	names      map[string]string   // by drug code
	classes    map[string][]string // by drug code
	classNames map[string]string
}

func read(ctx context.Context, files []dataset.File, _ *terminology.Dictionary) (*terminology.Dictionary, error) {
	r := release{names: map[string]string{}, classes: map[string][]string{}, classNames: map[string]string{}}
	for _, part := range []struct {
		name string
		add  func(line string) (problem string)
	}{{"DD.txt", r.addDrug}, {"DDA.txt", r.addClass}, {"INA.txt", r.addClassName}, {"version.txt", r.addVersion}} {
		found := slices.DeleteFunc(slices.Clone(files), func(f dataset.File) bool { return !strings.EqualFold(path.Base(f.Name), part.name) })
		switch {
		case len(found) == 0 && part.name == "version.txt":
		case len(found) == 0:
			return nil, fault.Invalid("%s is missing. Rubric reads WHODrug's B3 text files, not C3 or the CSV form.", part.name)
		case len(found) > 1:
			return nil, fault.Invalid("%s and %s are of two releases. Import one at a time.", found[0].Name, found[1].Name)
		default:
			if err := eachLine(ctx, found[0], part.add); err != nil {
				return nil, err
			}
		}
	}
	return terminology.NewDictionary(r.version, r.concepts(), nil)
}

func eachLine(ctx context.Context, f dataset.File, add func(string) string) error {
	text, _, err := dataset.Text(f)
	if err != nil {
		return err
	}
	defer text.Close()
	lines, number, used := bufio.NewScanner(text), 0, false
	for lines.Scan() && ctx.Err() == nil {
		number++
		if line := strings.TrimRight(strings.ReplaceAll(lines.Text(), "\x00", " "), " \x1a"); line != "" {
			if problem := add(line); problem != "" {
				return fault.Invalid("%s, line %d: %s", f.Name, number, problem)
			}
			used = true
		}
	}
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case lines.Err() != nil:
		return fault.Invalid("%s, line %d cannot be read (%v).", f.Name, number+1, lines.Err())
	case !used:
		return fault.Invalid("%s is empty.", f.Name)
	}
	return nil
}

// field returns the characters of a fixed-width line between two positions, counted from 0.
func field(line string, from, to int) string {
	chars := []rune(line)
	return words.Squeeze(string(chars[min(from, len(chars)):min(to, len(chars))]))
}

const notDrugLine = "it does not begin with a drug code of 11 characters, so this is not the B3 format."

func (r *release) addDrug(line string) string {
	code, name := drugCode.FindString(line), field(line, nameStart, len(line))
	if code == "" {
		return notDrugLine
	} else if name == "" {
		return "there is no drug name from position 31, so the file was cut off or altered."
	}
	r.names[code] = name
	return ""
}

func (r *release) addClass(line string) string {
	code := drugCode.FindString(line)
	class, ok := atc.CleanCode(field(line, codeLength+1, codeLength+1+classLength))
	switch {
	case code == "":
		return notDrugLine
	case !ok:
		return "there is no ATC code from position 13, so the file was cut off or altered."
	case !slices.Contains(r.classes[code], class):
		r.classes[code] = append(r.classes[code], class)
		r.classNames[class] = "ATC group " + class // until INA.txt names it
	}
	return ""
}

func (r *release) addClassName(line string) string {
	const codeEnd, textStart = 7, 8
	class, ok := atc.CleanCode(field(line, 0, codeEnd))
	name := field(line, textStart, len(line))
	if !ok || name == "" {
		return "it is not an ATC code with its level and name."
	}
	if len(class) <= classLength {
		r.classNames[class] = name
	}
	return ""
}

func (r *release) addVersion(line string) string {
	if date := releaseDate.FindStringSubmatch(line); date != nil {
		r.version = date[2] + "-" + strings.ToLower(date[1])
		if month, err := time.Parse("January", date[1]); err == nil {
			r.version = date[2] + month.Format("-01")
		}
	}
	return ""
}

// concepts lists each drug under its preferred name in each of its classes.
// A drug with no class of its own takes its preferred name's.
func (r *release) concepts() []terminology.Concept {
	concepts, ids := atc.Concepts(r.classNames), map[string]terminology.ID{"": terminology.None}
	for i := range concepts {
		concepts[i].Codable, ids[concepts[i].Code] = false, terminology.ID(i)
	}
	for _, code := range slices.Sorted(maps.Keys(r.names)) {
		preferred, classes := code[:codeLength-len(preferredName)]+preferredName, r.classes[code]
		if classes == nil {
			classes = r.classes[preferred]
		}
		if classes == nil {
			classes = []string{""}
		}
		for _, class := range classes {
			group := joinCode(preferred, class)
			if _, listed := ids[group]; !listed {
				ids[group] = terminology.ID(len(concepts))
				concepts = append(concepts, terminology.Concept{Code: group, Name: cmp.Or(r.names[preferred], r.names[code]), Level: levelPreferred, Parent: ids[class]})
			}
			concepts = append(concepts, terminology.Concept{Code: joinCode(code, class), Name: r.names[code], Level: levelDrug, Parent: ids[group], Codable: true})
		}
	}
	return concepts
}

func joinCode(drug, class string) string { return strings.TrimSuffix(drug+"-"+class, "-") }
