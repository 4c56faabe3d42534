package store

import (
	"context"
	"encoding/json"
	"fmt"
)

// Machine is the actor of what Rubric does by itself. No account may take the name.
const Machine = "rubric"

// Actor is who did something. ID is 0 for the command line and for Rubric itself.
type Actor struct {
	ID   int64
	Name string
}

// Change describes an event. Ids of 0 are left out, and the rest is stored as JSON.
type Change struct {
	Kind                  string
	Study, Dataset, Term  int64
	Before, After, Detail any
}

// Log appends an event to its study's chain and returns its id.
//
// The chain stays locked until the transaction ends. To avoid deadlock, a use
// case calls HoldStudy before it changes any row that the study already has.
func (tx *Tx) Log(ctx context.Context, by Actor, c Change) (int64, error) {
	var parts [3][]byte
	for i, part := range []any{c.Before, c.After, c.Detail} {
		if part == nil {
			continue
		}
		var err error
		if parts[i], err = json.Marshal(part); err != nil {
			return 0, fmt.Errorf("log %s: %w", c.Kind, err)
		}
	}
	return tx.AddEvent(ctx, AddEventParams{
		StudyID: c.Study, Actor: by.Name, UserID: Optional(by.ID), Kind: c.Kind,
		DatasetID: Optional(c.Dataset), TermID: Optional(c.Term),
		Before: parts[0], After: parts[1], Detail: parts[2],
	})
}

// Optional turns an id of 0 into SQL's null.
func Optional(id int64) *int64 {
	if id == 0 {
		return nil
	}
	return &id
}

// JSON encodes a value for a column. It is for strings and finite numbers, which always have a JSON form.
func JSON(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return data
}
