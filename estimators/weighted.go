package estimators

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/holdout"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/finite"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

func (f *fit) checkSampleWeights() error {
	if f.SampleWeights == nil {
		return nil
	}
	rows, columns := f.SampleWeights.Dims()
	if rows != f.n || columns != 1 && columns != len(f.report.Targets) {
		return badinput.Errorf("SampleWeights needs %d rows, and one column or one for each target", f.n)
	}
	if !finite.Is(mat.Sum(f.SampleWeights)) || mat.Min(f.SampleWeights) < 0 {
		return badinput.Errorf("SampleWeights must be finite numbers that are not negative")
	}
	return nil
}

func (f *fit) sampleWeight(row, target int) float64 {
	if f.SampleWeights == nil {
		return 1
	}
	return f.SampleWeights.At(row, target%f.SampleWeights.RawMatrix().Cols)
}

// fitWeighted multiplies each row by the root of its weight, with the weights' mean at 1.
// The intercept then becomes a covariate like the others.
func (*Data) fitWeighted(s *backend.Scope, f *fit) (*Model, error) {
	roots, mean := make([]float64, f.n), stat.Mean(f.weights, nil)
	for i, weight := range f.weights {
		roots[i] = math.Sqrt(weight / mean)
	}
	centred, offsets := f.centeredTargets(s)
	factors := s.FromVector(roots)
	weigh := func(t *backend.Scope, m backend.Matrix) backend.Matrix { return t.Hadamard(m, factors) }
	x, y := gram.MapRows(f.centered(), gram.RowMap{Rows: f.n, Apply: weigh, Transposed: weigh}), s.ToGonum(weigh(s, centred))

	var basis covariateBasis
	var free *mat.Dense
	if f.Covariates != nil {
		basis = newCovariateBasis(f.Covariates, !f.NoIntercept)
		free = basis.onHost(f.Covariates)
	}
	e := f.forTargets(f.allTargets())
	e.NoIntercept, e.SampleWeights, e.Structure.Relations = true, nil, nil
	e.Covariates = sideBySide(sideBySide(f.constantColumn(1), free), f.leaveOut.relations)
	if e.Covariates != nil {
		e.Covariates = mat.DenseCopyOf(e.Covariates)
		scaleRows(e.Covariates, roots)
	}
	scaled, err := e.FitSource(s, x, y)
	if err != nil {
		return nil, err
	}

	targets, next := len(offsets), f.d
	if !f.NoIntercept {
		floats.Add(offsets, scaled.weights.RawRowView(next))
		next++
	}
	var ofCovariates backend.Matrix
	if f.Covariates != nil {
		ofCovariates = s.Zeros(len(basis.means), targets)
	}
	if free != nil {
		ofCovariates = basis.weights(s, s.FromGonum(scaled.weights).RowRange(next, next+free.RawMatrix().Cols), offsets)
	}
	f.adopt(scaled.Report, roots)
	return f.inOwnUnits(s, scaled.weights.Slice(0, f.d, 0, targets).(*mat.Dense), ofCovariates, offsets)
}

// adopt takes the report of a fit to rows that were multiplied by roots.
func (f *fit) adopt(scaled Report, roots []float64) {
	f.report.Rank, f.report.Solver, f.report.Targets = scaled.Rank, scaled.Solver, scaled.Targets
	f.report.Notices = lists.Distinct(slices.Concat(f.report.Notices, scaled.Notices))
	for k, target := range scaled.Targets {
		if target.Residuals == nil {
			continue
		}
		f.reportResiduals(k, floats.DivTo(make([]float64, f.n), target.Residuals, roots))
		if f.leaveOut.relations != nil {
			f.restoreScored(k)
		}
	}
}

// restoreScored takes the effect of the relations out of a target's reported residuals and its curve.
func (f *fit) restoreScored(k int) {
	target := f.report.Targets[k]
	before := target.RMSE()
	for _, fold := range f.leaveOut.each(f.n) {
		own := lists.Pick(target.Residuals, fold.Scored)
		holdout.Restore(f.leaveOut.relations, !f.NoIntercept, fold.Scored, f.y.ColView(k), own)
		for at, row := range fold.Scored {
			target.Residuals[row] = own[at]
		}
	}
	if after := target.RMSE(); before > 0 {
		for at := range target.Curve {
			target.Curve[at].RMSE *= after / before
		}
	}
}
