package testbed

import (
	"testing"

	"github.com/jackc/pgx/v5"
)

func TestEachDatabaseIsEmptyAndHasPgvector(t *testing.T) {
	for _, name := range []string{"first", "second", "third"} {
		t.Run(name, func(t *testing.T) {
			conn, err := pgx.Connect(t.Context(), Database(t))
			if err != nil {
				t.Fatal(err)
			}
			defer conn.Close(t.Context())
			if _, err := conn.Exec(t.Context(), "CREATE EXTENSION vector; CREATE TABLE t (v vector(3))"); err != nil {
				t.Fatal(err)
			}
		})
	}
}
