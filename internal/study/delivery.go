package study

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"rubric/internal/account"
	"rubric/internal/catalog"
	"rubric/internal/dataset"
	"rubric/internal/fault"
	"rubric/internal/store"
	"rubric/internal/words"
)

const (
	maxStudyName = 200
	maxDomain    = 20
)

// Delivery is a file on its way into a study.
type Delivery struct {
	File       dataset.File
	Study      string // created if new; if empty, named after the file
	Domain     string // if empty, from the verbatim's column or the dictionary
	Dictionary catalog.Version
	Mapping    Mapping
	Method     *Choice // nil leaves the study's as it is
	// Header is the verbatim column's name where the user gave one, which marks the header row.
	Header string
	// Recode has Rubric code the terms that the sponsor has coded too. A dataset that does so already goes on.
	Recode bool
	// Progress, if set, is told how many rows have been read. An error from it stops the work.
	Progress func(rows int) error
}

// Deliver stores a file's records, collapses them to terms and starts coding
// them: all of that, or nothing. The same file again only resumes the coding.
func (s *Service) Deliver(ctx context.Context, by account.User, in Delivery) (Dataset, error) {
	table, sum, err := in.open(ctx, by)
	if err != nil {
		return Dataset{}, err
	}
	defer table.Close()
	engine, err := s.Catalog.LexicalEngine(ctx, in.Dictionary)
	if err != nil {
		return Dataset{}, err
	}
	content, err := s.Catalog.Content(ctx, in.Dictionary.ID)
	if err != nil {
		return Dataset{}, err
	}
	var d Dataset
	err = s.DB.InTx(ctx, func(tx *store.Tx) error {
		if d, err = destination(ctx, tx, by, in); err != nil {
			return err
		}
		if err := d.RequireTerms(); err != nil {
			return err
		}
		c := &collapser{dataset: d.ID, in: in, rules: engine.Rules, sponsor: newSponsorReader(table.Meta, in, content)}
		if err := receive(ctx, tx, by, d, sum, table, c); err != nil {
			return err
		}
		if d, err = hold(ctx, tx, by.ID, d.ID); err != nil {
			return err
		}
		if in.Recode && !d.Recode {
			if err := setRecode(ctx, tx, by, d, true); err != nil {
				return err
			}
		}
		if err := keepSponsorCodes(ctx, tx, d); err != nil {
			return err
		}
		if err := in.Method.apply(ctx, tx, by, d.StudyID); err != nil {
			return err
		}
		return startRun(ctx, tx, by, d)
	})
	return d, err
}

// open opens the delivery's file and returns its checksum too.
func (in *Delivery) open(ctx context.Context, by account.User) (*dataset.Table, string, error) {
	if err := by.Require(account.Lead); err != nil {
		return nil, "", err
	}
	table, err := dataset.Open(ctx, in.File, in.options())
	if err != nil {
		return nil, "", err
	}
	sum, err := fileChecksum(in.File)
	if err == nil {
		err = in.complete(table.Meta, sum)
	}
	if err != nil {
		table.Close()
	}
	return table, sum, err
}

func fileChecksum(file dataset.File) (string, error) {
	f, err := os.Open(file.Path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, f)
	return hex.EncodeToString(hash.Sum(nil)), err
}

// complete checks what the user chose, and fills in the rest.
func (in *Delivery) complete(meta dataset.Meta, sum string) error {
	if err := in.Mapping.Check(in.File.Name, meta); err != nil {
		return err
	}
	if in.Mapping.Verbatim == 0 {
		return fault.Invalid("%s has no column named %s. Say which column holds the text to code.",
			in.File.Name, strings.Join(verbatimColumns, ", "))
	}
	usual := "TERMS"
	if domains := in.Dictionary.System.Domains; len(domains) > 0 {
		usual = domains[0]
	}
	in.Domain = strings.ToUpper(cmp.Or(words.Squeeze(in.Domain), in.Mapping.Domain(meta), usual))
	if in.Study = words.Squeeze(in.Study); in.Study == "" {
		// Every trial has a cm.xpt. The suffix keeps them apart, yet is the same for the same request.
		request := sha256.Sum256(fmt.Append(nil, sum, in.Mapping, in.Dictionary.ID))
		in.Study = fmt.Sprintf("%.100s %x", filepath.Base(in.File.Name), request[:4])
	}
	if utf8.RuneCountInString(in.Study) > maxStudyName || utf8.RuneCountInString(in.Domain) > maxDomain {
		return fault.Invalid("A study's name has at most %d characters, and a domain at most %d.", maxStudyName, maxDomain)
	}
	return nil
}

