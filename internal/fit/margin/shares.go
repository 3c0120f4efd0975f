package margin

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/floats/scalar"

	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// KeepShares returns the weights of some rows, scaled so that each class has the share of them
// that it has of all the rows. The mean weight stays too, if no class is lost. Classes count from 0.
func KeepShares(classes []int, weights []float64, rows []int) []float64 {
	count := slices.Max(classes) + 1
	keptClasses, kept := lists.Pick(classes, rows), lists.Pick(weights, rows)
	before, after := classTotals(classes, weights, count), classTotals(keptClasses, kept, count)
	for i, class := range keptClasses {
		if kept[i] > 0 {
			kept[i] *= before[class] / after[class]
		}
	}
	floats.Scale(float64(len(rows))/float64(len(weights)), kept)
	return kept
}

// Balanced reports whether all classes weigh the same, to rounding.
func Balanced(classes []int, weights []float64) bool {
	totals := classTotals(classes, weights, slices.Max(classes)+1)
	return scalar.EqualWithinRel(slices.Min(totals), slices.Max(totals), 1e-9)
}

func classTotals(classes []int, weights []float64, count int) []float64 {
	totals := make([]float64, count)
	for i, class := range classes {
		totals[class] += weights[i]
	}
	return totals
}
