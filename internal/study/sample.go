package study

import (
	"context"
	"embed"
	"os"
	"path/filepath"
	"slices"

	"rubric/internal/account"
	"rubric/internal/dataset"
	"rubric/internal/fault"
	"rubric/internal/store"
	"rubric/internal/terminology/systems"
)

//go:embed samples
var sampleFiles embed.FS

// Sample is a small, model-written study that ships with Rubric.
type Sample struct {
	File  string
	Title string
	Kind  string // of its dictionary
}

// Samples lists the sample studies.
var Samples = []Sample{
	{"cm.csv", "Sample medications", "atc"},
	{"ae.csv", "Sample adverse events", "meddra"},
}

// LoadSample delivers a sample study on its sample dictionary.
func (s *Service) LoadSample(ctx context.Context, by account.User, file string) (Dataset, error) {
	if err := by.Require(account.Lead); err != nil {
		return Dataset{}, err
	}
	at := slices.IndexFunc(Samples, func(s Sample) bool { return s.File == file })
	if at < 0 {
		return Dataset{}, fault.NotFound("There is no such sample.")
	}
	in := Delivery{Study: Samples[at].Title}
	system, err := systems.Find(Samples[at].Kind)
	if err != nil {
		return Dataset{}, err
	}
	if in.Dictionary, err = s.Catalog.Sample(ctx, system); err != nil {
		return Dataset{}, err
	}
	dir, err := os.MkdirTemp("", "rubric-sample-")
	if err != nil {
		return Dataset{}, err
	}
	defer os.RemoveAll(dir)
	if err := os.CopyFS(dir, sampleFiles); err != nil {
		return Dataset{}, err
	}
	in.File = dataset.File{Name: file, Path: filepath.Join(dir, "samples", file)}
	preview, err := Look(ctx, in.File, "")
	if err != nil {
		return Dataset{}, err
	}
	in.Mapping = preview.Mapping
	if loaded, err := s.DB.StudyByName(ctx, in.Study); err == nil {
		if _, err := s.Study(ctx, by, loaded.ID); err != nil {
			in.Study += " (" + by.Name + ")" // another lead's copy stays with its members
		}
	} else if !store.Missing(err) {
		return Dataset{}, err
	}
	return s.Deliver(ctx, by, in)
}
