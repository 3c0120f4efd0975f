// Package reduce fits a problem with a kernel, gaps, weights or bands.
//
// A reduction takes one of those away, and hands problems on other columns or other rows to
// the reductions after it. So they combine, and all end in plain fits with their held-out
// residuals. The structure of the rows is found once, before the first, and handed down.
package reduce

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/holdout"
	"github.com/ridgeless/ridgeless/internal/fit/problem"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/util/dense"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// A reduction fits the problems that it applies to, by way of the rest of its chain.
type reduction struct {
	applies func(*problem.Fit) bool
	fit     func(s *backend.Scope, f *problem.Fit, rest chain) (*problem.Result, error)
}

type chain []reduction

var reductions = chain{
	{hasKernelAndUnusedRows, fitUsedRows},
	{func(f *problem.Fit) bool { return f.Kernel.Kind != "" }, fitKernel},
	{func(f *problem.Fit) bool { return f.Parts != nil }, fitParts},
	{(*problem.Fit).NeedsWeighting, fitWeighted},
	{func(f *problem.Fit) bool { return f.Bands != nil }, fitBands},
}

// Fit fits a checked problem. Where its settings are all given, the structure of the rows
// changes only the report, and so a quick fit need not look for it.
func Fit(p problem.Problem) (*problem.Result, error) {
	if !p.IsFullyGiven() {
		return reductions.fit(p)
	}
	forWeights := p
	forWeights.Quick, forWeights.Structure = true, new(holdout.Structure)
	if p.Quick {
		return reductions.fit(forWeights)
	}
	assessed, err := reductions.fit(p)
	if err != nil || assessed.Structure.Relations == nil {
		return assessed, err
	}
	result, err := reductions.fit(forWeights) // without the relations as covariates
	if err == nil {
		result.Report = assessed.Report
	}
	return result, err
}

func (c chain) fit(p problem.Problem) (*problem.Result, error) {
	f, err := p.Prepare()
	if err != nil {
		return nil, err
	}
	first := slices.IndexFunc(c, func(r reduction) bool { return r.applies(f) })
	if first < 0 {
		return f.Solve()
	}
	t := p.Data.Temp()
	defer t.Release()
	if err := settleStructure(t, f); err != nil {
		return nil, err
	}
	result, err := c[first].fit(t, f, c[first+1:])
	return result, cmp.Or(t.Err(), err)
}

// fitTo fits a problem to x, in place of its own data.
func (c chain) fitTo(s *backend.Scope, x gram.Source, p problem.Problem) (*problem.Result, error) {
	t := s.Temp()
	defer t.Release()
	p.Data = problem.NewData(t, x)
	return c.fit(p)
}

// FindStructure returns what a fit of a checked problem would find in its rows.
func FindStructure(p problem.Problem) (holdout.Structure, error) {
	f, err := p.Prepare()
	if err != nil {
		return holdout.Structure{}, err
	}
	t := p.Data.Temp()
	defer t.Release()
	f.Structure = nil
	err = settleStructure(t, f)
	return f.Report.Structure, err
}

// settleStructure finds the structure unless it is given. It looks at the data as it is,
// whatever columns and rows the reductions will make of it.
func settleStructure(s *backend.Scope, f *problem.Fit) error {
	if f.Structure != nil || !f.Holdout.Possible() {
		return nil
	}
	found, err := f.FindStructure(s, covariance.Identity, twinsUnderKernel(s, f))
	if err != nil {
		return err
	}
	return f.Respect(found)
}

// ofTargets returns the problem of some targets, for columns that are already scaled
// and whose rows have the structure that was found.
func ofTargets(f *problem.Fit, targets []int) problem.Problem {
	p := f.Problem
	p.Standardize, p.Structure = false, new(f.Report.Structure)
	p.Y, p.Ties = dense.PickColumns(p.Y, targets), lists.Pick(p.Ties, targets)
	if p.SampleWeights != nil && p.SampleWeights.RawMatrix().Cols > 1 {
		p.SampleWeights = dense.PickColumns(p.SampleWeights, targets)
	}
	return p
}

func allTargets(f *problem.Fit) []int { return lists.Positions(len(f.Report.Targets)) }

// blankResult returns a result that is yet to take its targets from others.
func blankResult(f *problem.Fit) *problem.Result {
	return &problem.Result{Report: f.Report, Intercepts: make([]float64, len(f.Report.Targets))}
}

// place puts the result of some targets in their places among all.
func place(all, some *problem.Result, targets []int) {
	if all.Weights == nil {
		all.Weights = mat.NewDense(some.Weights.RawMatrix().Rows, len(all.Intercepts), nil)
	}
	for k, target := range targets {
		all.Weights.SetCol(target, mat.Col(nil, k, some.Weights))
		all.Intercepts[target], all.Targets[target] = some.Intercepts[k], some.Targets[k]
	}
	all.Rank, all.Folds = max(all.Rank, some.Rank), max(all.Folds, some.Folds)
	all.Solver = some.Solver
	all.Notices = lists.Distinct(slices.Concat(all.Notices, some.Notices))
}
