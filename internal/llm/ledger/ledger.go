// Package ledger stands between Rubric and a language model's server. It keeps
// the replies, the rate limit and each study's spending in Postgres, so that
// nothing is paid for twice and the limits hold across processes.
package ledger

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"rubric/internal/fault"
	"rubric/internal/llm"
	"rubric/internal/store"
)

// Ledger is the server that this process is set up for, if any.
type Ledger struct {
	llm.Config
	db      *store.DB
	client  *llm.Client
	key     []byte
	probing sync.Mutex
}

// New calls nothing yet.
func New(db *store.DB, config llm.Config) *Ledger {
	key := sha256.Sum256(fmt.Append(nil, config.BaseURL, "\n", config.Model, "\n", config.EmbeddingModel, "\n", config.Dimensions))
	l := &Ledger{Config: config, db: db, key: key[:]}
	l.client = llm.NewClient(config, l.turn)
	return l
}

func (l *Ledger) turn(ctx context.Context, after time.Duration) (time.Duration, error) {
	wait, err := l.db.TakeModelTurn(ctx, l.key, after.Seconds(), 60/float64(l.PerMinute))
	return time.Duration(wait * float64(time.Second)), err
}

// Test asks the server what it supports, and remembers that for every process.
func (l *Ledger) Test(ctx context.Context) (llm.Support, error) {
	if err := l.Check(); err != nil {
		return llm.Support{}, err
	}
	support, err := l.client.Probe(ctx)
	if err != nil {
		return support, err
	}
	encoded, err := json.Marshal(support)
	if err != nil {
		return support, err
	}
	return support, l.db.KeepModelSupport(ctx, l.key, encoded)
}

// Tested returns what the last test found, or nil if there has been none.
func (l *Ledger) Tested(ctx context.Context) (support *llm.Support, err error) {
	encoded, err := l.db.ModelSupport(ctx, l.key)
	if store.Missing(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	support = new(llm.Support)
	return support, json.Unmarshal(encoded, support)
}

// Payer is who a call is charged to. The zero Payer has no cap, and no record is kept for it.
type Payer struct{ Study, Run int64 }

// Account puts questions on behalf of a payer. It is safe for concurrent use.
type Account struct {
	*Ledger
	Support llm.Support
	payer   Payer

	mu   sync.Mutex
	paid llm.Usage
}

// Open returns a payer's account, first testing a server that has never been tested.
func (l *Ledger) Open(ctx context.Context, payer Payer) (*Account, error) {
	if err := l.Check(); err != nil {
		return nil, err
	}
	l.probing.Lock()
	defer l.probing.Unlock()
	support, err := l.Tested(ctx)
	if err == nil && support == nil {
		support = new(llm.Support)
		*support, err = l.Test(ctx)
	}
	if err != nil {
		return nil, err
	}
	return &Account{Ledger: l, Support: *support, payer: payer}, nil
}

// Paid is what the account's calls have cost, leaving out replies from the cache.
func (a *Account) Paid() llm.Usage {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.paid
}

// Ask returns the reply that this question has had before, or else pays for one.
func (a *Account) Ask(ctx context.Context, q llm.Question) (reply llm.Reply, err error) {
	err = a.buy(ctx, a.client.Fingerprint(a.Support, q), a.client.Ceiling(a.Support, q), &reply, func() (llm.Usage, error) {
		reply, err = a.client.Ask(ctx, a.Support, q)
		return reply.Usage, err
	})
	return reply, err
}

// buy fills result from the cache, or by making a call and keeping what it
// leaves in result. With no key, nothing is kept.
func (a *Account) buy(ctx context.Context, key []byte, ceiling llm.Usage, result any, call func() (llm.Usage, error)) error {
	if kept, err := a.db.ModelReply(ctx, key); err == nil {
		return json.Unmarshal(kept, result)
	} else if !store.Missing(err) {
		return err
	}
	if a.payer.Study != 0 {
		if allowed, err := a.db.ReserveSpending(ctx, ceiling.Cost, a.payer.Study, a.payer.Run); err != nil {
			return err
		} else if allowed == 0 {
			return fault.Conflict("The study has reached its spending cap. A lead can raise it, or go back to local coding.")
		}
	}
	usage, err := call()
	a.mu.Lock()
	a.paid.Add(usage)
	a.mu.Unlock()

	// What has been paid for is recorded even if the work has been cancelled.
	ctx = context.WithoutCancel(ctx)
	if err == nil && key != nil && usage.Calls > 0 {
		var encoded []byte
		if encoded, err = json.Marshal(result); err == nil {
			err = a.db.KeepModelReply(ctx, key, encoded)
		}
	}
	if a.payer.Study == 0 {
		return err
	}
	return errors.Join(err, a.db.SettleSpending(ctx, store.SettleSpendingParams{
		StudyID: a.payer.Study, RunID: a.payer.Run, Reserved: ceiling.Cost,
		Calls: int64(usage.Calls), TokensIn: int64(usage.In), TokensOut: int64(usage.Out), Cost: usage.Cost,
	}))
}
