package holdout

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/internal/util/dense"
)

// blindSpots returns the combinations of the orthonormal columns q that are 0 but on some
// rows, such as a level that only those have. A fit without the rows cannot know their
// effect. Each is given by its values on the rows.
func blindSpots(q *mat.Dense, rows []int) (spots [][]float64) {
	const whole = 1 - 1e-10
	if len(rows) == 0 {
		return nil
	}
	own := dense.PickRows(q, rows)
	if own.Norm(2) < whole {
		return nil
	}
	var svd mat.SVD
	var vectors mat.Dense
	svd.Factorize(own, mat.SVDThinU)
	svd.UTo(&vectors)
	for k, value := range svd.Values(nil) {
		if value > whole {
			spots = append(spots, mat.Col(nil, k, &vectors))
		}
	}
	return spots
}

// predictable returns the folds beside the orthonormal free columns q, and how many rows
// they no longer score since those lie in a blind spot. One row of each spot stays in
// the fit: its own free column takes all of it, so that it tells nothing about the rest.
func predictable(folds []Fold, q *mat.Dense) (kept []Fold, unscored int) {
	const rounding = 1e-7
	for _, fold := range folds {
		unscored += len(fold.Scored)
		for spots := blindSpots(q, fold.Out); spots != nil; spots = blindSpots(q, fold.Out) {
			spot, out := spots[0], fold.Out
			for k := range spot {
				spot[k] = math.Abs(spot[k])
			}
			fold.Scored = slices.DeleteFunc(slices.Clone(fold.Scored), func(row int) bool {
				at, _ := slices.BinarySearch(out, row)
				return spot[at] > rounding
			})
			stays := floats.MaxIdx(spot)
			fold.Out = slices.Concat(out[:stays], out[stays+1:])
		}
		unscored -= len(fold.Scored)
		if len(fold.Scored) > 0 {
			kept = append(kept, fold)
		}
	}
	return kept, unscored
}

// acrossFolds returns the relations without those that lie within one fold, which give
// nothing away. q is an orthonormal basis of all the free columns, the relations included.
func acrossFolds(relations, q *mat.Dense, folds []Fold) *mat.Dense {
	const rounding = 1e-7
	_, count := relations.Dims()
	var within []float64 // a row of coordinates for each blind spot
	for _, fold := range folds {
		for _, spot := range blindSpots(q, fold.Out) {
			var along mat.VecDense
			along.MulVec(dense.PickRows(relations, fold.Out).T(), mat.NewVecDense(len(spot), spot))
			within = append(within, along.RawVector().Data...)
		}
	}
	if within == nil {
		return relations
	}
	var svd mat.SVD
	var turn, across mat.Dense
	svd.Factorize(mat.NewDense(len(within)/count, count, within), mat.SVDFullV)
	svd.VTo(&turn)
	lost := floats.Count(func(value float64) bool { return value > rounding }, svd.Values(nil))
	if lost == count {
		return nil
	}
	across.Mul(relations, turn.Slice(0, count, lost, count))
	return &across
}
