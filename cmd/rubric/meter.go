package main

import (
	"fmt"
	"io"
	"time"
)

// meter prints a line when a stage begins, and then one every two seconds.
type meter struct {
	out   io.Writer
	stage string
	last  time.Time
}

func (m *meter) show(stage string, done, total int) {
	if stage == m.stage && (total == 0 || time.Since(m.last) < 2*time.Second) {
		return
	}
	m.stage, m.last = stage, time.Now()
	if total == 0 {
		fmt.Fprintln(m.out, stage)
	} else {
		fmt.Fprintf(m.out, "%s: %d of %d\n", stage, done, total)
	}
}
