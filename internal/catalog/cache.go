package catalog

import (
	"context"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"
)

// cached is how many dictionaries stay in memory. One more than fits costs a
// reload from Postgres, of about a second.
const cached = 8

// Cache builds each value once, however many ask for it at the same time.
type Cache[K comparable, V any] struct {
	builds *lru.Cache[K, func() (V, error)]
}

// NewCache returns an empty cache.
func NewCache[K comparable, V any]() *Cache[K, V] {
	builds, _ := lru.New[K, func() (V, error)](cached) // fails only for a size under 1
	return &Cache[K, V]{builds}
}

// Get returns a key's value, and builds it if need be.
func (c *Cache[K, V]) Get(ctx context.Context, key K, build func(context.Context) (V, error)) (V, error) {
	once, ok := c.builds.Get(key)
	if !ok {
		// Others may be waiting for the build, so its first caller cannot cancel it.
		once = sync.OnceValues(func() (V, error) { return build(context.WithoutCancel(ctx)) })
		if earlier, ok, _ := c.builds.PeekOrAdd(key, once); ok {
			once = earlier
		}
	}
	value, err := once()
	if err != nil {
		c.builds.Remove(key)
	}
	return value, err
}
