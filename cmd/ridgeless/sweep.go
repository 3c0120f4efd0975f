package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/ridgeless/ridgeless/internal/output/table"
	"github.com/ridgeless/ridgeless/internal/sim/presets"
	"github.com/ridgeless/ridgeless/internal/sim/slurm"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/sweep"
	"github.com/ridgeless/ridgeless/sweep/settings"
)

const specHelp = `SPEC is the name of a preset, a TOML file, or - for the standard input.
"ridgeless presets" lists the presets, and prints one to start from.`

// A specAction is what a command does with the settings of its SPEC.
type specAction func(*cli.Context, *settings.Settings, sweep.Options) error

// specCommand completes a command whose argument is a SPEC. It takes --set, and
// --out if outHelp is not empty.
func specCommand(command *cli.Command, outHelp string, action specAction) *cli.Command {
	var out string
	var overrides []string
	flags := []cli.Flag{&cli.GenericFlag{Name: "set", Value: repeated(&overrides), Usage: "override a setting, as `KEY=VALUE` with a TOML value (repeatable)"}}
	if outHelp != "" {
		flags = append(flags, &cli.StringFlag{Name: "out", Destination: &out, Usage: outHelp})
	}
	command.Flags = append(flags, command.Flags...)
	command.Description += "\n\n" + specHelp
	command.Before = arguments(1, 1, "one SPEC: a preset's name or a TOML file")
	command.Action = func(c *cli.Context) error {
		options, err := sweepOptions(c, out)
		if err != nil {
			return err
		}
		s, err := settings.Load(c.Args().First(), overrides...)
		if err != nil {
			return err
		}
		return action(c, s, options)
	}
	return command
}

func sweepOptions(c *cli.Context, out string) (sweep.Options, error) {
	compute, err := computeOptions(c)
	return sweep.Options{Out: out, Compute: compute, Log: c.App.ErrWriter}, err
}

const sweepFolderHelp = "the sweep's folder, `DIR` (default results/NAME)"

func newSweepCommand() *cli.Command {
	command := &cli.Command{
		Name:      "sweep",
		ArgsUsage: "SPEC",
		Usage:     "Run a Monte Carlo sweep; write tables and plots",
		Description: `Run a Monte Carlo sweep, and write its tables, plots and report into a folder.
Each trial is saved as it ends. Running into the same folder again computes only
what is missing, after an interruption or a change of the settings alike.`,
		UsageText: `ridgeless sweep double-descent
ridgeless sweep autoregressive --set n=500 --set 'gamma=[2,4]' --set covariance.rho=0.9
ridgeless sweep mine.toml --dry-run`,
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "shard", Usage: "run only share `I/N`, with I from 0"},
			&cli.BoolFlag{Name: "dry-run", Usage: "print the cells, their memory and the estimated time, and write nothing"},
			&cli.BoolFlag{Name: "requeue", Usage: "in a Slurm job: on the signal USR1, stop and requeue the job"},
		},
	}
	return specCommand(command, sweepFolderHelp, runSweep)
}

func runSweep(c *cli.Context, s *settings.Settings, options sweep.Options) (err error) {
	if c.IsSet("shard") {
		options.Shard, err = sweep.ParseShard(c.String("shard"))
		if err != nil {
			return err
		}
	}
	switch {
	case c.Bool("dry-run"):
		return sweep.DryRun(c.Context, c.App.Writer, s, options)
	case c.Bool("requeue"):
		return runUntilWarned(c, s, options)
	}
	_, err = sweep.Run(c.Context, s, options)
	return err
}

func runUntilWarned(c *cli.Context, s *settings.Settings, options sweep.Options) error {
	ctx, stop := slurm.UntilWarned(c.Context)
	defer stop()
	result, err := sweep.Run(ctx, s, options)
	if !errors.Is(err, context.Canceled) || context.Cause(ctx) != slurm.ErrWarned {
		return err
	}
	fmt.Fprintf(c.App.ErrWriter, "%v: stopped, to be requeued\n", slurm.ErrWarned)
	return slurm.Requeue(ctx, result != nil && result.Computed > 0)
}

