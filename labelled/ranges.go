package labelled

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/util/finite"
)

// farOutside is the distance beyond the fitted samples' ranges, in standard deviations, from
// which their held-out errors say nothing of a row.
const farOutside = 2

// ranges say where the fitted samples lay. The matrix has a column for each feature and then for each row of
// the covariates' weights. Its rows are a low end, a high end, and a factor. A sample's distance from the
// fitted ones is the norm of its excess over the ends, times the factors.
type ranges struct{ *mat.Dense }

const rowsOfRanges = 3

// newRanges takes the features' spreads, the covariates of the fitted samples, and the model's
// weights, which are nil under a kernel.
func newRanges(features []spread, terms []Term, covariates, weights *mat.Dense, standardized bool) ranges {
	r := ranges{mat.NewDense(rowsOfRanges, len(features)+countRows(terms), nil)}
	low, high, factors := r.RawRowView(0), r.RawRowView(1), r.RawRowView(2)
	set := func(j int, column spread, share float64) {
		if factor := math.Sqrt(share) / column.deviation; finite.Is(factor) {
			low[j], high[j], factors[j] = column.mean-column.reach, column.mean+column.reach, factor
		}
	}
	for j, share := range importances(features, weights, standardized) {
		set(j, features[j], share)
	}
	first := 0
	for _, t := range terms {
		if t.Levels == nil {
			values := mat.Col(nil, first, covariates)
			set(len(features)+first, spreadOf(values, len(values)), 1)
		}
		first += max(len(t.Levels), 1)
	}
	return r
}

// importances returns each feature's share of the variance: the mean of its share in the columns as the fit
// saw them, and in the terms of the scores. So a rare feature that the model all but ignores raises no alarm.
func importances(features []spread, weights *mat.Dense, standardized bool) []float64 {
	inColumns := make([]float64, len(features))
	for j, column := range features {
		inColumns[j] = column.deviation
		if standardized && column.deviation > 0 {
			inColumns[j] = 1
		}
	}
	toSharesOfSquares(inColumns)
	if weights == nil {
		return inColumns
	}
	// Each column of the scores is measured in its own size, since targets differ in units.
	_, columns := weights.Dims()
	inScores, sizes := make([]float64, len(features)), make([]float64, columns)
	for j, column := range features {
		for k, weight := range weights.RawRowView(j) {
			sizes[k] += (weight * column.deviation) * (weight * column.deviation)
		}
	}
	for j, column := range features {
		for k, weight := range weights.RawRowView(j) {
			if sizes[k] > 0 {
				inScores[j] += (weight * column.deviation) * (weight * column.deviation) / sizes[k]
			}
		}
	}
	floats.Scale(1/max(floats.Sum(inScores), 1), inScores)
	floats.Add(inScores, inColumns)
	floats.Scale(1/floats.Sum(inScores), inScores)
	return inScores
}

func toSharesOfSquares(values []float64) {
	norm := floats.Norm(values, 2)
	for j, value := range values {
		values[j] = (value / norm) * (value / norm)
	}
}

// meter returns one for the columns of x, which start at a column of the ranges.
func (r ranges) meter(x *table.Matrix, first int) *table.ExcessMeter {
	return table.NewExcessMeter(x, r.RawRowView(0)[first:], r.RawRowView(1)[first:], r.RawRowView(2)[first:])
}

// outside returns the samples that lie far outside the ranges, given the features' squared excess. The covariates may be nil.
func (r ranges) outside(ctx context.Context, squares []float64, covariates *mat.Dense) (rows []int, err error) {
	if covariates != nil {
		_, all := r.Dims()
		_, columns := covariates.Dims()
		ofCovariates, _, err := r.meter(table.Wrap(covariates), all-columns).Finish(ctx)
		if err != nil {
			return nil, err
		}
		floats.Add(squares, ofCovariates)
	}
	for row, square := range squares {
		if square > farOutside*farOutside {
			rows = append(rows, row)
		}
	}
	return rows, nil
}
