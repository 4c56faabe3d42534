package store_test

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"sync"
	"testing"
	"testing/iotest"

	"rubric/internal/apptest"
	"rubric/internal/store"
	"rubric/internal/testbed"
)

func open(t *testing.T) (*store.DB, string) {
	url := testbed.Database(t)
	db := apptest.Must(store.Open(t.Context(), url))
	t.Cleanup(db.Close)
	return db, url
}

func TestEventsFormOneChainAndCannotChange(t *testing.T) {
	t.Parallel()
	db, _ := open(t)
	var writers sync.WaitGroup
	for range 20 {
		writers.Go(func() {
			err := db.InTx(t.Context(), func(tx *store.Tx) error {
				_, err := tx.Log(t.Context(), store.Actor{Name: "a"}, store.Change{Kind: "test", Study: 7})
				return err
			})
			if err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	var linked int
	apptest.Check(t, db.Pool.QueryRow(t.Context(), `
		SELECT count(*) FROM events e LEFT JOIN events p ON p.study_id = e.study_id AND p.position = e.position - 1
		WHERE e.study_id = 7 AND e.position <= 20 AND e.hash = event_hash(coalesce(p.hash, ''), e)`).Scan(&linked))
	if linked != 20 {
		t.Errorf("%d of 20 events are linked", linked)
	}
	for _, statement := range []string{"UPDATE events SET actor = 'b'", "DELETE FROM events", "TRUNCATE events CASCADE", "DELETE FROM predictions", "DELETE FROM concepts"} {
		if _, err := db.Pool.Exec(t.Context(), statement); err == nil || !strings.Contains(err.Error(), "append-only") {
			t.Errorf("%s: %v", statement, err)
		}
	}
}

func TestFilesComeBackWholeOrAreNotStored(t *testing.T) {
	t.Parallel()
	db, _ := open(t)
	save := func(r io.Reader) (id int64, err error) {
		err = db.InTx(t.Context(), func(tx *store.Tx) error {
			id, err = tx.SaveFile(t.Context(), store.Actor{}, "f", nil, r)
			return err
		})
		return id, err
	}
	for _, size := range []int{0, 5, 1 << 20, 2<<20 + 1} {
		content := bytes.Repeat([]byte("x"), size)
		for _, r := range []io.Reader{iotest.HalfReader(bytes.NewReader(content)), iotest.DataErrReader(bytes.NewReader(content))} {
			var out bytes.Buffer
			apptest.Check(t, db.CopyFile(t.Context(), apptest.Must(save(r)), &out))
			if !bytes.Equal(out.Bytes(), content) {
				t.Errorf("%d bytes came back as %d", size, out.Len())
			}
		}
	}
	if _, err := save(io.MultiReader(strings.NewReader("half"), iotest.ErrReader(io.ErrUnexpectedEOF))); !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("a broken upload gave %v", err)
	}
}

func TestADatabaseFromANewerRubricIsRefused(t *testing.T) {
	t.Parallel()
	db, url := open(t)
	apptest.Must(db.Pool.Exec(t.Context(), "INSERT INTO goose_db_version (version_id, is_applied) VALUES (99999, true)"))
	if _, err := store.Open(t.Context(), url); err == nil || !strings.Contains(err.Error(), "newer Rubric") {
		t.Errorf("got %v", err)
	}
}
