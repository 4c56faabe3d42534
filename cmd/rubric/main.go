// Command rubric is the web app, its workers and its command line.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"

	"rubric/internal/account"
	"rubric/internal/app"
	"rubric/internal/install"
	"rubric/internal/jobs"
	"rubric/internal/monitor"
)

type commands struct {
	logging

	Serve  serveCommand  `cmd:"" help:"Run the web app and the workers."`
	Worker workerCommand `cmd:"" help:"Run the workers only."`

	Dict struct {
		Import dictImportCommand `cmd:"" help:"Load a dictionary version from files, a folder or a zip."`
		Fetch  dictFetchCommand  `cmd:"" help:"Download an open dictionary from its publisher, and load it."`
		List   dictListCommand   `cmd:"" help:"List the loaded dictionary versions."`
	} `cmd:"" help:"Work with dictionaries."`

	Code    codeCommand    `cmd:"" help:"Code a file. What Rubric defers waits in the review queue."`
	Deliver deliverCommand `cmd:"" help:"Deliver and code the files of one study or many."`
	Export  exportCommand  `cmd:"" help:"Write coded studies, pooled into one dataset for each domain."`
	Upgrade upgradeCommand `cmd:"" help:"Move studies to another version of their dictionary."`

	Synonyms synonymCommands `cmd:"" help:"Import and export synonym lists."`

	Notes notesCommands `cmd:"" help:"Code clinical notes to ICD-10."`

	Eval      evalCommand      `cmd:"" help:"Measure accuracy on a file of labelled terms."`
	Calibrate calibrateCommand `cmd:"" help:"Set the threshold for new studies so that an error rate is guaranteed."`
	Fit       fitCommand       `cmd:"" help:"Refit the shipped rankers. Run it in Rubric's source folder."`

	Admin   adminCommands  `cmd:"" help:"Manage accounts."`
	Audit   auditCommands  `cmd:"" help:"Check and export the audit trail."`
	Backup  backupCommand  `cmd:"" help:"Copy all data into one file, while Rubric runs or not."`
	Restore restoreCommand `cmd:"" help:"Put a backup back."`
	Doctor  doctorCommand  `cmd:"" help:"Check the installation, and say what to mend."`

	LLM struct {
		Test llmTestCommand `cmd:"" help:"Find out what the language model's server supports. Sends no clinical text."`
	} `cmd:"" name:"llm" help:"Work with the language model."`
}

// logging is the flags that every command takes.
type logging struct {
	LogFormat string     `env:"RUBRIC_LOG_FORMAT" default:"text" enum:"text,json" help:"How to write the log: text or json."`
	LogLevel  slog.Level `env:"RUBRIC_LOG_LEVEL" default:"info" help:"The least to log: debug, info, warn or error."`
}

// unopened is a command that must work where the database cannot be opened as it stands.
type unopened interface {
	runUnopened(*session, app.Config) error
}

// errStartOver has a command run again on a newly opened Rubric.
var errStartOver = errors.New("start over")

// session is what every command runs with.
type session struct {
	*app.App
	ctx  context.Context
	user account.User
	out  io.Writer // results
	err  io.Writer // progress and notices
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, stop) // a second Ctrl-C ends the process at once
	release := install.OwnScratch()
	err := run(ctx, os.Args[1:], app.ConfigFromEnv(), os.Stdout, os.Stderr)
	if release(); err != nil {
		if ctx.Err() != nil {
			err = errors.New("interrupted; the same command again carries on")
		}
		fmt.Fprintln(os.Stderr, "rubric:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, config app.Config, out, notices io.Writer) error {
	var line commands
	parser, err := kong.New(&line, kong.Vars{"session_idle": account.DefaultSessionIdle.String()}, kong.Name("rubric"), kong.Writers(out, notices),
		kong.Description("Rubric codes free-text drugs and diagnoses to ATC, MedDRA and ICD-10."))
	if err != nil {
		return err
	}
	if len(args) == 0 {
		args = []string{"--help"}
	}
	command, err := parser.Parse(args)
	if err != nil {
		return err
	}
	slog.SetDefault(monitor.NewLogger(os.Stderr, line.LogFormat, line.LogLevel))
	s := &session{ctx: ctx, user: account.SystemUser(), out: out, err: notices}
	if c, ok := command.Selected().Target.Addr().Interface().(unopened); ok {
		return c.runUnopened(s, config)
	}
	return s.open(config, func() error { return command.Run(s) })
}

// open gives the session an open Rubric for as long as do runs.
func (s *session) open(config app.Config, do func() error) (err error) {
	for {
		if s.App, err = app.Open(s.ctx, config); err != nil {
			return err
		}
		if err = errors.Join(do(), s.Close()); !errors.Is(err, errStartOver) {
			return err
		}
		slog.Info("starting over, since a backup was restored")
	}
}

// withWorkers takes jobs for as long as do runs.
func (s *session) withWorkers(do func() error) error {
	workers, err := jobs.Start(s.ctx, s.App)
	if err != nil {
		return err
	}
	return errors.Join(do(), workers.Stop())
}
