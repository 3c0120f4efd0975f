package theory

import (
	"math"

	"github.com/ridgeless/ridgeless/internal/operator/covariance"
)

// A fixedPoint is the effective penalty κ of a penalty λ: the largest root of
// κ − λ = κ·df₁/n, where df_p = Σ (t/(t + κ))^p over the eigenvalues t.
type fixedPoint struct {
	kappa    float64
	df1, df2 float64
	gap      float64 // df₁ − df₂
	slack    float64 // 1 − df₂/n, which is 0 at the interpolation peak
}

// EffectivePenalty returns the κ that n samples and a penalty λ come to: eigenvalues
// far above it are learnt, and those far below it act as noise. An infinite λ gives an infinite κ.
func EffectivePenalty(sp covariance.Spectrum, n int, lambda float64) float64 {
	return solveFixedPoint(sp, n, lambda).kappa
}

// solveFixedPoint descends to the root by Newton's method. The equation is convex
// in κ, so no step passes it.
func solveFixedPoint(sp covariance.Spectrum, samples int, lambda float64) fixedPoint {
	n := float64(samples)
	if lambda < 0 {
		return solveBelowZero(sp, n, lambda)
	}
	if rank := math.Round(fixedPoint{}.at(sp, n).df1); lambda == 0 && rank <= n {
		return fixedPoint{df1: rank, df2: rank, slack: 1 - rank/n}
	}
	f := fixedPoint{kappa: lambda + sp.Sum(itself)/n}.at(sp, n)
	for {
		next := (lambda + f.kappa*f.gap/n) / f.slack
		if !(next < f.kappa && next > 0) {
			return f
		}
		f = fixedPoint{kappa: next}.at(sp, n)
	}
}

// at fills in the sums at κ.
func (f fixedPoint) at(sp covariance.Spectrum, n float64) fixedPoint {
	for _, line := range sp {
		share := f.share(line.Value)
		f.df2 += line.Count * share * share
		f.gap += line.Count * share * over(f.kappa, line.Value+f.kappa)
	}
	f.df1, f.slack = f.df2+f.gap, 1-f.df2/n
	return f
}

// Share returns how much of an eigendirection a fit recovers, at the effective penalty κ.
func Share(eigenvalue, kappa float64) float64 { return over(eigenvalue, eigenvalue+kappa) }

func (f fixedPoint) share(t float64) float64 { return Share(t, f.kappa) }

// lost returns the signal that the mean of the fit misses.
func (f fixedPoint) lost(sp covariance.Spectrum) float64 {
	return sp.Signal(func(t float64) float64 { return t * square(1-f.share(t)) })
}
