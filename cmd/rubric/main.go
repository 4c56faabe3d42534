// Command rubric is the web app, its workers and its command line.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"

	"rubric/internal/account"
	"rubric/internal/app"
	"rubric/internal/jobs"
)

type commands struct {
	Serve  serveCommand  `cmd:"" help:"Run the web app and the workers."`
	Worker workerCommand `cmd:"" help:"Run the workers only."`

	Dict struct {
		Import dictImportCommand `cmd:"" help:"Load a dictionary version from files, a folder or a zip."`
		List   dictListCommand   `cmd:"" help:"List the loaded dictionary versions."`
	} `cmd:"" help:"Work with dictionaries."`

	Code codeCommand `cmd:"" help:"Code a file. What Rubric defers waits in the review queue."`

	Eval evalCommand `cmd:"" help:"Measure accuracy on a file of labelled terms."`
	Fit  fitCommand  `cmd:"" help:"Refit the shipped rankers. Run it in Rubric's source folder."`
}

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
	if err := run(ctx, os.Args[1:], app.ConfigFromEnv(), os.Stdout, os.Stderr); err != nil {
		if ctx.Err() != nil {
			err = errors.New("interrupted; the same command again carries on")
		}
		fmt.Fprintln(os.Stderr, "rubric:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, config app.Config, out, notices io.Writer) error {
	parser, err := kong.New(&commands{}, kong.Name("rubric"), kong.Writers(out, notices),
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
	a, err := app.Open(ctx, config)
	if err != nil {
		return err
	}
	err = command.Run(&session{a, ctx, account.SystemUser(), out, notices})
	return errors.Join(err, a.Close())
}

// withWorkers takes jobs for as long as do runs.
func (s *session) withWorkers(do func() error) error {
	workers, err := jobs.Start(s.ctx, s.App)
	if err != nil {
		return err
	}
	return errors.Join(do(), workers.Stop())
}
