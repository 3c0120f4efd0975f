package model

import (
	"math"
	"slices"
	"sync"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/sim/plan"
	"github.com/ridgeless/ridgeless/sweep/theory"
)

func (m *mixture) Theory(s *backend.Scope, methods []plan.Method) (Theory, error) {
	center := m.centerSpectrum(s)
	onAxes := sync.OnceValue(func() float64 { return m.centerOnAxes(s) })
	problem := theory.Mixture{N: m.N, Center: center, Flip: m.flip}.Classification()
	t := m.limits(problem, center, methods, func(w theory.Classifier) float64 { return m.scoreConcentration(center, w.Kappa, w.Margin, onAxes) })
	t.MinimaxExponent = theory.MinimaxExponent(m.pair.Sigma.Spectrum(m.cell.D), m.cell.N, m.Center.Norm)
	return t, s.Err()
}

// limits returns the theory of a problem on a spectrum, which may be nil. It leaves out a limit whose
// concentration says that it rests on few random terms.
func (m *labelled) limits(problem theory.Classification, sp covariance.Spectrum, methods []plan.Method, concentration func(theory.Classifier) float64) Theory {
	fit, separable := classifierLimits(problem, sp, m.N), math.NaN()
	known := sp != nil && !m.HeavyTailed() && !m.Shifted()
	if known && m.cell.Separable {
		separable = 0
		if problem.Separable() {
			separable = 1
		}
	}
	return m.cell.describe(m.pair.Sigma, methods, func(method plan.Method) (Limit, float64) {
		if !known {
			return NoLimit(), method.First().Filter.Value
		}
		w, lambda := fit(method)
		if math.Abs(w.Margin) > 0 && concentration(w) > 1/manyTerms {
			w = theory.NoClassifier()
		}
		limit := limitOfClassifier(method, w, lambda)
		limit.Separable = separable
		return limit, lambda
	})
}

// classifierLimits returns the function that gives a method's limit on n samples of a spectrum,
// and the λ at which it holds.
func classifierLimits(problem theory.Classification, sp covariance.Spectrum, n int) func(plan.Method) (theory.Classifier, float64) {
	// The oracle minimises the error rate, and cross-validation the squared error.
	best := bestPenalty(sp, n, func(lambda float64) float64 { return -problem.Fit(theory.Squared, lambda).Margin })
	training := newObjective(sp, n, func(lambda float64) theory.Excess {
		return theory.Excess{Bias: problem.Fit(theory.Squared, lambda).SquaredError}
	})
	return func(m plan.Method) (theory.Classifier, float64) {
		filter := m.First().Filter
		lambda, holds := filter.Value, m.IsRidge()
		switch {
		case m.Solver != nil && m.Solver.Limit != nil:
			return m.Solver.Limit(problem), lambda
		case m.Limits.Classifier != nil:
			return m.Limits.Classifier(problem, m.Choice())
		case holds && m.IsOracle():
			lambda = best(filter.Negative)
		case holds && filter.Validates():
			lambda, holds = training.validated(filter.Negative)
		}
		if !holds {
			return theory.NoClassifier(), lambda
		}
		return problem.Fit(theory.Squared, lambda), lambda
	}
}

// scoreConcentration tells how far the noise in a new sample's score is from a Gaussian of a
// fixed variance, which the limit takes it for. It is the sum of the squared shares of that
// variance, over the terms that spoil this: those that change with the draw, and under a
// bounded design those of each axis. The weights are (Σ + κ)⁻¹·(θ + the training noise).
func (m *mixture) scoreConcentration(center covariance.Spectrum, kappa, margin float64, onAxes func() float64) float64 {
	weight := func(t float64) float64 {
		if math.IsInf(kappa, 1) || t+kappa == 0 {
			return 1
		}
		return 1 / (t + kappa)
	}
	ofWeight := func(t float64) float64 { return t * weight(t) * weight(t) }
	ofCenter, variance := center.Signal(ofWeight), math.Pow(center.Signal(weight)/margin, 2)
	centerShare := ofCenter / variance
	ofNoise := math.Pow(1-centerShare, 2) * concentration(center, func(t float64) float64 { return t * ofWeight(t) })
	if ofCenter == 0 {
		return ofNoise
	}
	within, random := 0.0, m.Center.Direction == "random"
	switch bounded := m.Distribution != backend.Gaussian; {
	case bounded && random:
		within = gaussianKurtosis * typicalTerm(center, ofWeight, false) / ofCenter
	case bounded && m.pair.Sigma.IsDiagonal():
		within = typicalTerm(center, ofWeight, false) / ofCenter
	case bounded:
		within = onAxes()
	case random:
		within = typicalTerm(center, ofWeight, true) / ofCenter
	}
	return ofNoise + centerShare*centerShare*within
}

// centerOnAxes returns the sum of the squared shares that the axes of the white noise have in a
// score along θ, or along Σ⁻¹·θ if that is more. It is 1, the most, where d is too large to tell.
func (m *mixture) centerOnAxes(s *backend.Scope) (most float64) {
	const mostAxes = 1 << 22
	d, sigma := m.cell.D, m.pair.Sigma
	if d > mostAxes {
		return 1
	}
	t := s.Temp()
	defer t.Release()
	theta := m.drawCenter(t, m.directSampler(), 0) // which is not random, and needs no key
	for _, weights := range []gram.Source{theta, sigma.Inverse().Times(t, theta)} {
		var squares, fourths float64
		for _, entry := range t.Values(gram.Collect(t, sigma.Root(t, weights))) {
			squares, fourths = squares+entry*entry, fourths+math.Pow(entry, 4)
		}
		most = max(most, fourths/(squares*squares))
	}
	return most
}

// centerSpectrum returns the spectrum of Σ with the signal of θθᵀ, or nil if that is out of reach.
func (m *mixture) centerSpectrum(s *backend.Scope) covariance.Spectrum {
	if m.theta != nil {
		return m.pair.Sigma.Along(s, m.theta)
	}
	sp, length := m.pair.Sigma.Spectrum(m.cell.D), math.Pow(m.Center.Norm, 2)
	if m.Center.Direction == "random" {
		for k := range sp {
			sp[k].Signal *= length / float64(m.cell.D)
		}
		return sp
	}
	for k := range sp {
		sp[k].Signal = 0
	}
	value, _ := m.pair.Sigma.Eigenpair(m.cell.D, m.rank)
	place := slices.IndexFunc(append(sp, covariance.Line{}), func(line covariance.Line) bool { return line.Value <= value })
	return slices.Insert(sp, place, covariance.Line{Value: value, Signal: length})
}
