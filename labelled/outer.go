package labelled

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/estimators"
	"github.com/ridgeless/ridgeless/internal/fit/holdout"
	"github.com/ridgeless/ridgeless/internal/util/dense"
)

// A fit's own leave-one-out residuals keep what was tuned or scaled on all the samples. Where
// that can overfit, they give way to those of outer folds, each of which repeats the whole fit.

// The reasons for outer folds, as [Report.OuterFolds] gives them.
const (
	ForBands  = "bands"  // their penalties are tuned together
	ForGamma  = "gamma"  // the kernel's is tuned
	ForScales = "scales" // one sample, or one group, decides those of some columns
)

// outerSeed is the default of the command and of Python for [Compare], which so draws the same folds.
const outerSeed = 1

// overfitsByTuning returns the reason for outer folds that the settings alone give, if any.
func overfitsByTuning(e estimators.Estimator) string {
	switch {
	case e.Bands != nil:
		return ForBands
	case e.Kernel.Kind != "" && e.Kernel.Gamma == 0:
		return ForGamma
	}
	return ""
}

// dropResiduals keeps residuals that may be overfitted from being reported.
func dropResiduals(model *estimators.Model) {
	for k := range model.Targets {
		model.Targets[k].Residuals, model.Targets[k].Baseline = nil, nil
	}
}

// assessOnOuterFolds replaces the held-out residuals of a model.
func (p problem) assessOnOuterFolds(ctx context.Context, e estimators.Estimator, model *estimators.Model) error {
	scheme, err := p.folds(ctx, CompareOptions{Seed: outerSeed})
	if err != nil {
		return err
	}
	if p, e, err = p.compacted(ctx, e); err != nil {
		return err
	}
	refitted := p.newContender(Describe(e), e)
	baseline, err := p.crossValidate(ctx, scheme, refitted)
	if err != nil {
		return err
	}
	if refitted.failed() {
		return fmt.Errorf("in fold %d, %w", refitted.lastFold, refitted.failure)
	}
	column := 0
	for _, target := range p.targets {
		unknown := p.ofUnseenLevels(target, scheme.Folds())
		for _, y := range dense.Columns(targetMatrix(target)) {
			constant := mat.Col(nil, column, baseline.scores)
			if p.BalanceClasses && target.Classes != nil { // each fold balances its classes anew
				constant = slices.Repeat([]float64{mean(y, target.fitWeights())}, len(y))
			}
			replaceResiduals(&model.Targets[column], y, mat.Col(nil, column, refitted.scores), constant, unknown)
			column++
		}
	}
	model.Folds = len(scheme.Folds())
	return nil
}

// replaceResiduals gives a column the residuals of other predictions. A row gets none if it is
// unknown, or if the fit itself could not predict it.
func replaceResiduals(column *estimators.Target, y, predicted, constant []float64, unknown []bool) {
	own := column.Residuals
	column.Residuals, column.Baseline = floats.SubTo(predicted, y, predicted), floats.SubTo(constant, y, constant)
	for row := range y {
		if unknown[row] || own != nil && math.IsNaN(own[row]) {
			column.Residuals[row], column.Baseline[row] = math.NaN(), math.NaN()
		}
	}
}

// ofUnseenLevels marks the rows with a level of a covariate at which their fold leaves no value of the target.
func (p problem) ofUnseenLevels(target coded, folds []holdout.Fold) []bool {
	unseen := make([]bool, len(target.values))
	for _, fold := range folds {
		training := holdout.Without(fold.Out, len(unseen))
		for j := range countRows(p.terms) {
			tellsOfLevel := func(row int) bool { return target.weights[row] > 0 && p.covariates.At(row, j) != 0 }
			if slices.ContainsFunc(training, tellsOfLevel) {
				continue
			}
			for _, row := range fold.Scored {
				unseen[row] = unseen[row] || tellsOfLevel(row)
			}
		}
	}
	return unseen
}
