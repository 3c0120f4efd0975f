package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/backend/auto"
	"github.com/ridgeless/ridgeless/bench"
	"github.com/ridgeless/ridgeless/cpu"
	"github.com/ridgeless/ridgeless/internal/output/outfile"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/sweep/settings"
)

type benchCommand struct {
	plan               bench.Plan
	options            bench.Options
	overrides          []string
	compare, json, csv bool
	out, plot          string
}

// benchOutput is a report, or the comparison of two.
type benchOutput interface {
	WriteText(io.Writer) error
	WriteJSON(io.Writer) error
	WriteCSV(io.Writer) error
	SavePlot(path string) error
}

func newBenchCommand() *cli.Command {
	b := new(benchCommand)
	flags := []cli.Flag{
		&cli.GenericFlag{Name: "ops", Value: commaSeparated(&b.plan.Ops), Usage: "the `OPERATIONS` to time, of " + strings.Join(bench.Ops, ", ") + " (default all but sweep)"},
		&cli.GenericFlag{Name: "size", Value: commaSeparatedInts(&b.plan.Sizes), Usage: "the `ORDERS` of the kernels (default 125,500,2000), and n for the rest (default 500)"},
		&cli.GenericFlag{Name: "d", Value: commaSeparatedInts(&b.plan.D), Usage: "the numbers of `FEATURES` for descent, glasso, fit, svm, cell and sweep (default multiples of n)"},
		&cli.GenericFlag{Name: "set", Value: repeated(&b.overrides), Usage: "override a key of SPEC, as `KEY=VALUE`"},
		&cli.IntFlag{Name: "runs", Destination: &b.options.Runs, Usage: "time `N` runs of each (default 3 or more, to fill a quarter of a second)"},
		&cli.BoolFlag{Name: "no-check", Destination: &b.options.NoCheck, Usage: "do not compare a GPU's answers with the CPU's"},
		&cli.BoolFlag{Name: "profile", Destination: &b.options.Profile, Usage: "also give each GPU's time by operation"},
		&cli.BoolFlag{Name: "compare", Destination: &b.compare, Usage: "set two files from --json side by side, given in place of SPEC"},
		&cli.BoolFlag{Name: "json", Destination: &b.json, Usage: "print JSON in place of the table"},
		&cli.BoolFlag{Name: "csv", Destination: &b.csv, Usage: "print CSV in place of the table"},
		&cli.StringFlag{Name: "plot", Destination: &b.plot, Usage: "draw time against d in `FILE`, an .svg, .png or .pdf"},
		&cli.StringFlag{Name: "out", Destination: &b.out, Usage: "also write bench.json, .csv, .svg and .png in `DIR` (compare.* under --compare)"},
	}
	return &cli.Command{
		Name:      "bench",
		ArgsUsage: "[SPEC]",
		Usage:     "Time every backend present, side by side",
		Description: `Time every backend present, side by side, and check each GPU's answers against
the CPU's. Without SPEC it runs the standard suite; with a preset's name or a
sweep file, one trial of each of its cells. With --backend, only that one is timed.

A time is the median of several runs after a warm-up. The kernels take square
matrices. descent is one step in the O(nd) form, glasso estimates an AR(1) chain,
fit tunes ridge for 10 targets, svm finds the hard margin, cell is one trial
of four estimators under an exponential spectrum, and sweep is 1000 such trials,
at 200 × 400 unless the sizes are given.`,
		UsageText: `ridgeless bench --out results/bench
ridgeless bench --ops gemm,syrk,cholesky,eigh --size 2000 --json
ridgeless bench --ops cell --size 1000 --d 10000,100000
ridgeless bench --compare laptop.json server.json`,
		Before: b.checkArguments,
		Action: b.run,
		Flags:  flags,
	}
}

func (b *benchCommand) checkArguments(c *cli.Context) error {
	given := func(names ...string) bool { return slices.ContainsFunc(names, c.IsSet) }
	switch {
	case b.compare && c.NArg() != 2:
		return badinput.Errorf("--compare takes two files from bench --json")
	case b.compare && given("ops", "size", "d", "set", "runs", "no-check", "profile", "backend", "threads", "memory"):
		return badinput.Errorf("--compare times nothing: it takes only the flags for output")
	case !b.compare && c.NArg() > 1:
		return badinput.Errorf("bench takes one SPEC, or two files with --compare")
	case c.NArg() == 1 && given("ops", "size", "d"):
		return badinput.Errorf("--ops, --size and --d are for the standard suite: change %s with --set", c.Args().First())
	case c.NArg() == 0 && given("set"):
		return badinput.Errorf("--set needs a SPEC")
	case b.options.Profile && b.csv:
		return badinput.Errorf("CSV has no room for --profile: take the table or --json")
	case given("runs") && b.options.Runs < 1:
		return badinput.Errorf("--runs must be at least 1, not %d", b.options.Runs)
	}
	return refuseBoth(c, "json", "csv")
}

