package model

import (
	"math"
	"slices"
	"sync"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/keys"
	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/sim/plan"
	"github.com/ridgeless/ridgeless/internal/sim/population"
	"github.com/ridgeless/ridgeless/internal/sim/risk"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
)

// WithLabels names the models whose targets are ±1, and whose risk is an error rate.
var WithLabels = []string{Mixture, Teacher}

var flipKey = keys.Real("flip")

// labelled is what the cells of those models have in common.
type labelled struct {
	population.Rows
	population.Sampler
	flip float64 // the chance that a training label is wrong
	cell Cell
	pair covariance.Pair   // at the cell's own d
	test covariance.Matrix // the covariance of the test rows, at that d too
	rows rowsKey

	// draw returns the data, with labels that are yet to be flipped.
	draw      func(s *backend.Scope, sm population.Sampler, draw Draw) risk.Labelled
	condition func() float64 // of the Gram matrix, roughly
}

// newLabelled returns a cell that is yet to get its sampler and its draw.
func newLabelled(s *backend.Scope, cell Cell, rows population.Rows, flip float64, methods []plan.Method) (*labelled, error) {
	if flip < 0 || flip > 1 {
		return nil, badinput.Errorf("flip is a chance, from 0 to 1, not %v", flip)
	}
	sigma, test, err := cell.catalog.covariancesOf(s, rows, cell.D)
	if err != nil {
		return nil, err
	}
	m := &labelled{Rows: rows, flip: flip, cell: cell, pair: covariance.Pair{D: cell.D, Sigma: sigma}, test: test}
	m.condition = sync.OnceValue(func() float64 { return covariance.Pair{D: cell.D, Sigma: sigma}.Extent(cell.N).Ratio })
	return m, checkInverses(sigma, methods)
}

// useSampler takes the cheapest that serves both the methods and the model's own needs.
func (m *labelled) useSampler(needs population.Needs, methods []plan.Method) {
	needs.Test, needs.Scheme = m.test, m.cell.Sampler
	needs.X = needs.X || slices.ContainsFunc(methods, plan.Method.NeedsX)
	needs.Leading = slices.ContainsFunc(methods, seesLeading)
	needs.Norms = m.cell.Detailed && slices.ContainsFunc(methods, plan.Method.NeedsInverse)
	sampler := m.cell.catalog.sampler(m.Rows, m.cell.N, m.pair, needs)
	m.Sampler, m.rows = *sampler, m.cell.rowsKey(m.Rows, sampler)
}

func (m *labelled) SamplerName() string { return m.Name }

func (m *labelled) directSampler() population.Sampler {
	return m.NewSampler(m.cell.N, m.pair, population.Needs{X: true})
}

// flipped returns a draw with some of its labels wrong. A larger chance flips those and more.
func (m *labelled) flipped(s *backend.Scope, data risk.Labelled) risk.Labelled {
	if m.flip == 0 {
		return data
	}
	lots := population.Random(s, backend.Uniform, data.Key.Derive("flips"), m.N, 1)
	s.AddConstant(lots, (0.5-m.flip)*math.Sqrt(12)) // which leaves that share of them negative
	data.Labels, data.Flip = s.Hadamard(data.Labels, s.Signs(lots)), m.flip
	return data
}

func (m *labelled) Data(s *backend.Scope, draw Draw) []Array {
	data := m.flipped(s, m.draw(s, m.directSampler(), draw))
	return []Array{{"X", false, data.X}, {"y", true, gram.Resident(data.Labels.T())}, {"w", true, data.Center}}
}

func (m *labelled) Trial(s *backend.Scope, draw Draw, p *plan.Plan) ([]risk.Outcome, error) {
	return p.InEachPrecision(s, func(t *backend.Scope, p *plan.Plan) ([]risk.Outcome, error) {
		return m.fit(t, m.flipped(t, m.draw(t, m.Sampler, draw)), draw.Shared, p)
	}, m.keepsDigits)
}

// fit takes the steps of a plan on one draw.
func (m *labelled) fit(s *backend.Scope, data risk.Labelled, shared *Shared, p *plan.Plan) ([]risk.Outcome, error) {
	data.Rows, data.Sampler, data.Detailed = m.Rows, m.Sampler, m.cell.Detailed
	data.Separable = m.cell.Separable
	design := sharedDesign(s, shared, p, data.X, m.Sampler)
	if m.D > m.N {
		p.SumGrams(design, m.Sampler)
	}
	outcomes, err := p.Classify(s, risk.NewClassification(s, data, design))
	for k, step := range p.Steps {
		if step.NeedsInverse() && !m.KeepsNorms() {
			outcomes[k].Norm, outcomes[k].Margin = math.NaN(), math.NaN()
		}
	}
	return outcomes, err
}

func (m *labelled) Plan(methods []plan.Method) *plan.Plan {
	steps := make([]plan.Step, len(methods))
	for k, method := range methods {
		route := plan.RouteOf(method, risk.Realized)
		if method.Solver != nil && method.Solver.Fit != nil {
			route = plan.Separate
		}
		steps[k] = plan.NewStep(method, route)
		steps[k].Mixed = route != plan.Realize && m.cell.mayMix(method, m.Rows, m.Sampler, m.condition)
		steps[k].Grams = []covariance.Chain{{}}
		if route == plan.OnPath && method.IsOracle() {
			steps[k].Grams = append(steps[k].Grams, covariance.Product(m.TestSigma))
		}
	}
	p := plan.New(steps)
	p.Cost = m.count(p)
	return p
}

func (m *labelled) count(p *plan.Plan) backend.Cost {
	const gemvPenalty, rowsHeld = 10, 8 // a product with one row is bound by memory
	classifiers := float64(len(p.Steps))
	c := p.Counter(m.N, m.D, m.Runs)
	c.Square(0.5, 0)
	if m.Steep() {
		c.Add(solve.SplitCost(m.N))
	}
	c.Pass(m.Sigma, 0)
	c.Pass(m.Sigma, gemvPenalty*classifiers)
	for _, step := range p.Steps {
		c.Step(step)
		c.Add(gram.PanelCost(m.N, m.D, rowsHeld))
		switch {
		case step.Route == plan.Separate && step.Solver.UsesInnerProducts:
			c.Add(step.Solver.Cost(m.N, m.D, 1))
		case step.Route == plan.OnPath:
			c.Spectrum(covariance.Identity)
		case step.Route == plan.Solve:
			c.Inverse()
		}
	}
	if m.cell.Detailed {
		c.Details(m.Sigma, 2*len(p.Steps), gemvPenalty)
	}
	if m.cell.Separable {
		c.Add(rule.Default("svm").Solver.Cost(m.N, m.D, 1))
	}
	if m.Distribution != backend.Gaussian {
		samples := float64(risk.TestSamples(m.D))
		entries := samples * float64(m.D)
		c.Pass(m.Sigma, gemvPenalty*classifiers)
		c.Add(backend.Cost{
			Flops: 2 * gemvPenalty * classifiers * entries, Draws: entries,
			Steps: classifiers * float64(m.D) / risk.TestWidth, Memory: backend.Bytes(samples * (risk.TestWidth + classifiers)),
		})
	}
	return c.Cost
}
