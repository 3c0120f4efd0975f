package estimators

import (
	"fmt"
	"math"
	"slices"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/estimate"
	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
)

// A plan is a rule's stages with their matrices: a penalised fit in the first
// metric, and perhaps an interpolation of its residual in a second.
type plan struct {
	metrics []covariance.Matrix
	filter  rule.Filter // of the first stage
	mu      float64     // its penalty, unless that is tuned
}

// regress returns the weights of the centred columns, and the mean of each target.
func (f *fit) regress(s *backend.Scope) (gram.Source, []float64, error) {
	p, err := f.plan()
	if err != nil {
		return nil, nil, err
	}
	design := f.design(f.Covariates)
	first, second, err := p.spectra(design)
	if err != nil {
		return nil, nil, err
	}
	if f.validates(p) {
		if err := f.respectStructure(s, p.metrics[0]); err != nil {
			return nil, nil, err
		}
	}
	if f.leaveOut.relations != nil { // which also keeps an interpolator from fitting their rounding
		design = f.design(sideBySide(f.Covariates, f.leaveOut.relations))
		if first, second, err = p.spectra(design); err != nil {
			return nil, nil, err
		}
	}
	y, means := f.centeredTargets(s)
	mus, err := f.choose(s, p, first, second, y)
	if err != nil {
		return nil, nil, err
	}
	f.reportPenalties(p, mus)
	f.solved = solved{design, p, slices.Min(mus)}
	solver, last := first.Penalized(mus...), first
	if second != nil {
		solver, last = solve.Then(solver, second.Penalized(0)), second
	}
	f.report.Rank, f.report.Solver = last.Rank(), last.Route()
	reduced := design.Reduce(s, y)
	// Where tuning finds that least squares is best, nothing was promised.
	if second != nil || slices.Max(mus) == 0 && !(p.filter.Validates() && design.Determined(p.metrics[0])) {
		fitted := design.Lift(s, s.Sub(reduced, solver.Residual(s, reduced)))
		f.explainInterpolation(s, p, design, design.LessFree(s, y), fitted)
	}
	if p.filter.ByDescent {
		f.report.Solver = "conjugate-gradient"
		weights, err := descend(s, design, p.metrics[0], first.U, reduced)
		return weights, means, err
	}
	return solver.Weights(s, reduced), means, nil
}

// centeredTargets returns y less its means, which are 0 without an intercept.
func (f *fit) centeredTargets(s *backend.Scope) (y backend.Matrix, means []float64) {
	y = s.FromGonum(f.y)
	if f.NoIntercept {
		return y, make([]float64, y.Cols)
	}
	deviations := gram.Collect(s, gram.Centered(gram.Resident(y)))
	row := s.Sub(y.Row(0), deviations.Row(0))
	return s.Sub(y, row), s.Values(row)
}

func (f *fit) plan() (p plan, err error) {
	stages := f.stages(f.definition)
	if len(stages) == 0 {
		return plan{metrics: []covariance.Matrix{covariance.Identity}, mu: math.Inf(1)}, nil
	}
	p.filter = stages[0].Filter
	if len(stages) > 2 || len(stages) == 2 && !stages[1].Filter.Interpolates() || !p.filter.IsPenalty() {
		return p, fmt.Errorf("%s has no exact held-out residuals: those take a penalty, and at most one interpolation after it", f.definition.Name)
	}
	p.mu = p.filter.Penalty(p.filter.Value, f.n, float64(f.d))

	sigma := covariance.Identity
	if slices.ContainsFunc(stages, func(st rule.Stage) bool { return st.Metric.Role == rule.OfPrecision }) {
		if sigma, err = estimate.ResolveWithin(f.s, f.sigma(), f.adjusted(f.s), f.Budget); err != nil {
			return p, err
		}
	}
	phi, err := f.Prior.Prior(f.s, f.d, sigma)
	for _, stage := range stages {
		p.metrics = append(p.metrics, stage.Metric.Of(sigma, phi))
	}
	return p, err
}

func (p plan) spectra(design *solve.Design) (first, second *solve.Spectrum, err error) {
	design.Need(covariance.Product(p.metrics[0]), covariance.Product(p.metrics[len(p.metrics)-1]))
	first, err = design.Spectrum(p.metrics[0])
	if err == nil && len(p.metrics) > 1 {
		second, err = design.Spectrum(p.metrics[1])
	}
	return first, second, err
}

// explainInterpolation tells where an interpolator is not what its name promises.
func (f *fit) explainInterpolation(s *backend.Scope, p plan, design *solve.Design, y, fitted backend.Matrix) {
	plain := !slices.ContainsFunc(p.metrics, func(a covariance.Matrix) bool { return a != covariance.Identity })
	switch name := f.definition.Name; {
	case f.definition.Takes == rule.Options{}: // it promises nothing else
	case design.Determined(p.metrics[len(p.metrics)-1]):
		f.notice("the data determine the weights, so %s equals min-norm, which is ordinary least squares", name)
	case plain && !(p.filter.Kind == rule.Ridge && p.filter.Validates()): // a λ of 0 that tuning has found is no slip
		f.notice("with these settings %s equals min-norm", name)
	}
	missed := s.Sub(y, fitted)
	if p.filter.Kind != rule.Ridge && s.Dot(missed, missed) > 1e-16*s.Dot(y, y) {
		f.notice("the fit cannot interpolate, since the %d rows have rank %d: it is the least-squares fit", f.n, f.report.Rank)
	}
}
