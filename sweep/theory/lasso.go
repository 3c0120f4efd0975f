package theory

import (
	"cmp"
	"math"
)

// Sparse is the linear model for a penalty on ‖w‖₁. Its Σ must be diagonal, since that penalty knows the axes.
type Sparse struct {
	Linear
	// Fraction is the share of the weights that are not 0, at random places, or 0 for all of them.
	// They are larger for being fewer, so that Scale·Φ still gives the mean squares.
	Fraction float64
	// Fixed says that each such weight has exactly its root mean square size. Otherwise it is Gaussian.
	Fixed bool
}

// A SparseEstimate is the limit of a fit that sets weights to 0.
type SparseEstimate struct {
	Estimate
	Nonzeros  float64
	Recovered float64 // 1 if w is exactly w*, and otherwise 0
}

// An axis stands for some coordinates with the same variance t, whose true weights are N(mean, variance).
type axis struct{ count, t, mean, variance float64 }

// axes returns those that the samples see, and the number of their true weights that are not 0.
func (s Sparse) axes() (axes []axis, support float64) {
	fraction := cmp.Or(s.Fraction, 1)
	for _, line := range coarse(s.Sigma) {
		if line.Value == 0 || line.Count == 0 {
			continue
		}
		meanSquare := s.Scale * line.Signal / (fraction * line.Count)
		used := axis{count: fraction * line.Count, t: line.Value, variance: meanSquare}
		if s.Fixed {
			used.mean, used.variance = math.Sqrt(meanSquare), 0
		}
		if meanSquare > 0 {
			support += used.count
		}
		axes = append(axes, used)
		if fraction < 1 {
			axes = append(axes, axis{count: line.Count - used.count, t: line.Value})
		}
	}
	return axes, support
}

// A shrinkage is what the fit does to each weight in the limit. It sees u = w* + √(noise/t)·Z,
// and returns soft(u, θ/t)·t/(t + κ).
type shrinkage struct{ noise, theta, kappa float64 }

// bounds returns the deviation of u, and the standardised values of u between which the weight is 0.
func (s shrinkage) bounds(a axis) (deviation, low, high float64) {
	deviation = math.Sqrt(a.variance + s.noise/a.t)
	threshold := s.theta / a.t
	return deviation, (-threshold - a.mean) / deviation, (threshold - a.mean) / deviation
}

// nonzero returns the chance that a weight is not 0.
func (s shrinkage) nonzero(a axis) float64 {
	_, low, high := s.bounds(a)
	if a.mean == 0 {
		return 2 * NormalTail(high)
	}
	return NormalTail(-low) + NormalTail(high)
}

// squares returns E(w − w*)² and E w². Given u, the mean of w* is linear in u, and w is so in each
// of three ranges. Summing by those ranges keeps the digits of an error far smaller than w*.
func (s shrinkage) squares(a axis) (missed, length float64) {
	deviation, low, high := s.bounds(a)
	kept, dropped := Share(a.t, s.kappa), Share(s.kappa, a.t)
	threshold, noiseShare := kept*s.theta/a.t, s.noise/a.t/square(deviation)
	below, above := normalBeyond(-low), normalBeyond(high) // the first is mirrored
	slope := (noiseShare - dropped) * deviation
	missed = a.variance*noiseShare + above.square(-dropped*a.mean-threshold, slope) + below.square(dropped*a.mean-threshold, slope)
	missed += normalBetween(low, high).square(a.mean, a.variance/deviation)
	length = above.square(kept*a.mean-threshold, kept*deviation) + below.square(-kept*a.mean-threshold, kept*deviation)
	return missed, length
}

// partialMoments are the integrals of 1, Z and Z² over a range of a standard normal variable Z.
type partialMoments [3]float64

// square returns the integral of (a + b·Z)².
func (m partialMoments) square(a, b float64) float64 {
	return times(m[0], a*a) + times(m[1], 2*a*b) + times(m[2], b*b)
}

func normalBeyond(z float64) partialMoments {
	tail, density := NormalTail(z), normalDensity(z)
	return partialMoments{tail, density, tail + times(density, z)}
}

// normalBetween takes a negative low.
func normalBetween(low, high float64) partialMoments {
	if width, middle := high-low, (low+high)/2; width < 1e-4 { // where the differences below lose their digits
		chance := width * normalDensity(middle)
		return partialMoments{chance, chance * middle, chance * (middle*middle + width*width/12)}
	}
	var chance float64
	if high < 0 {
		chance = NormalTail(-high) - NormalTail(-low)
	} else {
		chance = (math.Erf(high/math.Sqrt2) - math.Erf(low/math.Sqrt2)) / 2
	}
	atLow, atHigh := normalDensity(low), normalDensity(high)
	return partialMoments{chance, atLow - atHigh, chance + times(atLow, low) - times(atHigh, high)}
}

