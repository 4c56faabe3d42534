package catalog

import (
	"regexp"
	"slices"
	"strconv"
)

// Continues reports whether codes can be carried between two versions.
func (v Version) Continues(other Version) bool {
	return v.System.Family() == other.System.Family() && v.Sample == other.Sample
}

var digits = regexp.MustCompile(`\d+`)

// Newer orders versions by the numbers in their names, as an old one may be
// imported late. A supplement that stands in is older than any.
func (v Version) Newer(other Version) bool {
	if v.System != other.System {
		return v.System.Supplements == ""
	}
	numbers := func(name string) (all []int) {
		for _, run := range digits.FindAllString(name, -1) {
			n, _ := strconv.Atoi(run)
			all = append(all, n)
		}
		return all
	}
	if order := slices.Compare(numbers(v.Version), numbers(other.Version)); order != 0 {
		return order > 0
	}
	return v.ID > other.ID
}
