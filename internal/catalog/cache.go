package catalog

import (
	"context"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"
)

// cached is how many dictionaries stay in memory. One more than fits costs a
// reload from Postgres, of about a second.
const cached = 8

// cache builds each value once, however many ask for it at the same time.
type cache[K comparable, V any] struct {
	builds *lru.Cache[K, func() (V, error)]
}

func newCache[K comparable, V any]() *cache[K, V] {
	builds, _ := lru.New[K, func() (V, error)](cached) // fails only for a size under 1
	return &cache[K, V]{builds}
}

func (c *cache[K, V]) get(ctx context.Context, key K, build func(context.Context) (V, error)) (V, error) {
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

// Cache is a cache for what other packages build from dictionaries.
type Cache[K comparable, V any] = cache[K, V]

// NewCache returns an empty Cache.
func NewCache[K comparable, V any]() *Cache[K, V] { return newCache[K, V]() }

// Get returns a key's value, and builds it if need be.
func (c *cache[K, V]) Get(ctx context.Context, key K, build func(context.Context) (V, error)) (V, error) {
	return c.get(ctx, key, build)
}
