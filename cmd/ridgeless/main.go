// Command ridgeless runs sweeps of linear models with far more features than
// samples, and fits them to data, on a GPU or a CPU.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/urfave/cli/v2"

	"github.com/ridgeless/ridgeless/internal/job"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/option"
)

// version is set by the linker in a release.
var version string

func main() { os.Exit(run(os.Args[1:])) }

func newApp() *cli.App {
	compute := new(job.Compute)
	app := &cli.App{
		Name:     "ridgeless",
		Usage:    "Linear models with far more features than samples, on a GPU or a CPU",
		Version:  currentVersion(),
		Flags:    append(flagsOf(compute), helpFlag),
		Metadata: map[string]any{computeKey: compute},
		Commands: []*cli.Command{
			newFitCommand(), newPredictCommand(), newCompareCommand(), newGlassoCommand(),
			newSweepCommand(), newPresetsCommand(), newTheoryCommand(), newSimulateCommand(), newReportCommand(), newSubmitCommand(),
			newBenchCommand(), newDoctorCommand(), newCompletionCommand(), newHelpCommand(),
			newCompleteCommand(completeCommand), newCompleteCommand(completeBareCommand),
		},
		Action:         showHelp,
		HideHelp:       true,
		OnUsageError:   explainBadValue,
		ExitErrHandler: func(*cli.Context, error) {}, // run picks the exit status
	}
	for _, command := range app.Commands {
		command.HideHelp = true // or a file named "help" would be taken for a command
		command.OnUsageError = explainBadValue
	}
	app.Setup()
	return app
}

// run returns the exit status.
func run(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once

	err := execute(option.WithSpelling(ctx, option.Flag), args)
	if err == nil {
		return 0
	}
	if err == context.Canceled {
		err = errors.New("interrupted")
	}
	fmt.Fprintln(os.Stderr, "ridgeless:", option.Spelling(option.Flag).Of(err))
	switch {
	case ctx.Err() != nil:
		return 130
	case errors.Is(err, badinput.Err):
		return 2
	}
	return 1
}

func execute(ctx context.Context, args []string) error {
	app := newApp()
	line, err := readCommandLine(app, args)
	if err != nil {
		return err
	}
	if line.awaited != "" {
		return badinput.Errorf("--%s needs a value", line.awaited)
	}
	if err := line.checkRepeats(); err != nil {
		return err
	}
	return app.RunContext(ctx, line.inOrder())
}

func currentVersion() string {
	if version != "" {
		return version
	}
	info, ok := debug.ReadBuildInfo()
	if !ok || info.Main.Version == "" {
		return "(unknown)"
	}
	return info.Main.Version
}
