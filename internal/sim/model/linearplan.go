package model

import (
	"slices"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
)

// bayesStage is the posterior mean under the truth, which no estimator beats.
var bayesStage = rule.Stage{Metric: rule.Prior, Filter: rule.BayesAt(rule.Choice{By: rule.Truth})}

// oracleIsBayes reports whether a method searches a family that holds bayes, and so needs no search.
func (l *linear) oracleIsBayes(m Method) bool {
	first := m.first()
	return len(m.stages) == 1 && first.Filter.By == rule.Oracle && l.Risk == expected && !first.Metric.Estimated() && l.matrix(first.Metric) == l.Phi
}

// shrinksThenWhitens reports whether a method is optimal at a δ that was given. Those
// come in lists, and one eigendecomposition serves them all.
func (l *linear) shrinksThenWhitens(m Method) bool {
	first := m.first()
	return m.has(penalized(rule.OfPrior), interpolated(rule.OfPrecision)) &&
		first.Filter.By == rule.Given && !l.mistaken(first.Metric) && l.Risk == expected && !l.shifted() && !l.cell.Detailed
}

// interpolatesSteeply reports whether a method is min-norm under a steep spectrum. It has
// no inverse to use, and its spectrum then spares a pass over X.
func (l *linear) interpolatesSteeply(m Method) bool {
	return l.Risk != realized && m.has(penalized(rule.OfIdentity)) && m.Interpolates() && l.steep()
}

// inverts reports whether a method's penalties are applied by inverting, and not through a spectrum.
func (l *linear) inverts(m Method) bool {
	return l.oracleIsBayes(m) || !m.iterates() && !spectral(m.first().Filter) && !l.shrinksThenWhitens(m) && !l.interpolatesSteeply(m)
}

// hasClosedForm reports whether a method's expected risk needs no more than Gram matrices.
func (l *linear) hasClosedForm(m Method) bool {
	metrics, white := l.metrics(m), l.judged.Inverse()
	if m.Estimates() != nil || m.first().Filter.Validates() || m.last().Filter.Share != nil || m.last().Filter.Recurrence != nil {
		return false
	}
	return slices.ContainsFunc([][]covariance.Matrix{nil, {l.Phi}, {white}, {l.Phi, white}}, func(form []covariance.Matrix) bool {
		return slices.Equal(metrics, form)
	})
}

// metrics returns the matrices of a method's stages, but for those that it estimates.
func (l *linear) metrics(m Method) (metrics []covariance.Matrix) {
	for _, stage := range m.stages {
		if metric := stage.Simplest().Metric; !metric.Estimated() {
			metrics = append(metrics, l.matrix(metric))
		}
	}
	return metrics
}

// words returns the Gram matrices that the methods will ask for, so that one pass
// over X makes them all.
func (l *linear) words(methods []Method) (words []covariance.Chain) {
	add := func(factors ...covariance.Matrix) {
		if w := covariance.Product(factors...); w.Symmetric() && !slices.Contains(words, w) {
			words = append(words, w)
		}
	}
	for _, m := range methods {
		metrics := l.metrics(m)
		if len(metrics) == 0 {
			continue
		}
		for _, metric := range metrics {
			add(metric)
		}
		if l.averages(m) {
			continue
		}
		if m.onPath() || l.interpolatesSteeply(m) {
			add(metrics[0], l.judged, metrics[0])
		}
		if l.Risk != expected || m.fromTruth || m.iterates() {
			continue
		}
		add(l.Phi)
		if m.onPath() || metrics[0] == l.Phi && l.hasClosedForm(m) {
			add(l.Phi, l.judged, metrics[0])
		}
	}
	return words
}

func (l *linear) Cost(methods []Method) backend.Cost {
	count := l.tallyOfAll
	if !l.seesAll() {
		count = l.tallyOfStudent
	}
	sum := count(methods)
	if l.cell.Detailed {
		sum.details(l.Sigma, len(methods)+1, 2*sum.order)
	}
	return sum.Cost
}

// tallyOfAll counts a trial in which the estimators see X itself.
func (l *linear) tallyOfAll(methods []Method) *tally {
	words := l.words(methods)
	t := newTally(l.n, l.D, len(words))
	l.precision().recount(t, methods, l.words)
	for _, w := range words {
		for _, factor := range w {
			t.add(factor.Cost(l.n, l.D))
		}
	}
	t.pass(l.Sigma, 0)
	if l.steep() {
		t.add(solve.SplitCost(l.n))
	}
	for _, m := range methods {
		t.method(m)
		for _, stage := range m.stages {
			if metric := stage.Simplest().Metric; l.inverts(m) && stage.Filter.IsPenalty() && !metric.Estimated() {
				t.inverse(l.matrix(metric), stage.Filter.Interpolates())
			} else if !metric.Estimated() {
				t.spectrum(l.matrix(metric))
			}
		}
		const doubtful, products = 1e10, 18 // the condition from which rounding calls for the residual form
		if l.interpolatesSteeply(m) && l.extent(covariance.Identity).Ratio > doubtful && t.first("residual") {
			t.pass(l.Sigma, products*t.order)
		}
		readsY := l.Risk != expected || m.iterates() || m.Fit != nil || m.first().Filter.Validates()
		if readsY && t.first("y") {
			t.pass(l.Sigma, 1)
		}
		switch {
		case l.averages(m):
			t.several(l.Sigma)
		case m.onPath(), l.interpolatesSteeply(m), m.iterates(), l.Risk == expected && l.hasClosedForm(m):
		case l.Risk == realized:
			t.pass(l.Sigma, 2)
		default:
			t.pass(l.Sigma, 3*t.order)
			t.square(6, 0)
		}
	}
	return t
}