func (b *benchCommand) run(c *cli.Context) error {
	args := c.Args().Slice()
	if err := checkPlot(b.plot, args...); err != nil {
		return err
	}
	if b.compare {
		return b.runCompare(c, args)
	}
	host, timed, err := benchBackends(c, b.options.NoCheck)
	if err != nil {
		return err
	}
	defer host.Close()
	defer timed.Close()
	if b.options.Profile && !slices.ContainsFunc(timed.Backends, func(d backend.Backend) bool { return d.Device().GPU }) {
		return badinput.Errorf("--profile needs a GPU")
	}
	var works []bench.Work
	err = backend.Run(c.Context, host, 0, func(s *backend.Scope) (err error) {
		works, err = b.works(s, args)
		return err
	})
	if err != nil {
		return err
	}
	if err := b.makeFolder("bench"); err != nil {
		return err
	}
	b.options.Progress, b.options.Overhead = c.App.ErrWriter, cpu.Overhead
	report, err := bench.Run(c.Context, host, timed.Backends, works, b.options)
	if err != nil {
		return err
	}
	report.Version = currentVersion()
	return cmp.Or(b.write(c, report, "bench"), report.Err())
}

func (b *benchCommand) works(s *backend.Scope, args []string) ([]bench.Work, error) {
	if len(args) == 0 {
		return bench.Suite(s, b.plan)
	}
	sweep, err := settings.Load(args[0], b.overrides...)
	if err != nil {
		return nil, err
	}
	return bench.Cells(s, sweep)
}

// benchBackends opens the CPU, and what is to be timed: the backend that the flags
// name, or else the CPU and every GPU.
func benchBackends(c *cli.Context, unchecked bool) (host backend.Backend, timed *auto.Selection, err error) {
	options, err := computeOptions(c)
	if err != nil {
		return nil, nil, err
	}
	open := func(name string) (*auto.Selection, error) {
		return auto.Select(auto.Options{Name: name, Threads: options.Threads, Memory: options.Memory, Unchecked: unchecked}, backend.Cost{})
	}
	timed, err = open("cpu")
	if err != nil {
		return nil, nil, err
	}
	host = timed.Backends[0]
	switch options.Name {
	case "cpu":
	case "auto":
		gpus, err := open("cuda")
		if err != nil {
			fmt.Fprintf(c.App.ErrWriter, "timing the CPU alone: %v\n", err)
		} else {
			timed.Backends = append(timed.Backends, gpus.Backends...)
		}
	default:
		timed, err = open(options.Name)
	}
	return host, timed, err
}

func (b *benchCommand) runCompare(c *cli.Context, paths []string) (err error) {
	var reports [2]*bench.Report
	for i, path := range paths {
		reports[i], err = bench.Load(path)
		if err != nil {
			return err
		}
	}
	comparison, err := bench.Compare(reports[0], reports[1])
	if err != nil {
		return err
	}
	if err := b.makeFolder("compare"); err != nil {
		return err
	}
	return b.write(c, comparison, "compare")
}

func (b *benchCommand) makeFolder(stem string) error {
	if b.out == "" {
		return nil
	}
	if err := os.MkdirAll(b.out, 0o777); err != nil {
		return badinput.Errorf("--out: %w", err)
	}
	stem = filepath.Join(b.out, stem)
	return cmp.Or(outfile.BenchRecord.Check(stem+".json"), outfile.BenchTable.Check(stem+".csv"),
		outfile.Plot.Check(stem+".svg"), outfile.Plot.Check(stem+".png"))
}

// write prints first, so that a file that cannot be written loses no result.
func (b *benchCommand) write(c *cli.Context, output benchOutput, name string) error {
	show := output.WriteText
	if b.json {
		show = output.WriteJSON
	} else if b.csv {
		show = output.WriteCSV
	}
	err := show(c.App.Writer)
	if b.plot != "" {
		err = cmp.Or(err, output.SavePlot(b.plot))
	}
	if b.out == "" {
		return err
	}
	stem := filepath.Join(b.out, name)
	return cmp.Or(err, outfile.BenchRecord.Write(stem+".json", output.WriteJSON), outfile.BenchTable.Write(stem+".csv", output.WriteCSV),
		output.SavePlot(stem+".svg"), output.SavePlot(stem+".png"))
}
