// Package migrations embeds the schema. A released migration never changes;
// add a new one.
package migrations

import "embed"

// Files holds the goose migrations.
//
//go:embed *.sql
var Files embed.FS
