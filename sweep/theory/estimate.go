package theory

import "math"

// Freedom is the working behind a limit: the effective penalty κ, and the sums of t/(t + κ) and
// of its square over the eigenvalues t.
type Freedom struct{ Kappa, DF1, DF2 float64 }

func (f fixedPoint) freedom() Freedom { return Freedom{f.kappa, f.df1, f.df2} }

// An Estimate is the limit of a regression's weights. What does not exist is NaN.
type Estimate struct {
	Excess           float64 // the risk less σ²
	Norm, TrainError float64 // ‖w‖, and the mean squared residual of the training samples
	Freedom
}

// NoEstimate returns the limit that does not exist.
func NoEstimate() Estimate {
	nan := math.NaN()
	return Estimate{nan, nan, nan, Freedom{nan, nan, nan}}
}

// norm returns ‖w‖ at an effective penalty, given what the samples' residuals add to its square.
func (l Linear) norm(f fixedPoint, ofResiduals float64) float64 {
	return math.Sqrt(l.Scale*l.Sigma.Signal(func(t float64) float64 { return square(f.share(t)) }) + ofResiduals)
}

// RidgeEstimate returns more of the limit than [Linear.Ridge] does.
func (l Linear) RidgeEstimate(lambda float64) Estimate {
	excess := l.Ridge(lambda).Total()
	risk, n := l.Noise+excess, float64(l.N)
	if math.IsInf(lambda, 1) {
		return Estimate{excess, 0, risk, Freedom{Kappa: lambda}}
	}
	f := solveFixedPoint(l.Sigma, l.N, lambda)
	left := 1 - f.df1/n // of each residual
	if f.kappa != 0 {
		left = lambda / f.kappa
	}
	return Estimate{excess, l.norm(f, risk*l.Sigma.Sum(f.spread)/n), times(square(left), risk), f.freedom()}
}

// RidgeEstimate counts what is unexplained in the excess.
func (p Partial) RidgeEstimate(lambda float64) Estimate {
	p.Noise += p.Unexplained
	w := p.Linear.RidgeEstimate(lambda)
	w.Excess += p.Unexplained
	return w
}

// RidgeEstimate gives the norm of the weights on the projection. Its square is the slope in λ of
// the least penalised loss, which is (1 − df₁/n)·(σ² + κ·w*ᵀΣ(Σ + κ)⁻¹w*).
func (l Sketched) RidgeEstimate(lambda float64) Estimate {
	if math.IsInf(lambda, 1) {
		return l.Linear.RidgeEstimate(lambda)
	}
	f, found := l.solve(lambda)
	if !found {
		return NoEstimate()
	}
	n, excess := float64(l.N), l.Ridge(lambda).Total()
	left, unfitted := 1-f.df1/n, l.Noise+l.Scale*f.kappa*l.Sigma.Signal(f.share)
	if lambda == 0 && min(float64(l.Features), rank(l.Sigma)) >= n { // it interpolates
		left = 0
	}
	rise := left*square(l.norm(f.fixedPoint, 0)) + unfitted*l.Sigma.Sum(f.spread)/n
	w := Estimate{excess, math.Sqrt(rise / f.slope), times(square(left), l.Noise+excess), f.freedom()}
	if math.IsInf(excess, 1) {
		w.Norm = excess
	}
	return w
}
