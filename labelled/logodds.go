package labelled

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/estimators"
	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/fit/holdout"
)

// The scores of logistic regression are log-odds already, so its labels and probabilities need no held-out scores.

func givesLogOdds(e estimators.Estimator) bool {
	kind, _ := e.Kind()
	return kind.LogOdds
}

// ownOdds returns the calibration that leaves so many columns of scores as they are.
func ownOdds(columns int) calibration {
	return calibration{Slopes: slices.Repeat([]float64{1}, columns), Offsets: make([]float64, columns), Softmax: columns > 1}
}

// expectedLabels returns the means of the labels ±1 that some scores stand for.
func (c coded) expectedLabels(scores *mat.Dense) *mat.Dense {
	if !c.logOdds {
		return scores
	}
	expected, odds, p := mat.DenseCopyOf(scores), ownOdds(c.Columns()), make([]float64, len(c.Classes))
	for i := range expected.RawMatrix().Rows {
		odds.setProbabilities(p, scores.RawRowView(i))
		for k, probability := range p[len(p)-c.Columns():] { // of two classes, only the second has a column
			expected.Set(i, k, 2*probability-1)
		}
	}
	return expected
}

// scorePerMean returns how fast the score of a constant model moves with the mean of its column of labels.
func (c coded) scorePerMean(mean float64) float64 {
	switch {
	case !c.logOdds:
		return 1
	case c.Columns() > 1:
		return 1 / (1 + mean)
	}
	return 2 / (1 - mean*mean)
}

// restoreLogOdds takes the effect of the relations out of a contender's scores, which takes two fits without the features.
func (p problem) restoreLogOdds(ctx context.Context, scheme holdout.Scheme, c *contender) error {
	featureless := estimators.Estimator{Name: c.estimator.Name, Lambda: new(1.0), NoIntercept: c.estimator.NoIntercept}
	ofRelations, plain := p.newContender(c.name, featureless), p.newContender(c.name, featureless)
	p.x, p.Progress = table.Wrap(mat.NewDense(p.samples(), 1, nil)), nil
	if _, err := p.scoreFolds(ctx, scheme, ofRelations); err != nil {
		return err
	}
	p.structure.Relations = nil
	_, err := p.scoreFolds(ctx, scheme, plain)
	c.failure = cmp.Or(ofRelations.failure, plain.failure)
	scheme.RestoreLogOdds(c.scores, ofRelations.scores, plain.scores)
	return err
}
