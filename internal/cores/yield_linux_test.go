package cores

import (
	"strings"
	"syscall"
	"testing"
)

func nice(t *testing.T) int {
	priority, err := syscall.Getpriority(syscall.PRIO_PROCESS, syscall.Gettid())
	if err != nil {
		t.Error(err)
	}
	return 20 - priority
}

func TestOnlyTheYieldingWorkHasALowerPriority(t *testing.T) {
	usual := nice(t)
	for range 50 {
		var inside int
		if err := Yielding(func() error { inside = nice(t); return nil }); err != nil || inside < niceness || nice(t) != usual {
			t.Fatalf("%d inside and %d outside, from %d: %v", inside, nice(t), usual, err)
		}
	}
}

func TestAPanicInYieldingWorkIsItsError(t *testing.T) {
	if err := Yielding(func() error { panic("lost") }); err == nil || !strings.Contains(err.Error(), "lost") {
		t.Errorf("got %v", err)
	}
}
