package model

import (
	"cmp"
	"math"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/keys"
	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
)

// The kinds of risk: what they average over, given X.
const (
	expected    = "expected"    // w* and ξ
	conditional = "conditional" // ξ
	realized    = "realized"    // nothing
)

// A response is the settings of y = X·w* + ξ, and of how a fit to it is scored.
type response struct {
	Signal, Noise float64
	Risk          string
}

var (
	signalKey = keys.Real("signal").WithDefault(1.0)
	noiseKey  = keys.Real("noise").WithDefault(1.0)
	riskKey   = keys.Choice("risk", expected, conditional, realized)
)

func readResponse(v keys.Values) response {
	return response{Signal: v.Number("signal"), Noise: v.Number("noise"), Risk: v.Word("risk")}
}

func (r response) check() error {
	return cmp.Or(checkSize("signal", r.Signal), checkSize("noise", r.Noise))
}

// penalty returns the μ of a filter whose λ or δ is given, or is the true one.
func (r response) penalty(f rule.Filter, n int, divisor float64) float64 {
	switch {
	case f.By == rule.Given:
		return f.Penalty(f.Value, n, divisor)
	case r.Noise == 0:
		return 0
	}
	return divisor / (r.Signal / r.Noise)
}

func (r response) drawNoise(s *backend.Scope, key backend.Key, n int) backend.Matrix {
	xi := drawMatrix(s, backend.Gaussian, key.Derive("noise"), n, 1)
	s.Scale(xi, math.Sqrt(r.Noise))
	return xi
}

// A dataset is one draw of a regression: X, w* as one row, and ξ.
type dataset struct {
	key        backend.Key
	x, weights gram.Source
	xi         backend.Matrix
	allowed    solve.Float32
}

func (data dataset) arrays(s *backend.Scope) []Array {
	y := s.Add(gram.Product(s, data.x, data.weights), data.xi)
	return []Array{{"X", false, data.x}, {"y", true, gram.Resident(y.T())}, {"w", true, data.weights}}
}

// beliefs are the priors that methods hold in place of the true one, by their spec.
type beliefs map[string]covariance.Matrix

func newBeliefs(s *backend.Scope, d int, truth covariance.Spec, sigma covariance.Matrix, methods []Method) (beliefs, error) {
	b := beliefs{}
	for _, m := range methods {
		for _, stage := range m.stages {
			belief := stage.Metric.Belief
			if belief == nil || belief.String() == truth.String() {
				continue
			}
			phi, err := belief.Prior(s, d, sigma)
			if err != nil {
				return nil, err
			}
			b[belief.String()] = phi
		}
	}
	return b, nil
}

// mistaken reports whether a metric is a prior other than the true one.
func (b beliefs) mistaken(metric rule.Metric) bool {
	if metric.Belief == nil {
		return false
	}
	_, wrong := b[metric.Belief.String()]
	return wrong
}

// assumed returns the prior that a metric stands on, given the true one.
func (b beliefs) assumed(metric rule.Metric, truth covariance.Matrix) covariance.Matrix {
	if b.mistaken(metric) {
		return b[metric.Belief.String()]
	}
	return truth
}
