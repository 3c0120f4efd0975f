package reduce

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/problem"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/util/dense"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// fitWeighted multiplies each row by the root of its weight, with the weights' mean at 1.
// The intercept then becomes a covariate like the others.
func fitWeighted(s *backend.Scope, f *problem.Fit, rest chain) (*problem.Result, error) {
	roots, mean := make([]float64, f.N), stat.Mean(f.Weights, nil)
	for i, weight := range f.Weights {
		roots[i] = math.Sqrt(weight / mean)
	}
	centred, offsets := f.CenteredTargets(s)
	factors := s.FromVector(roots)
	weigh := func(t *backend.Scope, m backend.Matrix) backend.Matrix { return t.Hadamard(m, factors) }

	var basis solve.CovariateBasis
	var free *mat.Dense // the intercept, the covariates and the relations, in this order
	if f.Intercept {
		free = dense.Constant(f.N, 1)
	}
	if f.Covariates != nil {
		basis = solve.NewCovariateBasis(f.Covariates, f.Intercept)
		free = dense.SideBySide(free, basis.OnHost(f.Covariates))
	}
	if free = dense.SideBySide(free, f.Holdout.Relations); free != nil {
		free = mat.DenseCopyOf(free)
		dense.ScaleRows(free, roots)
	}
	p := ofTargets(f, allTargets(f))
	p.Y, p.Covariates = s.ToGonum(weigh(s, centred)), free
	p.Intercept, p.SampleWeights, p.Structure.Relations = false, nil, nil
	scaled, err := rest.fitTo(s, gram.MapRows(f.Centered(), gram.RowMap{Rows: f.N, Apply: weigh, Transposed: weigh}), p)
	if err != nil {
		return nil, err
	}

	next := f.D
	if f.Intercept {
		floats.Add(offsets, scaled.Weights.RawRowView(next))
		next++
	}
	var ofCovariates backend.Matrix
	if f.Covariates != nil {
		ofCovariates = basis.Weights(s, s.FromGonum(scaled.Weights).RowRange(next, next+basis.Rank()), offsets)
	}
	adopt(f, scaled.Report, roots)
	return f.InOwnUnits(s, scaled.Weights.Slice(0, f.D, 0, len(offsets)).(*mat.Dense), ofCovariates, offsets)
}

// adopt takes the report of a fit to rows that were multiplied by roots.
func adopt(f *problem.Fit, scaled problem.Report, roots []float64) {
	scaled.Structure = f.Report.Structure
	scaled.Notices = lists.Distinct(slices.Concat(f.Report.Notices, scaled.Notices))
	f.Report = scaled
	for k, target := range scaled.Targets {
		if target.Residuals == nil {
			continue
		}
		f.ReportResiduals(k, floats.DivTo(make([]float64, f.N), target.Residuals, roots))
		if f.Holdout.Relations != nil {
			restore(f, k)
		}
	}
}

// restore takes the effect of the relations out of a target's reported residuals and its curve.
func restore(f *problem.Fit, k int) {
	target := f.Report.Targets[k]
	before := target.RMSE()
	f.Holdout.RestoreRows(f.Filled.ColView(k), target.Residuals)
	if after := target.RMSE(); before > 0 {
		for at := range target.Curve {
			target.Curve[at].RMSE *= after / before
		}
	}
}
