// Package migrations embeds the schema. A released migration never changes;
// add a new one.
package migrations

import "embed"

// Files holds the goose migrations.
//
//go:embed *.sql
var Files embed.FS

// Format numbers the released schemas, and so the backups. A release that adds
// a migration raises it, and adds a fixture with `make fixture`.
const Format = 1
