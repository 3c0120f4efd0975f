package model

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
)

// Details names the measures that take further passes over X, and so are found only in
// a cell that is Detailed. The last is a mixture's alone.
var Details = []string{"norm", "train_error", "margin"}

// withDetails adds the norm of a rule's weights and its error on the samples. Their
// squares are averaged over all that the judge's risk is.
func (r *regression) withDetails(o Outcome, j judge, fit chain) Outcome {
	if !r.detailed || o.Err != nil {
		return o
	}
	t := r.s.Temp()
	defer t.Release()
	y, noise := j.observed()
	length, missed := fit.sizes(t, y)
	if noise > 0 {
		basis := t.Zeros(r.n, 0)
		if len(fit) > 0 {
			basis = fit.basis(t, r.n)
			ofNoise, missedNoise := fit.sizes(t, basis)
			length, missed = length+noise*ofNoise, missed+noise*missedNoise
		}
		missed += noise * float64(r.n-basis.Cols)
	}
	o.Norm, o.TrainError = math.Sqrt(length), missed/float64(r.n)
	return o
}

// sizes returns the sums of squares of the estimator's own weights, and of its residuals.
func (r chain) sizes(s *backend.Scope, y backend.Matrix) (weights, residuals float64) {
	if len(r) == 0 {
		return 0, s.Dot(y, y)
	}
	own := slices.Clone(r)
	for k := range own {
		own[k].express = own[k].native
	}
	left := own.solver().Residual(s, y)
	return squaredLengths(s, covariance.Identity, own.solver().Weights(s, y))[0], s.Dot(left, left)
}

// withDetailsOf is withDetails for weights that were fitted to the one y drawn.
func (r *regression) withDetailsOf(o Outcome, weights gram.Source) Outcome {
	if !r.detailed || o.Err != nil {
		return o
	}
	t := r.s.Temp()
	defer t.Release()
	left := t.Sub(r.realized().targets, gram.Product(t, r.features, weights))
	o.Norm, o.TrainError = math.Sqrt(squaredLengths(t, covariance.Identity, weights)[0]), t.Dot(left, left)/float64(r.n)
	return o
}

// withDetailsFromTruth is withDetails for w*, plus a rule's fit of the noise.
func (f *linearFit) withDetailsFromTruth(o Outcome, fit chain) Outcome {
	if !f.detailed || o.Err != nil {
		return o
	}
	t, l := f.s.Temp(), f.model
	defer t.Release()
	if f.Risk == realized {
		return f.withDetailsOf(o, gram.Add(f.data.weights, fit.solver().Weights(t, f.data.xi)))
	}
	o = f.withDetails(o, truth{targets: t.Zeros(f.n, 1), noise: f.Noise}, fit)
	ofTruth := l.scale(t) * l.trace(t, covariance.Identity, l.pair.Phi)
	if f.Risk == conditional {
		ofTruth = squaredLengths(t, covariance.Identity, f.data.weights)[0]
	}
	o.Norm = math.Sqrt(o.Norm*o.Norm + ofTruth)
	return o
}

// keepsNorm reports whether the sampler gives a method's weights their true length. The
// steps are not chosen to keep the sums of Σ⁻¹ or Φ² that other metrics would need.
func (l *linear) keepsNorm(m Method) bool {
	return l.Sampler() != Steps || !slices.ContainsFunc(l.metrics(m), func(a covariance.Matrix) bool { return a != covariance.Identity })
}

// addDetails gives each classifier its details, in two waits.
func addDetails(s *backend.Scope, data sample, rules []classifier) {
	t, n := s.Temp(), data.labels.Rows
	defer t.Release()
	scores, weights := t.New(n, len(rules)), make([]gram.Source, len(rules))
	for k, c := range rules {
		t.Copy(scores.Col(k), gram.Product(t, data.x, c.weights))
		weights[k] = c.weights
	}
	t.MultiplyBy(scores, data.labels)
	values := t.Values(scores)
	for k, squaredLength := range squaredLengths(t, covariance.Identity, weights...) {
		rules[k].setDetails(values[k*n:][:n], math.Sqrt(squaredLength))
	}
}

// setDetails sets the norm, the share of wrong training labels, and the least distance of
// a sample from the boundary. It takes the scores times the labels, which are negative on the wrong side.
func (c classifier) setDetails(scores []float64, length float64) {
	wrong := func() float64 {
		negative := floats.Count(func(score float64) bool { return score < 0 }, scores)
		ties := floats.Count(func(score float64) bool { return score == 0 }, scores)
		return (float64(negative) + float64(ties)/2) / float64(len(scores))
	}
	if c.unsigned && wrong() > 0.5 {
		floats.Scale(-1, scores)
	}
	c.outcome.Norm, c.outcome.TrainError, c.outcome.Margin = c.factor*length, wrong(), floats.Min(scores)/length
}

// details counts them, for so many rows of weights in all.
func (t *tally) details(sigma covariance.Matrix, methods int, rows float64) {
	for range methods {
		t.pass(sigma, rows)
	}
	t.square(2, 4)
}
