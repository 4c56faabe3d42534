package api

import (
	"cmp"
	"context"
	"slices"
	"time"

	"rubric/internal/fault"
	"rubric/internal/store"
	"rubric/internal/study"
)

// Dataset is one domain of a study.
type Dataset struct {
	ID         int64   `json:"id"`
	Study      string  `json:"study"`
	Domain     string  `json:"domain"`
	Dictionary string  `json:"dictionary" example:"atc@2026"`
	Sample     bool    `json:"sample" doc:"The dictionary is a sample, not for real use."`
	Threshold  float64 `json:"threshold" doc:"The entropy, in bits, under which a term may be auto-accepted."`
	Locked     bool    `json:"locked"`
}

func datasetOf(d study.Dataset) Dataset {
	return Dataset{d.ID, d.Study.Name, d.Domain, d.Dictionary.Ref(), d.Dictionary.Sample, d.Threshold, d.Study.LockedAt != nil}
}

// Progress is where a dataset stands.
type Progress struct {
	Dataset
	Records int32            `json:"records" doc:"Rows in the current delivery."`
	Terms   map[string]int64 `json:"terms" doc:"Distinct terms, by state."`
	Run     Run              `json:"run"`
}

// Run is the latest coding of a dataset.
type Run struct {
	State   string `json:"state" enum:"running,paused,cancelled,failed,done"`
	Done    int32  `json:"done"`
	Total   int32  `json:"total"`
	Message string `json:"message,omitempty" doc:"Why it paused or failed."`
}

// InDataset names a dataset in the path.
type InDataset struct {
	Dataset int64 `path:"dataset"`
}

func listDatasets(c call, in *struct{ Paging }) (*reply[Page[Dataset]], error) {
	all, err := c.Studies.Datasets(c.ctx, c.user, 0)
	all = slices.DeleteFunc(all, func(d study.Dataset) bool { return d.ID <= in.After })
	slices.SortFunc(all, func(a, b study.Dataset) int { return cmp.Compare(a.ID, b.ID) })
	return pageOf(in.Paging, all, func(d study.Dataset) (int64, Dataset) { return d.ID, datasetOf(d) }), err
}

func getProgress(c call, in *struct {
	InDataset
	Wait int `query:"wait" minimum:"0" maximum:"50" doc:"Seconds to wait for the run to end before answering."`
}) (*reply[Progress], error) {
	d, err := c.Studies.Dataset(c.ctx, c.user, in.Dataset)
	if err != nil {
		return nil, err
	}
	if in.Wait > 0 {
		patience, cancel := context.WithTimeout(c.ctx, time.Duration(in.Wait)*time.Second)
		defer cancel()
		// A fault only says how the run ended, which the reply says too.
		if err := c.Studies.AwaitRun(patience, d, func(store.Run) {}); err != nil && fault.From(err) == nil && patience.Err() == nil {
			return nil, err
		}
	}
	return c.progress(d.ID, nil)
}

func startRun(c call, in *InDataset) (*reply[Progress], error) {
	return c.progress(in.Dataset, c.Studies.StartRun(c.ctx, c.user, in.Dataset))
}

func cancelRun(c call, in *InDataset) (*reply[Progress], error) {
	return c.progress(in.Dataset, c.Studies.CancelRun(c.ctx, c.user, in.Dataset))
}

// progress answers a use case that ended with err.
func (c call) progress(dataset int64, err error) (*reply[Progress], error) {
	if err != nil {
		return nil, err
	}
	p, err := c.Studies.Progress(c.ctx, c.user, dataset)
	if err != nil {
		return nil, err
	}
	out := Progress{datasetOf(p.Dataset), p.Delivery.Records, map[string]int64{}, Run{p.Run.State, p.Run.Done, p.Run.Total, p.Run.Message}}
	for _, state := range study.States {
		out.Terms[state] = p.Tally[state].Terms
	}
	return &reply[Progress]{out}, nil
}
