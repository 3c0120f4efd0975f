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

// heldOut is the rows that a fold scores.
type heldOut struct {
	problem
	rows  []int
	means []float64 // of each column of the targets, in the training samples
	// Those of all the samples, with means in the gaps of y. Both are nil without relations.
	y, relations *mat.Dense
}

func (p problem) newHeldOut(fold holdout.Fold, training problem) heldOut {
	h := heldOut{problem: p.rows(fold.Scored), rows: fold.Scored, relations: p.structure.Relations, means: training.columnMeans()}
	if h.relations != nil {
		means := p.columnMeans()
		h.y = targetMatrix(p.targets)
		h.y.Apply(func(_, column int, value float64) float64 {
			if math.IsNaN(value) {
				return means[column]
			}
			return value
		}, h.y)
	}
	return h
}

// columnMeans returns the weighted mean of each column of the targets.
func (p problem) columnMeans() (means []float64) {
	for _, target := range p.targets {
		y := targetMatrix([]coded{target})
		for column := range target.Columns() {
			means = append(means, mean(mat.Col(nil, column, y), target.weights))
		}
	}
	return means
}

// beside returns the columns that are fitted without a penalty: the covariates, and then the relations.
func (p problem) beside() *mat.Dense { return dense.SideBySide(p.covariates, p.structure.Relations) }

// constantScores gives every row the mean score of the training samples, which stands
// for their mean or their commonest class.
func (h heldOut) constantScores() *mat.Dense {
	return mat.NewDense(len(h.rows), len(h.means), slices.Repeat(h.means, len(h.rows)))
}

// restore takes the effect of the relations out of a regression's scores.
func (h heldOut) restore(scores *mat.Dense, intercept bool) {
	truth, given := dense.PickRows(h.y, h.rows), targetMatrix(h.targets)
	for column := range h.means {
		y := mat.Col(nil, column, truth)
		residuals := floats.SubTo(make([]float64, len(y)), y, mat.Col(nil, column, scores))
		for k := range residuals {
			if math.IsNaN(given.At(k, column)) {
				residuals[k] = 0
			}
		}
		holdout.Restore(h.relations, intercept, h.rows, h.y.ColView(column), residuals)
		scores.SetCol(column, floats.SubTo(y, y, residuals))
	}
}

// record keeps the scores of a fold, with NaN where a sample lacks the target.
func (c *contender) record(h heldOut, scores *mat.Dense) {
	for k, own := range columnsOf(outputsOf(h.targets), scores) {
		for i, weight := range h.targets[k].weights {
			if weight == 0 {
				floats.AddConst(math.NaN(), own.RawRowView(i))
			}
		}
	}
	for k, row := range h.rows {
		c.scores.SetRow(row, scores.RawRowView(k))
	}
}

// rebalanceClasses applies rebalance to the contenders' scores of classes, and then to the baseline's.
func (p problem) rebalanceClasses(baseline *contender, contenders []*contender) {
	outputs := outputsOf(p.targets)
	constants := columnsOf(outputs, baseline.scores)
	for _, c := range append(slices.Clip(contenders), baseline) {
		for k, own := range columnsOf(outputs, c.scores) {
			switch target := p.targets[k]; {
			case target.Classes == nil || !fitsMean(c.estimator):
			case p.balanced && c != baseline: // their mean is then the same in every fold
				restoreTies(own)
			default:
				rebalance(own, constants[k], targetMatrix([]coded{target}), target.weights)
			}
		}
	}
}

// fitsMean reports whether an estimator's scores have the mean of the targets in them.
func fitsMean(e estimators.Estimator) bool {
	kind, _ := e.Kind()
	return !kind.Classifier && !e.NoIntercept
}

// scoreFold fits every contender to the training samples, and scores the held-out
// ones. The fits share their Gram matrices.
func (o Options) scoreFold(ctx context.Context, s *backend.Scope, training problem, h heldOut, contenders []*contender, share float64) error {
	means, err := training.means(ctx, o)
	if err != nil {
		return err
	}
	data, x := estimators.NewData(s, training.x.Filled(means)), gram.Source(h.x.Filled(means))
	if beside := h.beside(); beside != nil {
		x = gram.Beside(x, gram.Resident(s.FromGonum(beside)))
	}
	training.covariates = training.beside()
	for _, c := range contenders {
		c.failure = c.score(s, data, training, x, h)
		if err := cmp.Or(s.Err(), h.x.Err()); err != nil {
			return err
		}
		if o.Progress != nil {
			o.Progress(share / float64(len(contenders)))
		}
	}
	return nil
}

func (c *contender) score(s *backend.Scope, data *estimators.Data, training problem, x gram.Source, h heldOut) error {
	e := c.estimator
	e.Structure = &estimators.Structure{Repeats: training.structure.Repeats, Reach: training.structure.Reach}
	model, err := training.fit(data, e)
	if err != nil {
		return err
	}
	scores, err := model.PredictSource(s, x)
	if err != nil {
		return err
	}
	if kind, _ := e.Kind(); h.relations != nil && !kind.Classifier {
		h.restore(scores, !e.NoIntercept)
	}
	c.record(h, scores)
	return nil
}
