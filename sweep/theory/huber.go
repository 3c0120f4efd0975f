package theory

import "math"

// Huber returns the limit for Huber's loss with the penalty λ·‖w‖²/2. That loss is half the squared
// residual up to a threshold, and linear beyond. The noise has the variance l.Noise. It is
// Student's with tails > 2 degrees of freedom, or Gaussian if tails is 0.
func (l Linear) Huber(lambda, threshold, tails float64) Estimate {
	interpolates := lambda == 0 && rank(l.Sigma) >= float64(l.N)
	switch {
	case interpolates, math.IsInf(lambda, 1), math.IsInf(threshold, 1):
		return l.RidgeEstimate(lambda)
	case !(lambda >= 0):
		return NoEstimate()
	}
	l.Sigma = coarse(l.Sigma)
	noises, power := studentVariances(tails), l.Noise+l.Zero().Bias
	forExcess := searchLog(power, 1e-300, 1e300, innerTolerance)
	var excess, errorOfExcess float64
	var slope, pulled, removed float64 // the means of ∂r/∂e, r² and r·e, for the residual e before the pull
	point, found := solveConvex(l.Sigma, l.N, lambda, false, func(p convexPoint) float64 {
		lost, share := l.Scale*p.lost(l.Sigma), Share(p.leverage, 1)
		errorOfExcess = forExcess.solve(func(logExcess float64) float64 {
			excess, slope, pulled, removed = math.Exp(logExcess), 0, 0, 0
			for _, noise := range noises { // r is share·e, with e clipped at threshold·(1 + V)
				variance := excess + l.Noise*noise.Value
				inside, clipped := clippedNormal(threshold * (1 + p.leverage) / math.Sqrt(variance))
				slope += noise.Count * share * inside
				pulled += noise.Count * share * share * variance * clipped
				removed += noise.Count * share * variance * inside
			}
			return math.Log(excess / (lost + pulled*p.noiseGain))
		})
		return slope
	})
	if exact := l.Noise == 0 && point.lost(l.Sigma) == 0; exact {
		return l.RidgeEstimate(0)
	}
	if !found || !solved(errorOfExcess) {
		return NoEstimate()
	}
	trainError := max(l.Noise+excess-2*removed+pulled, 0)
	return Estimate{excess, l.norm(point.fixedPoint, pulled*point.normGain), trainError, point.freedom()}
}

// clippedNormal returns P(|Z| < bound) and E min(Z², bound²), for a standard normal Z.
func clippedNormal(bound float64) (inside, meanSquare float64) {
	bound = min(bound, 40)
	inside = math.Erf(bound / math.Sqrt2)
	ofInside := inside - 2*bound*normalDensity(bound)
	if bound < 1e-3 { // where that difference has lost its digits
		ofInside = inside * bound * bound / 3
	}
	return inside, ofInside + 2*bound*bound*NormalTail(bound)
}
