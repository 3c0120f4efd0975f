package model

import (
	"math"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
)

// A classifier is the rule sign⟨w, x⟩, with the outcome that waits for its risk.
type classifier struct {
	weights  gram.Source
	factor   float64 // of those weights in the estimator's own
	unsigned bool    // it found the classes, but not which is which
	outcome  *Outcome
}

// judge gives each rule its error rate, from one pass over X: exactly under
// Gaussian or student-t noise, and otherwise from a second pass with a fresh test sample.
func (m *mixture) judge(s *backend.Scope, data sample, rules []classifier) {
	var pairs []gram.Pair
	roots := make([]gram.Source, len(rules))
	for k, r := range rules {
		roots[k] = gram.Cached(s, m.judged.Root(s, r.weights))
		pairs = append(pairs, gram.Pair{A: r.weights, B: data.theta}, gram.Pair{A: roots[k], B: roots[k]})
	}
	dots := gram.RowDots(s, pairs...)
	var noise []float64
	if m.design != backend.Gaussian {
		noise = s.Values(m.testNoise(s, data.key.Derive("test"), roots))
	}
	if m.cell.Detailed {
		addDetails(s, data, rules)
	}
	for k, r := range rules {
		signal, spread := dots[2*k][0], math.Sqrt(dots[2*k+1][0])
		if r.unsigned {
			signal = math.Abs(signal)
		}
		switch {
		case spread == 0 && signal == 0:
			r.outcome.Risk = 0.5
		case m.design == backend.Gaussian:
			r.outcome.Risk = m.tail(signal / spread)
		default:
			samples := testSamples(m.D)
			r.outcome.Risk, r.outcome.RiskSE = errorRate(noise[k*samples:][:samples], signal, spread)
		}
	}
}

// testSamples returns the size of a test sample, which shrinks as each row gets dearer.
func testSamples(d int) int { return min(max(100_000_000/d, 2000), 20_000) }

// testWidth is the width of a panel of the test sample, which is tall.
const testWidth = 64

// testNoise returns, in a column for each rule, its scores on fresh noise.
func (m *mixture) testNoise(s *backend.Scope, key backend.Key, roots []gram.Source) backend.Matrix {
	scores := s.Zeros(testSamples(m.D), len(roots))
	white := gram.Narrow(gram.Drawn(m.design, key, scores.Rows, m.D), testWidth)
	_ = gram.Walk(s, white, func(t *backend.Scope, first int, panel backend.Matrix) { // the failure sticks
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
