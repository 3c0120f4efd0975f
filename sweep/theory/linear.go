// Package theory gives what is known without simulating: the limits of the risks
// as n and d grow together, and the diagnostics of a covariance.
package theory

import (
	"math"

	"github.com/ridgeless/ridgeless/internal/operator/covariance"
)

// Excess is the risk less σ², in its two parts.
type Excess struct{ Bias, Variance float64 }

// Total returns the sum of the parts.
func (e Excess) Total() float64 { return e.Bias + e.Variance }

// Linear is the model y = X·w* + ξ, with E[w*·w*ᵀ] = Scale·Φ and Var ξ = Noise.
type Linear struct {
	N, D         int
	Scale, Noise float64
	// The spectra that [covariance.Pair.Spectra] returns.
	Sigma, Product covariance.Spectrum
}

// Zero returns the excess risk of w = 0.
func (l Linear) Zero() Excess { return Excess{Bias: l.Scale * l.Sigma.Signal(itself)} }

// EffectivePenalty returns the κ that a λ comes to.
func (l Linear) EffectivePenalty(lambda float64) float64 {
	return EffectivePenalty(l.Sigma, l.N, lambda)
}

// Ridge returns the limit for ridge regression, and at λ = 0 for min-norm.
func (l Linear) Ridge(lambda float64) Excess { return l.penalized(l.Sigma, lambda) }

// Bayes returns the limit for ridge regression in the metric Φ. That is bayes at
// λ = Noise/(N·Scale), and min-bias at λ = 0.
func (l Linear) Bayes(lambda float64) Excess { return l.penalized(l.Product, lambda) }

func (l Linear) penalized(sp covariance.Spectrum, lambda float64) Excess {
	if math.IsInf(lambda, 1) {
		return l.Zero()
	}
	f := solveFixedPoint(sp, l.N, lambda)
	return Excess{over(l.Scale*f.lost(sp), f.slack), over(l.Noise*f.df2/float64(l.N), f.slack)}
}

// BestPossible returns the limit for the interpolator that knows w*.
func (l Linear) BestPossible() Excess {
	return Excess{Variance: over(l.Noise*float64(min(l.N, l.D)), math.Abs(float64(l.D-l.N)))}
}

// MinVariance returns the limit for the interpolator of least variance.
func (l Linear) MinVariance() Excess {
	return Excess{l.Zero().Bias * float64(max(l.D-l.N, 0)) / float64(l.D), l.BestPossible().Variance}
}

// Optimal returns the limit for Bayes at λ, plus MinVariance on its residual. It
// is the optimal interpolator at the λ of bayes.
func (l Linear) Optimal(lambda float64) Excess {
	if l.D <= l.N || math.IsInf(lambda, 1) {
		return l.MinVariance()
	}
	n, d, first := float64(l.N), float64(l.D), l.Bayes(lambda)
	f := solveFixedPoint(l.Product, l.N, lambda)
	// tr(H·G) tends to once, and tr(H·G) − tr(H·G²) to its derivative in log λ.
	once, slope := d*max(n-f.df1, 0)/((d-n)*(d-f.df1)), 0.0
	if lambda > 0 {
		slope = lambda / f.kappa * d * f.gap / (square(d-f.df1) * f.slack)
	}
	return Excess{first.Bias - l.Scale*n*lambda*slope, first.Variance + l.Noise*(once+slope)}
}

func itself(t float64) float64 { return t }
func square(t float64) float64 { return t * t }

// over returns a/b, where nothing over nothing is nothing.
func over(a, b float64) float64 {
	if a == 0 {
		return 0
	}
	return a / b
}
