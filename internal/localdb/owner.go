package localdb

import (
	"context"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"

	"rubric/internal/fault"
	"rubric/internal/install"
)

var postgres = install.Spec{
	Name:     "postgresql-" + major + "-pgvector-0.8",
	Packages: []string{"postgresql=" + major, "pgvector=0.8"},
	Provides: "bin/postgres",
}

// Programs returns the folder that holds postgres, psql, pg_dump and
// pg_restore, installing them first if need be.
func Programs(ctx context.Context) (string, error) {
	cache, err := install.CacheDir()
	if err != nil {
		return "", err
	}
	// Postgres finds its libraries by their full path, so it cannot run from
	// behind a folder that only root may enter.
	if os.Geteuid() == 0 && !passable(cache) {
		cache = install.SystemCache
	}
	prefix, err := install.ProgramIn(ctx, cache, postgres)
	return filepath.Join(prefix, "bin"), err
}

// passable reports whether every user may reach dir.
func passable(dir string) bool {
	target, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return false
	}
	for _, dir := range []string{dir, target} {
		for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			if info, err := os.Stat(dir); err != nil || info.Mode()&0o001 == 0 {
				return false
			}
		}
	}
	return true
}

// claim returns the user to run Postgres as, or nil for the present one.
// Postgres refuses to be root, so root hands the cluster's home to an
// unprivileged user, unless one has it already.
func (c *cluster) claim() (*syscall.Credential, error) {
	if os.Geteuid() != 0 {
		return nil, nil
	}
	info, err := c.home.Stat()
	if err != nil {
		return nil, err
	}
	if stat := info.Sys().(*syscall.Stat_t); stat.Uid != 0 {
		return &syscall.Credential{Uid: stat.Uid, Gid: stat.Gid}, nil
	}
	uid, gid, err := unprivileged()
	if err != nil {
		return nil, err
	}
	// The home goes last, so an interrupted hand-over is done again.
	err = filepath.WalkDir(c.home.Name(), func(path string, _ fs.DirEntry, err error) error {
		if err != nil || path == c.home.Name() {
			return err
		}
		return os.Lchown(path, uid, gid)
	})
	if err != nil {
		return nil, err
	}
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}, c.home.Chown(uid, gid)
}

func unprivileged() (uid, gid int, err error) {
	for _, name := range []string{"rubric", "postgres", "nobody"} {
		account, err := user.Lookup(name)
		if err != nil {
			continue
		}
		uid, _ = strconv.Atoi(account.Uid)
		gid, _ = strconv.Atoi(account.Gid)
		if uid > 0 {
			return uid, gid, nil
		}
	}
	return 0, 0, fault.Invalid("Postgres cannot run as root. Add a user for it (useradd --system rubric), or set DATABASE_URL.")
}
