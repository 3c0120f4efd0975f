package main

import (
	"cmp"
	"io"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/ridgeless/ridgeless/estimators"
	"github.com/ridgeless/ridgeless/internal/data/roles"
	"github.com/ridgeless/ridgeless/internal/job"
	"github.com/ridgeless/ridgeless/internal/output/outfile"
	"github.com/ridgeless/ridgeless/internal/output/table"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/labelled"
)

type fitCommand struct {
	studyCommand
	request      job.Fit
	out, weights string
}

func newFitCommand() *cli.Command {
	f := new(fitCommand)
	outputs := append([]cli.Flag{
		&cli.StringFlag{Name: "out", Destination: &f.out, Value: "model.npz", Usage: "the `FILE` to save the model in"},
		&cli.StringFlag{Name: "weights", Destination: &f.weights, Usage: "write the fitted weights, beside the features' names, to this CSV `FILE`"},
	}, f.outputFlags("plot the held-out error against the values tried,")...)
	return &cli.Command{
		Name:      "fit",
		ArgsUsage: "DATA --target COLUMN",
		Usage:     "Fit one estimator to your data",
		Description: `Fit one estimator to your data, print its held-out error, and save the
model for "ridgeless predict" or NumPy. Where tuning or scaling can overfit, as with bands
or a kernel whose gamma is tuned, the error comes from 10 outer folds instead.

` + estimatorsHelp() + "\n\n" + dataHelp,
		UsageText: `ridgeless fit spectra.csv --target octane --plot lambda.svg
ridgeless fit X.npy --y y.npy --estimator optimal --covariance ar1:rho=0.5
ridgeless fit genes.tsv.gz --transpose --y labels.csv --estimator svm`,
		Before: oneDataFile,
		Action: f.run,
		Flags:  slices.Concat(flagsOf(&f.request), outputs, flagsOf(&f.reading)),
	}
}

func (f *fitCommand) run(c *cli.Context) error {
	if err := f.check(c.Args().First()); err != nil {
		return err
	}
	return f.withData(c, f.request.Request, func(runner job.Runner, file *roles.Data, data job.Data) error {
		result, err := f.request.Run(c.Context, runner, data)
		if err != nil {
			return err
		}
		if err := f.save(file, result.Model, result.Report); err != nil {
			return err
		}
		if f.json {
			return printJSON(c, result.Report)
		}
		_, err = io.WriteString(c.App.Writer, describeFit(data.Data, result, f.out))
		return err
	})
}

// check refuses what it can before any file is read.
func (f *fitCommand) check(path string) error {
	e, err := f.request.Check()
	if err != nil {
		return err
	}
	if err := cmp.Or(f.checkFiles(path, f.request.Roles, e, f.out, f.weights), checkOutput(f.out)); err != nil {
		return err
	}
	switch {
	case f.weights != "" && f.request.Kernel != "":
		return badinput.Errorf("give --weights or --kernel, not both: a kernel model has no weights")
	case f.plot != "" && f.request.Bands != nil:
		return badinput.Errorf("give --plot or --band, not both: the plot shows the choice of a single lambda")
	case f.plot != "" && !isTuned(e):
		return badinput.Errorf("--plot shows the choice of a setting such as lambda, and %s chooses none", labelled.Describe(e))
	}
	return cmp.Or(outfile.Model.Check(f.out), outfile.Weights.Check(f.weights))
}

func isTuned(e estimators.Estimator) bool {
	kind, _ := e.Kind()
	return (kind.Lambda && e.Lambda == nil) || (kind.SNR && e.SNR == nil) || kind.Tunes != ""
}

// save writes the model last, so that a fit that fails in any way leaves the old one.
func (f *fitCommand) save(file *roles.Data, model *labelled.Model, report *labelled.Report) error {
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
	names := lists.Generate(features.Count, features.Name)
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