func newTheoryCommand() *cli.Command {
	command := &cli.Command{
		Name:        "theory",
		ArgsUsage:   "SPEC",
		Usage:       "Print a sweep's limits as CSV, without simulating",
		Description: "Print the summary table of a sweep with its limits alone, as CSV, without simulating.",
		UsageText: `ridgeless theory double-descent --set 'gamma={from=0.1,to=10,steps=200,log=true}'
ridgeless theory double-descent --plot limits.pdf`,
		Flags: []cli.Flag{&cli.StringFlag{Name: "plot", Usage: "also plot the limits in this `FILE`: .svg, .png or .pdf"}},
	}
	return specCommand(command, "", runTheory)
}

func runTheory(c *cli.Context, s *settings.Settings, options sweep.Options) error {
	path := c.String("plot")
	if c.IsSet("plot") {
		if err := cmp.Or(checkOutput(path), checkPlot(path)); err != nil {
			return err
		}
	}
	table, err := sweep.Theory(c.Context, s, options)
	if err != nil {
		return err
	}
	if path != "" { // first, since a reader of the table, such as head, may end the program
		err = sweep.Plot(c.Context, table, path, options)
	}
	return cmp.Or(table.WriteSummary(c.App.Writer), err)
}

func newSimulateCommand() *cli.Command {
	command := &cli.Command{
		Name:      "simulate",
		ArgsUsage: "SPEC --out DIR",
		Usage:     "Write one of a sweep's data sets as .npy files",
		Description: `Write the data of the first cell's first repeat: X.npy, y.npy, w.npy (the true
weights, or the mixture's center), and Theta.npy for random features. It is the
very X that sweep uses under sampler = "direct".`,
		UsageText: "ridgeless simulate autoregressive --set n=100 --set d=400 --out data",
	}
	return specCommand(command, "the folder of the arrays, `DIR`", func(c *cli.Context, s *settings.Settings, options sweep.Options) error {
		if err := requireFlag(c, "out"); err != nil {
			return err
		}
		return sweep.Simulate(c.Context, s, options)
	})
}

func newReportCommand() *cli.Command {
	return &cli.Command{
		Name:      "report",
		ArgsUsage: "DIR",
		Usage:     "Rebuild a sweep's tables and plots from its finished trials",
		Description: `Rebuild the tables and plots of a sweep's folder from the finished trials of all
shards, and name any that are missing. It is safe while the sweep runs.`,
		Flags:  []cli.Flag{&cli.BoolFlag{Name: "strict", Usage: "exit with status 1 if a trial is missing or has failed"}},
		Before: arguments(1, 1, "one DIR: the folder of a sweep"),
		Action: runReport,
	}
}

func runReport(c *cli.Context) error {
	options, err := sweepOptions(c, c.Args().First())
	if err != nil {
		return err
	}
	result, err := sweep.Report(c.Context, options)
	if err == nil && c.Bool("strict") && result.Missing+result.Failed > 0 {
		return fmt.Errorf("of %d trials, %d are missing and %d have failed", result.Trials, result.Missing, result.Failed)
	}
	return err
}

func newPresetsCommand() *cli.Command {
	return &cli.Command{
		Name:      "presets",
		ArgsUsage: "[NAME]",
		Usage:     "List the preset sweeps, or print one as TOML to start from",
		UsageText: "ridgeless presets double-descent > mine.toml",
		Before:    arguments(0, 1, "at most one NAME"),
		Action:    runPresets,
	}
}

func runPresets(c *cli.Context) error {
	if !c.Args().Present() {
		return listPresets(c)
	}
	name := c.Args().First()
	preset, ok := presets.Find(name)
	if !ok {
		return badinput.Errorf("there is no preset %q%s", name, settings.Suggest(name, presets.Names()))
	}
	_, err := fmt.Fprint(c.App.Writer, preset.Text)
	return err
}

func listPresets(c *cli.Context) error {
	var rows [][]string
	for _, name := range presets.Names() {
		preset, _ := presets.Find(name)
		rows = append(rows, []string{name, preset.Summary})
	}
	_, err := fmt.Fprint(c.App.Writer, table.InColumns(rows))
	return err
}
