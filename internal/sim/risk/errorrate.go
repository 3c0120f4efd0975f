package risk

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/margin"
	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/sweep/theory"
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
	separable := math.NaN()
	if c.Separable {
		separable = indicator(c.isSeparable(fitted))
	}
	for _, found := range classifiers {
		found.outcome.Proliferation, found.outcome.Separable = indicator(c.proliferates), separable
		outcomes = append(outcomes, found.outcome)
	}
	return outcomes
}

// isSeparable looks for the hard margin, unless a classifier has already separated the samples.
func (c *Classification) isSeparable(classifiers []*Classifier) bool {
	if c.proliferates || slices.ContainsFunc(classifiers, func(found *Classifier) bool { return found.outcome.Margin > 0 }) {
		return true
	}
	t := c.s.Temp()
	defer t.Release()
	_, err := rule.Default("svm").Solver.Fit(t, c.samples)
	return !errors.Is(err, margin.ErrNotSeparable)
}

// unit returns the square of the scale of a signal. With it, a teacher's signal over its spread is a cosine.
func (c *Classification) unit() float64 {
	if c.Teacher {
		return c.power()
	}
	return 1
}

// setErrorRates takes one pass over X. The rates are exact under a Gaussian or student-t
// design. Any other takes a second pass, with a fresh test sample.
func (c *Classification) setErrorRates(classifiers []*Classifier) {
	var pairs []gram.Pair
	roots := make([]gram.Source, len(classifiers))
	for k, found := range classifiers {
		roots[k] = gram.Cached(c.s, c.Sampler.TestSigma.Root(c.s, found.weights))
		pairs = append(pairs, gram.Pair{A: found.weights, B: c.aim}, gram.Pair{A: roots[k], B: roots[k]})
	}
	dots := gram.RowDots(c.s, pairs...)
	exact, samples := c.Sampler.Distribution == backend.Gaussian, TestSamples(c.Sampler.D)
	var scores, angles []float64
	if !exact {
		scores = c.testScores(roots)
	} else if c.Teacher {
		angles = c.angles(roots, func(k int) float64 { return dots[2*k][0] })
	}
	for k, found := range classifiers {
		signal, spread := dots[2*k][0], math.Sqrt(dots[2*k+1][0])
		if found.unsigned {
			signal = math.Abs(signal)
		}
		switch {
		case spread == 0 && signal == 0:
			found.outcome.Risk = 0.5
		case exact && c.Teacher:
			found.outcome.Risk = angles[k] / math.Pi
		case exact:
			found.outcome.Risk = c.Rows.Tail(signal / spread)
		case c.Teacher:
			found.outcome.Risk, found.outcome.RiskSE = errorRate(scores[k*samples:][:samples], 0, spread)
		default:
			found.outcome.Risk, found.outcome.RiskSE = errorRate(scores[k*samples:][:samples], signal, spread)
		}
		if c.Detailed {
			c.setOverlap(&found.outcome, found.factor*signal, found.factor*spread)
		}
	}
}

// angles returns the angle between w* and each classifier, given its weights times Σ^½ and its signal.
// It measures the part that is orthogonal to w*, since a small angle is lost in its cosine.
func (c *Classification) angles(roots []gram.Source, signal func(k int) float64) []float64 {
	truth := gram.Cached(c.s, c.Sampler.TestSigma.Root(c.s, c.Center))
	orthogonal := lists.Generate(len(roots), func(k int) gram.Source { return gram.Combine(1, roots[k], -signal(k)/c.power(), truth) })
	squares := SquaredLengths(c.s, covariance.Identity, orthogonal...)
	return lists.Generate(len(roots), func(k int) float64 { return math.Atan2(math.Sqrt(squares[k]), signal(k)/math.Sqrt(c.power())) })
}

// setOverlap also sets the log loss, which is known only under a Gaussian design.
func (c *Classification) setOverlap(o *Outcome, signal, spread float64) {
	o.Overlap = signal / c.power()
	if c.Sampler.Distribution != backend.Gaussian || c.Rows.HeavyTailed() {
		return
	}
	center := covariance.Spectrum{{Value: 1, Count: 1, Signal: c.power()}} // a new sample's score depends on no more
	problem := theory.Mixture{Center: center, Flip: c.Flip}.Classification()
	if c.Teacher {
		problem = theory.Teacher{Sigma: center, Signal: c.power(), Logit: c.Logit, Flip: c.Flip}.Classification()
	}
	o.LogLoss = problem.Score(o.Overlap, spread*spread).LogLoss
}

// testScores returns the scores of a fresh sample under each classifier in turn. Those of a teacher's
// sample are times its signs, and those of a mixture are of the noise alone.
func (c *Classification) testScores(roots []gram.Source) []float64 {
	if !c.Teacher {
		return c.s.Values(c.testNoise(roots))
	}
	all := c.testNoise(append(roots, c.Sampler.TestSigma.Root(c.s, c.Center)))
	scores := all.ColRange(0, len(roots))
	c.s.MultiplyBy(scores, c.s.Signs(all.Col(len(roots))))
	return c.s.Values(scores)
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
