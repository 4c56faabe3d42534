// Package doctor looks an installation over and says what to mend. It serves
// `rubric doctor` and the admin's System page.
package doctor

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"

	"rubric/internal/account"
	"rubric/internal/app"
	"rubric/internal/dataset"
	"rubric/internal/install"
	"rubric/internal/store"
)

// Verdict is how a check came out.
type Verdict string

// The verdicts.
const (
	Good    Verdict = "ok"
	Warning Verdict = "warning"
	Problem Verdict = "problem"
)

const (
	lowDisk     = 2 << 30 // bytes: the private Postgres's log of writes may grow to this
	noDisk      = 100 << 20
	staleBackup = 7 * 24 * time.Hour
	longWait    = 5 * time.Minute
)

// Check is one thing that was looked at.
type Check struct {
	Name    string
	Verdict Verdict
	Detail  string
}

type look func(context.Context, *app.App) (Verdict, string, error)

// Examine runs every check. It changes nothing.
func Examine(ctx context.Context, a *app.App) []Check {
	var checks []Check
	for _, l := range []struct {
		name string
		look look
	}{
		{"Database", database}, {"Disk", disk}, {"Embedding model", model}, {"Language model", languageModel},
		{"Dictionaries", dictionaries}, {"Admins", admins}, {"Jobs", jobs}, {"Backup", lastBackup},
	} {
		verdict, detail, err := l.look(ctx, a)
		if err != nil {
			verdict, detail = Problem, err.Error()
		}
		checks = append(checks, Check{l.name, verdict, detail})
	}
	return checks
}

// ReadStat installs the one program that starting Rubric does not.
func ReadStat(ctx context.Context) Check {
	if err := dataset.InstallReadStat(ctx); err != nil {
		return Check{"ReadStat", Warning, "sas7bdat files cannot be read. " + err.Error()}
	}
	return Check{"ReadStat", Good, "It is installed, so sas7bdat files can be read."}
}

func database(ctx context.Context, a *app.App) (Verdict, string, error) {
	f, err := a.DB.ServerFacts(ctx)
	var major, minor int
	_, _ = fmt.Sscanf(f.Vector, "%d.%d", &major, &minor)
	switch {
	case !f.Durable:
		return Problem, "fsync or synchronous_commit is off, so a power cut can lose saved work. Turn both on.", err
	case f.Unguarded > 0:
		return Problem, "A trigger that protects history is switched off. Switch it on, and run rubric audit verify.", err
	case major == 0 && minor < 8:
		return Problem, fmt.Sprintf("pgvector is %s, and Rubric needs 0.8 or later.", f.Vector), err
	}
	return Good, fmt.Sprintf("Postgres %s with pgvector %s holds %s.", f.Version, f.Vector, humanize.IBytes(uint64(f.Bytes))), err
}

func disk(_ context.Context, a *app.App) (Verdict, string, error) {
	folders := []string{os.TempDir()}
	if a.Config.DatabaseURL == "" {
		data, err := install.DataDir()
		if err != nil {
			return Problem, "", err
		}
		folders = append(folders, data)
	}
	verdict, rooms := Good, []string{}
	for _, folder := range folders {
		var stat syscall.Statfs_t
		if err := syscall.Statfs(folder, &stat); err != nil {
			return Problem, "", fmt.Errorf("%s: %w", folder, err)
		}
		free := stat.Bavail * uint64(stat.Bsize)
		if free < noDisk {
			verdict = Problem
		} else if free < lowDisk && verdict == Good {
			verdict = Warning
		}
		rooms = append(rooms, humanize.IBytes(free)+" free in "+folder)
	}
	return verdict, strings.Join(rooms, "; ") + ".", nil
}

func model(_ context.Context, a *app.App) (Verdict, string, error) {
	if notice := a.Catalog.ModelNotice(); notice != "" {
		return Warning, notice, nil
	}
	return Good, a.Config.EmbeddingModel + " is loaded.", nil
}

func languageModel(_ context.Context, a *app.App) (Verdict, string, error) {
	config := a.Config.LanguageModel
	if config.BaseURL == "" && config.Model == "" {
		return Good, "None is set up, so no clinical text can leave this machine.", nil
	}
	return Good, config.Model + " is set up. rubric llm test tries it.", config.Check()
}

func dictionaries(ctx context.Context, a *app.App) (Verdict, string, error) {
	versions, err := a.Catalog.Versions(ctx)
	var imported []string
	for _, v := range versions {
		if !v.Sample {
			imported = append(imported, v.Ref())
		}
	}
	if len(imported) == 0 {
		return Warning, "None is imported, so only the samples can be used. Run rubric dict import.", err
	}
	return Good, strings.Join(imported, ", "), err
}

func admins(ctx context.Context, a *app.App) (Verdict, string, error) {
	users, err := a.DB.Users(ctx)
	users = slices.DeleteFunc(users, func(u store.UsersRow) bool { return !u.Active || account.Role(u.Role) != account.Admin })
	if len(users) == 0 {
		return Warning, "There is no admin. Run rubric admin invite --role admin.", err
	}
	return Good, fmt.Sprintf("%d active.", len(users)), err
}

func jobs(ctx context.Context, a *app.App) (Verdict, string, error) {
	load, err := a.DB.JobLoad(ctx)
	counts := fmt.Sprintf("%d running, %d waiting, %d failed.", load.Running, load.Waiting, load.Failed)
	switch {
	case load.LongestWait > longWait && load.Running == 0:
		return Warning, counts + " No worker is taking them. Start rubric serve or rubric worker.", err
	case load.Failed > 0:
		return Warning, counts + " Retry them on the System page.", err
	}
	return Good, counts, err
}

func lastBackup(ctx context.Context, a *app.App) (Verdict, string, error) {
	at, err := a.DB.LastSystemEvent(ctx, "backup")
	if store.Missing(err) {
		return Warning, "rubric backup has never run. Ignore this if the database is backed up in another way.", nil
	}
	verdict := Good
	if time.Since(at) > staleBackup {
		verdict = Warning
	}
	return verdict, "The last was made " + humanize.Time(at) + ".", err
}
