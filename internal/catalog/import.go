package catalog

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"rubric/internal/account"
	"rubric/internal/dataset"
	"rubric/internal/fault"
	"rubric/internal/store"
	"rubric/internal/terminology"
	"rubric/internal/terminology/systems"
	"rubric/internal/words"
)

const (
	sampleVersion = "sample"
	maxVersion    = 60
)

// Progress is how far an import has come. Total is 0 where a stage cannot be counted.
type Progress struct {
	Stage       string
	Done, Total int
}

// Report receives progress. An error from it stops the import.
type Report func(Progress) error

func silently(Progress) error { return nil }

// Import loads a dictionary version from files, folders or zips: all of it or
// nothing. The same content again changes nothing. If name is empty, the
// version is what the files state, or else today's date.
func (c *Catalog) Import(ctx context.Context, by account.User, kind, name string, files []dataset.File, report Report) (Version, error) {
	if err := by.Require(account.Lead); err != nil {
		return Version{}, err
	}
	if report == nil {
		report = silently
	}
	system, err := systems.Find(kind)
	if err != nil {
		return Version{}, err
	}
	c.model.start()
	if err := report(Progress{Stage: "Reading files"}); err != nil {
		return Version{}, err
	}
	versions, err := c.Versions(ctx)
	if err != nil {
		return Version{}, err
	}
	versions = slices.DeleteFunc(versions, func(v Version) bool { return v.System != system || v.Sample })
	content, err := c.read(ctx, system, files, versions)
	if err != nil {
		return Version{}, err
	}
	sum := checksum(content)
	name = words.Squeeze(cmp.Or(name, content.Version))
	for _, v := range versions {
		if v.Checksum == sum && (name == "" || strings.EqualFold(v.Version, name)) {
			return v, nil
		}
	}
	if name, err = versionName(system, name, sum, versions); err != nil {
		return Version{}, err
	}
	return c.add(ctx, by.Actor, system, name, content, sum, report)
}

func (c *Catalog) read(ctx context.Context, system *terminology.System, files []dataset.File, versions []Version) (*terminology.Dictionary, error) {
	dir, err := os.MkdirTemp("", "rubric-dictionary-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if files, err = dataset.Unpack(files, dir); err != nil {
		return nil, err
	}
	var previous *terminology.Dictionary
	if system.Supplements != "" && len(versions) > 0 {
		if previous, err = c.Content(ctx, versions[0].ID); err != nil {
			return nil, err
		}
	}
	return system.Read(ctx, files, previous)
}

func checksum(d *terminology.Dictionary) string {
	hash := sha256.New()
	encoder := json.NewEncoder(hash) // neither the values nor the hash can make it fail
	for _, concept := range d.Concepts {
		_ = encoder.Encode(concept)
	}
	_ = encoder.Encode(d.Annex)
	return hex.EncodeToString(hash.Sum(nil))
}

// versionName checks the name of a new version, or makes one up.
func versionName(system *terminology.System, name, sum string, versions []Version) (string, error) {
	taken := func(name string) bool {
		return slices.ContainsFunc(versions, func(v Version) bool { return strings.EqualFold(v.Version, name) })
	}
	switch {
	case name == "":
		if name = time.Now().Format(time.DateOnly); taken(name) {
			name += "-" + sum[:6]
		}
	case strings.EqualFold(name, sampleVersion) || utf8.RuneCountInString(name) > maxVersion:
		return "", fault.Invalid("A version's name has at most %d characters, and cannot be %q.", maxVersion, sampleVersion)
	case taken(name):
		return "", errVersionTaken(system, name)
	}
	return name, nil
}

func errVersionTaken(system *terminology.System, name string) error {
	return fault.Conflict("%s %s is already loaded, with other content. A loaded version never changes, so give these files another version name.", system.Title, name)
}

func (c *Catalog) add(ctx context.Context, by store.Actor, system *terminology.System, name string, content *terminology.Dictionary, sum string, report Report) (Version, error) {
	if err := report(Progress{Stage: "Loading the embedding model"}); err != nil {
		return Version{}, err
	}
	model, err := c.model.wait(ctx)
	if err != nil {
		return Version{}, err
	}
	if system.Supplements != "" {
		model = nil // a supplement is embedded only if it has to stand in
	}
	m := meaningsOf(system, content)
	if model != nil {
		if err := c.embedMissing(ctx, model, m, report); err != nil {
			return Version{}, err
		}
	}
	if err := report(Progress{Stage: "Storing and indexing"}); err != nil {
		return Version{}, err
	}
	var v Version
	err = c.db.InTx(ctx, func(tx *store.Tx) error {
		if v, err = save(ctx, tx, by, system, name, content, sum); store.Missing(err) {
			return errVersionTaken(system, name)
		} else if err != nil {
			return err
		}
		if model != nil {
			if err := buildVectors(ctx, tx, v.ID, model, m); err != nil {
				return err
			}
		}
		_, err = tx.Log(ctx, by, store.Change{
			Kind: "import-dictionary", After: map[string]any{"dictionary": v.Ref(), "checksum": sum, "codes": v.Codes},
		})
		return err
	})
	return v, err
}

// save stores a version. It finds no row if the name is taken.
func save(ctx context.Context, tx *store.Tx, by store.Actor, system *terminology.System, name string, content *terminology.Dictionary, sum string) (Version, error) {
	codes := int32(0)
	for _, concept := range content.Concepts {
		if concept.Codable {
			codes++
		}
	}
	row, err := tx.AddDictionary(ctx, store.AddDictionaryParams{
		Kind: system.Kind, Version: name, Sample: name == sampleVersion, Checksum: sum, Codes: codes, ImportedBy: by.Name,
	})
	if err != nil {
		return Version{}, err
	}
	rows := make([]store.AddConceptsParams, len(content.Concepts))
	for i, concept := range content.Concepts {
		rows[i] = store.AddConceptsParams{
			DictionaryID: row.ID, ID: int32(i), Code: concept.Code, Name: concept.Name, Level: int16(concept.Level),
			Parent: int32(concept.Parent), Codable: concept.Codable, Names: concept.Names,
		}
		if len(concept.Facts) > 0 {
			if rows[i].Facts, err = json.Marshal(concept.Facts); err != nil {
				return Version{}, err
			}
		}
	}
	if _, err := tx.AddConcepts(ctx, rows); err != nil {
		return Version{}, err
	}
	for part, data := range content.Annex {
		if err := tx.AddAnnex(ctx, row.ID, part, data); err != nil {
			return Version{}, err
		}
	}
	return Version{row, system}, nil
}

// Sample returns a system's sample dictionary, storing it on first use.
func (c *Catalog) Sample(ctx context.Context, system *terminology.System) (Version, error) {
	versions, err := c.Versions(ctx)
	if err != nil {
		return Version{}, err
	}
	if i := slices.IndexFunc(versions, func(v Version) bool { return v.System == system && v.Sample }); i >= 0 {
		return versions[i], nil
	}
	content, err := system.Sample()
	if err != nil {
		return Version{}, err
	}
	err = c.db.InTx(ctx, func(tx *store.Tx) error {
		_, err := save(ctx, tx, store.Actor{Name: store.Machine}, system, sampleVersion, content, checksum(content))
		return err
	})
	if err != nil && !store.Missing(err) {
		return Version{}, err
	}
	return c.Sample(ctx, system)
}
