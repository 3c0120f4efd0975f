package labelled

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/estimators"
	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
)

// FitCost returns the work of [Fit], or what is wrong with the settings or the
// targets. It reads only the first few features.
func FitCost(data Data, e estimators.Estimator, options Options) (backend.Cost, error) {
	targets, err := options.codeTargets(data, e)
	if err != nil {
		return backend.Cost{}, err
	}
	n, d := data.X.Dims()
	columns := countColumns(outputsOf(targets))
	cost := options.markWeighted(data, e).CostWith(data.traits(), n, d, columns).Plus(options.outerFoldsCost(data, e, columns))
	cost.Memory += backend.Bytes(13 * float64(d)) // the columns' spreads, and the ranges that are made from them
	return cost, nil
}

// traits returns what makes a fit to the data cheaper or costlier than its size says.
func (d Data) traits() estimators.Traits {
	traits := traitsOf(d.X)
	for _, c := range d.Covariates {
		traits.Covariates += max(len(tally(c.Labels)), 1)
	}
	traits.Gaps = slices.ContainsFunc(d.Targets, func(t Target) bool { return floats.HasNaN(t.Values) || slices.Contains(t.Labels, "") })
	return traits
}

// traitsOf guesses those of a file's features from how they are stored, and from their first columns.
func traitsOf(x mat.Matrix) estimators.Traits {
	file, ok := x.(*table.Matrix)
	if !ok {
		return estimators.Traits{}
	}
	n, d := file.Dims()
	if entries := file.Compressed(); entries != nil {
		return estimators.Traits{Density: float64(len(entries.Values)) / float64(n) / float64(d)}
	}
	isOther := func(value float64) bool { return value != math.Trunc(value) || math.Abs(value) > gram.LargestInteger }
	return estimators.Traits{Integers: gram.Float32Pays(n, d) && !slices.ContainsFunc(file.Corner(), isOther)}
}

// outerFoldsCost returns the work that outer folds add to a fit. Whether the scales call for
// them shows only in the data, so for those it counts the memory alone.
func (o Options) outerFoldsCost(data Data, e estimators.Estimator, columns int) backend.Cost {
	tunes := overfitsByTuning(e) != ""
	if e.Quick || !tunes && !scalesColumns(e) {
		return backend.Cost{}
	}
	n, d := data.X.Dims()
	folds, traits := cmp.Or(len(tally(data.Folds)), min(DefaultFolds, n)), data.traits()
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
