package risk

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/margin"
	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/sim/population"
	"github.com/ridgeless/ridgeless/sweep/theory"
)

// Labelled is one draw of a model with labels ±1: the mixture x = η·θ + noise, or a teacher.
type Labelled struct {
	Key       backend.Key
	X, Center gram.Source    // θ or the teacher's w* is one row
	Labels    backend.Matrix // those that the estimators see

	Teacher, Logit bool
	Flip           float64

	Rows      population.Rows
	Sampler   population.Sampler
	Detailed  bool // outcomes have a norm, a training error, a margin, an overlap and a log loss too
	Separable bool // they also say whether the samples are separable
}

// A Classification fits classifiers to one draw, and gives their error rates.
type Classification struct {
	Labelled
	Design       *solve.Design
	s            *backend.Scope
	samples      rule.Samples
	proliferates bool // every sample is a support vector

	// The signal of some weights is their product with aim, which is θ or Σ·w*.
	aim   gram.Source
	power func() float64 // the signal of the center itself
}

// NewClassification takes the design of the draw's X, and keeps its results in s.
func NewClassification(s *backend.Scope, draw Labelled, design *solve.Design) *Classification {
	c := &Classification{Labelled: draw, Design: design, s: s, aim: draw.Center}
	if draw.Teacher {
		c.aim = gram.Cached(s, draw.Sampler.TestSigma.Times(s, draw.Center))
	}
	c.power = sync.OnceValue(func() float64 { return gram.RowDots(s, gram.Pair{A: draw.Center, B: c.aim})[0][0] })
	c.samples = samplesOf(s, draw.X, draw.Labels, design)
	c.samples.Center, c.samples.UpToFactor = draw.Center, !draw.Detailed
	c.samples.Covariance = func(func() gram.Source) (covariance.Matrix, error) { return draw.Sampler.Sigma, nil }
	n, d := draw.X.Dims()
	c.proliferates = d >= n && margin.Proliferates(s, c.samples.InnerProducts(), c.samples.Y[0])
	if c.proliferates {
		c.samples.Interpolant = c.interpolant
	}
	return c
}

// A Classifier is the rule sign⟨w, x⟩, with the outcome that waits for its error rate.
type Classifier struct {
	weights  gram.Source
	factor   float64 // of those weights in the estimator's own
	unsigned bool    // it found the classes, but not which is which
	outcome  Outcome
}

func classifierOf(weights gram.Source, err error) Classifier {
	return Classifier{weights: weights, factor: 1, outcome: Failed(err)}
}

// Separate returns the classifier that a solver finds.
func (c *Classification) Separate(solver *rule.Solver) Classifier {
	solution, err := solver.Fit(c.s, c.samples)
	found := classifierOf(solution.Weights, err)
	found.unsigned = solver.Unsigned
	return found
}

// Interpolate returns the classifier of least norm that fits the labels exactly.
func (c *Classification) Interpolate() Classifier { return classifierOf(c.interpolant()) }

func (c *Classification) interpolant() (gram.Source, error) {
	solver, err := c.Design.Solver(covariance.Identity, 0)
	if err != nil {
		return nil, err
	}
	return solver.Weights(c.s, c.Design.Reduce(c.s, c.Labels)), nil
}

// Ridge returns the classifier of a penalised fit to the labels, whose penalty may be searched for.
func (c *Classification) Ridge(filter rule.Filter) Classifier {
	n := c.Labels.Rows
	mu := float64(n) * filter.Value
	sp, err := c.Design.Spectrum(covariance.Identity)
	switch {
	case err != nil:
	case filter.Validates():
		mu, err = tuning{choice: filter.Choice, key: c.Key, design: c.Design, first: sp}.onOne(c.s, c.Labels)
	case filter.By == rule.Oracle:
		mu = c.widestMargin(sp, filter.Choice)
	}
	if err != nil {
		return classifierOf(nil, err)
	}
	found := classifierOf(nil, checkPenalty(sp, mu, n))
	if filter.Searches() {
		found.outcome.Tuned = mu / float64(n)
	}
	switch {
	case found.outcome.Err != nil:
	case sp.Rank() > 0 && mu > sp.Values[0]/epsilon: // ridge has reached its limit, and would underflow
		found.weights, found.factor = c.samples.Combine(c.Labels), 1/mu
	default:
		found.weights = sp.Penalized(mu).Weights(c.s, c.Design.Reduce(c.s, c.Labels))
	}
	return found
}

// widestMargin returns the penalty with the least risk under Gaussian noise.
func (c *Classification) widestMargin(sp *solve.Spectrum, choice rule.Choice) float64 {
	t := c.s.Temp()
	defer t.Release()
	second, centers, labels := c.moments(t, sp)
	risks := func(mus []float64) []float64 {
		weights := make([][]float64, len(mus))
		for k, mu := range mus {
			ridge := ridgeFilter(mu)
			if math.IsInf(mu, 1) {
				ridge = func(value float64) float64 { return value / sp.Values[0] }
			}
			weights[k] = ridge.shares(sp.Values[:len(labels)])
			floats.Mul(weights[k], labels)
		}
		u := t.Temp()
		defer u.Release()
		all, margins := u.FromValues(len(labels), len(mus), slices.Concat(weights...)), make([]float64, len(mus))
		for k, variance := range u.Values(u.Columns(backend.Dot, all, u.Mul(second, all)).T()) {
			margins[k] = -floats.Dot(weights[k], centers) / math.Sqrt(variance)
		}
		return margins
	}
	return orBelowZero(choice, sp, theory.Minimize(append(sp.Grid(), math.Inf(1)), risks), risks)
}

// moments returns D·Σ·Dᵀ and D·θ for rows D along which ridge shrinks, and the
// coefficients of those rows in the interpolant of the labels.
func (c *Classification) moments(s *backend.Scope, sp *solve.Spectrum) (second backend.Matrix, centers, labels []float64) {
	y := c.Design.Reduce(s, c.Labels)
	var ofCenter, ofLabels backend.Matrix
	if sp.Rank() == 0 || TermRounding*sp.Values[0] < Tolerance*sp.Values[sp.Rank()-1] {
		second, ofCenter, ofLabels = sp.Project(c.Sampler.TestSigma), sp.Along(s, c.aim), s.Mul(sp.Frame(), y)
	} else {
		interpolants := Geometry{}.interpolants(s, sp)
		second = covariance.Grams(s, interpolants, covariance.Product(c.Sampler.TestSigma))[0]
		ofCenter, ofLabels = gram.Product(s, interpolants, c.aim), s.Mul(sp.U.T(), y)
	}
	both := s.Values(gram.Collect(s, gram.Beside(gram.Resident(ofCenter), gram.Resident(ofLabels)))) // in one wait
	return second, both[:second.Rows], both[second.Rows:]
}
