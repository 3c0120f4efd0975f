package problem

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/kernel"
	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/dense"
	"github.com/ridgeless/ridgeless/internal/util/finite"
)

// A Result is a fitted model, in the units of the data as it was given.
type Result struct {
	Report
	Weights    *mat.Dense        // a row for each column of X, and then for each covariate; nil under a kernel
	Expansion  *kernel.Expansion // nil without one
	Intercepts []float64
}

// onHost returns the d × targets weights. Those of many targets outweigh X, so the backend
// holds only a panel of them at a time.
func (f *Fit) onHost(s *backend.Scope, weights gram.Source) *mat.Dense {
	t := s.Temp()
	defer t.Release()
	targets, _ := weights.Dims()
	if targets <= f.N {
		return t.ToGonum(gram.Collect(t, weights).T())
	}
	w := mat.NewDense(f.D, targets, nil)
	_ = gram.Walk(t, gram.Narrow(weights, max(1<<20/targets, 8)), func(u *backend.Scope, first int, panel backend.Matrix) { // a failure sticks
		copy(w.RawMatrix().Data[first*targets:], u.Values(panel))
	})
	return w
}

// covariateWeights returns the weights of the user's covariates, given those of X,
// and takes their part from the offsets. They fit what X leaves of a regression's
// targets. Under a classifier they take from X what they predict of it, as they
// also do under a convex solver, which adds weights of its own.
func (f *Fit) covariateWeights(s *backend.Scope, w *mat.Dense, offsets []float64) backend.Matrix {
	basis := f.view.basis(f.Covariates, f.Intercept)
	if basis.Rank() == 0 {
		return basis.Weights(s, backend.Matrix{}, offsets)
	}
	left := s.Scaled(-1, gram.Product(s, f.Centered(), gram.Host(len(offsets), f.D, w.RawMatrix().Data)))
	if f.Rule.Targets == rule.Numbers && !f.Rule.Convex() {
		y, _ := f.CenteredTargets(s)
		s.AddScaled(left, 1, y)
	}
	ofBasis := s.Mul(basis.Of(s, f.Covariates).T(), left)
	if f.Rule.Convex() {
		s.AddScaled(ofBasis, 1, s.FromValues(basis.Rank(), len(offsets), slices.Concat(f.ofCovariates...)))
	}
	return basis.Weights(s, ofBasis, offsets)
}

// InOwnUnits folds the scaling and the centring into w, the weights of the centred columns,
// and into the offsets, each target's prediction at their mean. The result takes both over.
func (f *Fit) InOwnUnits(s *backend.Scope, w *mat.Dense, ofCovariates backend.Matrix, offsets []float64) (*Result, error) {
	if f.Standardize {
		dense.ScaleRows(w, f.Scales)
		if constant := floats.Count(func(scale float64) bool { return scale == 0 }, f.Scales); constant > 0 {
			f.notice("%d of the %d columns are constant, and get weight 0", constant, f.D)
		}
	}
	if f.Intercept {
		floats.Sub(offsets, s.Values(s.Mul(s.FromGonum(w).T(), s.FromVector(f.Means))))
	}
	m := &Result{Report: f.Report, Weights: w, Intercepts: offsets}
	if f.Covariates != nil {
		var all mat.Dense
		all.Stack(m.Weights, s.ToGonum(ofCovariates))
		m.Weights = &all
	}
	if err := s.Err(); err != nil {
		return nil, err
	}
	if !finite.Is(mat.Norm(m.Weights, 1) + floats.Norm(offsets, 1)) {
		return nil, badinput.Errorf("the weights overflow: rescale X or y")
	}
	return m, nil
}
