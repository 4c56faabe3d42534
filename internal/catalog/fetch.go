package catalog

import (
	"context"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"rubric/internal/account"
	"rubric/internal/dataset"
	"rubric/internal/fault"
	"rubric/internal/install"
	"rubric/internal/terminology"
	"rubric/internal/terminology/systems"
)

func fetchable(by account.User, kind string) (*terminology.System, error) {
	if err := by.Require(account.Lead); err != nil {
		return nil, err
	}
	system, err := systems.Find(kind)
	if err == nil && system.Sources == nil {
		return nil, fault.Invalid("%s is not published openly, so Rubric cannot fetch it. Import your copy with: rubric dict import %s PATH", system.Title, system.Kind)
	}
	return system, err
}

// QueueFetch has a worker fetch an open dictionary. It is an import with no files.
func (c *Catalog) QueueFetch(ctx context.Context, by account.User, kind string) error {
	system, err := fetchable(by, kind)
	if err != nil {
		return err
	}
	return c.queue(ctx, by, system, "", []int64{})
}

// Fetch downloads an open dictionary from its publishers, and imports it.
func (c *Catalog) Fetch(ctx context.Context, by account.User, kind string, report Report) (Version, error) {
	system, err := fetchable(by, kind)
	if err != nil {
		return Version{}, err
	}
	dir, err := os.MkdirTemp("", "rubric-fetch-")
	if err != nil {
		return Version{}, err
	}
	defer os.RemoveAll(dir)
	var files []dataset.File
	var addresses []string
	for i, source := range system.Sources {
		if err := report(Progress{Stage: "Downloading", Done: i, Total: len(system.Sources)}); err != nil {
			return Version{}, err
		}
		address, file := source.URL, dataset.File{Name: source.Name, Path: filepath.Join(dir, source.Name)}
		if c.Mirror != "" {
			address = strings.TrimSuffix(c.Mirror, "/") + "/" + source.Name
		}
		if err := install.Download(ctx, address, file.Path); ctx.Err() != nil {
			return Version{}, ctx.Err()
		} else if err != nil {
			return Version{}, byHand(system, "Rubric could not download "+shown(address)+": "+cause(err)+".")
		}
		files, addresses = append(files, file), append(addresses, shown(address))
	}
	v, err := c.Import(ctx, by, kind, "", files, report)
	if fault.Is(err, fault.KindInvalid) {
		err = byHand(system, "What came from "+strings.Join(addresses, " and ")+" cannot be used. "+fault.From(err).Message)
	}
	return v, err
}

func byHand(system *terminology.System, problem string) error {
	return fault.Invalid("%s Download the files in a browser, then upload them here or run: rubric dict import %s PATH...", problem, system.Kind)
}

// shown hides the password that a mirror's address may hold.
func shown(address string) string {
	if parsed, err := url.Parse(address); err == nil {
		return parsed.Redacted()
	}
	return "the mirror"
}

func cause(err error) string {
	if errors.Is(err, fs.ErrNotExist) {
		return "there is no such file, so its publisher may have moved it"
	}
	return strings.TrimSpace(err.Error()[strings.LastIndex(err.Error(), ": ")+1:])
}
