package labelled

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/estimators"
	"github.com/ridgeless/ridgeless/internal/fit/holdout"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/option"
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

// fitAndAssess fits all the samples, with fill in their gaps. It returns the spreads of the features, and the reason for
// outer folds, if the model's held-out residuals come from those.
func (p problem) fitAndAssess(ctx context.Context, b backend.Backend, e estimators.Estimator, o Options, fill []float64) (model *estimators.Model, spreads []spread, reason string, err error) {
	reason, ofWhole, share := overfitsByTuning(e), o, 0.0
	if reason != "" && !e.Quick && o.Progress != nil {
		share = 1 - 1.0/DefaultFolds
		ofWhole.Progress = func(done float64) { o.Progress(done * (1 - share)) }
	}
	e.NoRefits = e.NoRefits || reason != "" // outer folds would replace what they give
	var largestScore float64
	err = backend.Run(ctx, b, 0, func(s *backend.Scope) (err error) {
		survey := newSurvey(s, ofWhole.watched(p.x.Filled(fill)))
		data := estimators.NewData(s, survey.x)
		if model, err = p.fit(data, e); err == nil {
			largestScore, spreads = data.LargestScore(), survey.spreads()
		}
		return err
	})
	if err != nil {
		return nil, nil, "", err
	}
	p.structure, p.groups = model.Structure, holdout.Join(p.groups, model.Structure.Repeats)
	if reason == "" {
		hasResiduals := slices.ContainsFunc(model.Targets, func(t estimators.Target) bool { return t.Residuals != nil })
		if !hasResiduals || !scalesColumns(e) {
			return model, spreads, "", nil
		}
		if decides, err := p.oneUnitDecidesScales(ctx, e, fill, largestScore); !decides {
			return model, spreads, "", err
		}
		reason = ForScales
	}
	if e.Quick {
		dropResiduals(&model.Report)
		return model, spreads, "", nil
	}
	err = p.assessOnOuterFolds(ctx, b, e, o, share, &model.Report)
	if errors.Is(err, badinput.Err) && p.x.Err() == nil { // the model itself is sound
		dropResiduals(&model.Report)
		model.Notices = append(model.Notices, option.SpellingOf(ctx).Sprintf("there is no held-out error, since it takes outer folds here, and %v", err))
		return model, spreads, "", nil
	}
	return model, spreads, reason, err
}

// dropResiduals keeps residuals that may be overfitted from being reported.
func dropResiduals(report *estimators.Report) {
	for k := range report.Targets {
		report.Targets[k].Residuals, report.Targets[k].Baseline = nil, nil
	}
}

// assessOnOuterFolds replaces the held-out residuals of a report. It is a share of the work.
func (p problem) assessOnOuterFolds(ctx context.Context, b backend.Backend, e estimators.Estimator, o Options, share float64, report *estimators.Report) error {
	folds, _, err := p.folds(ctx, b, CompareOptions{Seed: outerSeed})
	if err != nil {
		return err
	}
	if p, e, err = p.compacted(ctx, b, e, o); err != nil {
		return err
	}
	baseline, refitted := p.newContender(Baseline, estimators.Estimator{}), p.newContender(Describe(e), e)
	for k, fold := range folds {
		if err := p.crossValidate(ctx, b, o, fold, baseline, []*contender{refitted}, share/float64(len(folds))); err != nil {
			return err
		}
		if refitted.failure != nil {
			return fmt.Errorf("in fold %d, %w", k+1, refitted.failure)
		}
	}
	columns := report.Targets
	for k, constants := range columnsOf(outputsOf(p.targets), baseline.scores) {
		target, first := p.targets[k], len(report.Targets)-len(columns)
		y, unknown := targetMatrix([]coded{target}), p.ofUnseenLevels(target, folds)
		for j := range target.Columns() {
			values, constant := mat.Col(nil, j, y), mat.Col(nil, j, constants)
			if p.balanced && target.Classes != nil { // each fold balances its classes anew
				constant = slices.Repeat([]float64{mean(values, target.fitWeights())}, len(values))
			}
			replaceResiduals(&columns[j], values, mat.Col(nil, first+j, refitted.scores), constant, unknown)
		}
		columns = columns[target.Columns():]
	}
	report.Folds = len(folds)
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

// outerFoldsCost returns the work that outer folds add to a fit. Whether the scales call for
// them shows only in the data, so for those it counts the memory alone.
func (o Options) outerFoldsCost(data Data, e estimators.Estimator, columns int) backend.Cost {
	tunes := overfitsByTuning(e) != ""
	if e.Quick || !tunes && !scalesColumns(e) {
		return backend.Cost{}
	}
	n, d := data.X.Dims()
	folds, traits := min(DefaultFolds, n), data.traits()
	if data.Folds != nil {
		folds = len(tally(data.Folds))
	}
	var rotation backend.Cost
	if runs, width := compactRuns(e, n, d); runs != nil && !o.Impute && traits.Density == 0 {
		rows, entries := float64(n), float64(n)*float64(d)
		rotation = backend.Cost{Flops: 2 * rows * entries, Transfer: 8 * entries, Memory: backend.Bytes(rows * float64(width))}
		d, traits.Integers = width, false
	}
	ofFolds := o.markWeighted(data, e).CostWith(traits, max(n-n/folds, 1), d, columns).Times(float64(folds))
	ofFolds.Memory += backend.Bytes(3 * float64(n) * float64(columns)) // the scores, and those of the constant
	if !tunes {
		return backend.Cost{Memory: ofFolds.Memory}
	}
	return rotation.With(ofFolds)
}
