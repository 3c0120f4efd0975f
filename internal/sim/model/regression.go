package model

import (
	"sync"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/estimate"
	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/sweep/theory"
)

// A regression is one draw of the linear model or of random features. It scores
// any list of stages. Its functions compute when first called.
type regression struct {
	response
	s        *backend.Scope
	n        int
	key      backend.Key
	features gram.Source
	plain    geometry // of the identity
	detailed bool     // outcomes have the Details too

	// known returns the geometry of a metric that is no estimate.
	known func(rule.Metric) geometry
	// divisor returns the m that gives the weights the covariance r²·A/m, for a metric A.
	divisor  func(rule.Metric) float64
	judge    judge        // of the cell's kind of risk
	realized func() truth // the judge of the one y that was drawn
	// drawWeights returns the truth of so many draws of w* times a factor, or where
	// the risk is conditional, of the one w* times that factor.
	drawWeights func(count int, factor float64) truth

	rowTrace func() float64 // returns that of the covariance of a row
	power    float64        // the mean variance of the signal in y
	// recovers reports whether a rule finds w* itself, but for what the noise adds.
	recovers func(chain) bool
	// resolves returns an error if rounding has hidden directions that a penalty would fit.
	resolves func(metric rule.Metric, g geometry, mu float64) error

	several   func() truth // the judge of several y, for those tuned on each
	spectra   memo[geometryKey, *filters]
	estimates memo[estimate.Options, covariance.Matrix]
}

// A pending outcome may still wait for sums on the device. The first to be called reads them all.
type pending func() Outcome

func ready(o Outcome) pending { return func() Outcome { return o } }

// outcomes runs each method: a built-in one that is linear in y through run.
func (r *regression) outcomes(methods []Method, run func(Method) pending) ([]Outcome, error) {
	r.several = sync.OnceValue(r.drawSeveral)
	outcomes := r.conjugate(methods)
	waiting := make([]pending, len(methods))
	for k, m := range methods {
		if m.Fit != nil {
			outcomes[k] = r.own(m.Fit)
		} else if !m.iterates() && r.s.Err() == nil {
			waiting[k] = run(m)
		}
	}
	for k, outcome := range waiting {
		if outcome != nil {
			outcomes[k] = outcome()
		}
	}
	return outcomes, r.s.Err()
}

// run scores a method by the cheapest route that its stages allow.
func (r *regression) run(m Method) pending {
	switch {
	case m.onPath() && !r.averages(m):
		return r.alongPath(m.first())
	case r.leastSquares(m):
		last := m.last()
		if last.Metric.Estimated() {
			last.Metric = rule.Identity
		}
		return r.score(r.chain([]rule.Stage{last}))
	case m.first().Filter.Validates():
		return ready(r.tuned(m.stages))
	}
	return r.score(r.chain(m.stages))
}

// leastSquares reports whether a method ends by interpolating data that leave it no
// choice, so that nothing before that matters.
func (r *regression) leastSquares(m Method) bool {
	if !m.Interpolates() {
		return false
	}
	g := r.plain
	if metric := m.last().Metric; !metric.Estimated() {
		g = r.known(metric)
	}
	return g.Determined(g.metric)
}

// geometry returns where a stage fits.
func (r *regression) geometry(st rule.Stage) (geometry, error) {
	metric := st.Simplest().Metric
	if !metric.Estimated() {
		return r.known(metric), nil
	}
	sigma, err := r.estimates.get(metric.Estimate, func() (covariance.Matrix, error) {
		return metric.Estimate.Of(r.s, r.features, func() *solve.Design { return r.plain.Design })
	})
	return r.plain.in(sigma.Inverse()), err
}

// mu returns the penalty of a stage that is not tuned.
func (r *regression) mu(st rule.Stage) float64 {
	return r.penalty(st.Filter, r.n, r.divisor(st.Metric))
}

// chain returns the map from targets to weights of stages that are not tuned.
func (r *regression) chain(stages []rule.Stage) (fit chain, err error) {
	for _, st := range stages {
		g, err := r.geometry(st)
		if err != nil {
			return nil, err
		}
		if st.Filter.IsPenalty() {
			if err := r.resolves(st.Metric, g, r.mu(st)); err != nil {
				return nil, err
			}
			fit, err = g.penalized(fit, r.mu(st))
		} else if st.Filter.Share != nil {
			fit, err = g.shrunk(fit, st.Filter, r.n)
		} else if st.Filter.Recurrence != nil {
			fit = g.recurring(fit, st.Filter.Recurrence, r.rowTrace())
		}
		if err != nil {
			return nil, err
		}
	}
	return fit, nil
}

func (r *regression) score(fit chain, err error) pending {
	if err != nil {
		return ready(failed(err))
	}
	return r.scoreBy(r.judge, fit)
}

func (r *regression) scoreBy(j judge, fit chain) pending {
	t := r.s.Temp()
	defer t.Release()
	quick := j.score(t, fit)
	return func() Outcome { return r.withDetails(r.confirm(j, fit, quick()), j, fit) }
}

func (r *regression) outcome(excess theory.Excess) Outcome {
	o := r.total(excess.Total())
	if r.Risk != realized {
		o.Bias, o.Variance = excess.Bias, excess.Variance
	}
	return o
}

func (r *regression) total(excess float64) Outcome {
	o := blank()
	o.Risk, o.Excess = r.Noise+excess, excess
	return o
}

func (r *regression) own(fit Fitter) Outcome {
	t, truth := r.s.Temp(), r.realized()
	defer t.Release()
	weights, err := fit.call(t, r.features, truth.targets)
	if err != nil {
		return failed(err)
	}
	outcome := r.verdict(truth.errors(t, r.plain.expressed(t, weights))[0])
	return r.withDetailsOf(outcome.withoutParts(), weights)
}
