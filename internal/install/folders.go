// Package install decides where Rubric keeps its data and its cache, and puts
// the programs and files that it needs into the cache. Any number of processes
// may do so at once.
package install

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"rubric/internal/fault"
)

// Root's folders lie outside its home, which the user that runs Postgres cannot enter.
const (
	systemData  = "/var/lib/rubric"
	SystemCache = "/var/cache/rubric"
)

// DataDir returns the folder that holds everything worth backing up. If it has
// to be created, only its owner may enter it.
func DataDir() (string, error) {
	return folder("RUBRIC_DATA_DIR", systemData, "XDG_DATA_HOME", ".local/share", 0o700)
}

// CacheDir returns the folder for programs and models, creating it if need be.
// It holds no clinical text.
func CacheDir() (string, error) {
	return folder("RUBRIC_CACHE_DIR", SystemCache, "XDG_CACHE_HOME", ".cache", 0o755)
}

func folder(setting, forRoot, xdg, underHome string, mode fs.FileMode) (string, error) {
	dir := os.Getenv(setting)
	switch {
	case dir != "":
	case os.Geteuid() == 0:
		dir = forRoot
	case filepath.IsAbs(os.Getenv(xdg)):
		dir = filepath.Join(os.Getenv(xdg), "rubric")
	default:
		home, err := os.UserHomeDir()
		if err != nil {
			return "", fault.Invalid("This user has no home folder. Set %s to a folder that Rubric may write to.", setting)
		}
		dir = filepath.Join(home, underHome, "rubric")
	}
	dir, err := filepath.Abs(dir)
	if err == nil {
		err = makeDir(dir, mode)
	}
	if err != nil {
		return "", fault.Invalid("Cannot use the folder %s (%v). Set %s to a folder that Rubric may write to.", dir, err, setting)
	}
	return dir, nil
}

// makeDir gives a new folder its mode whatever the umask, and leaves an
// existing one as it is.
func makeDir(dir string, mode fs.FileMode) error {
	if info, err := os.Stat(dir); err == nil && info.IsDir() {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, mode); err != nil {
		return err
	}
	return os.Chmod(dir, mode)
}

// Once fills the folder dir unless that has been done. fill runs in one process
// at a time and on an empty folder; what an interrupted one left is thrown away.
// The folder is filled in place because conda programs record their own path.
func Once(ctx context.Context, dir string, fill func() error) error {
	done := filepath.Join(dir, ".complete")
	if _, err := os.Stat(done); err == nil {
		return nil
	}
	if err := makeDir(filepath.Dir(dir), 0o755); err != nil {
		return err
	}
	lock := flock.New(dir + ".lock")
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return fmt.Errorf("lock %s: %w", dir, err)
	}
	defer lock.Close()
	if _, err := os.Stat(done); err == nil {
		return nil
	}
	if err := errors.Join(os.RemoveAll(dir), makeDir(dir, 0o755)); err != nil {
		return err
	}
	if err := fill(); err != nil {
		return errors.Join(err, os.RemoveAll(dir))
	}
	return os.WriteFile(done, nil, 0o644)
}
