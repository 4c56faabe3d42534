package install

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
)

// OwnScratch points TMPDIR at a folder of this process's own, and removes
// those that killed processes left, which can hold clinical text. The process
// holds a lock on its folder until it calls release or dies.
func OwnScratch() (release func()) {
	parent, prefix := os.TempDir(), fmt.Sprintf("rubric-scratch-%d-", os.Geteuid())
	left, _ := filepath.Glob(filepath.Join(parent, prefix+"*"))
	for _, path := range left {
		if dir := claim(path); dir != nil {
			_ = os.RemoveAll(path) // the next process tries again
			dir.Close()
		}
	}
	// A process that is starting too can sweep a new folder away before it is locked.
	for range 3 {
		path, err := os.MkdirTemp(parent, prefix)
		if err != nil {
			break // whatever needs a temporary file will say why
		}
		if dir := claim(path); dir != nil {
			_ = os.Setenv("TMPDIR", path)
			return func() {
				_ = os.RemoveAll(path)
				dir.Close()
			}
		}
	}
	return func() {}
}

// claim locks a folder of this user's, or returns nil if it is in use or gone.
func claim(path string) *os.File {
	dir, err := os.OpenFile(path, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return nil
	}
	if syscall.Flock(int(dir.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil {
		if info, err := os.Lstat(path); err == nil && int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid() {
			return dir
		}
	}
	dir.Close()
	return nil
}
