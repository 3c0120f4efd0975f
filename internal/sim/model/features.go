package model

import (
	"errors"
	"fmt"
	"math"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/keys"
	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/sim/plan"
	"github.com/ridgeless/ridgeless/internal/sim/population"
	"github.com/ridgeless/ridgeless/internal/sim/risk"
)

// RandomFeatures is the name of the model y = X·w* + ξ that is fitted on the
// features Z = σ(X·Θᵀ/√d).
const RandomFeatures = "random-features"

var randomFeaturesKind = Kind{
	Name: RandomFeatures,
	Keys: []keys.Key{keys.Whole("width", 1, keys.MaxFeatures), keys.Choice("activation", "relu", "tanh"), signalKey, noiseKey, riskKey},
	Size: "width", Base: "d",
	Estimators: rule.RandomFeatures,
	Usual:      linearKind.Usual,
	read: func(v keys.Values, _ Inputs) (Population, error) {
		return featureSettings{readResponse(v), v.Count("width"), v.Word("activation")}, nil
	},
}

type featureSettings struct {
	risk.Response
	Width      int
	Activation string
}

func (settings featureSettings) DrawKey() string { return fmt.Sprintf("width=%d", settings.Width) }

// randomFeatures is a cell of that model.
//
// Weights are scored on the whitened features Z·L⁻ᵀ, where L·Lᵀ = E[z·zᵀ]. There
// the excess risk is the squared distance from the best weights, plus their own.
type randomFeatures struct {
	featureSettings
	cell       Cell
	activation func() population.Activation
	beliefs
}

func (settings featureSettings) prepare(s *backend.Scope, cell Cell, methods []plan.Method) (Model, error) {
	if err := checkResponse(settings.Response); err != nil {
		return nil, err
	}
	beliefs, err := newBeliefs(s, cell, covariance.Spec{}, covariance.Identity, methods)
	activation := sync.OnceValue(func() population.Activation { return population.Activations[settings.Activation](cell.D) })
	return &randomFeatures{settings, cell, activation, beliefs}, err
}

func (*randomFeatures) SamplerName() string { return population.Direct }

func (m *randomFeatures) featuresKey() any {
	return [2]any{m.cell.key(Draw{}, population.Direct), m.Activation}
}

func (m *randomFeatures) draw(s *backend.Scope, draw Draw) (data dataset, theta backend.Matrix) {
	c := m.cell
	key := c.key(draw, population.Direct)
	return dataset{
		key: key,
		x:   gram.Resident(onSphere(s, key.Derive("X"), c.N, c.D)),
		weights: func() gram.Source {
			return gram.Scale(math.Sqrt(m.Signal/float64(c.D)), gram.DrawnRow(key.Derive("w"), c.D))
		},
		xi:     func() backend.Matrix { return m.DrawNoise(s, key.Derive("noise"), c.N, 1, 1) },
		shared: draw.Shared,
	}, onSphere(s, key.Derive("Theta"), m.Width, c.D)
}

// onSphere returns rows that are uniform on the sphere of radius √d.
func onSphere(s *backend.Scope, key backend.Key, rows, d int) backend.Matrix {
	m := population.Random(s, backend.Gaussian, key, rows, d)
	lengths := s.Sqrt(s.ColumnSquares(m.T()).T())
	s.Map(backend.Quotient, math.Sqrt(float64(d)), m, 0, lengths.Broadcast(rows, d), m)
	return m
}

func (m *randomFeatures) Data(s *backend.Scope, draw Draw) []Array {
	data, theta := m.draw(s, draw)
	return append(data.arrays(s), Array{"Theta", false, gram.Resident(theta)})
}

func (m *randomFeatures) Trial(s *backend.Scope, draw Draw, p *plan.Plan) ([]risk.Outcome, error) {
	t := s.Temp()
	defer t.Release()
	data, theta := m.draw(t, draw)
	outcomes, recheck, err := m.fit(t, data, theta, 0, p)
	if err != nil || recheck == 0 {
		return outcomes, err
	}
	// In low dimension features nearly repeat. A risk then stands only if it does
	// not move when E[z·zᵀ] does so by its rounding.
	data.shared = nil
	perturbed, _, err := m.fit(t, data, theta, recheck, p)
	for k, o := range perturbed {
		allowed := min(1e-6*o.Risk+1e-9*m.Signal, risk.Tolerance*o.Excess)
		if o.Err == nil && p.Steps[k].Route != plan.Realize && math.Abs(o.Excess-outcomes[k].Excess) > allowed {
			outcomes[k] = risk.Failed(errRepeatedFeatures)
		}
	}
	return outcomes, err
}

var errRepeatedFeatures = errors.New("the features are so nearly dependent that rounding decides this risk: raise d, or lower n")

// fit runs the methods with the diagonal of E[z·zᵀ] lifted. If that matrix is nearly
// singular it also returns a larger lift to check them at, and otherwise 0.
func (m *randomFeatures) fit(s *backend.Scope, data dataset, theta backend.Matrix, lift float64, p *plan.Plan) (outcomes []risk.Outcome, recheck float64, err error) {
	t := s.Temp()
	defer t.Release()
	type factor struct {
		l      backend.Matrix
		lifted float64
		err    error
	}
	f := share(t, data.shared, "factor", func(s *backend.Scope) (f factor) {
		f.l, f.lifted, f.err = m.activation().Factor(s, theta, lift)
		return f
	})
	if f.err != nil {
		return nil, 0, f.err
	}
	if pivots := t.Values(f.l.Diagonal()); floats.Min(pivots) < 1e-3*floats.Max(pivots) {
		recheck = 2 * max(f.lifted, 1)
	}
	outcomes, err = p.Regress(t, m.regression(t, data, theta, f.l))
	return outcomes, recheck, err
}

func (m *randomFeatures) Plan(methods []plan.Method) *plan.Plan {
	p := plan.Plain(methods, m.Risk)
	n, d, width := float64(m.cell.N), float64(m.cell.D), float64(m.Width)
	c := plan.NewCounter(m.cell.N, m.Width, 2)
	const flopsPerMoment = 1000
	c.Add(backend.Cost{
		Flops:  width*width*(width/3+2*d+n+flopsPerMoment) + 4*n*d*width + 2*d*d*width,
		Draws:  (n + width) * d,
		Steps:  width / 32,
		Order:  m.Width,
		Memory: backend.Bytes(width*(width+5*n+6*d+1024) + d*(d+4*n)),
	})
	for _, step := range p.Steps {
		c.Step(step)
		if step.Averages(m.Risk) {
			c.Several(covariance.Identity)
			c.Hold(2 * risk.SeveralTargets * d)
		}
		last := step.Last()
		if plan.Spectral(last.Filter) {
			c.Spectrum(last.Metric)
		} else {
			c.Inverse(step.Estimator)
		}
		if step.First().Metric.Role == rule.OfPrior && c.Once("inputs") {
			c.Hold(6 * n * n)
		}
		if !step.IsOneFilter() || c.Once("path", last.Metric) {
			c.Add(backend.Cost{Flops: (c.Side + d) * width * (width/2 + 4*c.Side)})
		}
	}
	if m.cell.Detailed {
		c.Details(covariance.Identity, len(methods), c.Side+d)
	}
	p.Cost = c.Cost
	return p
}
