package localdb

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/gofrs/flock"

	"rubric/internal/fault"
)

const (
	major     = "18"
	superuser = "rubric"
	logName   = "postgres.log"
	maxLog    = 8 << 20 // bytes; a longer log is set aside at the next start
)

//go:embed settings.conf
var settings []byte

// cluster is the Postgres in a data folder. Its home, postgres/, holds the
// socket and, in data/, the database files.
type cluster struct {
	dataDir string
	home    *os.File
}

func (c *cluster) path(name string) string { return filepath.Join(c.dataDir, name) }

func (c *cluster) open() error {
	err := os.MkdirAll(c.path("postgres"), 0o700)
	if err == nil {
		c.home, err = os.Open(c.path("postgres"))
	}
	if err != nil {
		return fault.Invalid("Cannot use the data folder (%v). Set RUBRIC_DATA_DIR to a folder that this user may write to.", err)
	}
	return nil
}

// alive reports whether any process of the server remains. A process id could
// not tell: ids are reused, and a killed server's children outlive it.
func (c *cluster) alive() bool {
	probe := flock.New(c.path("postgres.alive"))
	defer probe.Close()
	free, err := probe.TryRLock()
	return err == nil && !free
}

// launch starts the server and does not wait for it. The caller holds the gate.
func (c *cluster) launch(ctx context.Context) error {
	version, err := os.ReadFile(c.path("postgres/data/PG_VERSION"))
	if found := strings.TrimSpace(string(version)); err == nil && found != major {
		return fault.Invalid("The data in %s was written by Postgres %s, and this Rubric runs Postgres %s. Nothing was changed. "+
			"Back it up with the Rubric that wrote it, and restore it into a new data folder.", c.dataDir, found, major)
	}
	bin, err := Programs(ctx)
	if err != nil {
		return err
	}
	owner, err := c.claim()
	if err != nil {
		return err
	}
	// Postgres, when it is another user, may be unable to pass through the data
	// folder and its parents. It does not have to: it is handed its home already open.
	home := c.home.Name()
	if _, err := os.Stat("/proc/self/fd"); err == nil && owner != nil {
		home = "/proc/self/fd/3"
	}
	command := func(program string, args ...string) *exec.Cmd {
		cmd := exec.Command(filepath.Join(bin, program), args...)
		cmd.Dir, cmd.Env, cmd.ExtraFiles = "/", []string{"LC_ALL=C", "TZ=UTC"}, []*os.File{c.home}
		// Its own session keeps Ctrl-C from reaching Postgres before Rubric has finished.
		cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Credential: owner}
		return cmd
	}

	alive, err := os.OpenFile(c.path("postgres.alive"), os.O_RDONLY|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	defer alive.Close()
	if err := syscall.Flock(int(alive.Fd()), syscall.LOCK_EX); err != nil {
		return err
	}
	if _, err := os.Stat(c.path("postgres/data")); errors.Is(err, fs.ErrNotExist) {
		initdb := command("initdb", "--pgdata", home+"/new", "--username", superuser, "--auth", "trust", "--encoding", "UTF8",
			"--locale", "C", "--locale-provider", "builtin", "--builtin-locale", "C.UTF-8")
		initdb.ExtraFiles = append(initdb.ExtraFiles, alive)
		if err := c.initialise(initdb); err != nil {
			return err
		}
	}
	if err := c.prepare(owner); err != nil {
		return fmt.Errorf("prepare the private Postgres: %w", err)
	}
	log, err := c.openLog()
	if err != nil {
		return err
	}
	defer log.Close()
	server := command("postgres", "-D", home+"/data")
	server.ExtraFiles = append(server.ExtraFiles, alive)
	server.Stdout, server.Stderr = log, log
	if err := server.Start(); err != nil {
		return fmt.Errorf("start the private Postgres: %w", err)
	}
	go func() { _ = server.Wait() }() // its log says why it ended
	return nil
}

// initialise builds the cluster aside, so that data/ is either whole or absent.
func (c *cluster) initialise(initdb *exec.Cmd) error {
	if err := os.RemoveAll(c.path("postgres/new")); err != nil {
		return err
	}
	if output, err := initdb.CombinedOutput(); err != nil {
		return fault.Invalid("Cannot create the database in %s: %v\n%s", c.dataDir, err, output)
	}
	if err := os.Rename(c.path("postgres/new"), c.path("postgres/data")); err != nil {
		return err
	}
	return c.home.Sync()
}

// prepare writes the settings and clears what a killed server left. It works
// through os.Root, since root must not follow a link out of another user's folder.
func (c *cluster) prepare(owner *syscall.Credential) error {
	root, err := os.OpenRoot(c.home.Name())
	if err != nil {
		return err
	}
	defer root.Close()
	// The fifth line of the pid file is the socket's folder. Any other than
	// Rubric's marks a server started by hand, which may still be running.
	if lines := c.pidFile(); len(lines) < 5 || lines[4] == ".." || lines[4] == "" {
		if err := errors.Join(root.RemoveAll("data/postmaster.pid"), root.RemoveAll(".s.PGSQL.5432.lock")); err != nil {
			return err
		}
	}
	// Copying a data folder often opens it up, and Postgres then refuses it.
	if err := errors.Join(c.home.Chmod(0o700), root.Chmod("data", 0o700)); err != nil {
		return err
	}
	const conf = "data/postgresql.conf"
	if present, _ := root.ReadFile(conf); string(present) == string(settings) {
		return nil
	}
	if err := root.WriteFile(conf, settings, 0o600); err != nil || owner == nil {
		return err
	}
	return root.Lchown(conf, int(owner.Uid), int(owner.Gid))
}

func (c *cluster) pidFile() []string {
	text, _ := os.ReadFile(c.path("postgres/data/postmaster.pid"))
	return strings.Split(string(text), "\n")
}

func (c *cluster) openLog() (*os.File, error) {
	if info, err := os.Stat(c.path(logName)); err == nil && info.Size() > maxLog {
		if err := os.Rename(c.path(logName), c.path(logName+".old")); err != nil {
			return nil, err
		}
	}
	return os.OpenFile(c.path(logName), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
}

// stop asks for a fast shutdown, which ends sessions and writes a checkpoint,
// and waits for it. The caller holds the gate.
func (c *cluster) stop(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for asked := false; c.alive(); {
		// A server that was only just launched has no pid file yet.
		if pid, _ := strconv.Atoi(c.pidFile()[0]); pid > 1 && !asked {
			if err := syscall.Kill(pid, syscall.SIGINT); err != nil && !errors.Is(err, syscall.ESRCH) {
				return fmt.Errorf("stop the private Postgres: %w", err)
			}
			asked = true
		}
		if err := sleep(ctx, poll); err != nil {
			return fmt.Errorf("stop the private Postgres: %w", err)
		}
	}
	return nil
}
