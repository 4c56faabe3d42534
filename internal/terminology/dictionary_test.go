package terminology

import (
	"slices"
	"testing"
)

func TestHierarchy(t *testing.T) {
	d, err := NewDictionary("1", []Concept{
		{Code: "S", Level: 0, Parent: None},
		{Code: "A1.0", Level: 1, Parent: 0},
		{Code: "A1.0", Level: 2, Parent: 1},
	}, nil)
	if err != nil {
		t.Fatal(err)
	}
	if id := d.Find(" a10 "); id != 2 {
		t.Errorf("a shared code gave concept %d, not the lowest", id)
	}
	if d.Find("B") != None || d.At(2, 0) != 0 || d.At(1, 2) != 1 {
		t.Error("Find or At is wrong")
	}
	if !slices.Equal(d.Path(2), []ID{0, 1, 2}) || !slices.Equal(d.Children(None), []ID{0}) {
		t.Error("Path or Children is wrong")
	}
}

func TestACycleIsRefused(t *testing.T) {
	if _, err := NewDictionary("1", []Concept{{Code: "A", Parent: 1}, {Code: "B", Parent: 0}}, nil); err == nil {
		t.Error("no error")
	}
}
