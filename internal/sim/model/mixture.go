package model

import (
	"fmt"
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

// Mixture is the name of the model x = η·θ + noise, with labels η = ±1.
const Mixture = "mixture"

var mixtureKind = Kind{
	Name: Mixture,
	Keys: slices.Concat(population.DesignKeys, population.CovarianceKeys, centerKeys, []keys.Key{keys.Real("flip")}),
	Size: "d", Base: "n",
	Estimators: rule.Mixture,
	Usual:      []string{"average", "lda", "ridge", "min-norm"},
	read:       readMixture,
}

type mixtureSettings struct {
	population.Rows
	Center center
	Flip   float64 // the chance that a training label is wrong
}

func readMixture(v keys.Values, inputs Inputs) (Population, error) {
	rows, err := population.ReadRows(v, inputs.Files)
	if err != nil {
		return nil, err
	}
	center, err := readCenter(v, inputs.Files)
	return mixtureSettings{rows, center, v.Number("flip")}, err
}

// mixture is a cell of that model.
type mixture struct {
	mixtureSettings
	cell Cell
	pair covariance.Pair // at the cell's own d
	population.Sampler
	rows  rowsKey
	rank  int       // of the eigenvector that θ lies along, from 0
	theta []float64 // from a file

	condition func() float64 // of the Gram matrix, roughly
}

func (settings mixtureSettings) prepare(s *backend.Scope, cell Cell, methods []plan.Method) (Model, error) {
	if settings.Flip < 0 || settings.Flip > 1 {
		return nil, badinput.Errorf("flip is a chance, from 0 to 1, not %v", settings.Flip)
	}
	sigma, test, err := cell.catalog.covariancesOf(s, settings.Rows, cell.D)
	if err != nil {
		return nil, err
	}
	if err := checkInverses(sigma, methods); err != nil {
		return nil, err
	}
	m := &mixture{mixtureSettings: settings, cell: cell, pair: covariance.Pair{D: cell.D, Sigma: sigma}}
	if m.rank, m.theta, err = settings.Center.at(cell.D); err != nil {
		return nil, err
	}
	needs := population.Needs{Leading: slices.ContainsFunc(methods, seesLeading), Test: test, Scheme: cell.Sampler}
	needs.X = settings.Center.Vector != nil || slices.ContainsFunc(methods, plan.Method.NeedsX)
	needs.Norms = cell.Detailed && slices.ContainsFunc(methods, plan.Method.NeedsInverse)
	if settings.Center.Direction == "random" {
		needs.Inverse = !sigma.Singular() // for θᵀΣ⁻¹θ
	} else {
		needs.Ranks = []int{m.rank}
	}
	sampler := cell.catalog.sampler(m.Rows, cell.N, m.pair, needs)
	m.Sampler, m.rows = *sampler, cell.rowsKey(m.Rows, sampler)
	m.condition = sync.OnceValue(func() float64 { return m.pair.Extent(cell.N).Ratio })
	return m, nil
}

// featuresKey has the center, which is a part of X.
func (m *mixture) featuresKey() any { return [2]any{m.rows, fmt.Sprint(m.Center)} }

func (m *mixture) SamplerName() string { return m.Name }

func (m *mixture) directSampler() population.Sampler {
	return m.NewSampler(m.cell.N, m.pair, population.Needs{X: true})
}

func (m *mixture) draw(s *backend.Scope, sm population.Sampler, draw Draw) risk.Mixture {
	key := m.cell.key(draw, sm.Key)
	data := share(s, draw.Shared, "X", func(s *backend.Scope) risk.Mixture {
		theta := gram.Cached(s, m.drawCenter(s, sm, key.Derive("center")))
		labels := population.Random(s, backend.Rademacher, key.Derive("labels"), m.N, 1)
		x := gram.Cached(s, gram.Add(m.DrawRows(s, sm, key), gram.Left(labels, theta)))
		return risk.Mixture{Key: key, X: x, Center: theta, Labels: labels}
	})
	data.Labels = m.flipped(s, key.Derive("flips"), data.Labels)
	return data
}

// flipped returns the labels with some of them wrong. A larger chance flips those and more.
func (m *mixture) flipped(s *backend.Scope, key backend.Key, labels backend.Matrix) backend.Matrix {
	if m.Flip == 0 {
		return labels
	}
	lots := population.Random(s, backend.Uniform, key, m.N, 1)
	s.AddConstant(lots, (0.5-m.Flip)*math.Sqrt(12)) // which leaves that share of them negative
	return s.Hadamard(labels, s.Signs(lots))
}

func (m *mixture) drawCenter(s *backend.Scope, sm population.Sampler, key backend.Key) gram.Source {
	switch norm := m.Center.Norm; m.Center.Direction {
	case "file":
		return gram.Host(1, m.cell.D, m.theta)
	case "random":
		direction := sm.Vector(s, key)
		return gram.Scale(norm/math.Sqrt(risk.SquaredLengths(s, covariance.Identity, direction)[0]), direction)
	default:
		return gram.Scale(norm, sm.Eigenvector(m.pair, m.rank))
	}
}

func (m *mixture) Data(s *backend.Scope, draw Draw) []Array {
	data := m.draw(s, m.directSampler(), draw)
	return []Array{{"X", false, data.X}, {"y", true, gram.Resident(data.Labels.T())}, {"w", true, data.Center}}
}

func (m *mixture) Trial(s *backend.Scope, draw Draw, p *plan.Plan) ([]risk.Outcome, error) {
	return p.InEachPrecision(s, func(t *backend.Scope, p *plan.Plan) ([]risk.Outcome, error) {
		return m.fit(t, m.draw(t, m.Sampler, draw), draw.Shared, p)
	}, m.keepsDigits)
}

// fit takes the steps of a plan on one draw.
func (m *mixture) fit(s *backend.Scope, data risk.Mixture, shared *Shared, p *plan.Plan) ([]risk.Outcome, error) {
	data.Rows, data.Sampler, data.Detailed = m.Rows, m.Sampler, m.cell.Detailed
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

func (m *mixture) Plan(methods []plan.Method) *plan.Plan {
	steps := make([]plan.Step, len(methods))
	for k, method := range methods {
		route := plan.RouteOf(method, risk.Realized)
		if method.Solver != nil && method.Solver.Fit != nil {
			route = plan.Separate
		}
		steps[k] = plan.NewStep(method, route)
		steps[k].Mixed = route != plan.Realize && m.cell.mayMix(method, m.Rows, m.Sampler, m.condition)
		steps[k].Grams = []covariance.Chain{{}}
		if method.IsOracle() {
			steps[k].Grams = append(steps[k].Grams, covariance.Product(m.TestSigma))
		}
	}
	p := plan.New(steps)
	p.Cost = m.count(p)
	return p
}

func (m *mixture) count(p *plan.Plan) backend.Cost {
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
