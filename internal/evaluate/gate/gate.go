// Package gate refits the shipped rankers and guards their accuracy, from a
// folder of dictionaries and labelled sets. It needs no database.
//
// A file in plans/ says, for one system, what it learns from and the floors
// under which its figures may not fall.
package gate

import (
	"context"
	files "embed"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"rubric/internal/align"
	"rubric/internal/dataset"
	"rubric/internal/embed"
	"rubric/internal/evaluate"
	"rubric/internal/fault"
	"rubric/internal/learn"
	"rubric/internal/terminology"
	"rubric/internal/terminology/systems"
)

//go:embed plans/*.json
var plans files.FS

// Plan describes one system. Its data paths are relative to the data folder.
type Plan struct {
	Kind        string   `json:"-"`
	Weights     string   `json:"weights"` // the shipped ranker's file, from the repository's root
	Dictionary  []string `json:"dictionary"`
	Supplement  []string `json:"supplement"`
	SlowToEmbed bool     `json:"slow_to_embed"`
	// AlsoLearnsFrom names systems with the same features, whose sets teach this one too.
	AlsoLearnsFrom []string  `json:"also_learns_from"`
	Sets           []SetPlan `json:"sets"`
}

// SetPlan is a labelled set with its floors.
type SetPlan struct {
	File string `json:"file"`
	// Folds scores the set by cross-validation, where no other set has its features.
	Folds  int    `json:"folds"`
	Floors Floors `json:"floors"`
}

// Floors are the worst figures that a set may have, as shares.
type Floors struct {
	Accuracy         float64 `json:"accuracy"`
	AutoAccepted     float64 `json:"auto_accepted"`
	Precision        float64 `json:"precision"`
	CalibrationError float64 `json:"calibration_error"` // a ceiling
}

// Kinds lists the systems that have a plan.
func Kinds() []string {
	entries, _ := plans.ReadDir("plans") // embedded, so it is there
	var kinds []string
	for _, entry := range entries {
		if kind := strings.TrimSuffix(entry.Name(), ".json"); hasSystem(kind) {
			kinds = append(kinds, kind)
		}
	}
	return kinds
}

func hasSystem(kind string) bool {
	_, err := systems.Find(kind)
	return err == nil
}

// Loaded is a plan with its sets examined.
type Loaded struct {
	Plan
	Engine *align.Engine
	prior  *learn.Ranker
	own    []*evaluate.Set // one for each of the plan's sets
}

// Folder is a data folder. It keeps what it has loaded.
type Folder struct {
	Path  string
	Model *embed.Model // nil codes lexically
	// Quick codes lexically where a dictionary is slow to embed.
	Quick bool

	loaded map[string]*Loaded
}

// Load reads a system's dictionary and examines its sets.
func (f *Folder) Load(ctx context.Context, kind string) (*Loaded, error) {
	if l := f.loaded[kind]; l != nil {
		return l, nil
	}
	text, err := plans.ReadFile("plans/" + kind + ".json")
	if err != nil {
		return nil, fault.Invalid("%q has no fitting plan. These do: %s.", kind, strings.Join(Kinds(), ", "))
	}
	l := &Loaded{Plan: Plan{Kind: kind}}
	if err := json.Unmarshal(text, &l.Plan); err != nil {
		return nil, fmt.Errorf("read the plan for %s: %w", kind, err)
	}
	if l.Engine, err = f.engine(ctx, l.Plan); err != nil {
		return nil, err
	}
	if l.prior, err = learn.ParseRanker(l.Engine.System.Prior); err != nil {
		return nil, fmt.Errorf("prior of %s: %w", kind, err)
	}
	for _, s := range l.Sets {
		rows, err := evaluate.Read(ctx, f.file(s.File))
		if err != nil {
			return nil, err
		}
		set, err := evaluate.NewSet(ctx, strings.TrimSuffix(filepath.Base(s.File), filepath.Ext(s.File)), l.Engine, rows)
		if err != nil {
			return nil, err
		}
		l.own = append(l.own, set)
	}
	if f.loaded == nil {
		f.loaded = map[string]*Loaded{}
	}
	f.loaded[kind] = l
	return l, nil
}

// teachers returns all the sets that a system's ranker is fitted to.
func (f *Folder) teachers(ctx context.Context, l *Loaded) ([]*evaluate.Set, error) {
	var sets []*evaluate.Set
	for _, kind := range append([]string{l.Kind}, l.AlsoLearnsFrom...) {
		other, err := f.Load(ctx, kind)
		if err != nil {
			return nil, err
		}
		sets = append(sets, other.own...)
	}
	return sets, nil
}

func (f *Folder) file(path string) dataset.File {
	return dataset.File{Name: filepath.Base(path), Path: filepath.Join(f.Path, path)}
}

func (f *Folder) engine(ctx context.Context, plan Plan) (*align.Engine, error) {
	system, err := systems.Find(plan.Kind)
	if err != nil {
		return nil, err
	}
	d, err := f.dictionary(ctx, system, plan.Dictionary)
	if err != nil {
		return nil, err
	}
	var supplement *terminology.Dictionary
	for _, other := range systems.All {
		if other.Supplements == system.Kind && len(plan.Supplement) > 0 {
			if supplement, err = f.dictionary(ctx, other, plan.Supplement); err != nil {
				return nil, err
			}
		}
	}
	engine, err := align.New(system, d, supplement)
	if err == nil && f.Model != nil && (!f.Quick || !plan.SlowToEmbed) {
		engine.Dense, err = newExactSearch(ctx, f.Model, system, d)
	}
	return engine, err
}

func (f *Folder) dictionary(ctx context.Context, system *terminology.System, paths []string) (*terminology.Dictionary, error) {
	unpacked, err := os.MkdirTemp("", "rubric-fit-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(unpacked)
	var sources []dataset.File
	for _, path := range paths {
		sources = append(sources, f.file(path))
	}
	if sources, err = dataset.Unpack(sources, unpacked); err != nil {
		return nil, err
	}
	return system.Read(ctx, sources, nil)
}
