package cores

import (
	"runtime"

	"rubric/internal/fault"
)

// Yielding runs work on a thread that gives way to pages and to Postgres. It is
// for computing: a lock that work held would be slow to come free.
func Yielding(work func() error) error {
	ended := make(chan error)
	go func() {
		runtime.LockOSThread() // and never unlocked, so the thread ends here: only root could raise its priority again
		lowerPriority()
		ended <- fault.Recovering(work)
	}()
	return <-ended
}
