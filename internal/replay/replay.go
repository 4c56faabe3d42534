// Package replay measures interactive learning. A simulated coder works
// through a labelled file, by the same use cases as a person, once with
// learning off and once with it on.
package replay

import (
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"

	"rubric/internal/account"
	"rubric/internal/app"
	"rubric/internal/catalog"
	"rubric/internal/dataset"
	"rubric/internal/evaluate"
	"rubric/internal/jobs"
	"rubric/internal/review"
	"rubric/internal/store"
	"rubric/internal/study"
	"rubric/internal/terminology"
)

// patience is how many wrong suggestions the coder rejects before searching.
const patience = 3

// Run replays the rows in an order that the seed shuffles. It leaves two
// studies and their lessons behind, so a should be a Scratch.
func Run(ctx context.Context, a *app.App, v catalog.Version, rows []evaluate.Row, seed uint64) (Report, error) {
	rows = slices.Clone(rows)
	rand.New(rand.NewPCG(seed, 0)).Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	c := &coder{App: a, user: account.SystemUser(), rows: rows}
	datasets, err := c.deliver(ctx, v, "Learning off", "Learning on")
	if err != nil {
		return Report{}, err
	}
	report := Report{Seed: seed, Level: v.System.Levels[v.System.ScoringLevel].Name}
	if report.Off, err = c.work(ctx, datasets[0], false); err != nil {
		return Report{}, err
	}
	report.On, err = c.work(ctx, datasets[1], true)
	return report, err
}

// coder knows each row's right answer.
type coder struct {
	*app.App
	user account.User
	rows []evaluate.Row
}

// deliver codes the rows as each of some studies. The workers then stop, so
// that what happens next depends only on the order of the rows.
func (c *coder) deliver(ctx context.Context, v catalog.Version, studies ...string) (datasets []study.Dataset, err error) {
	dir, err := os.MkdirTemp("", "rubric-replay-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	file := dataset.File{Name: "terms.csv", Path: filepath.Join(dir, "terms.csv")}
	if err := c.write(file.Path); err != nil {
		return nil, err
	}
	preview, err := study.Look(ctx, file, "verbatim")
	if err != nil {
		return nil, err
	}
	workers, err := jobs.Start(ctx, c.App)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, workers.Stop()) }()
	for _, name := range studies {
		d, err := c.Studies.Deliver(ctx, c.user, study.Delivery{File: file, Study: name, Dictionary: v, Mapping: preview.Mapping})
		if err != nil {
			return nil, err
		}
		if err := c.Studies.AwaitRun(ctx, d, func(store.Run) {}); err != nil {
			return nil, err
		}
		if d, err = c.Studies.Dataset(ctx, c.user, d.ID); err != nil {
			return nil, err
		}
		datasets = append(datasets, d)
	}
	return datasets, nil
}

func (c *coder) write(path string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	defer file.Close()
	out, err := dataset.NewWriter("csv", file, dataset.Meta{Columns: []dataset.Column{{Name: "verbatim"}, {Name: "route"}, {Name: "indication"}}})
	if err != nil {
		return err
	}
	for _, row := range c.rows {
		if err := out.Write([]string{row.Term.Verbatim, row.Term.Route, row.Term.Indication}); err != nil {
			return err
		}
	}
	return out.Close()
}

// work takes each distinct term at its first row's turn.
func (c *coder) work(ctx context.Context, d study.Dataset, learning bool) (Pass, error) {
	if err := c.Review.SetRules(ctx, c.user, d, review.Rules{Teaches: learning}); err != nil {
		return Pass{}, err
	}
	pass, seen, reviewed := Pass{Curve: make([]Work, curveParts)}, map[int64]bool{}, 0
	for i, row := range c.rows {
		id, err := c.DB.TermOfRecord(ctx, *d.DeliveryID, int32(i+1))
		if err != nil {
			return pass, err
		} else if seen[id] {
			continue
		}
		seen[id] = true
		work, err := c.code(ctx, id, row.Gold)
		if err != nil {
			return pass, err
		}
		pass.add(work)
		pass.Curve[i*curveParts/len(c.rows)].add(work)
		if reviewed += work.Reviewed; learning && reviewed == review.RefitEvery {
			reviewed = 0
			if err := c.Review.Refit(ctx, review.RefitJob{Dictionary: d.DictionaryID}); err != nil {
				return pass, err
			}
			if err := c.Review.Rerank(ctx, review.RerankJob{Dataset: d.ID}); err != nil {
				return pass, err
			}
		}
	}
	return pass, nil
}

// code does what a coder would with one term. They never see one that was auto-accepted.
func (c *coder) code(ctx context.Context, id int64, codes []string) (Work, error) {
	item, err := c.Review.Open(ctx, c.user, id)
	if err != nil {
		return Work{}, err
	}
	system, content := item.Dataset.Dictionary.System, item.Content
	gold, work := evaluate.NewGold(system, content, codes), Work{Terms: 1}
	if item.State == study.Auto {
		if work.Auto = 1; !gold.Accepts(content.Find(item.Codes[0]), system.ScoringLevel) {
			work.WrongAuto = 1
		}
		return work, nil
	}
	level := system.CodingLevel
	right := func(id terminology.ID) bool { return gold.Accepts(id, level) }
	if choosable(content, codes, right) == "" {
		level = system.ScoringLevel
	}
	decide := func(outcome review.Outcome, codes ...string) error {
		work.Actions++
		_, err := c.Review.Decide(ctx, c.user, review.Decision{Term: id, Revision: item.Revision, Outcome: outcome, Codes: codes})
		return err
	}
	for work.Reviewed = 1; len(item.Shown) > 0; {
		first := item.Shown[0].Code
		if right(content.Find(first)) {
			if work.Rejections == 0 {
				work.FirstRight = 1
			}
			err := decide(review.Accept, first)
			return work, err
		} else if work.Rejections == patience {
			break
		}
		work.Rejections++
		if err := decide(review.Reject, first); err != nil {
			return work, err
		}
		if item, err = c.Review.Open(ctx, c.user, id); err != nil {
			return work, err
		}
	}
	work.Searches, work.Actions = 1, work.Actions+1
	if code := choosable(content, codes, right); code != "" {
		err = decide(review.Accept, code)
	} else {
		err = decide(review.Uncodable)
	}
	return work, err
}

// choosable returns the first label that can be chosen or, where the dictionary lacks them all, a group above one.
func choosable(d *terminology.Dictionary, codes []string, right func(terminology.ID) bool) string {
	for cut := range len(slices.MaxFunc(codes, func(a, b string) int { return len(a) - len(b) })) {
		for _, code := range codes {
			if id := d.Find(code[:max(len(code)-cut, 0)]); id != terminology.None && d.Concepts[id].Codable && right(id) {
				return d.Concepts[id].Code
			}
		}
	}
	return ""
}
