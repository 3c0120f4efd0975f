package rule

import (
	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/estimate"
	"github.com/ridgeless/ridgeless/internal/fit/keys"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/sweep/theory"
)

// A Stage gives the weights A·Xᵀ·f(X·A·Xᵀ)·y, for a metric A and a filter f.
type Stage struct {
	Metric Metric
	Filter Filter
}

// Known is what the caller knows or has estimated: the truth in a sweep, and the
// user's options in a fit.
type Known struct {
	Prior, Precision Metric
	Lambda, SNR      Choice      // Lambda also stands for the setting that a [Path] tunes
	Settings         Settings    // of a solver, in a sweep
	Options          keys.Values // of the definition's own keys, in a sweep
}

// NewKnown returns the knowledge of the caller's own Φ, Σ and δ.
func NewKnown() Known { return Known{Prior: Prior, Precision: Precision, SNR: Choice{By: Truth}} }

// A Metric names a matrix, which the caller supplies.
type Metric struct {
	Role     Role
	Belief   *covariance.Spec // a Φ that is held in place of the true one
	Estimate estimate.Options // an estimate of Σ that stands for the true one
}

// A Role is the part that a matrix plays in a model.
type Role int

// The roles.
const (
	OfIdentity  Role = iota
	OfPrior          // Φ
	OfPrecision      // Σ⁻¹
)

// The caller's own matrices.
var (
	Identity  = Metric{Role: OfIdentity}
	Prior     = Metric{Role: OfPrior}
	Precision = Metric{Role: OfPrecision}
)

// Estimated reports whether the metric is computed from X.
func (m Metric) Estimated() bool { return m.Estimate.Kind != "" }

// Of returns the matrix, given the Σ and the Φ that the metric stands on.
func (m Metric) Of(sigma, phi covariance.Matrix) covariance.Matrix {
	switch m.Role {
	case OfPrior:
		return phi
	case OfPrecision:
		return sigma.Inverse()
	}
	return covariance.Identity
}

// Simplest returns the stage in the plainest metric that gives the same weights.
// Ledoit and Wolf's estimate has the eigenvectors of XᵀX, so an interpolator gains
// nothing from it (OR A.8), and where it is nearly singular only rounding errors.
func (st Stage) Simplest() Stage {
	if st.Metric.Estimate.Kind == estimate.LedoitWolf && st.Filter.Interpolates() {
		st.Metric = Identity
	}
	return st
}

// A Filter says how much of y a stage fits along each eigenvector of its Gram matrix.
type Filter struct {
	Kind   FilterKind
	Choice // of a Ridge's λ, or of a Bayes's δ

	// Share is the function of a Shrinkage, on the eigenvalues of X·A·Xᵀ/n. If nil, nothing is fitted.
	Share func(eigenvalue, largest float64) float64
	// Recurrence is that of ByRecurrence.
	Recurrence Recurrence
	// Steps counts those of ConjugateSteps.
	Steps int
	// ByDescent asks that an Interpolation be found by iterating, where the weights are wanted.
	ByDescent bool
}

// A Recurrence gives the weights A·Xᵀ·α, for coefficients α that are linear in y, but
// depend on the order of the rows. The trace is that of the covariance of a row.
type Recurrence interface {
	// Coefficients returns α for each column of y, given K = X·A·Xᵀ.
	Coefficients(s *backend.Scope, k backend.Matrix, trace float64, y backend.Matrix) backend.Matrix
	// Mean returns the mean excess risk on Gaussian rows.
	Mean(l theory.Linear, trace float64) theory.Excess
}

// A FilterKind is a family of filters.
type FilterKind int

// The filters.
const (
	Interpolation  FilterKind = iota
	Ridge                     // the penalty nλ
	Bayes                     // the penalty d/δ
	Shrinkage                 // any function of the eigenvalues
	ConjugateSteps            // conjugate gradients stopped early, which is not linear in y
	ByRecurrence              // no function of the eigenvalues
)

// Interpolate is the filter that fits all of y.
var Interpolate = Filter{Kind: Interpolation}

// RidgeAt returns the filter of ‖y − Xw‖²/n + λ‖w‖².
func RidgeAt(lambda Choice) Filter { return Filter{Kind: Ridge, Choice: lambda} }

// BayesAt returns the filter of the posterior mean, at a signal-to-noise ratio δ.
func BayesAt(snr Choice) Filter { return Filter{Kind: Bayes, Choice: snr} }

// IsPenalty reports whether the filter adds a number, perhaps 0, to the diagonal of
// the Gram matrix. Held-out residuals then need no refit.
func (f Filter) IsPenalty() bool {
	return f.Kind == Interpolation || f.Kind == Ridge || f.Kind == Bayes
}

// Interpolates reports whether the filter is known to have no penalty.
func (f Filter) Interpolates() bool {
	return f.Kind == Interpolation || f.Kind == Ridge && f.Choice == Choice{}
}

// Penalty returns the μ that a λ or a δ adds to the diagonal of the Gram matrix. The
// weights have the covariance r²·A/divisor, and the divisor is usually d.
func (f Filter) Penalty(value float64, n int, divisor float64) float64 {
	switch f.Kind {
	case Ridge:
		return float64(n) * value
	case Bayes:
		return divisor / value
	}
	return 0
}

// Setting is the inverse of Penalty.
func (f Filter) Setting(mu float64, n int, divisor float64) float64 {
	if f.Kind == Bayes {
		return divisor / mu
	}
	return mu / float64(n)
}

// A Choice is a number, or a way to find it.
type Choice struct {
	Value    float64 // where it is Given
	By       Chooser
	Negative bool // a search may go below 0
}

// A Chooser is a way to find a λ or a δ.
type Chooser int

// The ways.
const (
	Given       Chooser = iota
	Truth               // the δ of a sweep's model
	Oracle              // that of least risk on the draw
	LeaveOneOut         // that of least error on rows left out one at a time
	Holdout             // the same, on ten random tenths of the rows
	Generalized         // that of least error by generalised cross-validation
)

// Validates reports whether the choice is made by cross-validation on y.
func (c Choice) Validates() bool {
	return c.By == LeaveOneOut || c.By == Holdout || c.By == Generalized
}

// Searches reports whether the choice is the best of many candidates.
func (c Choice) Searches() bool { return c.By == Oracle || c.Validates() }
