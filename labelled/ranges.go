package labelled

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/ridgeless/ridgeless/estimators"
	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/util/finite"
)

// farOutside is the distance beyond the fitted samples' ranges, in standard deviations, from
// which their held-out errors say nothing of a row.
const farOutside = 2

// ranges say where the fitted samples lay. The matrix has a column for each feature and then for each row of
// the covariates' weights. Its rows are a low end, a high end, and a factor. A sample's distance from the
// fitted ones is the norm of its excess over the ends, times the factors.
type ranges struct {
	*mat.Dense
	screen table.Screen
}

// newRanges takes nil for none.
func newRanges(m *mat.Dense) ranges {
	if m == nil {
		return ranges{}
	}
	return ranges{m, table.NewScreen(m.RawRowView(0), m.RawRowView(1), m.RawRowView(2))}
}

const rowsOfRanges = 3

// ranges takes the model's weights, which are nil under a kernel.
func (p problem) ranges(features estimators.Spreads, weights *mat.Dense, standardized bool) ranges {
	d := len(features.Means)
	r := mat.NewDense(rowsOfRanges, d+countRows(p.terms), nil)
	low, high, factors := r.RawRowView(0), r.RawRowView(1), r.RawRowView(2)
	set := func(j int, mean, reach, factor float64) {
		if finite.Is(factor) && finite.Is(math.Abs(mean)+reach) && varies(mean, reach) {
			low[j], high[j], factors[j] = mean-reach, mean+reach, factor
		}
	}
	for j, share := range importances(deviationsOf(features), weights, standardized) {
		set(j, features.Means[j], features.Reaches[j], math.Sqrt(share)/features.Deviations[j])
	}
	first := 0
	for _, t := range p.terms {
		if t.Levels == nil {
			values := mat.Col(nil, first, p.covariates)
			mean, deviation := stat.PopMeanStdDev(values, nil)
			set(d+first, mean, max(floats.Max(values)-mean, mean-floats.Min(values)), 1/deviation)
		}
		first += max(len(t.Levels), 1)
	}
	return newRanges(r)
}

// varies reports whether a column does so by more than rounding.
func varies(mean, reach float64) bool { return reach > 1e-12*math.Abs(mean) }

// deviationsOf returns the columns' deviations, with 0 for one that does not vary.
func deviationsOf(spreads estimators.Spreads) []float64 {
	deviations := slices.Clone(spreads.Deviations)
	for j, reach := range spreads.Reaches {
		if !varies(spreads.Means[j], reach) {
			deviations[j] = 0
		}
	}
	return deviations
}

// importances returns each feature's share of the variance: the mean of its share in the columns as the fit
// saw them, and in the terms of the scores. So a rare feature that the model all but ignores raises no alarm.
func importances(deviations []float64, weights *mat.Dense, standardized bool) []float64 {
	inColumns := slices.Clone(deviations)
	for j, deviation := range deviations {
		if standardized && deviation > 0 {
			inColumns[j] = 1
		}
	}
	toSharesOfSquares(inColumns)
	if weights == nil {
		return inColumns
	}
	// Each column of the scores is measured in its own size, since targets differ in units.
	_, columns := weights.Dims()
	inScores, sizes := make([]float64, len(deviations)), make([]float64, columns)
	for j, deviation := range deviations {
		for k, weight := range weights.RawRowView(j) {
			sizes[k] += (weight * deviation) * (weight * deviation)
		}
	}
	for j, deviation := range deviations {
		for k, weight := range weights.RawRowView(j) {
			if sizes[k] > 0 {
				inScores[j] += (weight * deviation) * (weight * deviation) / sizes[k]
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
