package risk

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
)

// Fitted is what a solver has found for the one y drawn. It need not be linear in y.
type Fitted struct {
	Weights gram.Source // one row
	Tuned   float64     // the setting that it chose, or NaN
	OnAxes  bool        // it tells the coordinates apart, so that its weights of 0 mean something
	Err     error
}

// samplesOf returns samples that share the work of their design.
func samplesOf(s *backend.Scope, x gram.Source, y backend.Matrix, design *solve.Design) rule.Samples {
	samples := rule.SamplesOf(s, x, [][]float64{s.Values(y)})
	samples.SharedDesign = func() *solve.Design { return design }
	samples.InnerProducts = sync.OnceValue(samples.InnerProducts)
	if n, d := x.Dims(); d > n {
		samples.InnerProducts = func() backend.Matrix { return design.Gram() }
	}
	return samples
}

// Samples returns what a solver sees.
func (r *Regression) Samples(s *backend.Scope) rule.Samples {
	return samplesOf(s, r.Features, r.realized().Targets, r.draw.Geometry(rule.Identity).Design)
}

// Loss returns the excess risk of some weights.
func (r *Regression) Loss(weights gram.Source) float64 { return r.excessOf(weights).Total() }

func (r *Regression) excessOf(weights gram.Source) boundedRisk {
	t := r.s.Temp()
	defer t.Release()
	return r.realized().errors(t, r.draw.Geometry(rule.Identity).scored(t, weights))[0]
}

// Realize scores what a solver has found.
func (r *Regression) Realize(found Fitted) Outcome {
	if found.Err != nil {
		return Failed(found.Err)
	}
	outcome := r.outcomeOrFailure(r.excessOf(found.Weights)).withoutParts().tunedTo(found.Tuned)
	if r.Detailed && found.OnAxes {
		outcome.Nonzeros = 0
		_ = gram.Walk(r.s, found.Weights, func(t *backend.Scope, _ int, panel backend.Matrix) { // the failure sticks
			outcome.Nonzeros += float64(floats.Count(func(weight float64) bool { return weight != 0 }, t.Values(panel)))
		})
	}
	return r.withDetailsOf(outcome, found.Weights)
}

// Samples returns what a solver sees.
func (c *Classification) Samples(*backend.Scope) rule.Samples { return c.samples }

// Loss rises with the error rate of some weights under a Gaussian design. Unlike that rate, it does not underflow.
func (c *Classification) Loss(weights gram.Source) float64 {
	t := c.s.Temp()
	defer t.Release()
	root := c.Sampler.TestSigma.Root(t, weights)
	dots := gram.RowDots(t, gram.Pair{A: weights, B: c.aim}, gram.Pair{A: root, B: root})
	return math.Exp(-dots[0][0] / math.Sqrt(dots[1][0]*c.unit()))
}

// Realize returns the classifier that a solver has found.
func (c *Classification) Realize(found Fitted) Classifier {
	classifier := classifierOf(found.Weights, found.Err)
	classifier.outcome = classifier.outcome.tunedTo(found.Tuned)
	return classifier
}

func indicator(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}
