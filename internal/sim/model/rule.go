package model

import (
	"math"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
)

// A geometry is a design, with the metric in which its fits are smallest.
type geometry struct {
	*solve.Design
	metric covariance.Matrix
	// express, if not nil, turns weights on the design into those that are judged.
	express func(s *backend.Scope, weights gram.Source) gram.Source
	// native, if not nil, turns them into those on the estimator's own features.
	native func(s *backend.Scope, weights gram.Source) gram.Source
	// project, if not nil, turns a fit to this design into one to the model's features.
	project func(solve.Solver) solve.Solver
}

func (g geometry) in(metric covariance.Matrix) geometry {
	g.metric = metric
	return g
}

func (g geometry) expressed(s *backend.Scope, weights gram.Source) gram.Source {
	if g.express == nil {
		return weights
	}
	return g.express(s, weights)
}

// penalized returns the rule that applies first, and then fits its residual with penalty μ.
func (g geometry) penalized(first chain, mu float64) (chain, error) {
	if math.IsInf(mu, 1) {
		return first, nil
	}
	solver, err := g.Solver(g.metric, mu)
	last := stage{g, solver, mu}
	if g.project != nil {
		last = stage{geometry{native: g.native}, g.project(last), math.NaN()}
	}
	if last.determined() {
		first = nil
	}
	return append(first, last), err
}

// shrunk is penalized for a shrinkage.
func (g geometry) shrunk(first chain, f rule.Filter, n int) (chain, error) {
	sp, err := g.Spectrum(g.metric)
	if err != nil {
		return nil, err
	}
	return append(first, stage{g, sp.Filtered(shrinkage(f, sp, n)), math.NaN()}), nil
}

// moments returns D·Σ·Dᵀ and D·Σ·vᵀ, where the rows of D are the weights along
// which a spectrum fits. With no v it returns only the first.
func (g geometry) moments(s *backend.Scope, sp *solve.Spectrum, sigma covariance.Matrix, v gram.Source) (second, cross backend.Matrix) {
	if g.express != nil {
		directions := g.express(s, g.metric.Times(s, sp.Directions()))
		return covariance.Grams(s, directions, covariance.Product(sigma))[0], gram.Product(s, directions, sigma.Times(s, v))
	}
	if v != nil {
		cross = sp.Along(s, covariance.Product(sigma, g.metric).Times(s, v))
	}
	return sp.Project(s, g.metric, sigma, g.metric), cross
}

// A stage is a solver that takes its targets on the samples, and gives the
// weights that are judged. Without a design, its solver already does.
type stage struct {
	geometry
	solver solve.Solver
	mu     float64 // NaN if the solver is no penalised fit
}

func (st stage) Weights(s *backend.Scope, y backend.Matrix) gram.Source {
	if st.Design != nil {
		y = st.Reduce(s, y)
	}
	return st.expressed(s, st.solver.Weights(s, y))
}

func (st stage) Residual(s *backend.Scope, y backend.Matrix) backend.Matrix {
	if st.Design == nil {
		return st.solver.Residual(s, y)
	}
	reduced := st.Reduce(s, y)
	residual := s.Sub(y, st.Lift(s, reduced))
	s.AddScaled(residual, 1, st.Lift(s, st.solver.Residual(s, reduced)))
	return residual
}

// determined reports whether the stage is ordinary least squares.
func (st stage) determined() bool { return st.mu == 0 && st.Determined(st.metric) }

// whitening returns H = (X·Σ⁻¹·Xᵀ)⁻¹, and whether the stage interpolates with it.
func (st stage) whitening(sigma covariance.Matrix) (*solve.Inverse, bool) {
	h, inverts := st.solver.(*solve.Inverse)
	return h, inverts && st.metric == sigma.Inverse() && st.mu == 0
}

// A chain is a linear map from targets to weights, in which each stage fits what
// the one before it leaves. With no stages it fits nothing.
type chain []stage

func (r chain) solver() solve.Solver {
	var solver solve.Solver = r[0]
	for _, st := range r[1:] {
		solver = solve.Then(solver, st)
	}
	return solver
}

// basis returns an orthonormal basis of the targets that the rule reads.
func (r chain) basis(s *backend.Scope, n int) backend.Matrix {
	if design := r[0].Design; design != nil {
		return design.Lift(s, s.Identity(design.Rows()))
	}
	return s.Identity(n)
}

// response returns the weights for each vector of that basis. Its squared length in Σ is
// the variance over σ².
func (r chain) response(s *backend.Scope, n int) gram.Source {
	return gram.Cached(s, r.solver().Weights(s, r.basis(s, n)))
}