// Lasso returns the limit for the penalty λ·[ρ·‖w‖₁ + (1 − ρ)·‖w‖²/2], where ρ is l1Ratio.
// At λ = 0 that is the interpolator of least penalty. With θ = λ·ρ/ζ and κ = λ·(1 − ρ)/ζ,
// two nested searches find the risk τ² and the share ζ of a residual that the fit leaves:
//
//	τ² = σ² + Σ t·E(w − w*)²    ζ = 1 − Σ P(w ≠ 0)·t/(t + κ)/n
func (s Sparse) Lasso(lambda, l1Ratio float64) SparseEstimate {
	const exact = 1e-100 // a risk that still falls at this share of the signal falls to 0
	axes, support := s.axes()
	n, power, nan := float64(s.N), s.Noise+s.Zero().Bias, math.NaN()
	recovered := SparseEstimate{Estimate{Norm: s.norm(fixedPoint{}, 0), Freedom: Freedom{0, support, nan}}, support, 1}
	determined := lambda == 0 && rank(s.Sigma) <= n
	switch {
	case !(lambda >= 0):
		return SparseEstimate{NoEstimate(), nan, nan}
	case power == 0, determined && s.Noise == 0:
		return recovered
	case determined:
		return SparseEstimate{s.RidgeEstimate(0), rank(s.Sigma), 0}
	case math.IsInf(lambda, 1):
		return SparseEstimate{s.RidgeEstimate(lambda), 0, 0}
	}
	forRisk := searchLog(power, exact*power, 1e300, outerTolerance)
	forPenalty := searchLog(lambda+math.Sqrt(power*s.Sigma[0].Value/n), 1e-300, 1e300, innerTolerance)
	var w SparseEstimate
	var errorOfZeta float64
	errorOfRisk := forRisk.solve(func(logRisk float64) float64 {
		risk := math.Exp(logRisk)
		var fit shrinkage
		var zeta float64
		errorOfZeta = forPenalty.solve(func(logPenalty float64) float64 {
			penalty, freedom := math.Exp(logPenalty), 0.0
			fit, zeta = shrinkage{risk / n, l1Ratio * penalty, (1 - l1Ratio) * penalty}, lambda/penalty
			for _, a := range axes {
				freedom += a.count * fit.nonzero(a) * Share(a.t, fit.kappa)
			}
			return -math.Log(zeta + freedom/n)
		})
		w = fit.estimate(axes)
		w.TrainError = square(zeta) * risk
		return math.Log(risk / (s.Noise + w.Excess))
	})
	switch {
	case errorOfRisk > 0 && !solved(errorOfRisk) && s.Noise == 0 && lambda == 0:
		return recovered
	case !solved(errorOfZeta, errorOfRisk):
		return SparseEstimate{NoEstimate(), nan, nan}
	}
	return w
}

// estimate sums over the axes, and leaves the training error to the caller.
func (s shrinkage) estimate(axes []axis) (w SparseEstimate) {
	for _, a := range axes {
		missed, length := s.squares(a)
		w.Excess += a.count * a.t * missed
		w.Norm += a.count * length
		nonzeros := a.count * s.nonzero(a)
		w.Nonzeros += nonzeros
		w.DF1 += nonzeros * Share(a.t, s.kappa)
	}
	w.Norm, w.Kappa, w.DF2 = math.Sqrt(max(w.Norm, 0)), s.kappa, math.NaN()
	return w
}

// BestPenalty returns the λ at which [Sparse.Lasso] has the least risk.
func (s Sparse) BestPenalty(l1Ratio float64) float64 {
	s.Sigma = coarse(s.Sigma)
	// Near these penalties the lasso and ridge, each alone, shrink w to little.
	ofLasso, ofRidge := math.Sqrt((s.Noise+s.Zero().Bias)*s.Sigma[0].Value), s.Sigma[0].Value+s.Sigma.Sum(itself)/float64(s.N)
	strong := 1 / (over(l1Ratio, ofLasso) + (1-l1Ratio)/ofRidge)
	grid := append([]float64{0, math.Inf(1)}, GridBetween(1e-8*strong, 1e3*strong)...)
	return Minimize(grid, Each(func(lambda float64) float64 { return s.Lasso(lambda, l1Ratio).Excess })).Penalty
}
