package main

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/ridgeless/ridgeless/estimators"
	"github.com/ridgeless/ridgeless/internal/data/datafile"
	"github.com/ridgeless/ridgeless/internal/output/outfile"
	"github.com/ridgeless/ridgeless/internal/output/plot"
	"github.com/ridgeless/ridgeless/internal/output/progress"
	"github.com/ridgeless/ridgeless/internal/output/table"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/labelled"
)

type fitCommand struct {
	modelFlags
	out, weights string
}

func newFitCommand() *cli.Command {
	f := new(fitCommand)
	flags := []cli.Flag{
		&cli.StringFlag{Name: "estimator", Destination: &f.estimator.Name, Value: "ridge", Usage: "the `NAME` of the estimator"},
		&cli.StringFlag{Name: "out", Destination: &f.out, Value: "model.npz", Usage: "the `FILE` to save the model in"},
		&cli.StringFlag{Name: "weights", Destination: &f.weights, Usage: "write the fitted weights, beside the features' names, to this CSV `FILE`"},
		&cli.StringFlag{Name: "plot", Destination: &f.plot, Usage: "plot the leave-one-out error against the lambda or snr tried, in this .svg, .png or .pdf `FILE`"},
	}
	return &cli.Command{
		Name:      "fit",
		ArgsUsage: "DATA --target COLUMN",
		Usage:     "Fit one estimator to your data",
		Description: `Fit one estimator to your data, print its exact leave-one-out error, and save the
model for "ridgeless predict" or NumPy. Where tuning or scaling can overfit, as with bands
or a kernel whose gamma is tuned, the error comes from 10 outer folds instead.

` + estimatorsHelp() + "\n\n" + dataHelp,
		UsageText: `ridgeless fit spectra.csv --target octane --plot lambda.svg
ridgeless fit X.npy --y y.npy --estimator optimal --covariance ar1:rho=0.5
ridgeless fit genes.tsv.gz --transpose --y labels.csv --estimator svm`,
		Before: oneDataFile,
		Action: f.run,
		Flags:  slices.Concat(f.modelFlags.flags(), flags, f.data.flags()),
	}
}

func (f *fitCommand) run(c *cli.Context) error {
	path := c.Args().First()
	if err := f.check(c, path); err != nil {
		return err
	}
	file, data, err := f.open(c, path)
	if err != nil {
		return err
	}
	defer file.Close()
	cost, err := labelled.FitCost(data, f.estimator, f.options)
	if err != nil {
		return err
	}
	selection, err := selectBackendBeside(c, file, cost)
	if err != nil {
		return err
	}
	defer selection.Close()

	bar := progress.Start(c.App.ErrWriter, "fit", 1)
	f.options.Progress = func(share float64) { bar.Add(share, "") }
	model, report, err := labelled.Fit(c.Context, selection.Backends[0], data, f.estimator, f.options)
	bar.Close()
	if err := cmp.Or(file.X.Err(), err); err != nil {
		return err
	}
	printNotices(c, report.Notices)
	if err := f.save(file, model, report); err != nil {
		return err
	}
	if f.json {
		return printJSON(c, report)
	}
	return f.summarize(c.App.Writer, data, report)
}

// check refuses what it can before any file is read.
func (f *fitCommand) check(c *cli.Context, path string) error {
	if err := f.parse(c, path, f.out, f.weights); err != nil {
		return err
	}
	if err := cmp.Or(checkOutput(f.out), f.estimator.Validate()); err != nil {
		return err
	}
	if err := cmp.Or(outfile.Model.Check(f.out), outfile.Weights.Check(f.weights)); err != nil {
		return err
	}
	if f.weights != "" && f.kernel != "" {
		return badinput.Errorf("give --weights or --kernel, not both: a kernel model has no weights")
	}
	if f.plot != "" && f.bands != nil {
		return badinput.Errorf("give --plot or --band, not both: the plot shows the choice of a single lambda")
	}
	if f.plot != "" && f.tuned() == "" {
		return badinput.Errorf("--plot shows the choice of lambda or snr, and %s chooses neither", labelled.Describe(f.estimator))
	}
	return nil
}

// tuned names the setting that the fit chooses, if there is one.
func (f *fitCommand) tuned() string {
	switch kind, _ := f.estimator.Kind(); {
	case kind.Lambda && f.estimator.Lambda == nil:
		return "lambda"
	case kind.SNR && f.estimator.SNR == nil:
		return "snr"
	}
	return ""
}

// save writes the model last, so that a fit that fails in any way leaves the old one.
func (f *fitCommand) save(file *datafile.Data, model *labelled.Model, report *labelled.Report) error {
	if f.heldOut != "" {
		if err := saveHeldOut(f.heldOut, file, model.Outputs(), report.HeldOut); err != nil {
			return err
		}
	}
	if f.weights != "" {
		err := outfile.Weights.Write(f.weights, func(w io.Writer) error { return writeWeights(w, model) })
		if err != nil {
			return err
		}
	}
	if f.plot != "" {
		if err := tuningFigure(report).Save(f.plot); err != nil {
			return err
		}
	}
	return outfile.Model.Write(f.out, model.Write)
}

