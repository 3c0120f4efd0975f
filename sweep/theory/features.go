package theory

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// An Activation is the orthogonal parts of a random feature on the sphere, by their mean squares.
type Activation struct {
	Constant, Linear, Rest float64
	// Degrees divides Rest among the polynomials of degree 2, 3, and so on. What it leaves
	// counts as being of too high a degree to be learnt.
	Degrees []float64
}

// Network is the model that random features come to.
type Network struct {
	Sketched
	harmonics harmonics
}

// Holds reports whether the limit holds at a λ.
func (net Network) Holds(lambda float64) bool {
	if math.IsInf(lambda, 1) {
		return true
	}
	f, _ := net.solve(lambda)
	return net.harmonics.gaussian(f.fixedPoint, min(net.N, net.Features))
}

// RandomFeatures returns the model that so many random features of d inputs come to. Each
// feature is a random combination of the eigenfunctions of their kernel, the spherical harmonics.
func RandomFeatures(n, d, width int, a Activation, signal, noise float64) Network {
	kernel := Degrees{append([]float64{a.Constant, a.Linear}, a.Degrees...), max(a.Rest-floats.Sum(a.Degrees), 0)}
	h := harmonicsOf(d, d/2, kernel, float64(width), []float64{0, signal})
	return Network{Sketched{Linear{N: n, D: width, Scale: 1, Noise: noise, Sigma: h.all}, width}, h}
}

// Sketched is the linear model, fitted on a Gaussian projection to so many features.
type Sketched struct {
	Linear
	Features int
}

// A sketchPoint is an effective penalty κ of a projection, with the λ that comes to it.
type sketchPoint struct {
	fixedPoint
	lambda float64 // κ·(1 − df₁/n)·(1 − df₁/p)
	slope  float64 // of λ in κ
}

func (l Sketched) at(kappa float64) sketchPoint {
	n, p := float64(l.N), float64(l.Features)
	f := fixedPoint{kappa: kappa}.at(l.Sigma, n)
	ofSamples, ofFeatures := 1-f.df1/n, 1-f.df1/p
	return sketchPoint{f, kappa * ofSamples * ofFeatures, ofSamples*ofFeatures + f.gap*(ofSamples/p+ofFeatures/n)}
}

// solve finds the largest κ of a finite λ, by bisection. It reports whether there is one.
func (l Sketched) solve(lambda float64) (point sketchPoint, found bool) {
	const halvings, span = 64, 1e-100
	onBranch := func(at sketchPoint) bool { return at.slope > 0 && at.df1 < float64(max(l.N, l.Features)) }
	high := l.at(max(4*lambda, 2*l.Sigma.Sum(itself)/float64(min(l.N, l.Features))))
	low := l.at(span * high.kappa)
	for range halvings {
		middle := l.at(math.Sqrt(low.kappa) * math.Sqrt(high.kappa))
		if onBranch(middle) && middle.lambda >= lambda {
			high = middle
		} else {
			low = middle
		}
	}
	return high, lambda >= 0 || onBranch(low) && low.lambda < lambda
}

// EffectivePenalty returns the κ that a finite λ comes to.
func (l Sketched) EffectivePenalty(lambda float64) float64 {
	point, _ := l.solve(lambda)
	return point.kappa
}

// Ridge returns the limit for ridge regression, and at λ = 0 for min-norm.
func (l Sketched) Ridge(lambda float64) Excess {
	if losesNothing := lambda == 0 && rank(l.Sigma) <= float64(min(l.N, l.Features)); losesNothing || math.IsInf(lambda, 1) {
		return l.Linear.Ridge(lambda)
	}
	f, found := l.solve(lambda)
	if !found {
		return Excess{math.NaN(), math.NaN()}
	}
	p := float64(l.Features)
	// The projection hides a share of the signal that is partly learnt.
	hidden, partlyLearnt := f.gap/(p-f.df2), l.Sigma.Signal(func(t float64) float64 { return t * f.share(t) * f.kappa / (t + f.kappa) })
	slack := f.slope / (1 - f.df2/p)
	if atPeak := lambda == 0 && l.Features == l.N && rank(l.Sigma) >= p; atPeak {
		slack = 0
	}
	fitted := (f.df2 + hidden*f.gap) / float64(l.N)
	return Excess{over(l.Scale*(f.lost(l.Sigma)+hidden*partlyLearnt), slack), over(l.Noise*fitted, slack)}
}
