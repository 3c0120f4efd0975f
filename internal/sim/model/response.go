package model

import (
	"cmp"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/keys"
	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/sim/plan"
	"github.com/ridgeless/ridgeless/internal/sim/risk"
)

var (
	signalKey = keys.Real("signal").WithDefault(1.0)
	noiseKey  = keys.Real("noise").WithDefault(1.0)
	riskKey   = keys.Choice("risk", risk.Expected, risk.Conditional, risk.Realized)
)

func readResponse(v keys.Values) risk.Response {
	return risk.Response{Signal: v.Number("signal"), Noise: v.Number("noise"), Risk: v.Word("risk")}
}

func checkResponse(r risk.Response) error {
	return cmp.Or(checkSize("signal", r.Signal), checkSize("noise", r.Noise))
}

// A dataset is one draw of a regression: X, w* as one row, and ξ.
type dataset struct {
	key     backend.Key
	x       gram.Source
	weights func() gram.Source // like xi, it is drawn when called, as an expected risk needs neither
	xi      func() backend.Matrix
	shared  *Shared
}

func (data dataset) arrays(s *backend.Scope) []Array {
	w := data.weights()
	y := s.Add(gram.Product(s, data.x, w), data.xi())
	return []Array{{"X", false, data.x}, {"y", true, gram.Resident(y.T())}, {"w", true, w}}
}

// beliefs are the priors that methods hold in place of the true one, by their spec.
type beliefs map[string]covariance.Matrix

func newBeliefs(s *backend.Scope, cell Cell, truth covariance.Spec, sigma covariance.Matrix, methods []plan.Method) (beliefs, error) {
	b := beliefs{}
	for _, m := range methods {
		for _, stage := range m.Stages {
			belief := stage.Metric.Belief
			if belief == nil || belief.String() == truth.String() {
				continue
			}
			phi, err := cell.catalog.prior(s, *belief, cell.D, sigma)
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
