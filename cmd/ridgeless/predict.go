package main

import (
	"context"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/data/roles"
	"github.com/ridgeless/ridgeless/internal/job"
	"github.com/ridgeless/ridgeless/internal/output/table"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/option"
	"github.com/ridgeless/ridgeless/labelled"
)

type predictCommand struct {
	reading               job.Reading
	covariateFile         string
	scores, probabilities bool
	level                 float64
}

func newPredictCommand() *cli.Command {
	p := new(predictCommand)
	flags := []cli.Flag{
		&cli.BoolFlag{Name: "scores", Destination: &p.scores, Usage: "add a classifier's scores: one for two classes, else one for each"},
		&cli.BoolFlag{Name: "probabilities", Destination: &p.probabilities, Usage: "add the probability of each class"},
		&cli.Float64Flag{Name: "interval", Destination: &p.level, Usage: "add the ends of an interval that holds the true number with this `PROBABILITY`, such as 0.9"},
		&cli.StringFlag{Name: "covariates", Destination: &p.covariateFile, Usage: "read the covariates that DATA lacks from this `FILE`; rows with names are joined by name"},
	}
	return &cli.Command{
		Name:      "predict",
		ArgsUsage: "MODEL DATA",
		Usage:     "Print a model's predictions as CSV",
		Description: `Print a model's predictions as CSV: a row for each sample, led by its name if it
has one, and a column for each target. Features with names are found by name, so
their order and any other columns do not matter.

` + dataHelp,
		UsageText: "ridgeless predict model.npz new.csv > predictions.csv",
		Before:    arguments(2, 2, "two files: MODEL, from fit, and DATA"),
		Action:    p.run,
		Flags:     append(flags, flagsOf(&p.reading)...),
	}
}

// run predicts and prints a block of rows at a time, so that its memory does not grow with them.
func (p *predictCommand) run(c *cli.Context) error {
	model, err := labelled.Load(c.Args().First())
	if err != nil {
		return err
	}
	layout, err := p.layout(c, model)
	if err != nil {
		return err
	}
	runner, err := newRunner(c)
	if err != nil {
		return err
	}
	file, err := p.reading.Open(c.Context, runner, c.Args().Get(1), p.fileOptions(model))
	if err != nil {
		return err
	}
	defer file.Close()
	n, _ := file.X.Dims()
	rows := blockRows(model)
	b, release, err := runner.Beside(file).Open(model.PredictCost(min(n, rows)))
	if err != nil {
		return err
	}
	defer release()

	layout.id = headingOfNames(file)
	out := table.NewWriter(c.App.Writer, layout.header()...)
	var caveats labelled.Caveats
	err = file.EachBlock(c.Context, rows, func(block roles.Block) error {
		printNotices(c, option.SpellingOf(c.Context).Texts(block.Notices))
		predictions, extra, err := p.predict(c.Context, b, model, block, layout)
		if err != nil {
			return err
		}
		caveats.Add(predictions, block.RowNames)
		layout.writeRows(out, block.RowNames, predictions, extra)
		return out.Flush()
	})
	if err == nil {
		printNotices(c, caveats.Notices())
	}
	return err
}

// fileOptions asks a file for the model's features and covariates.
func (p *predictCommand) fileOptions(model *labelled.Model) roles.Options {
	options := roles.Options{Layout: new(model.Features()), NoTargets: true, CovariateFile: p.covariateFile}
	options.InParts = p.covariateFile == "" // a join needs all the rows
	for _, term := range model.Covariates() {
		options.Covariates = append(options.Covariates, roles.CovariateName(term.Name, term.Levels != nil))
	}
	return options
}

// blockRows keeps the scores of a block to some megabytes, and so its covariates and the features that a kernel holds.
func blockRows(model *labelled.Model) int {
	const mostScores, fewestRows, mostRows = 1 << 19, 64, 1 << 15
	perRow := len(model.Intercepts())
	for _, term := range model.Covariates() {
		perRow += len(term.Levels)
	}
	if model.HasKernel() {
		perRow += model.Features().Count / 16
	}
	return min(max(mostScores/perRow, fewestRows), mostRows)
}

// layout returns that of the table, once the model is known to have what the flags ask for.
func (p *predictCommand) layout(c *cli.Context, model *labelled.Model) (t predictionTable, err error) {
	t = predictionTable{outputs: model.Outputs(), scores: p.scores, probabilities: p.probabilities}
	hasClasses := slices.ContainsFunc(t.outputs, func(o labelled.Output) bool { return o.Classes != nil })
	hasNumbers := slices.ContainsFunc(t.outputs, func(o labelled.Output) bool { return o.Classes == nil })
	switch {
	case p.probabilities && !hasClasses:
		return t, badinput.Errorf("--probabilities are of classes, and the model predicts numbers: give --interval, or fit with --classify")
	case c.IsSet("interval") && !hasNumbers:
		return t, badinput.Errorf("--interval is for numbers, and the model predicts classes: give --probabilities")
	case p.covariateFile != "" && model.Covariates() == nil:
		return t, badinput.Errorf("--covariates names a file, and the model has no covariates")
	case p.scores && !hasClasses:
		printNotices(c, []string{"--scores adds nothing, since the model predicts numbers; fit --classify makes them labels"})
	}
	if t.intervals = c.IsSet("interval"); t.intervals {
		_, err = model.HalfWidths(p.level)
	}
	return t, err
}

// predict applies the model to a block, and gives what else the table asks for.
func (p *predictCommand) predict(ctx context.Context, b backend.Backend, model *labelled.Model, block roles.Block, t predictionTable) (predictions *labelled.Predictions, extra uncertainty, err error) {
	covariates, err := covariatesToPredict(model.Covariates(), block.Covariates)
	if err == nil {
		predictions, err = model.Predict(ctx, b, block.X, covariates...)
	}
	if err == nil && t.intervals {
		extra.low, extra.high, err = model.Intervals(predictions, p.level)
	}
	if err == nil && t.probabilities {
		extra.probabilities, err = model.Probabilities(predictions.Scores)
	}
	return predictions, extra, err
}

// covariatesToPredict takes each covariate as the model did. The columns are in the order of the terms.
func covariatesToPredict(terms []labelled.Term, columns []roles.Covariate) (covariates []labelled.Covariate, err error) {
	for k, column := range columns {
		covariate := labelled.Covariate{Name: terms[k].Name, Labels: column.Words}
		if terms[k].Levels == nil {
			if column.NoNumber != nil {
				return nil, column.NoNumber
			}
			covariate.Labels, covariate.Values = nil, column.Values
		}
		covariates = append(covariates, covariate)
	}
	return covariates, nil
}
