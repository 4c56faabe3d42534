package notes_test

import (
	"testing"

	"rubric/internal/align"
	"rubric/internal/dataset"
	"rubric/internal/notes"
	"rubric/internal/notes/notefile"
	"rubric/internal/terminology"
	"rubric/internal/terminology/icd10cm"
	"rubric/internal/terminology/icd10pcs"
	"rubric/internal/testbed"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func sharedFile(t testing.TB, path string) dataset.File {
	return dataset.File{Name: path, Path: testbed.Shared(t, "data/"+path)}
}

func published(t testing.TB, system *terminology.System, paths ...string) *terminology.Dictionary {
	var files []dataset.File
	for _, path := range paths {
		files = append(files, sharedFile(t, path))
	}
	return must(system.Read(t.Context(), must(dataset.Unpack(files, t.TempDir())), nil))
}

func libraryOf(diagnoses, procedures *terminology.Dictionary) *notes.Library {
	return must(notes.NewLibrary(
		notes.Volume{System: icd10cm.System, Dictionary: diagnoses, Engine: must(align.New(icd10cm.System, diagnoses, nil))},
		notes.Volume{System: icd10pcs.System, Dictionary: procedures},
	))
}

// library2018 has the codes that CodiEsp uses.
func library2018(t testing.TB) *notes.Library {
	return libraryOf(
		published(t, icd10cm.System, "icd10cm/2018-codes.zip", "icd10cm/2025-index.zip", "icd10cm/2021-tabular.zip"),
		published(t, icd10pcs.System, "icd10pcs/2018-codes.zip", "icd10pcs/2025-tables-index.zip"))
}

func library2025(t testing.TB) *notes.Library {
	return libraryOf(
		published(t, icd10cm.System, "icd10cm/2025-codes.zip", "icd10cm/2025-index.zip", "icd10cm/2021-tabular.zip"),
		published(t, icd10pcs.System, "icd10pcs/2025-tables-index.zip"))
}

func sharedLessons(t testing.TB, prefix string) []notes.Lesson {
	lessons, remarks, err := notefile.Lessons(t.Context(), sharedFile(t, "notes/"+prefix+"notes.csv"), sharedFile(t, "notes/"+prefix+"labels.csv"))
	if err != nil {
		t.Fatal(err)
	}
	t.Log(remarks)
	return lessons
}
