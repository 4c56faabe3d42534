package main

import (
	"os"
	"path/filepath"
	"strings"

	"rubric/internal/dataset"
	"rubric/internal/terminology"
	"rubric/internal/terminology/icd10cm"
	"rubric/internal/terminology/systems"
)

// dictionary is files that Rubric imports, and the names in them, which the peer indexes.
type dictionary struct {
	title    string
	system   *terminology.System
	files    []string
	products string // a folder of registers, or ""
	style    style

	content *terminology.Dictionary
	names   []name
}

func (b *bench) atc() *dictionary {
	return b.read(&dictionary{
		title: "ATC with all registers", system: must(systems.Find("atc")), style: drugStyle,
		files: []string{filepath.Join(b.data, "atc/atc-2026.csv")}, products: filepath.Join(b.data, "products"),
	})
}

func (b *bench) icd() *dictionary {
	d := &dictionary{title: "ICD-10-CM", system: must(systems.Find("icd10cm")), style: conditionStyle}
	for _, file := range []string{"2025-codes.zip", "2025-index.zip", "2021-tabular.zip"} {
		d.files = append(d.files, filepath.Join(b.data, "icd10cm", file))
	}
	return b.read(d)
}

func (b *bench) meddra() *dictionary {
	return b.read(&dictionary{
		title: "MedDRA at its real size", system: must(systems.Find("meddra")), style: conditionStyle,
		files: []string{b.writeMedDRA(wordings(b.icd()))},
	})
}

// wordings returns ICD-10-CM's names with the paths through its index.
func wordings(icd *dictionary) []name {
	names := icd.names
	var walk func(path string, terms []*icd10cm.Term)
	walk = func(path string, terms []*icd10cm.Term) {
		for _, t := range terms {
			first, _, _ := strings.Cut(t.Title, ",")
			if t.Code != "" {
				names = append(names, name{path + first, t.Code[:min(len(t.Code), 6)]})
			}
			walk(path+first+" ", t.Terms)
		}
	}
	walk("", must(icd10cm.IndexOf(icd.content)).Diseases)
	return names
}

// read fills in the names with Rubric's own readers, so that both sides search the same ones.
func (b *bench) read(d *dictionary) *dictionary {
	d.content = b.content(d.system, d.files...)
	var products *terminology.Dictionary
	if d.products != "" {
		products = b.content(must(systems.Find("products")), d.products)
	}
	seen := map[name]bool{}
	for _, n := range must(d.system.Rules(d.content, products)).Names() {
		code := d.scored(n.Concept)
		if key := (name{strings.ToLower(n.Text), code}); strings.TrimSpace(n.Text) != "" && !seen[key] {
			seen[key], d.names = true, append(d.names, name{n.Text, code})
		}
	}
	return d
}

func (b *bench) content(system *terminology.System, paths ...string) *terminology.Dictionary {
	dir := must(os.MkdirTemp(b.work, "unpacked-"))
	defer os.RemoveAll(dir)
	var files []dataset.File
	for _, path := range paths {
		files = append(files, dataset.File{Name: path, Path: path})
	}
	return must(system.Read(b.ctx, must(dataset.Unpack(files, dir)), nil))
}

// scored returns the code by which a concept is scored: ATC level 4, the PT, the whole ICD code.
func (d *dictionary) scored(id terminology.ID) string {
	if id == terminology.None {
		return ""
	}
	return d.content.Concepts[d.content.At(id, d.system.ScoringLevel)].Code
}

// load imports the dictionary and returns what that took. Loading it again does nothing.
func (b *bench) load(d *dictionary) cost {
	c := b.rubric(append([]string{"dict", "import", d.system.Kind, "--version", "bench"}, d.files...)...)
	if d.products != "" {
		c.time += b.rubric("dict", "import", "products", "--version", "bench", d.products).time
	}
	return c
}
