package ledger

import (
	"testing"
	"time"

	"rubric/internal/llm"
	"rubric/internal/store"
	"rubric/internal/testbed"
)

// The waits are booked, not sat through, and are long beside the time that the test takes.
func TestTheRateLimitAndRetryAfterHoldAcrossProcesses(t *testing.T) {
	url := testbed.Database(t)
	var processes [2]*Ledger
	for i := range processes {
		db, err := store.Open(t.Context(), url)
		if err != nil {
			t.Fatal(err)
		}
		defer db.Close()
		processes[i] = New(db, llm.Config{BaseURL: "http://127.0.0.1/v1", Model: "m", PerMinute: 1})
	}
	for i, c := range []struct{ retryAfter, want time.Duration }{
		{0, 0}, {0, time.Minute}, {0, 2 * time.Minute}, {time.Hour, time.Hour}, {0, time.Hour + time.Minute},
	} {
		if wait, err := processes[i%2].turn(t.Context(), c.retryAfter); err != nil || wait.Round(time.Minute) != c.want {
			t.Errorf("call %d waits %v (error %v), want %v", i, wait, err, c.want)
		}
	}
}
