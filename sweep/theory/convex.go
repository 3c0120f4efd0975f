package theory

import (
	"math"

	"github.com/ridgeless/ridgeless/internal/operator/covariance"
)

// A convexPoint extends the fixed point of ridge to any convex loss ℓ with the penalty λ·‖w‖²/2.
//
// Let ω be the score that a sample would get if it were left out. Its own loss pulls that score by
// r = argmin_z [ℓ(z) + (z − ω)²/2V] − ω. Then κ and V solve −E[∂r/∂ω] = δ and κ·δ = λ·V.
type convexPoint struct {
	fixedPoint
	delta     float64 // δ = df₁/n
	leverage  float64 // V
	noiseGain float64 // df₂/(n·δ²): what E[r²] adds to wᵀΣw
	normGain  float64 // and what it adds to ‖w‖²
}

// solveConvex finds the point at which slope, which is −E[∂r/∂ω], equals δ. At λ = 0, a fit either
// interpolates, with an infinite V, or has κ = 0. The last call of slope is at the point returned.
func solveConvex(sp covariance.Spectrum, samples int, lambda float64, interpolates bool, slope func(convexPoint) float64) (p convexPoint, found bool) {
	const (
		least      = 1e-300
		farAbove   = 1e22  // times tr Σ, a κ at which the fit has stopped changing
		negligible = 1e-12 // as a δ
	)
	n, trace := float64(samples), sp.Sum(itself)
	search := searchLog(lambda+trace/n, least, farAbove*trace, outerTolerance)
	unpenalized := lambda == 0 && !interpolates
	if unpenalized {
		search = searchLog(1, least, 1/least, outerTolerance)
	}
	var meanSlope float64
	search.solve(func(x float64) float64 {
		if unpenalized {
			p = convexAt(sp, n, 0)
			p.leverage = math.Exp(x)
		} else {
			p = convexAt(sp, n, math.Exp(x))
			p.leverage = p.kappa * p.delta / lambda
		}
		meanSlope = slope(p)
		return math.Log(meanSlope / p.delta)
	})
	return p, solved(meanSlope/p.delta-1) || max(meanSlope, p.delta) < negligible
}

// convexAt returns the sums at κ, and leaves V to the caller.
func convexAt(sp covariance.Spectrum, n, kappa float64) convexPoint {
	p := convexPoint{fixedPoint: fixedPoint{kappa: kappa}.at(sp, n)}
	p.delta = p.df1 / n
	p.noiseGain = p.df2 / (n * square(p.delta))
	p.normGain = sp.Sum(p.spread) / (n * square(p.delta))
	return p
}

// spread returns t/(t + κ)².
func (f fixedPoint) spread(t float64) float64 { return over(f.share(t), t+f.kappa) }

// rank returns the number of positive eigenvalues.
func rank(sp covariance.Spectrum) float64 { return math.Round(fixedPoint{}.at(sp, 1).df1) }
