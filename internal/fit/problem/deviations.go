package problem

import (
	"slices"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/holdout"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// deviationsWithout returns, for each fold, the standard deviation of each column in the rows
// that it leaves in. That is 0 where they differ only by rounding.
func (f *Fit) deviationsWithout(s *backend.Scope, folds []holdout.Fold) [][]float64 {
	const rounding = 1e-11 // of a variance, as a share of the squared mean
	t := s.Temp()
	defer t.Release()
	var shares []float64
	for _, fold := range folds {
		rows := holdout.Without(fold.Out, f.N)
		shares = append(shares, lists.Spread(slices.Repeat([]float64{1 / float64(len(rows))}, len(rows)), rows, f.N, 0)...)
	}
	average := t.FromValues(f.N, len(folds), shares).T()
	x, squares := shiftedWithSquares(t, inSmallPanels(f.X))
	means, meanSquares := gram.Left(average, x), gram.Left(average, squares)
	deviations := gram.Collect(t, gram.Derive(x, len(folds), func(u *backend.Scope, j0, j1 int) backend.Matrix {
		mean := means.Columns(u, j0, j1)
		return u.Sqrt(u.Combine(backend.Linear, 1, meanSquares.Columns(u, j0, j1), -1-rounding, u.Hadamard(mean, mean)))
	}))
	return slices.Collect(slices.Chunk(t.Values(deviations.T()), f.D))
}

// shiftedWithSquares returns x less any large offsets of its columns, and the squares of those entries.
func shiftedWithSquares(s *backend.Scope, x gram.Source) (shifted, squares gram.Source) {
	if entries := gram.Compressed(x); entries != nil {
		entries = entries.LessMedians()
		squared := *entries
		squared.Values = lists.Map(entries.Values, func(value float64) float64 { return value * value })
		return entries, &squared
	}
	n, _ := x.Dims()
	shifted = gram.Cached(s, gram.Centered(x))
	return shifted, gram.Derive(shifted, n, func(t *backend.Scope, j0, j1 int) backend.Matrix {
		panel := shifted.Columns(t, j0, j1)
		return t.Hadamard(panel, panel)
	})
}
