package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/ridgeless/ridgeless/internal/data/roles"
	"github.com/ridgeless/ridgeless/internal/job"
	"github.com/ridgeless/ridgeless/internal/output/outfile"
	"github.com/ridgeless/ridgeless/internal/output/plot"
	"github.com/ridgeless/ridgeless/internal/output/table"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/internal/util/phrase"
	"github.com/ridgeless/ridgeless/labelled"
)

type compareCommand struct {
	studyCommand
	request job.Compare
	out     string
}

func newCompareCommand() *cli.Command {
	cmd := new(compareCommand)
	out := &cli.StringFlag{Name: "out", Destination: &cmd.out, Usage: "refit the best estimator to all the data, and save its model in this `FILE`"}
	return &cli.Command{
		Name:      "compare",
		ArgsUsage: "DATA --target COLUMN",
		Usage:     "Rank the estimators on your data by cross-validation",
		Description: `Rank the estimators on your data by cross-validation, beside a constant baseline.
Imputing, scaling and tuning happen inside each fold, so no error is optimistic.
Each estimator takes those of the settings that apply to it. By default they are
ridge, the lasso, an rbf kernel and for labels logistic regression, apart from any
that would be slow. Where the columns' scales differ, each is also tried standardized.

` + estimatorsHelp() + "\n\n" + dataHelp,
		UsageText: `ridgeless compare spectra.csv --target octane --plot ranking.svg --out best.npz
ridgeless compare genes.csv --target tumour --group patient --estimator ridge,svm`,
		Before: oneDataFile,
		Action: cmd.run,
		Flags:  slices.Concat(flagsOf(&cmd.request), []cli.Flag{out}, cmd.outputFlags("plot the ranking"), flagsOf(&cmd.reading)),
	}
}

func (cmd *compareCommand) run(c *cli.Context) error {
	shared, err := cmd.request.Check()
	if err := cmp.Or(err, refuseBoth(c, "fold", "folds"), refuseBoth(c, "fold", "seed")); err != nil {
		return err
	}
	if err := cmd.checkFiles(c.Args().First(), cmd.request.Roles, shared, cmd.out); err != nil {
		return err
	}
	if err := outfile.Model.Check(cmd.out); err != nil {
		return err
	}
	return cmd.withData(c, cmd.request.Request, func(runner job.Runner, file *roles.Data, data job.Data) error {
		comparison, err := cmd.request.Run(c.Context, runner, data)
		if err != nil {
			return err
		}
		if err := cmd.write(c, file, data.Data, comparison); err != nil || cmd.out == "" {
			return err
		}
		return cmd.saveWinner(c, runner, data, comparison)
	})
}

// saveWinner follows the ranking, which is of use even if the refit fails.
func (cmd *compareCommand) saveWinner(c *cli.Context, runner job.Runner, data job.Data, comparison *labelled.Comparison) error {
	result, err := runner.Refit(c.Context, data, comparison)
	if err == nil {
		err = outfile.Model.Write(cmd.out, result.Model.Write)
	}
	if err == nil {
		printNotices(c, []string{fmt.Sprintf("%s has the model of %s, refitted to all samples", cmd.out, comparison.Best)})
	}
	return err
}

// write prints the ranking, and saves the files that the flags ask for.
func (cmd *compareCommand) write(c *cli.Context, file *roles.Data, data labelled.Data, comparison *labelled.Comparison) (err error) {
	if cmd.json {
		err = printJSON(c, comparison)
	} else {
		_, err = io.WriteString(c.App.Writer, describeComparison(data, comparison))
	}
	if err == nil && cmd.heldOut != "" {
		printNotices(c, []string{fmt.Sprintf("%s gets the held-out predictions of %s, the best of the estimators", cmd.heldOut, comparison.Best)})
		err = saveHeldOut(cmd.heldOut, file, comparison.Outputs(), comparison.HeldOut(comparison.Best))
	}
	if err != nil || cmd.plot == "" {
		return err
	}
	return rankingFigure(data, comparison).Save(cmd.plot)
}

var measureNames = map[string]string{labelled.RMSE: "RMSE", labelled.ErrorRate: "error rate", labelled.Relative: "loss relative to constant"}

func describeComparison(data labelled.Data, c *labelled.Comparison) string {
	const mostShown = 8
	var text strings.Builder
	fmt.Fprintf(&text, "n         %d\nd         %d\nfeatures  %v\nfolds     %s\n", c.N, c.D, data.Features, describeFolds(data, c))
	rankings := c.Targets
	if len(rankings) > mostShown {
		rankings = nil
		fmt.Fprintf(&text, "targets   %d; --json has the ranking on each\n", len(c.Targets))
	}
	if c.Overall != nil {
		rankings = append(slices.Clip(rankings), *c.Overall)
	}
	for _, r := range rankings {
		rows := [][]string{{subjectOf(r), measureNames[r.Measure], "behind the best", onStretches, "R²", "correlation", "balanced error", "AUC"}}
		if 0 < r.N && r.N < c.N {
			rows[0][0] += fmt.Sprintf(" (%d samples)", r.N)
		}
		for place, e := range r.Entries {
			behind := ""
			if place > 0 {
				behind = plusOrMinus(e.Behind, e.BehindSE)
			}
			rows = append(rows, []string{
				e.Estimator, plusOrMinus(e.Score, e.SE), behind, rounded(scoreOnStretches(e)),
				rounded(e.R2), rounded(e.Correlation), rounded(e.BalancedError), rounded(e.AUC),
			})
		}
		text.WriteString("\n" + table.Aligned(rows))
	}
	text.WriteString("\n± is one standard error. A gap under two of its own may be chance.\n")
	if first := c.Targets[0]; slices.ContainsFunc(first.Entries, func(e labelled.Entry) bool { return scoreOnStretches(e) != nil }) {
		text.WriteString(explainStretches(measureNames[first.Measure]))
	}
	for _, failure := range c.Failures {
		fmt.Fprintf(&text, "%s has no rank: %s\n", failure.Estimator, failure.Reason)
	}
	return text.String()
}

func describeFolds(data labelled.Data, c *labelled.Comparison) string {
	if data.Folds != nil {
		return fmt.Sprintf("%d, as given", c.Folds)
	}
	if c.Reach > 0 {
		return fmt.Sprintf("%d, of consecutive rows", c.Folds)
	}
	if c.Groups > 0 {
		return fmt.Sprintf("%d, of %d whole groups", c.Folds, c.Groups)
	}
	return fmt.Sprint(c.Folds)
}

func subjectOf(r labelled.Ranking) string {
	if r.Measure == labelled.Relative {
		return "all targets"
	}
	return "target " + phrase.Printable(r.Name)
}

func plusOrMinus(value, se float64) string {
	if se == 0 {
		return rounded(&value)
	}
	return fmt.Sprintf("%#.4g ± %#.2g", value, se)
}

// rankingFigure draws the ranking on the only target, or on all together.
func rankingFigure(data labelled.Data, c *labelled.Comparison) plot.Figure {
	r := cmp.Or(c.Overall, &c.Targets[0])
	items := lists.Map(r.Entries, func(e labelled.Entry) plot.Item { return plot.Item{Name: e.Estimator, Value: e.Score, Err: e.SE} })
	figure := plot.Ranking("Cross-validation on "+subjectOf(*r), plot.Axis{Label: "Held-out " + measureNames[r.Measure]}, items)
	figure.Note = fmt.Sprintf("n = %d, d = %d\nFolds: %s\nBars: one standard error", c.N, c.D, describeFolds(data, c))
	return figure
}
