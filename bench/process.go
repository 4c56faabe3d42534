package main

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// cost is what a command took, from its start to its exit.
type cost struct {
	time   time.Duration
	memory int // peak resident megabytes
	output []byte
}

func (b *bench) dataFolder() string { return filepath.Join(b.work, "data") }

func (b *bench) command(args ...string) *exec.Cmd {
	cmd := exec.CommandContext(b.ctx, b.program, args...)
	cmd.Env = append(os.Environ(), "DATABASE_URL=", "RUBRIC_LOG_LEVEL=warn", "RUBRIC_DATA_DIR="+b.dataFolder())
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	return cmd
}

// rubric runs a command to its end.
func (b *bench) rubric(args ...string) cost {
	var out, notices bytes.Buffer
	cmd := b.command(args...)
	cmd.Stdout, cmd.Stderr = &out, &notices
	start := time.Now()
	check(cmd.Start())
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	for memory := 0; ; memory = max(memory, peakMemory(cmd)) {
		select {
		case <-time.After(50 * time.Millisecond):
		case err := <-ended:
			if err != nil {
				panic(fmt.Errorf("rubric %s: %w\n%s", strings.Join(args, " "), err, &notices))
			}
			return cost{time.Since(start), memory, out.Bytes()}
		}
	}
}

var highWater = regexp.MustCompile(`VmHWM:\s*(\d+)`)

// peakMemory is a running process's most resident megabytes so far. The figure
// that its exit reports would include the Postgres that it started.
func peakMemory(cmd *exec.Cmd) int {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid)) // it may just have ended
	if found := highWater.FindSubmatch(status); found != nil {
		return must(strconv.Atoi(string(found[1]))) >> 10
	}
	return 0
}

// server is a running `rubric serve`.
type server struct {
	cmd     *exec.Cmd
	base    string
	startup time.Duration // until its first page
}

func (b *bench) serve() *server {
	s := &server{cmd: b.command("serve", "--listen", "127.0.0.1:0")}
	s.cmd.Stderr = os.Stderr
	lines := bufio.NewScanner(must(s.cmd.StdoutPipe()))
	start := time.Now()
	check(s.cmd.Start())
	for s.base == "" && lines.Scan() {
		s.base = regexp.MustCompile(`http://[\d.:]+`).FindString(lines.Text())
	}
	(&client{base: s.base}).get("/login")
	s.startup = time.Since(start)
	return s
}

func (s *server) stop() {
	check(s.cmd.Process.Signal(os.Interrupt))
	check(s.cmd.Wait())
}
