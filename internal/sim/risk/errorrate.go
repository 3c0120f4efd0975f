package risk

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
)

// Score returns the outcome of each classifier.
func (c *Classification) Score(classifiers []Classifier) (outcomes []Outcome) {
	var fitted []*Classifier
	for k := range classifiers {
		if found := &classifiers[k]; found.outcome.Err == nil {
			found.weights = gram.Cached(c.s, found.weights)
			fitted = append(fitted, found)
		}
	}
	c.setErrorRates(fitted)
	if c.Detailed {
		c.setDetails(fitted)
	}
	for _, found := range classifiers {
		found.outcome.Proliferation = 0
		if c.proliferates {
			found.outcome.Proliferation = 1
		}
		outcomes = append(outcomes, found.outcome)
	}
	return outcomes
}

// setErrorRates takes one pass over X. The rates are exact under Gaussian or student-t
// noise. Any other noise takes a second pass, with a fresh test sample.
func (c *Classification) setErrorRates(classifiers []*Classifier) {
	var pairs []gram.Pair
	roots := make([]gram.Source, len(classifiers))
	for k, found := range classifiers {
		roots[k] = gram.Cached(c.s, c.Sampler.TestSigma.Root(c.s, found.weights))
		pairs = append(pairs, gram.Pair{A: found.weights, B: c.Center}, gram.Pair{A: roots[k], B: roots[k]})
	}
	dots := gram.RowDots(c.s, pairs...)
	exact := c.Sampler.Distribution == backend.Gaussian
	var noise []float64
	if !exact {
		noise = c.s.Values(c.testNoise(roots))
	}
	for k, found := range classifiers {
		signal, spread := dots[2*k][0], math.Sqrt(dots[2*k+1][0])
		if found.unsigned {
			signal = math.Abs(signal)
		}
		switch {
		case spread == 0 && signal == 0:
			found.outcome.Risk = 0.5
		case exact:
			found.outcome.Risk = c.Rows.Tail(signal / spread)
		default:
			samples := TestSamples(c.Sampler.D)
			found.outcome.Risk, found.outcome.RiskSE = errorRate(noise[k*samples:][:samples], signal, spread)
		}
	}
}

// TestSamples returns the size of a test sample, which shrinks as each row gets dearer.
func TestSamples(d int) int { return min(max(100_000_000/d, 2000), 20_000) }

// TestWidth is the width of a panel of the test sample, which is tall.
const TestWidth = 64

// testNoise returns, in a column for each classifier, its scores on fresh noise.
func (c *Classification) testNoise(roots []gram.Source) backend.Matrix {
	scores := c.s.Zeros(TestSamples(c.Sampler.D), len(roots))
	white := gram.Narrow(gram.Drawn(c.Sampler.Distribution, c.Key.Derive("test"), scores.Rows, c.Sampler.D), TestWidth)
	_ = gram.Walk(c.s, white, func(t *backend.Scope, first int, panel backend.Matrix) { // the failure sticks
		for k, root := range roots {
			t.Gemm(1, panel, root.Columns(t, first, first+panel.Cols).T(), 1, scores.Col(k))
		}
	})
	return scores
}

// errorRate returns the share of the scores signal + noise that are negative, and
// its standard error. The noise is symmetric, so one class stands for both. A tie,
// which a discrete design can bring, is wrong for one class of the two.
func errorRate(noise []float64, signal, spread float64) (rate, standardError float64) {
	var sum, squares float64
	for _, z := range noise {
		if score := (signal + z) / spread; math.Abs(score) < 1e-12 {
			sum, squares = sum+0.5, squares+0.25
		} else if score < 0 {
			sum, squares = sum+1, squares+1
		}
	}
	count := float64(len(noise))
	rate = sum / count
	return rate, math.Sqrt(max(squares/count-rate*rate, 0) / (count - 1))
}

// setDetails gives each classifier its details, in two waits.
func (c *Classification) setDetails(classifiers []*Classifier) {
	t, n := c.s.Temp(), c.Labels.Rows
	defer t.Release()
	scores, weights := t.New(n, len(classifiers)), make([]gram.Source, len(classifiers))
	for k, found := range classifiers {
		t.Copy(scores.Col(k), gram.Product(t, c.X, found.weights))
		weights[k] = found.weights
	}
	t.MultiplyBy(scores, c.Labels)
	values := t.Values(scores)
	for k, squaredLength := range SquaredLengths(t, covariance.Identity, weights...) {
		classifiers[k].setDetails(values[k*n:][:n], math.Sqrt(squaredLength))
	}
}

// setDetails sets the norm, the share of wrong training labels, and the least distance of
// a sample from the boundary. It takes the scores times the labels, which are negative on the wrong side.
func (c *Classifier) setDetails(scores []float64, length float64) {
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