func writeWeights(w io.Writer, model *labelled.Model) error {
	header := []string{"feature"}
	for _, output := range model.Outputs() {
		header = append(header, output.ColumnNames()...)
	}
	rows := table.NewWriter(w, header...)
	features, weights := model.Features(), model.RawWeights()
	var names []string
	for j := range features.Count {
		names = append(names, features.Name(j))
	}
	for _, term := range model.Covariates() {
		names = append(names, term.RowNames()...)
	}
	for j, name := range names {
		row := []any{name}
		for _, weight := range weights.RawRowView(j) {
			row = append(row, weight)
		}
		rows.Row(row...)
	}
	return rows.Flush()
}

func (f *fitCommand) summarize(w io.Writer, data labelled.Data, report *labelled.Report) error {
	var text strings.Builder
	fmt.Fprintf(&text, `n          %d
d          %d
rank       %d
features   %v
estimator  %s
solver     %s
model      %s

`, report.N, report.D, report.Rank, data.Features, labelled.Describe(f.estimator), report.Solver, f.out)
	text.WriteString(describeTargets(report, data.SampleWeights != nil))
	text.WriteString(explainStretchesOfFit(report))
	if f.bands != nil {
		text.WriteString("\n" + describeBands(report.Targets))
	}
	if why := whyOuterFolds[report.OuterFolds]; why != "" {
		fmt.Fprintf(&text, "\nThe errors come from outer folds, each of which repeats the whole fit, since %s.\n", why)
	}
	_, err := io.WriteString(w, text.String())
	return err
}

var whyOuterFolds = map[string]string{
	labelled.ForBands:  "tuning a lambda for each band can overfit",
	labelled.ForGamma:  "tuning the kernel's gamma can overfit",
	labelled.ForScales: "one sample or group decides the scales of some columns",
}

func describeTargets(report *labelled.Report, weighted bool) string {
	left := "leave-" + cmp.Or(report.LeftOut, "one") + "-out"
	rows := [][]string{{"target", "samples", "lambda", "snr", "gamma", left + " RMSE", left + " error", labelled.CovariatesOnly, "constant", onStretches, "R²", "correlation", "balanced error", "AUC", "classes"}}
	hasGaps := slices.ContainsFunc(report.Targets, func(t labelled.TargetReport) bool { return t.N < report.N })
	for _, t := range report.Targets {
		samples, mistakes := "", rounded(t.Error)
		if hasGaps {
			samples = fmt.Sprint(t.N)
		}
		if t.Error != nil && !weighted {
			mistakes += fmt.Sprintf(" (%.0f of %d)", *t.Error*float64(t.HeldOut), t.HeldOut)
		}
		rows = append(rows, []string{
			datafile.Printable(t.Name), samples, rounded(t.Lambda), rounded(t.SNR), rounded(t.Gamma), rounded(t.RMSE), mistakes,
			rounded(cmp.Or(t.CovariatesRMSE, t.CovariatesError)), rounded(cmp.Or(t.ConstantRMSE, t.ConstantError)), rounded(cmp.Or(t.SeriesRMSE, t.SeriesError)),
			rounded(t.R2), rounded(t.Correlation), rounded(t.BalancedError), rounded(t.AUC), describeClasses(t.Classes),
		})
	}
	return table.Aligned(rows)
}

func describeBands(targets []labelled.TargetReport) string {
	rows := [][]string{{"target", "band", "lambda"}}
	for _, t := range targets {
		for _, band := range t.Bands {
			rows = append(rows, []string{datafile.Printable(t.Name), datafile.Printable(band.Name), rounded(&band.Lambda)})
		}
	}
	return table.Aligned(rows)
}

func describeClasses(classes []string) string {
	if len(classes) == 2 {
		return fmt.Sprintf("%s (-1), %s (+1)", datafile.Printable(classes[0]), datafile.Printable(classes[1]))
	}
	return datafile.Abridge(classes)
}

// tuningFigure draws each target's error against the values tried, with a marker at the one chosen.
func tuningFigure(report *labelled.Report) plot.Figure {
	const mostNamed = 8 // more targets are drawn alike
	figure := plot.Figure{
		Title: "Tuning of " + report.Estimator,
		X:     plot.Axis{Label: "Penalty λ", Log: true},
		Y:     plot.Axis{Label: "Leave-one-out RMSE", Whole: true},
		Note:  "A marker shows the value chosen.",
	}
	if report.Targets[0].SNR != nil {
		figure.X.Label = "Signal-to-noise ratio δ"
	}
	if report.Targets[0].Classes != nil {
		figure.Y.Label += " of the scores"
	}
	var panel plot.Panel
	for _, target := range report.Targets {
		series := plot.Series{Name: target.Name}
		if len(report.Targets) > mostNamed {
			series.Name = fmt.Sprint(len(report.Targets), " targets")
		}
		for _, candidate := range target.Curve {
			point := plot.Point{X: candidate.Value, Y: candidate.RMSE}
			if 0 < point.X && point.X <= math.MaxFloat64 {
				series.Line = append(series.Line, point)
			}
			if min(point.X, math.MaxFloat64) == *cmp.Or(target.Lambda, target.SNR) {
				series.Points = append(series.Points, point)
				if slices.ContainsFunc(target.Curve, func(other estimators.Candidate) bool { return other.RMSE < 0.999*point.Y }) {
					figure.Note = "A marker shows the value chosen. A lower error with less shrinkage may be luck, and is passed over."
				}
			}
		}
		panel.Series = append(panel.Series, series)
	}
	figure.Panels = []plot.Panel{panel}
	return figure
}
