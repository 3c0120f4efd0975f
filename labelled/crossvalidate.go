package labelled

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/estimators"
	"github.com/ridgeless/ridgeless/internal/fit/holdout"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/util/dense"
)

// Compare and the outer folds of Fit both repeat whole fits, on folds that package holdout makes.

// A contender is an estimator, with its score for each sample from the fold that held it out.
type contender struct {
	name      string
	estimator estimators.Estimator
	scores    *mat.Dense // NaN where a sample lacks the target
	failure   error
	lastFold  int // the number of the last that it was fitted in, from 1
}

func (p problem) newContender(name string, e estimators.Estimator) *contender {
	e.Quick = true
	return &contender{name: name, estimator: e, scores: mat.NewDense(p.samples(), countColumns(outputsOf(p.targets)), nil)}
}

func (c *contender) failed() bool { return c.failure != nil }

func (p problem) units() [][]int { return holdout.Units(p.groups, p.samples()) }

// folds returns those of a cross-validation.
func (p problem) folds(ctx context.Context, o CompareOptions) (scheme holdout.Scheme, err error) {
	count, err := o.folds(len(p.units()))
	if p.givenFolds == nil && err != nil {
		return scheme, err
	}
	rows := holdout.Rows{N: p.samples(), Groups: p.groups, Given: p.givenFolds, Strata: p.strata()}
	err = backend.Run(ctx, p.backend, 0, func(s *backend.Scope) (err error) {
		scheme, err = holdout.CrossValidation(rows, p.structure, count, o.Seed, func() []int { return p.ranks(s) })
		return cmp.Or(p.x.Err(), err)
	})
	return scheme, err
}

// ranks orders the rows by all that they hold.
func (p problem) ranks(s *backend.Scope) []int {
	var further [][]float64
	for _, target := range p.targets {
		further = append(further, target.values, target.weights)
	}
	return holdout.Ranks(s, p.x, append(further, dense.Columns(p.covariates)...)...)
}

// strata returns each row's class in the first target that has classes, or else zeros.
func (p problem) strata() []int {
	strata := make([]int, p.samples())
	if k := slices.IndexFunc(p.targets, func(t coded) bool { return t.Classes != nil }); k >= 0 {
		for row, class := range p.targets[k].values {
			strata[row] = len(p.targets[k].Classes) // a gap
			if !math.IsNaN(class) {
				strata[row] = int(class)
			}
		}
	}
	return strata
}

// crossValidate sets the scores of each contender, or else its first failure. The baseline has
// the mean score of the training samples, which stands for their mean or their commonest class.
func (p problem) crossValidate(ctx context.Context, scheme holdout.Scheme, contenders ...*contender) (baseline *contender, err error) {
	if baseline, err = p.scoreFolds(ctx, scheme, contenders...); err != nil {
		return nil, err
	}
	for _, c := range slices.DeleteFunc(slices.Clone(contenders), (*contender).failed) {
		if scheme.Relations != nil && givesLogOdds(c.estimator) {
			if err := p.restoreLogOdds(ctx, scheme, c); err != nil {
				return nil, err
			}
		}
		p.restoreRelations(scheme, c)
		p.eraseGaps(c.scores)
	}
	p.eraseGaps(baseline.scores)
	return baseline, nil
}

// scoreFolds is crossValidate up to the scores of each fold's own model, which has any relations in it.
func (p problem) scoreFolds(ctx context.Context, scheme holdout.Scheme, contenders ...*contender) (baseline *contender, err error) {
	baseline = p.newContender(Baseline, estimators.Estimator{})
	folds, left := scheme.Folds(), slices.Clone(contenders)
	for k, fold := range folds {
		training := p.withShare(1 / float64(len(folds))).rows(holdout.Without(fold.Out, p.samples()))
		means := training.columnMeans()
		for _, row := range fold.Scored {
			baseline.scores.SetRow(row, means)
		}
		err := backend.Run(ctx, p.backend, 0, func(s *backend.Scope) error {
			return p.scoreFold(ctx, s, training, fold.Scored, left)
		})
		if err != nil {
			return nil, err
		}
		for _, c := range left {
			c.lastFold = k + 1
		}
		left = slices.DeleteFunc(left, (*contender).failed)
	}
	return baseline, nil
}

// scoreFold fits every contender to the training samples, and scores some other rows.
// The fits share their Gram matrices.
func (p problem) scoreFold(ctx context.Context, s *backend.Scope, training problem, rows []int, contenders []*contender) error {
	if len(contenders) == 0 {
		return nil
	}
	means, err := training.means(ctx)
	if err != nil {
		return err
	}
	data := estimators.NewData(s, training.x.Filled(means))
	// The relations are fitted without a penalty, after the covariates.
	training.covariates = dense.SideBySide(training.covariates, training.structure.Relations)
	beside := dense.SideBySide(dense.PickRows(p.covariates, rows), dense.PickRows(p.structure.Relations, rows))
	x := withCovariates(s, p.x.Rows(rows).Filled(means), beside)
	for _, c := range contenders {
		c.failure = c.score(s, data, training, x, rows)
		if err := cmp.Or(s.Err(), p.x.Err()); err != nil {
			return err
		}
		if training.Progress != nil {
			training.Progress(1 / float64(len(contenders)))
		}
	}
	return nil
}

// score fits the contender to the data of the training samples, and records its scores of x, which has some other rows.
func (c *contender) score(s *backend.Scope, data *estimators.Data, training problem, x gram.Source, rows []int) (err error) {
	e := c.estimator
	e.Structure = &estimators.Structure{Repeats: training.structure.Repeats, Reach: training.structure.Reach}
	fitAndScore := func(training problem) (*mat.Dense, error) {
		model, err := training.fit(data, e)
		if err != nil {
			return nil, err
		}
		return model.PredictSource(s, x)
	}
	var scores *mat.Dense
	if givesLogOdds(e) {
		scores, err = training.scoreClassesPresent(len(rows), fitAndScore)
	} else {
		scores, err = fitAndScore(training)
	}
	if err != nil {
		return err
	}
	for k, row := range rows {
		c.scores.SetRow(row, scores.RawRowView(k))
	}
	return nil
}

// columnMeans returns the weighted mean of each column of the targets.
func (p problem) columnMeans() (means []float64) {
	for _, target := range p.targets {
		for _, y := range dense.Columns(targetMatrix(target)) {
			means = append(means, mean(y, target.weights))
		}
	}
	return means
}

// restoreRelations takes the effect of any relations out of the scores of a regression.
func (p problem) restoreRelations(scheme holdout.Scheme, c *contender) {
	kind, _ := c.estimator.Kind()
	if scheme.Relations == nil || kind.Classifier {
		return
	}
	scheme.Intercept = !c.estimator.NoIntercept
	means := p.columnMeans()
	for j, y := range dense.Columns(targetMatrix(p.targets...)) {
		residuals := floats.SubTo(make([]float64, len(y)), y, mat.Col(nil, j, c.scores))
		for row, value := range y {
			if math.IsNaN(value) {
				y[row], residuals[row] = means[j], 0
			}
		}
		scheme.RestoreRows(mat.NewVecDense(len(y), y), residuals)
		c.scores.SetCol(j, floats.SubTo(y, y, residuals))
	}
}

// eraseGaps sets to NaN the scores of a target that a sample lacks.
func (p problem) eraseGaps(scores *mat.Dense) {
	for k, own := range columnsOf(outputsOf(p.targets), scores) {
		for row, weight := range p.targets[k].weights {
			if weight == 0 {
				floats.AddConst(math.NaN(), own.RawRowView(row))
			}
		}
	}
}
