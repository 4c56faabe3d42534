package systemtest

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"rubric/internal/apptest"
)

var (
	kills = flag.Int("kills", 1, "go on, a workday at a time, until this many SIGKILLs have landed")
	seed  = flag.Uint64("seed", 1, "for the kinds and the times of faults")
)

// postgres returns the processes of the machine's own server, the first one
// first. Each is checked to be working in the machine's data folder.
func (m *machine) postgres() (pids []int) {
	folder := filepath.Join(m.data, "postgres", "data")
	own, err := os.Stat(folder)
	if err != nil {
		return nil
	}
	text, _ := os.ReadFile(filepath.Join(folder, "postmaster.pid"))
	first, _, _ := strings.Cut(string(text), "\n")
	children, _ := os.ReadFile(fmt.Sprintf("/proc/%s/task/%[1]s/children", first))
	for _, field := range strings.Fields(first + " " + string(children)) {
		pid, _ := strconv.Atoi(field)
		if at, err := os.Stat(fmt.Sprintf("/proc/%d/cwd", pid)); err == nil && os.SameFile(at, own) {
			pids = append(pids, pid)
		}
	}
	return pids
}

func kill(pids []int) (landed bool) {
	for _, pid := range pids {
		landed = syscall.Kill(pid, syscall.SIGKILL) == nil || landed
	}
	return landed
}

// A fault reports whether it struck anything. Only Rubric is started again by
// the test, as a service manager would; Postgres is Rubric's to restart.
var faults = []struct {
	name   string
	strike func(*machine, *rand.Rand) bool
}{
	{"kill Rubric", func(m *machine, _ *rand.Rand) bool {
		m.signal(syscall.SIGKILL)
		m.serve()
		return true
	}},
	{"kill Postgres", func(m *machine, _ *rand.Rand) bool { return kill(m.postgres()) }},
	{"kill both", func(m *machine, _ *rand.Rand) bool {
		landed := kill(m.postgres())
		m.signal(syscall.SIGKILL)
		m.serve()
		return landed
	}},
	{"kill one process of Postgres", func(m *machine, random *rand.Rand) bool {
		pids := m.postgres()
		return len(pids) > 0 && kill(pids[random.IntN(len(pids)):][:1])
	}},
	{"drop connections", func(m *machine, _ *rand.Rand) bool {
		dropped, _ := m.query(`SELECT count(pg_terminate_backend(pid)) > 0 FROM pg_stat_activity WHERE application_name LIKE 'rubric-%'`)
		return dropped == "true"
	}},
}

// storm strikes at random moments of a phase, and counts what lands.
type storm struct {
	random   *rand.Rand
	perPhase int
	next     int // the faults take turns
	landed   map[string]int
	kills    int
	slowest  time.Duration // from a phase's last fault to its end
}

// over runs a phase that takes about so long when all is calm.
func (s *storm) over(w *workday, p phase, calm time.Duration) {
	var striking sync.WaitGroup
	var last time.Time
	ended := make(chan struct{})
	defer func() {
		at := time.Now()
		close(ended)
		if striking.Wait(); !last.IsZero() {
			s.slowest = max(s.slowest, at.Sub(last))
		}
	}()
	striking.Go(func() {
		for range s.perPhase {
			select {
			case <-ended:
				return
			case <-time.After(time.Duration(s.random.Int64N(int64(calm))) * 3 / 4):
			}
			fault := faults[s.next%len(faults)]
			if s.next++; fault.strike(w.machine, s.random) {
				last = time.Now()
				s.landed[fault.name]++
				s.landed["during "+p.name]++
				if strings.HasPrefix(fault.name, "kill") {
					s.kills++
				}
			}
			if err := w.recovered(); err != nil {
				w.t.Errorf("after %s during %s: %v", fault.name, p.name, err)
				return
			}
		}
	})
	p.do(w)
}

// recovered waits until Rubric serves again, and looks for anything half loaded.
func (w *workday) recovered() error {
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if status, _ := w.try("GET /readyz", nil); status != http.StatusOK {
			continue
		}
		if half, err := w.query(halfLoaded, studyRows); err == nil && half != "" {
			return errors.New("half loaded: " + half)
		} else if err == nil {
			return nil
		}
	}
	return errors.New("Rubric never became ready")
}

func newWorkday(t *testing.T, disk string) *workday {
	w := &workday{machine: newMachine(t, built(), disk)}
	w.open()
	return w
}

func TestNothingAcknowledgedIsLost(t *testing.T) {
	calm, took := newWorkday(t, t.TempDir()), map[string]time.Duration{}
	for _, p := range phases {
		began := time.Now()
		p.do(calm)
		took[p.name] = time.Since(began)
	}
	calm.audit(calm)

	t.Run("on a full disk", func(t *testing.T) {
		t.Parallel()
		fullDisk(t, calm)
	})
	t.Run("when processes are killed", func(t *testing.T) {
		t.Parallel()
		s := &storm{random: rand.New(rand.NewPCG(*seed, 0)), perPhase: min(*kills, 3), landed: map[string]int{}}
		for day := 1; s.kills < *kills && !t.Failed(); day++ {
			t.Run(fmt.Sprint("day ", day), func(t *testing.T) {
				w := newWorkday(t, t.TempDir())
				s.next = s.random.IntN(len(faults))
				for _, p := range phases {
					s.over(w, p, took[p.name])
				}
				w.audit(calm)
			})
		}
		t.Logf("%d kills; %v; at most %v from a phase's last fault to its end", s.kills, s.landed, s.slowest.Round(time.Second))
	})
}

// fullDisk fills a small file system of its own during each phase, and makes room again.
func fullDisk(t *testing.T, calm *workday) {
	disk := t.TempDir()
	if err := syscall.Mount("tmpfs", disk, "tmpfs", 0, "size=256m"); err != nil {
		t.Skipf("this needs the right to mount a tmpfs: %v", err)
	}
	t.Cleanup(func() { apptest.Check(t, syscall.Unmount(disk, syscall.MNT_DETACH)) })
	w, filler := newWorkday(t, disk), filepath.Join(disk, "filler")
	for _, p := range phases {
		if err := os.WriteFile(filler, bytes.Repeat([]byte{1}, 256<<20), 0o600); !errors.Is(err, syscall.ENOSPC) {
			t.Fatalf("filling the disk gave %v", err)
		}
		if p.name == "import" {
			if status, text := w.try(deliver, studyFile()); status != http.StatusInsufficientStorage && status != http.StatusServiceUnavailable {
				t.Errorf("an upload to a full disk gave %d: %s", status, text)
			}
		}
		room := time.AfterFunc(2*time.Second, func() { _ = os.Remove(filler) })
		p.do(w)
		room.Stop()
		_ = os.Remove(filler)
		apptest.Check(t, w.recovered())
	}
	w.audit(calm)
}
