package labelled

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/estimators"
	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/fit/holdout"
	"github.com/ridgeless/ridgeless/internal/util/lists"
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

// scoreClassesPresent returns the log-odds of so many samples, from a fit to the classes that the
// problem has samples of. A fold may leave none of a rare class, which is then as good as impossible.
func (p problem) scoreClassesPresent(count int, fitAndScore func(problem) (*mat.Dense, error)) (*mat.Dense, error) {
	all := p.targets
	if lists.All(all, func(t coded) bool { return t.classesAbsentFrom(t.values) == nil }) {
		return fitAndScore(p)
	}
	scores := mat.NewDense(count, countColumns(outputsOf(all)), nil)
	for k, own := range columnsOf(outputsOf(all), scores) {
		reduced, present := all[k].withClassesPresent()
		found := mat.NewDense(count, 1, nil) // of a single class
		if p.targets = []coded{reduced}; len(present) > 1 {
			var err error
			if found, err = fitAndScore(p); err != nil {
				return nil, err
			}
		}
		for i := range count {
			own.SetRow(i, amongAllClasses(found.RawRowView(i), present, len(all[k].Classes)))
		}
	}
	return scores, nil
}

// withClassesPresent returns the target without the classes that have no sample, and the indices of the others.
func (c coded) withClassesPresent() (reduced coded, present []int) {
	present = lists.Filter(lists.Positions(len(c.Classes)), func(class int) bool { return slices.Contains(c.values, float64(class)) })
	c.Classes = lists.Pick(c.Classes, present)
	c.values = lists.Map(c.values, func(class float64) float64 {
		if math.IsNaN(class) {
			return class
		}
		return float64(slices.Index(present, int(class)))
	})
	return c, present
}

// amongAllClasses turns a sample's log-odds among the classes present into those among all.
func amongAllClasses(scores []float64, present []int, classes int) []float64 {
	const impossible = -30
	if len(present) == 2 {
		scores = []float64{-scores[0] / 2, scores[0] / 2}
	}
	all := lists.Spread(scores, present, classes, impossible)
	if classes == 2 {
		return []float64{all[1] - all[0]}
	}
	return all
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
