package risk

import (
	"math"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
)

// A Geometry is a design, with the metric in which its fits are smallest.
type Geometry struct {
	*solve.Design
	Metric covariance.Matrix
	// ToScored, if not nil, turns weights on the design into those that a [Scorer] takes.
	ToScored func(s *backend.Scope, weights gram.Source) gram.Source
	// ToOwn, if not nil, turns them into those on the estimator's own features.
	ToOwn func(s *backend.Scope, weights gram.Source) gram.Source
	// Project, if not nil, turns a fit to this design into one to the model's features.
	Project func(solve.Solver) solve.Solver
}

// In returns the geometry of the same design in another metric.
func (g Geometry) In(metric covariance.Matrix) Geometry {
	g.Metric = metric
	return g
}

func (g Geometry) scored(s *backend.Scope, weights gram.Source) gram.Source {
	if g.ToScored == nil {
		return weights
	}
	return g.ToScored(s, weights)
}

// penalized returns the fit that applies first, and then fits its residual with penalty μ.
func (g Geometry) penalized(first Fit, mu float64) (Fit, error) {
	if math.IsInf(mu, 1) {
		return first, nil
	}
	solver, err := g.Solver(g.Metric, mu)
	last := Stage{g, solver, mu}
	if g.Project != nil {
		last = Stage{Geometry{ToOwn: g.ToOwn}, g.Project(last), math.NaN()}
	}
	if last.IsLeastSquares() || last.supersedes(first) {
		first = nil
	}
	return append(first, last), err
}

// shrunk returns the fit that applies first, and then a shrinkage to its residual.
func (g Geometry) shrunk(first Fit, f rule.Filter, n int) (Fit, error) {
	sp, err := g.Spectrum(g.Metric)
	if err != nil {
		return nil, err
	}
	return append(first, Stage{g, sp.Filtered(shrinkage(f, sp, n)), math.NaN()}), nil
}

// moments returns D·Σ·Dᵀ and D·Σ·vᵀ, where the rows of D are the weights along
// which a spectrum fits. With no v it returns only the first.
func (g Geometry) moments(s *backend.Scope, sp *solve.Spectrum, sigma covariance.Matrix, v gram.Source) (second, cross backend.Matrix) {
	if g.ToScored != nil {
		directions := g.ToScored(s, g.Metric.Times(s, sp.Directions()))
		return covariance.Grams(s, directions, covariance.Product(sigma))[0], gram.Product(s, directions, sigma.Times(s, v))
	}
	if v != nil {
		cross = sp.Along(s, covariance.Product(sigma, g.Metric).Times(s, v))
	}
	return sp.Project(g.Metric, sigma, g.Metric), cross
}

// A Stage is a solver that takes its targets on the samples, and gives the
// weights that are scored. Without a design, its solver already does.
type Stage struct {
	Geometry
	solver solve.Solver
	Mu     float64 // the penalty, or NaN if the solver is no penalised fit
}

// Weights implements [solve.Solver].
func (st Stage) Weights(s *backend.Scope, y backend.Matrix) gram.Source {
	if st.Design != nil {
		y = st.Reduce(s, y)
	}
	return st.scored(s, st.solver.Weights(s, y))
}

// Residual implements [solve.Solver].
func (st Stage) Residual(s *backend.Scope, y backend.Matrix) backend.Matrix {
	if st.Design == nil {
		return st.solver.Residual(s, y)
	}
	reduced := st.Reduce(s, y)
	residual := s.Sub(y, st.Lift(s, reduced))
	s.AddScaled(residual, 1, st.Lift(s, st.solver.Residual(s, reduced)))
	return residual
}

// IsLeastSquares reports whether the stage is ordinary least squares.
func (st Stage) IsLeastSquares() bool { return st.Mu == 0 && st.Determined(st.Metric) }

// supersedes reports whether the stage interpolates in the metric of the one stage before it.
// The weights are then its own, whatever that has fitted.
func (st Stage) supersedes(first Fit) bool {
	_, inverts := st.solver.(*solve.Inverse)
	return inverts && st.Mu == 0 && len(first) == 1 && first[0].Design == st.Design && first[0].Metric == st.Metric
}

// A Fit is a linear map from targets to weights, in which each stage fits what
// the one before it leaves. With no stages it fits nothing.
type Fit []Stage

func (fit Fit) solver() solve.Solver {
	var solver solve.Solver = fit[0]
	for _, st := range fit[1:] {
		solver = solve.Then(solver, st)
	}
	return solver
}

// Weights returns a row of weights for each column of y.
func (fit Fit) Weights(s *backend.Scope, y backend.Matrix) gram.Source {
	return fit.solver().Weights(s, y)
}

// basis returns an orthonormal basis of the targets that the fit reads.
func (fit Fit) basis(s *backend.Scope, n int) backend.Matrix {
	if design := fit[0].Design; design != nil {
		return design.Lift(s, s.Identity(design.Rows()))
	}
	return s.Identity(n)
}

// response returns the weights for each vector of that basis. Its squared length in Σ is
// the variance over σ².
func (fit Fit) response(s *backend.Scope, n int) gram.Source {
	return gram.Cached(s, fit.Weights(s, fit.basis(s, n)))
}

// recurring returns the fit that applies first, and then a recurrence to its residual. That reads
// the samples in their order, so its stage has no design to reduce them.
func (g Geometry) recurring(first Fit, recurrence rule.Recurrence, trace float64) Fit {
	onSamples := Geometry{ToScored: g.ToScored, ToOwn: g.ToOwn}
	return append(first, Stage{onSamples, recurrent{g, recurrence, trace}, math.NaN()})
}

// recurrent is the solver of a recurrence, for targets on the samples.
type recurrent struct {
	Geometry
	recurrence rule.Recurrence
	trace      float64
}

// coefficients returns α on the working rows.
func (r recurrent) coefficients(s *backend.Scope, y backend.Matrix) backend.Matrix {
	t := s.Temp()
	defer t.Release()
	onSamples := r.LiftSymmetric(t, r.Gram(r.Metric)).T()
	return r.Reduce(s, r.recurrence.Coefficients(s, onSamples, r.trace, y))
}

func (r recurrent) Weights(s *backend.Scope, y backend.Matrix) gram.Source {
	return r.Metric.Times(s, r.Combine(s, r.coefficients(s, y)))
}

func (r recurrent) Residual(s *backend.Scope, y backend.Matrix) backend.Matrix {
	return s.Sub(y, r.Lift(s, s.Mul(r.Gram(r.Metric), r.coefficients(s, y))))
}
