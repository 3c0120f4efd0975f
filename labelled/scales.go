package labelled

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ridgeless/ridgeless/estimators"
	"github.com/ridgeless/ridgeless/internal/fit/estimate"
	"github.com/ridgeless/ridgeless/internal/fit/holdout"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/internal/util/option"
	"github.com/ridgeless/ridgeless/internal/util/phrase"
)

// scalesColumns reports whether an estimator's leave-one-out residuals keep column scales
// that were taken from all the samples. A classifier is refitted with its own estimate.
func scalesColumns(e estimators.Estimator) bool {
	kind, _ := e.Kind()
	return e.Standardize && !kind.ScalesInFolds || e.Covariance.Kind == estimate.Diagonal && !kind.Classifier
}

// oneUnitDecidesScales reports whether some sample, or some group, would look quite different
// under scales that were taken without it, as a new sample's are. It spares itself the pass
// over x where no entry is far enough from its column's mean for that.
func (p problem) oneUnitDecidesScales(ctx context.Context, e estimators.Estimator, f fitted) (bool, error) {
	if !hasResiduals(f.model) || !scalesColumns(e) {
		return false, nil
	}
	n, largestScore := p.samples(), 0.0
	for j, deviation := range f.spreads.Deviations {
		if deviation > 0 {
			largestScore = max(largestScore, f.spreads.Reaches[j]/deviation)
		}
	}
	unitOf := lists.Positions(n)
	if p.givenFolds != nil {
		unitOf = p.givenFolds
	} else if p.groups != nil {
		unitOf = p.groups
	}
	for _, alike := range p.targetsByGaps() { // which have their own scales
		rows := p.targets[alike[0]].measuredRows()
		check := newScaleCheck(holdout.Numbered(lists.Pick(unitOf, rows)), e.Kernel.Kind != "")
		x := p.x.Filled(f.means)
		if len(rows) < n {
			x = x.Rows(rows)
		} else if slices.Max(check.sizes)*largestScore*largestScore <= float64(n)/2 {
			continue
		}
		if err := x.EachColumn(ctx, check.add); err != nil {
			return false, err
		}
		if slices.Max(check.changes) > check.columns {
			return true, nil
		}
	}
	return false, nil
}

// A scaleCheck looks at the columns in which one unit, a set of rows that are held out together,
// has over half of the variance. It adds up how the squared length of each standardised row
// changes when those columns are scaled without the unit. On average that length is the
// number of columns that vary.
type scaleCheck struct {
	unitOf  []int
	sizes   []float64 // the rows of each unit
	squares []float64 // each unit's part of the variance; all 0 between columns
	// A column that is constant without the unit adds nothing to a linear fit's held-out
	// prediction, whatever its scale. Under a kernel it moves the sample away from the others.
	underKernel bool

	changes []float64
	columns float64
}

func newScaleCheck(unitOf []int, underKernel bool) *scaleCheck {
	units := slices.Max(unitOf) + 1
	c := &scaleCheck{unitOf: unitOf, underKernel: underKernel, changes: make([]float64, len(unitOf))}
	c.sizes, c.squares = make([]float64, units), make([]float64, units)
	for _, unit := range unitOf {
		c.sizes[unit]++
	}
	return c
}

// add takes a column, which is 0 in the rows that are not listed.
func (c *scaleCheck) add(rows []int32, values []float64) {
	size, n := floats.Norm(values, math.Inf(1)), float64(len(c.unitOf))
	if size == 0 {
		return
	}
	floats.Scale(1/size, values) // so that no square overflows
	mean, variance := moments(values, n)
	if variance == 0 {
		return
	}
	c.columns++
	decider := c.unitWithMostOf(variance*n, mean, rows, values)
	if decider < 0 {
		return
	}
	var others []float64
	for k, row := range rows {
		if c.unitOf[row] != decider {
			others = append(others, values[k])
		}
	}
	meanWithout, varianceWithout := moments(others, n-c.sizes[decider])
	if varianceWithout == 0 && !c.underKernel {
		return
	}
	for k, row := range rows {
		if c.unitOf[row] == decider {
			c.changes[row] += math.Abs(squaredScore(values[k], meanWithout, varianceWithout) - squaredScore(values[k], mean, variance))
		}
	}
}

// unitWithMostOf returns the unit that has over half of a column's sum of squares about its mean, or −1.
func (c *scaleCheck) unitWithMostOf(total, mean float64, rows []int32, values []float64) int {
	found := -1
	for k, row := range rows {
		unit := c.unitOf[row]
		c.squares[unit] += (values[k] - mean) * (values[k] - mean)
		if c.squares[unit] > total/2 {
			found = unit
		}
	}
	for _, row := range rows {
		c.squares[c.unitOf[row]] = 0
	}
	return found
}

// moments returns the mean and the variance of count numbers: the values, and then zeros.
// The variance is 0 where they differ only by rounding.
func moments(values []float64, count float64) (mean, variance float64) {
	zeros := count - float64(len(values))
	if len(values) == 0 || zeros == 0 && floats.Max(values)-floats.Min(values) <= 0x1p-50*math.Abs(values[0]) {
		return 0, 0
	}
	mean = floats.Sum(values) / count
	for _, value := range values {
		variance += (value - mean) * (value - mean)
	}
	return mean, (variance + zeros*mean*mean) / count
}

// squaredScore returns the square of a standardised value, which is 0 in a constant column.
func squaredScore(value, mean, variance float64) float64 {
	if variance == 0 {
		return 0
	}
	return (value - mean) * (value - mean) / variance
}

// unlikeScales returns a notice where a few columns dwarf many others, under an estimator that minds.
func unlikeScales(spreads estimators.Spreads, names Features, e estimators.Estimator, report *Report) []option.Message {
	const byFar = 100
	kind, _ := e.Kind()
	isPenalized := func(t TargetReport) bool { return t.Lambda == nil || *t.Lambda > 0 }
	unpenalized := kind.Name == "min-norm" || !slices.ContainsFunc(report.Targets, isPenalized)
	isLeastSquares := unpenalized && e.Kernel.Kind == "" && report.N > report.D+1
	scalesAreModelled := kind.Covariance || e.Prior.Kind != "" || e.Bands != nil
	if e.Standardize || isLeastSquares || scalesAreModelled {
		return nil
	}
	deviations := deviationsOf(spreads)
	widest := floats.MaxIdx(deviations)
	varying := floats.Count(func(deviation float64) bool { return deviation > 0 }, deviations)
	dwarfed := floats.Count(func(deviation float64) bool { return deviation > 0 && byFar*deviation < deviations[widest] }, deviations)
	if dwarfed == 0 || 4*dwarfed < varying {
		return nil
	}
	return []option.Message{option.Messagef("column %s varies over %d times as much as %d of the %d columns, which count for little beside it; if their units differ, try %v",
		phrase.Printable(names.Name(widest)), byFar, dwarfed, len(deviations), option.Standardize)}
}
