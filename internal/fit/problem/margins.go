package problem

import (
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/holdout"
	"github.com/ridgeless/ridgeless/internal/fit/margin"
	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// onMargin is how far rounding may move a support vector's margin from 1.
const onMargin = 1e-4

// ownMargins returns label × score for each row and target of an SVM, where its refits have a
// use for them. It is nil elsewhere, which spares a pass over x.
func (f *Fit) ownMargins(s *backend.Scope, x gram.Source, found rule.Solution) *mat.Dense {
	fewSupportVectors := f.N > f.D && f.Covariates == nil
	if !f.Rule.Solver.HasMargin || f.Rule.C == nil && !fewSupportVectors {
		return nil
	}
	t := s.Temp()
	defer t.Release()
	return t.ToGonum(t.Hadamard(found.Scores(t, x), t.FromGonum(f.Filled)))
}

// changesFit reports whether a refit without a fold may differ from the fit. A hard margin
// stays where it is unless the fold holds a support vector.
func (f *Fit) changesFit(fold holdout.Fold, margins *mat.Dense) bool {
	if margins == nil || f.Rule.C != nil || f.Holdout.Relations != nil {
		return true
	}
	return slices.ContainsFunc(fold.Out, func(row int) bool { return slices.Min(margins.RawRowView(row)) < 1+onMargin })
}

// scoresByPivots returns the function that gives a fold's held-out scores under the hard margin of wide
// data, or nil where the fold takes a refit after all. It returns nil for any other fit.
func (f *Fit) scoresByPivots(s *backend.Scope, all rule.Samples) func(holdout.Fold) *mat.Dense {
	isHardMargin := f.Rule.Solver.HasMargin && f.Rule.C == nil
	if !isHardMargin || f.N > f.D || f.Holdout.Beside() != nil || f.inFloat32() {
		return nil
	}
	k := all.InnerProducts()
	tableaux := lists.Map(all.Y, func(labels []float64) *margin.Tableau { return margin.NewTableau(s, k, labels, f.Intercept) })
	if slices.Contains(tableaux, nil) {
		return nil
	}
	return func(fold holdout.Fold) *mat.Dense {
		scores := mat.NewDense(len(fold.Scored), len(tableaux), nil)
		for target, tableau := range tableaux {
			ofAll := tableau.ScoresWithout(fold.Out)
			if ofAll == nil {
				return nil
			}
			scores.SetCol(target, lists.Pick(ofAll, fold.Scored))
		}
		return scores
	}
}

// costs returns what each row's shortfall from a soft margin costs, or nil without one.
func (f *Fit) costs() (costs []float64) {
	if f.Rule.C == nil {
		return nil
	}
	for row := range f.N {
		costs = append(costs, *f.Rule.C*f.sampleWeight(row, 0))
	}
	return costs
}

// refitCosts returns the function that gives each target's costs in a soft margin's refit to
// some rows.
//
// Leaving a row out tips the total cost towards the other classes. Where nearly all rows fall
// short of the margin, those totals set the intercept, and every refit would name the wrong class.
// There, and where the weights balance the classes, each class keeps its share of the cost.
func (f *Fit) refitCosts(margins *mat.Dense) func(rows []int) [][]float64 {
	if f.Rule.C == nil {
		return func([]int) [][]float64 { return nil }
	}
	costs, keptClasses := f.costs(), make([][]int, len(f.Report.Targets))
	for _, targets := range f.Tied() {
		classes := f.classes(targets)
		balanced := f.SampleWeights != nil && margin.Balanced(classes, costs)
		if balanced || slices.ContainsFunc(targets, func(k int) bool { return nearlyAllFallShort(mat.Col(nil, k, margins), costs) }) {
			for _, k := range targets {
				keptClasses[k] = classes
			}
		}
	}
	return func(rows []int) (ofTargets [][]float64) {
		for _, classes := range keptClasses {
			if classes == nil {
				ofTargets = append(ofTargets, lists.Pick(costs, rows))
			} else {
				ofTargets = append(ofTargets, margin.KeepShares(classes, costs, rows))
			}
		}
		return ofTargets
	}
}

// classes numbers the rows by their labels in some tied targets, which code one set of classes.
func (f *Fit) classes(targets []int) []int {
	classes := make([]int, f.N)
	for _, k := range targets {
		for row := range classes {
			classes[row] *= 2
			if f.Filled.At(row, k) > 0 {
				classes[row]++
			}
		}
		classes = holdout.Numbered(classes)
	}
	return classes
}

func nearlyAllFallShort(margins, costs []float64) bool {
	const nearlyAll = 0.8 // below this share, enough rows lie beyond the margin to hold the intercept
	short := make([]float64, len(margins))
	for row, value := range margins {
		if value < 1-onMargin {
			short[row] = 1
		}
	}
	return stat.Mean(short, costs) > nearlyAll
}
