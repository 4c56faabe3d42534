// Package catalog keeps dictionary versions in Postgres and builds the engines
// that code to them. What it holds in memory is only a cache.
package catalog

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"rubric/internal/align"
	"rubric/internal/fault"
	"rubric/internal/learn"
	"rubric/internal/store"
	"rubric/internal/terminology"
	"rubric/internal/terminology/systems"
)

// Catalog is the dictionaries of one database.
type Catalog struct {
	// Mirror, if set, is the address of a folder that Fetch asks instead of the publishers.
	Mirror string

	db     *store.DB
	model  *lazyModel
	remote sync.Mutex

	contents *Cache[int64, *terminology.Dictionary]
	engines  *Cache[pairing, *align.Engine]
	finders  *Cache[int64, *finder]
	searches *searches
	archives *Cache[string, *learn.Archive]
	rankers  *Cache[int64, *learn.Ranker]
}

// pairing is a dictionary with its supplement, which is 0 if there is none.
type pairing struct{ dictionary, supplement int64 }

// New returns a catalog that embeds with the named model. With "" it codes lexically.
func New(db *store.DB, embeddingModel string) *Catalog {
	return &Catalog{
		db: db, model: newLazyModel(embeddingModel),
		contents: NewCache[int64, *terminology.Dictionary](),
		engines:  NewCache[pairing, *align.Engine](),
		finders:  NewCache[int64, *finder](),
		searches: newSearches(),
		archives: NewCache[string, *learn.Archive](),
		rankers:  NewCache[int64, *learn.Ranker](),
	}
}

// Close frees the embedding model.
func (c *Catalog) Close() { c.model.close() }

// Version is a stored dictionary version.
type Version struct {
	store.Dictionary
	System *terminology.System
}

// VersionOf adds the system to a stored row.
func VersionOf(row store.Dictionary) (Version, error) {
	system, err := systems.Find(row.Kind)
	return Version{row, system}, err
}

// Ref is the version as it is typed on the command line: atc@2026.
func (v Version) Ref() string { return v.Kind + "@" + v.Version }

// Title is the version as pages name it.
func (v Version) Title() string { return v.System.Title + " " + v.Version }

// Versions lists the stored versions: imported before sample, newest first within a kind.
func (c *Catalog) Versions(ctx context.Context) ([]Version, error) {
	rows, err := c.db.Dictionaries(ctx)
	if err != nil {
		return nil, err
	}
	versions := make([]Version, len(rows))
	for i, row := range rows {
		if versions[i], err = VersionOf(row); err != nil {
			return nil, err
		}
	}
	return versions, nil
}

// Version returns the version with an id.
func (c *Catalog) Version(ctx context.Context, id int64) (Version, error) {
	row, err := c.db.Dictionary(ctx, id)
	if err != nil {
		return Version{}, store.Found(err, "dictionary")
	}
	return VersionOf(row)
}

// Resolve finds KIND[@VERSION]. Without a version it takes the last imported;
// failing that a supplement, such as the registers for ATC; and only then the sample.
func (c *Catalog) Resolve(ctx context.Context, ref string) (Version, error) {
	kind, name, pinned := strings.Cut(ref, "@")
	system, err := systems.Find(kind)
	if err != nil {
		return Version{}, err
	}
	versions, err := c.Versions(ctx)
	if err != nil {
		return Version{}, err
	}
	for _, v := range versions {
		if v.System == system && !v.Sample && (!pinned || strings.EqualFold(v.Version, name)) {
			return v, nil
		}
	}
	if v, ok := supplementOf(system, versions); ok && !pinned {
		return v, nil
	}
	if system.Sample != nil && (!pinned || name == sampleVersion) {
		return c.Sample(ctx, system)
	}
	return Version{}, fault.NotFound("%s has not been imported. Load it with: rubric dict import %s PATH", ref, system.Kind)
}

func supplementOf(system *terminology.System, versions []Version) (Version, bool) {
	i := slices.IndexFunc(versions, func(v Version) bool { return v.System.Supplements == system.Kind })
	if i < 0 {
		return Version{}, false
	}
	return versions[i], true
}

// Content returns a version's concepts.
func (c *Catalog) Content(ctx context.Context, id int64) (*terminology.Dictionary, error) {
	return c.contents.Get(ctx, id, func(ctx context.Context) (*terminology.Dictionary, error) {
		version, err := c.Version(ctx, id)
		if err != nil {
			return nil, err
		}
		rows, err := c.db.Concepts(ctx, id)
		if err != nil {
			return nil, err
		}
		concepts := make([]terminology.Concept, len(rows))
		for i, r := range rows {
			concepts[i] = terminology.Concept{
				Code: r.Code, Name: r.Name, Level: int(r.Level), Parent: terminology.ID(r.Parent), Codable: r.Codable, Names: r.Names,
			}
			if r.Facts != nil {
				if err := json.Unmarshal(r.Facts, &concepts[i].Facts); err != nil {
					return nil, fmt.Errorf("read concept %d of dictionary %d: %w", i, id, err)
				}
			}
		}
		parts, err := c.db.Annexes(ctx, id)
		if err != nil {
			return nil, err
		}
		annex := map[string][]byte{}
		for _, part := range parts {
			annex[part.Name] = part.Data
		}
		return terminology.NewDictionary(version.Version, concepts, annex)
	})
}
