package estimators

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/holdout"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// reduction returns the way to fit a kernel, gaps, weights or bands, or nil if there are
// none. Each removes one of them, by plain fits to other columns or other rows, so they
// work together and keep the exact held-out residuals.
func (f *fit) reduction() func(*Data, *backend.Scope, *fit) (*Model, error) {
	switch {
	case f.Kernel.Kind != "" && f.hasUnusedRows():
		return (*Data).fitUsedRows
	case f.Kernel.Kind != "":
		return (*Data).fitKernel
	case f.parts != nil:
		return (*Data).fitParts
	case f.weights != nil && f.definition.Solver == nil:
		return (*Data).fitWeighted
	case f.Bands != nil:
		return (*Data).fitBands
	}
	return nil
}

// forTargets returns the estimator of some targets, for columns that are already scaled
// and whose rows have the structure that was found.
func (f *fit) forTargets(targets []int) Estimator {
	e := f.Estimator
	e.Standardize, e.Structure, e.Ties = false, new(f.report.Structure), lists.Pick(e.Ties, targets)
	if e.SampleWeights != nil && e.SampleWeights.RawMatrix().Cols > 1 {
		e.SampleWeights = pickColumns(e.SampleWeights, targets)
	}
	return e
}

func (f *fit) allTargets() []int { return lists.Positions(len(f.report.Targets)) }

// tied returns the sets of targets that share their tuning.
func (f *fit) tied() [][]int {
	if f.Ties == nil {
		return holdout.Members(f.allTargets())
	}
	return holdout.Members(holdout.Numbered(f.Ties))
}

// blankModel returns a model that is yet to take its targets from others.
func (f *fit) blankModel() *Model {
	return &Model{Report: f.report, intercepts: make([]float64, len(f.report.Targets))}
}

// take puts the model of some targets in their places.
func (m *Model) take(some *Model, targets []int) {
	if m.weights == nil {
		m.weights = mat.NewDense(some.weights.RawMatrix().Rows, len(m.intercepts), nil)
	}
	for k, target := range targets {
		m.weights.SetCol(target, mat.Col(nil, k, some.weights))
		m.intercepts[target], m.Targets[target] = some.intercepts[k], some.Targets[k]
	}
	m.Rank, m.Solver, m.Folds = max(m.Rank, some.Rank), some.Solver, max(m.Folds, some.Folds)
	m.Notices = lists.Distinct(slices.Concat(m.Notices, some.Notices))
}

// scaleRows multiplies the first rows of m, each by its factor.
func scaleRows(m *mat.Dense, factors []float64) {
	for i, factor := range factors {
		floats.Scale(factor, m.RawRowView(i))
	}
}

func pickColumns(m mat.Matrix, columns []int) *mat.Dense {
	rows, _ := m.Dims()
	picked := mat.NewDense(rows, len(columns), nil)
	picked.Apply(func(i, k int, _ float64) float64 { return m.At(i, columns[k]) }, picked)
	return picked
}

// stacked returns the rows of top and then those of m from the given one on.
func stacked(top, m *mat.Dense, from int) *mat.Dense {
	rows, columns := m.Dims()
	if from == rows {
		return top
	}
	var both mat.Dense
	both.Stack(top, m.Slice(from, rows, 0, columns))
	return &both
}
