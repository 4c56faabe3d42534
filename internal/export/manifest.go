package export

import (
	"cmp"
	"context"
	"encoding/hex"
	"maps"
	"slices"
	"time"

	"rubric/internal/terminology"
)

// ManifestName is the manifest's name among an export's files.
const ManifestName = "manifest.json"

// Manifest says what an export holds and how it came about.
type Manifest struct {
	Export  int64     `json:"export"`
	Created time.Time `json:"created"`
	By      string    `json:"by"`
	Format  string    `json:"format"`
	Layout  Layout    `json:"layout"`
	Files   []File    `json:"files"`
}

// File describes one domain's file.
type File struct {
	Name               string `json:"name"`
	SHA256             string `json:"sha256"`
	Bytes              int64  `json:"bytes"`
	Rows               int64  `json:"rows"`
	Domain             string `json:"domain"`
	Dictionary         string `json:"dictionary"`
	DictionaryChecksum string `json:"dictionary_checksum"`
	Sample             bool   `json:"sample_dictionary,omitempty"`
	// Records counts them by state. Those with no verbatim are "blank".
	Records map[string]int64 `json:"records"`
	Open    int64            `json:"open_records"`
	Sources []Source         `json:"sources"`
	Changes []Change         `json:"changes,omitempty"`
	Notes   []string         `json:"notes,omitempty"`
}

// Source is one study's part of a file.
type Source struct {
	Study      string   `json:"study"`
	File       string   `json:"file"`
	SHA256     string   `json:"sha256"`
	Records    int32    `json:"records"`
	Dictionary string   `json:"dictionary"`
	Level      string   `json:"coding_level"`
	Threshold  float64  `json:"threshold_bits"`
	Recode     bool     `json:"sponsor_codes_recoded"`
	Engines    []Engine `json:"engines"`
	// The end of the study's audit trail when the export was made.
	AuditPosition int64  `json:"audit_position"`
	AuditHash     string `json:"audit_hash"`
}

// Engine is a snapshot that made some of a source's predictions.
type Engine struct {
	ID             int64  `json:"snapshot"`
	Release        string `json:"rubric"`
	EmbeddingModel string `json:"embedding_model,omitempty"`
	LanguageModel  string `json:"language_model,omitempty"`
	LearnedTo      int64  `json:"learned_to_event"`
	Ranker         string `json:"ranker"`
	Supplement     string `json:"registers,omitempty"`
}

// Change is a code that the pool's dictionary version changes.
type Change struct {
	Study string `json:"study"`
	terminology.Fate
	Records int64 `json:"records"`
}

// Open counts the records that are still open, in all the files.
func (m Manifest) Open() (records int64) {
	for _, f := range m.Files {
		records += f.Open
	}
	return records
}

func (f *filing) describeSources(ctx context.Context) error {
	for i, m := range f.members {
		source := Source{
			Study: m.Study.Name, File: m.delivery.FileName, SHA256: m.delivery.Checksum, Records: m.delivery.Records,
			Dictionary: m.Dictionary.Ref(), Level: m.Dictionary.System.Levels[m.Level].Name, Threshold: m.Threshold, Recode: m.Recode, Engines: []Engine{},
		}
		engines, err := f.tx.DatasetEngines(ctx, m.ID)
		if err != nil {
			return err
		}
		for _, engine := range engines {
			source.Engines = append(source.Engines, Engine(engine))
		}
		last, err := f.tx.LastEventOfStudy(ctx, m.StudyID)
		if err != nil {
			return err
		}
		source.AuditPosition, source.AuditHash = last.Position, hex.EncodeToString(last.Hash)
		f.Sources, f.Changes = append(f.Sources, source), append(f.Changes, f.coders[i].changes(m.Study.Name)...)
	}
	return nil
}

func (c *coder) changes(study string) []Change {
	records := map[terminology.Fate]int64{}
	for _, k := range c.codings {
		for _, fate := range k.fates {
			if fate.Change != terminology.Unchanged && k.records > 0 {
				records[fate] += k.records
			}
		}
	}
	var changes []Change
	for _, fate := range slices.SortedFunc(maps.Keys(records), func(a, b terminology.Fate) int { return cmp.Compare(a.Code, b.Code) }) {
		changes = append(changes, Change{study, fate, records[fate]})
	}
	return changes
}
