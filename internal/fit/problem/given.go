package problem

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/holdout"
	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
)

// Ridge at a given λ needs a Cholesky factor and no spectrum. Each route here gives up where
// that factor would lose digits, and the fit then takes the spectrum after all.

// LeastKernelLambda is the least λ, over the mean of a kernel's diagonal, that a Cholesky factor takes.
// A kernel is only known to rounding, so above this no other route keeps more digits.
const LeastKernelLambda = 1e-10

// GivenLambda returns the λ of plain ridge, if it is given. It is 0 for any other rule.
func GivenLambda(r rule.Rule) float64 {
	if len(r.Stages) != 1 || r.Stages[0].Metric != rule.Identity {
		return 0
	}
	if filter := r.Stages[0].Filter; filter.Kind == rule.Ridge && filter.By == rule.Given {
		return filter.Value
	}
	return 0
}

// IsFullyGiven reports whether the settings leave nothing to tune, and nothing is interpolated.
// The weights then owe nothing to the structure of the rows.
func (p Problem) IsFullyGiven() bool {
	tunesGamma := p.Kernel.Kind != "" && p.Kernel.Gamma == 0
	tunesLambda := p.Rule.Takes.Lambda && p.Rule.Lambda == nil
	if tunesGamma || tunesLambda || p.Bands != nil || p.Rule.TunedByRefits() {
		return false
	}
	stages := p.Rule.Stages
	if len(stages) == 0 {
		return true
	}
	first := stages[0].Filter
	return len(stages) == 1 && !first.Validates() && first.Penalty(first.Value, 1, 1) > 0
}

// byFactor returns the weights of the centred columns for the centred targets y, or nil if
// the fit needs a spectrum.
func (f *Fit) byFactor(s *backend.Scope, p plan, y backend.Matrix) (gram.Source, error) {
	switch {
	case GivenLambda(f.Rule) == 0 || math.IsInf(p.mu, 1):
		return nil, nil
	case f.N < f.D:
		return f.byFactorOfRows(s, p, y)
	case f.validates(p) || gram.IsSparse(f.X): // the search for a structure needs the spectrum anyway
		return nil, nil
	}
	t := s.Temp()
	defer t.Release()
	w, ok := solve.TallRidge(t, gram.Whole(t, f.X), f.shift(t), f.freeBasis(t), y, p.mu)
	if !ok {
		return nil, nil
	}
	f.reportFactor()
	return gram.Resident(s.Clone(w).T()), nil
}

// shift returns the means of the columns of X, as a row. It is empty without an intercept, and where they
// are known to be too small to cost digits, which spares a copy of X.
func (f *Fit) shift(s *backend.Scope) backend.Matrix {
	deviations := f.Data.columns.Deviations
	isSmall := func(mean, deviation float64) bool { return math.Abs(mean) <= deviation }
	if !f.Intercept || deviations != nil && slices.EqualFunc(f.Means, deviations, isSmall) {
		return backend.Matrix{}
	}
	if f.Standardize {
		return s.Hadamard(s.FromVector(f.Means), s.FromVector(f.Scales)).T()
	}
	return s.FromVector(f.Means).T()
}

// byFactorOfRows is the route of wide data.
func (f *Fit) byFactorOfRows(s *backend.Scope, p plan, y backend.Matrix) (gram.Source, error) {
	t := s.Temp()
	defer t.Release()
	design := f.Design(f.Holdout.Beside())
	ridge := design.Ridge(t, p.mu)
	if ridge == nil {
		return nil, nil
	}
	alpha, _ := f.solveAndValidate(s, ridge, y)
	t.Release()
	f.solved = solved{design, p, p.mu}
	var err error
	if !f.Quick {
		f.Report.Rank, err = design.Rank()
	}
	return design.Combine(s, design.Reduce(s, alpha)), err
}

// SolveKernel fits ridge at its given λ to the lower triangle of a kernel matrix, which it overwrites. The result
// has a coefficient for each sample in place of the weights of X. It is nil if λ is too small, or n·λ overflows.
func (f *Fit) SolveKernel(s *backend.Scope, k backend.Matrix) *Result {
	mu := float64(f.N) * GivenLambda(f.Rule)
	if !(mu >= LeastKernelLambda*s.Trace(k)) || math.IsInf(mu, 1) {
		return nil
	}
	free := f.freeBasis(s)
	ridge := solve.NewRidge(s, k, free, mu)
	if ridge == nil {
		return nil
	}
	y, offsets := f.CenteredTargets(s)
	alpha, beta := f.solveAndValidate(s, ridge, y)
	ofFree := s.Mul(free, beta)
	if f.Intercept {
		for target, sum := range s.Values(s.ColumnSums(ofFree)) {
			offsets[target] += sum / float64(f.N)
		}
	}
	result := &Result{Report: f.Report, Weights: s.ToGonum(alpha), Intercepts: offsets}
	if f.Covariates != nil {
		basis := solve.NewCovariateBasis(f.Covariates, f.Intercept)
		ofCovariates := basis.Weights(s, s.Mul(basis.Of(s, f.Covariates).T(), ofFree), offsets)
		var all mat.Dense
		all.Stack(result.Weights, s.ToGonum(ofCovariates))
		result.Weights = &all
	}
	return result
}

// freeBasis returns an orthonormal basis of the columns that have no penalty. There may be none.
func (f *Fit) freeBasis(s *backend.Scope) backend.Matrix {
	if basis := solve.FreeBasis(f.N, f.Holdout.Beside(), f.Intercept); basis != nil {
		return s.FromGonum(basis)
	}
	return s.New(f.N, 0)
}

// solveAndValidate returns the coefficients of the samples and of the free columns, and reports the held-out residuals.
func (f *Fit) solveAndValidate(s *backend.Scope, ridge *solve.Ridge, y backend.Matrix) (alpha, beta backend.Matrix) {
	f.reportFactor()
	alpha, beta = ridge.Coefficients(s, y)
	if !f.Quick && f.Holdout.Possible() {
		f.reportOutcomes(f.Holdout.ByFactor(s, ridge, alpha, f.Filled), nil)
	}
	return alpha, beta
}

func (f *Fit) reportFactor() {
	f.noticeUnscored()
	f.Report.Solver = "cholesky"
	for k := range f.Report.Targets {
		f.Report.Targets[k].Lambda = GivenLambda(f.Rule)
	}
}

// spectrumToSearch returns the spectrum in which to look for a structure. It is nil where the
// fit has no other use for one, and the rows are too far from any dependence to have a structure.
func (f *Fit) spectrumToSearch(design *solve.Design, metric covariance.Matrix) (*solve.Spectrum, error) {
	if GivenLambda(f.Rule) > 0 && f.N < f.D && holdout.IsPlainlyUnrelated(design) {
		return nil, nil
	}
	return design.Spectrum(metric)
}