// destination finds or creates the study and the dataset that a delivery goes to.
func destination(ctx context.Context, tx *store.Tx, by account.User, in Delivery) (Dataset, error) {
	if err := tx.HoldImports(ctx, in.Study); err != nil {
		return Dataset{}, err
	}
	study, err := tx.StudyByName(ctx, in.Study)
	if store.Missing(err) {
		study, err = addStudy(ctx, tx, by, in)
	}
	if err != nil {
		return Dataset{}, err
	}
	if _, err := tx.Study(ctx, study.ID, by.ID); store.Missing(err) {
		return Dataset{}, fault.Forbidden("A study that you do not belong to has the name %q. Choose another, or ask its lead to add you.", in.Study)
	} else if err != nil {
		return Dataset{}, err
	}
	if study.Sample != in.Dictionary.Sample {
		return Dataset{}, fault.Conflict("Sample and imported dictionaries never mix in one study, so %s cannot use %s. Choose another study name.", study.Name, in.Dictionary.Title())
	}
	row, err := tx.DatasetByDomain(ctx, study.ID, in.Domain)
	if store.Missing(err) {
		row, err = NewDataset(ctx, tx, study.ID, in.Domain, in.Dictionary)
	}
	if err != nil {
		return Dataset{}, err
	}
	d, err := oneDataset(ctx, tx.Queries, by.ID, row.ID)
	if err != nil {
		return d, err
	}
	return d, in.suits(d)
}

func (in Delivery) suits(d Dataset) error {
	if d.DictionaryID != in.Dictionary.ID {
		return fault.Conflict("%s is coded to %s, not %s. Deliver it with that version, move the dataset to the other first, or use another study name.",
			d.Title(), d.Dictionary.Ref(), in.Dictionary.Ref())
	}
	return nil
}

func addStudy(ctx context.Context, tx *store.Tx, by account.User, in Delivery) (store.Study, error) {
	study, err := tx.AddStudy(ctx, in.Study, in.Dictionary.Sample)
	if err == nil && by.ID != 0 {
		_, err = tx.AddMember(ctx, study.ID, by.ID)
	}
	return study, err
}

// is reports whether the delivery is this file, read this way.
func (s Stored) is(sum string, mapping Mapping) bool {
	return s.Checksum == sum && s.Mapping == mapping
}

// receive stores a table as the dataset's current delivery, unless it is that already.
func receive(ctx context.Context, tx *store.Tx, by account.User, d Dataset, sum string, table *dataset.Table, c *collapser) error {
	in := c.in
	var present *Stored
	if d.DeliveryID != nil {
		stored, err := Present(ctx, tx.Queries, d)
		if present = &stored; err != nil || stored.is(sum, in.Mapping) {
			return err
		}
	}
	if err := c.prepare(ctx, tx, present, table.Meta); err != nil {
		return err
	}
	mapping, err := json.Marshal(in.Mapping)
	if err != nil {
		return err
	}
	id, err := tx.AddDelivery(ctx, store.AddDeliveryParams{
		DatasetID: d.ID, FileName: in.File.Name, Checksum: sum, Mapping: mapping, DeliveredBy: by.Name,
	})
	if err != nil {
		return err
	}
	records, err := c.store(ctx, tx, id, table)
	if err != nil {
		return err
	}
	if records == 0 {
		return fault.Invalid("%s has column names but no rows.", in.File.Name)
	}
	meta, err := json.Marshal(table.Meta) // some formats know their types only at the end
	if err != nil {
		return err
	}
	if c.changes != nil {
		c.changes.pair()
	}
	// Only now is the study held, so that coders keep working while a large file loads.
	if held, err := hold(ctx, tx, by.ID, d.ID); err != nil {
		return err
	} else if err := in.suits(held); err != nil {
		return err
	}
	if err := c.count(ctx, tx); err != nil {
		return err
	}
	if err := tx.AdoptDelivery(ctx, records, meta, id); err != nil {
		return err
	}
	change := d.Change("deliver")
	if c.changes != nil {
		change.Detail = c.changes.Changes
		if err := c.changes.carryOverrides(ctx, tx, *d.DeliveryID, id); err != nil {
			return err
		}
	}
	change.Before = map[string]any{"delivery": d.DeliveryID}
	change.After = map[string]any{
		"delivery": id, "file": in.File.Name, "checksum": sum, "records": records, "terms": len(c.terms), "dictionary": d.Dictionary.Ref(),
	}
	_, err = tx.Log(ctx, by.Actor, change)
	return err
}
