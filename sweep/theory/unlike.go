package theory

import (
	"math"

	"github.com/ridgeless/ridgeless/internal/operator/covariance"
)

// Shifted is the linear model, tested on rows of another covariance Σ₀.
type Shifted struct {
	Linear
	// The spectra that [covariance.Pair.Under] returns.
	Test, Both covariance.Spectrum
}

// Ridge returns the limit for ridge regression, and at λ = 0 for min-norm.
func (l Shifted) Ridge(lambda float64) Excess {
	if math.IsInf(lambda, 1) {
		return Excess{Bias: l.Scale * l.Both.Signal(one)}
	}
	f := solveFixedPoint(l.Sigma, l.N, lambda)
	spread := over(l.Test.Signal(func(t float64) float64 { return over(t, square(t+f.kappa)) })/float64(l.N), f.slack)
	missed := l.Both.Signal(func(t float64) float64 { return square(1 - f.share(t)) })
	return Excess{l.Scale * (missed + times(f.lost(l.Sigma), spread)), times(l.Noise, spread)}
}

// Partial is the linear model that a student sees, whose features explain only a part of the signal.
type Partial struct {
	Linear
	Unexplained float64 // the variance of the rest, which acts as noise
}

// Ridge returns the limit for ridge regression, and at λ = 0 for min-norm. What is
// unexplained counts in the bias.
func (p Partial) Ridge(lambda float64) Excess {
	unit := p.Linear
	unit.Noise = 1
	e := unit.Ridge(lambda)
	return Excess{e.Bias + times(p.Unexplained, 1+e.Variance), times(p.Noise, e.Variance)}
}

// Projected returns the limit for min-norm on a Gaussian projection to so many features.
func (l Linear) Projected(features int) Excess { return Sketched{l, features}.Ridge(0) }

// times returns a·b, where nothing of anything is nothing.
func times(a, b float64) float64 {
	if a == 0 {
		return 0
	}
	return a * b
}
