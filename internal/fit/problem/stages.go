package problem

import (
	"math"
	"slices"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/estimate"
	"github.com/ridgeless/ridgeless/internal/fit/holdout"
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

func (f *Fit) plan() (p plan, err error) {
	stages := f.Rule.Stages
	if len(stages) == 0 {
		return plan{metrics: []covariance.Matrix{covariance.Identity}, mu: math.Inf(1)}, nil
	}
	p.filter = stages[0].Filter
	p.mu = p.filter.Penalty(p.filter.Value, f.N, float64(f.D))

	sigma := covariance.Identity
	if slices.ContainsFunc(stages, func(st rule.Stage) bool { return st.Metric.Role == rule.OfPrecision }) {
		if sigma, err = estimate.ResolveWithin(f.Data.s, f.Rule.Covariance, f.adjusted(f.Data.s), f.Rule.Budget); err != nil {
			return p, err
		}
	}
	phi, err := f.Rule.Prior.Prior(f.Data.s, f.D, sigma)
	for _, stage := range stages {
		p.metrics = append(p.metrics, stage.Metric.Of(sigma, phi))
	}
	return p, err
}

// sumGrams has the Gram matrices of both stages summed in one pass.
func (p plan) sumGrams(design *solve.Design) {
	design.Need(covariance.Product(p.metrics[0]), covariance.Product(p.metrics[len(p.metrics)-1]))
}

func (p plan) spectra(design *solve.Design) (first, second *solve.Spectrum, err error) {
	p.sumGrams(design)
	first, err = design.Spectrum(p.metrics[0])
	if err == nil && len(p.metrics) > 1 {
		second, err = design.Spectrum(p.metrics[1])
	}
	return first, second, err
}

// byStages returns the weights of the centred columns, and the mean of each target.
func (f *Fit) byStages(s *backend.Scope) (gram.Source, []float64, error) {
	p, err := f.plan()
	if err != nil {
		return nil, nil, err
	}
	if f.Structure == nil && f.Holdout.Possible() {
		p.sumGrams(f.Design(f.Covariates))
		if err := f.respectStructure(s, p.metrics[0]); err != nil {
			return nil, nil, err
		}
	}
	y, means := f.CenteredTargets(s)
	weights, err := f.byFactor(s, p, y)
	if weights == nil && err == nil {
		weights, err = f.bySpectra(s, p, y)
	}
	return weights, means, err
}

// bySpectra returns those weights for any plan, given the centred targets.
func (f *Fit) bySpectra(s *backend.Scope, p plan, y backend.Matrix) (gram.Source, error) {
	design := f.Design(f.Holdout.Beside()) // whose relations keep an interpolator from fitting their rounding
	first, second, err := p.spectra(design)
	if err != nil {
		return nil, err
	}
	mus, err := f.choosePenalties(s, p, holdout.Formula{First: first, Second: second, Y: f.Filled, Centered: y})
	if err != nil {
		return nil, err
	}
	f.reportPenalties(p, mus)
	f.solved = solved{design, p, slices.Min(mus)}
	solver, last := first.Penalized(mus...), first
	if second != nil {
		solver, last = solve.Then(solver, second.Penalized(0)), second
	}
	f.Report.Rank, f.Report.Solver = last.Rank(), last.Route()
	reduced := design.Reduce(s, y)

	unpenalized := slices.Max(mus) == 0
	tunedToLeastSquares := p.filter.Validates() && design.Determined(p.metrics[0])
	if second != nil || unpenalized && !tunedToLeastSquares {
		fitted := design.Lift(s, s.Sub(reduced, solver.Residual(s, reduced)))
		f.explainInterpolation(s, p, design, design.LessFree(s, y), fitted)
	}
	if p.filter.ByDescent {
		f.Report.Solver = "conjugate-gradient"
		return descend(s, design, p.metrics[0], first.U, reduced)
	}
	return solver.Weights(s, reduced), nil
}

// validates reports whether the fit leaves rows out.
func (f *Fit) validates(p plan) bool {
	return f.Holdout.Possible() && (!f.Quick || p.filter.Validates())
}

// choosePenalties returns the penalty of each target, and reports its held-out residuals.
func (f *Fit) choosePenalties(s *backend.Scope, p plan, formula holdout.Formula) ([]float64, error) {
	tuned := p.filter.Validates()
	if tuned && !f.Holdout.Possible() {
		return nil, f.Holdout.CannotTune(f.Rule.Name, ": give its value")
	}
	f.noticeUnscored()
	if !f.validates(p) {
		return slices.Repeat([]float64{p.mu}, len(f.Report.Targets)), nil
	}
	grid := []float64{p.mu}
	var settings []float64
	if tuned {
		grid = f.candidates(formula.First)
		for _, mu := range grid {
			settings = append(settings, f.setting(p, mu))
		}
	}
	formula.Explains = p.filter.Kind == rule.Ridge && !f.Quick
	outcomes, err := f.Holdout.ByFormula(s, formula, grid, f.Ties)
	f.reportOutcomes(outcomes, settings)
	return holdout.BestValues(outcomes, grid), err
}

// candidates returns the penalties to try, in ascending order.
func (f *Fit) candidates(spectrum *solve.Spectrum) []float64 {
	grid := spectrum.Grid()
	if f.LeastPenalty == 0 {
		return grid
	}
	return append([]float64{f.LeastPenalty}, slices.DeleteFunc(grid, func(mu float64) bool { return mu <= f.LeastPenalty })...)
}

// setting returns the λ or the δ of a penalty.
func (f *Fit) setting(p plan, mu float64) float64 {
	if p.filter.By == rule.Given {
		return p.filter.Value
	}
	return p.filter.Setting(mu, f.N, float64(f.D))
}

func (f *Fit) reportPenalties(p plan, mus []float64) {
	for k, mu := range mus {
		switch target := &f.Report.Targets[k]; p.filter.Kind {
		case rule.Ridge:
			target.Lambda = f.setting(p, mu)
		case rule.Bayes:
			target.SNR = f.setting(p, mu)
		}
	}
}

// explainInterpolation tells where an interpolator is not what its name promises.
func (f *Fit) explainInterpolation(s *backend.Scope, p plan, design *solve.Design, y, fitted backend.Matrix) {
	plain := !slices.ContainsFunc(p.metrics, func(a covariance.Matrix) bool { return a != covariance.Identity })
	tunedRidge := p.filter.Kind == rule.Ridge && p.filter.Validates() // a λ of 0 that tuning has found is no mistake
	switch name := f.Rule.Name; {
	case f.Rule.Takes == rule.Options{}: // it promises nothing else
	case design.Determined(p.metrics[len(p.metrics)-1]):
		f.notice("the data determine the weights, so %s equals min-norm, which is ordinary least squares", name)
	case plain && !tunedRidge:
		f.notice("with these settings %s equals min-norm", name)
	}
	missed := s.Sub(y, fitted)
	if p.filter.Kind != rule.Ridge && s.Dot(missed, missed) > 1e-16*s.Dot(y, y) {
		f.notice("the fit cannot interpolate, since the %d rows have rank %d: it is the least-squares fit", f.N, f.Report.Rank)
	}
}
