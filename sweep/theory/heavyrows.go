package theory

import "math"

// HeavyRows is the linear model whose rows are Student's, with Tails > 2 degrees of freedom. Each is
// a Gaussian row times √c, so its leverage is c·V, and ridge fits the share c·V/(1 + c·V) of its residual.
type HeavyRows struct {
	Linear
	Tails float64
}

// Ridge returns the limit for ridge regression at λ ≥ 0, and at λ = 0 for min-norm.
func (l HeavyRows) Ridge(lambda float64) Excess {
	excess, _ := l.solve(lambda)
	return excess
}

// RidgeEstimate returns more of that limit.
func (l HeavyRows) RidgeEstimate(lambda float64) Estimate {
	_, w := l.solve(lambda)
	return w
}

func (l HeavyRows) solve(lambda float64) (Excess, Estimate) {
	if interpolates := lambda == 0 && rank(l.Sigma) >= float64(l.N); interpolates {
		l.Noise *= l.Tails / (l.Tails - 2) // dividing each row by its √c changes only the noise
		return l.Linear.Ridge(0), l.Linear.RidgeEstimate(0)
	}
	if math.IsInf(lambda, 1) {
		return l.Zero(), l.Linear.RidgeEstimate(lambda)
	}
	scales := studentVariances(l.Tails)
	p, found := solveConvex(l.Sigma, l.N, max(lambda, 0), false, func(p convexPoint) float64 {
		return scales.Sum(func(c float64) float64 { return Share(c*p.leverage, 1) })
	})
	if !found || lambda < 0 {
		return Excess{math.NaN(), math.NaN()}, NoEstimate()
	}
	// A residual has the variance σ² + c·excess before it is fitted.
	fitted := scales.Sum(func(c float64) float64 { return square(Share(c*p.leverage, 1)) })
	fittedNoise := l.Noise * scales.Sum(func(c float64) float64 { return square(Share(c*p.leverage, 1)) / c })
	slack := 1 - p.noiseGain*fitted
	excess := Excess{l.Scale * p.lost(l.Sigma) / slack, p.noiseGain * fittedNoise / slack}
	total := excess.Total()
	trainError := scales.Sum(func(c float64) float64 { return (l.Noise + c*total) / square(1+c*p.leverage) })
	return excess, Estimate{total, l.norm(p.fixedPoint, p.normGain*(fittedNoise+fitted*total)), trainError, p.freedom()}
}
