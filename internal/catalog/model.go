package catalog

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"

	"rubric/internal/embed"
)

var errNoModel = errors.New("it is switched off")

// lazyModel opens the embedding model in the background, since its first
// download can take minutes and most pages do not need it.
type lazyModel struct {
	name  string
	start func()
	stop  context.CancelFunc
	done  chan struct{}

	model *embed.Model // these two are set before done closes
	err   error
}

func newLazyModel(name string) *lazyModel {
	ctx, stop := context.WithCancel(context.Background())
	m := &lazyModel{name: name, stop: stop, done: make(chan struct{}), err: errNoModel}
	m.start = sync.OnceFunc(func() {
		if name == "" || ctx.Err() != nil {
			close(m.done)
			return
		}
		go func() {
			defer close(m.done)
			if m.model, m.err = embed.Open(ctx, name); m.err != nil && ctx.Err() == nil {
				slog.Warn("coding without the embedding model", "error", m.err)
			}
		}()
	})
	return m
}

// wait returns the model, or nil if there is none to be had.
func (m *lazyModel) wait(ctx context.Context) (*embed.Model, error) {
	m.start()
	select {
	case <-m.done:
		return m.model, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (m *lazyModel) close() {
	m.stop()
	m.start()
	<-m.done
	if m.model != nil {
		m.model.Close()
	}
}

// ModelNotice starts loading the embedding model, and returns what a page
// should say about it: nothing once it is ready.
func (c *Catalog) ModelNotice() string {
	c.model.start()
	select {
	case <-c.model.done:
		if c.model.err != nil {
			return fmt.Sprintf("Rubric is matching by spelling only, without its embedding model: %v.", c.model.err)
		}
		return ""
	default:
		return fmt.Sprintf("The embedding model %s is loading. The first time, it is downloaded.", c.model.name)
	}
}

// AwaitModel returns once the embedding model has loaded, or has failed to.
func (c *Catalog) AwaitModel(ctx context.Context) error {
	_, err := c.model.wait(ctx)
	return err
}
