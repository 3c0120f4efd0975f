package risk

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
)

// A Function is a user's own estimator, which may look at the truth behind a draw.
type Function func(s *backend.Scope, x gram.Source, y backend.Matrix, origin Origin) (Answer, error)

// An Origin is what a draw came from.
type Origin struct {
	Key     backend.Key
	Weights gram.Source // w*, or a mixture's θ, as one row
	Sigma   covariance.Matrix
	Noise   float64
}

// An Answer is what a [Function] has found. It has either Weights or Map.
type Answer struct {
	Weights  gram.Source    // one row
	Map      backend.Matrix // the Q of w = Q·y
	Measures map[string]float64
}

// weights returns those for each column of y.
func (a Answer) weights(y backend.Matrix) gram.Source {
	if a.Weights != nil {
		return a.Weights
	}
	return gram.Left(y.T(), gram.Resident(a.Map.T()))
}

// Call scores a user's function. A map gets the cell's kind of risk, and weights get the realized one.
func (r *Regression) Call(f Function) Outcome {
	t := r.s.Temp()
	defer t.Release()
	origin := Origin{Key: r.Key, Noise: r.Noise}
	if draw, ok := r.draw.(interface {
		Parameters() (gram.Source, covariance.Matrix)
	}); ok {
		origin.Weights, origin.Sigma = draw.Parameters()
	}
	answer, err := f(t, r.Features, r.realized().Targets, origin)
	var outcome Outcome
	switch {
	case err != nil:
		return Failed(err)
	case answer.Weights != nil:
		outcome = r.Realize(Fitted{Weights: answer.Weights, Tuned: math.NaN(), OnAxes: true})
	default:
		outcome = r.scoreMap(t, answer)
	}
	outcome.Own = answer.Measures
	return outcome
}

// scoreMap gives the cell's kind of risk of an answer's map.
func (r *Regression) scoreMap(s *backend.Scope, answer Answer) Outcome {
	g := r.draw.Geometry(rule.Identity)
	onSamples := Geometry{ToScored: g.ToScored, ToOwn: g.ToOwn}
	fit := Fit{{onSamples, givenMap{answer, r.Features}, math.NaN()}}
	prior, isExpected := r.scorer.(*Prior)
	if !isExpected || g.Design != prior.Design {
		return r.scoreBy(r.scorer, fit)()
	}
	quick := prior.scoreByGrams(s, r.Features, gram.Resident(answer.Map.T()))
	return r.withDetails(r.verified(prior, fit, quick), prior, fit)
}

// scoreByGrams takes the rows of Qᵀ, which are at hand, and needs only symmetric products.
func (p *Prior) scoreByGrams(s *backend.Scope, x, q gram.Source) boundedRisk {
	k := p.Design.LiftSymmetric(s, p.Design.Gram(p.Phi))
	inner := covariance.Grams(s, q, covariance.Product(p.Sigma))[0]
	reach := floats.Sum(gram.RowDots(s, gram.Pair{A: p.Phi.Times(s, x), B: p.Sigma.Times(s, q)})[0])
	spread := s.Trace(inner)
	return p.excess(2*reach-s.Dot(inner, k), spread, TermRounding*(p.Trace+spread*s.Trace(k)))
}

// givenMap is the solver of an answer's map.
type givenMap struct {
	answer Answer
	x      gram.Source
}

func (m givenMap) Weights(_ *backend.Scope, y backend.Matrix) gram.Source { return m.answer.weights(y) }

func (m givenMap) Residual(s *backend.Scope, y backend.Matrix) backend.Matrix {
	return s.Sub(y, gram.Product(s, m.x, m.answer.weights(y)))
}

// Call returns the classifier of a user's function.
func (c *Classification) Call(f Function) Classifier {
	answer, err := f(c.s, c.X, c.Labels, Origin{Key: c.Key, Weights: c.Center, Sigma: c.Sampler.Sigma})
	if err != nil {
		return classifierOf(nil, err)
	}
	found := classifierOf(answer.weights(c.Labels), nil)
	found.outcome.Own = answer.Measures
	return found
}
