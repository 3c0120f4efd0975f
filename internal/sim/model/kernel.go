package model

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/keys"
	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/sim/plan"
	"github.com/ridgeless/ridgeless/internal/sim/population"
	"github.com/ridgeless/ridgeless/internal/sim/risk"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/sweep/theory"
)

// Kernel is the name of the model y = f(x) + ξ that is fitted by a kernel. Its rows lie on the sphere
// of radius √d, and f is a random polynomial with a given mean square in each degree.
const Kernel = "kernel"

const (
	polynomial    = "polynomial"
	targetDegrees = 9
)

func targetKey(degree int) string { return fmt.Sprint("target.degree", degree) }

var kernelKind = Kind{
	Name: Kernel,
	Keys: slices.Concat(
		[]keys.Key{
			keys.Choice("kernel", "exp", "ntk", polynomial),
			keys.Whole("degree", 1, 20).WithDefault(int64(3)).Only("kernel", polynomial),
			keys.Real("scale").WithDefault(1.0).Only("kernel", "exp", polynomial),
		},
		lists.Generate(targetDegrees, func(degree int) keys.Key { return keys.Real(targetKey(degree)) }),
		[]keys.Key{noiseKey},
	),
	Size: "d", Base: "n",
	Estimators: rule.Kernel,
	Usual:      []string{"min-norm", "ridge"},
	read:       readKernel,
}

type kernelSettings struct {
	Name   string
	Degree int       // of a polynomial
	Scale  float64   // of the cosine, in a kernel that takes one
	Target []float64 // the energy in each degree
	Noise  float64
}

func readKernel(v keys.Values, _ Inputs) (Population, error) {
	settings := kernelSettings{Name: v.Word("kernel"), Degree: v.Count("degree"), Scale: v.Number("scale"), Noise: v.Number("noise")}
	const leastScale, mostScale = 1e-6, 50.0
	if v["scale"] != nil && (settings.Scale < leastScale || settings.Scale > mostScale) {
		return nil, fmt.Errorf("scale must lie between %v and %v, not %v", leastScale, mostScale, settings.Scale)
	}
	settings.Target = []float64{0, 1} // unless a degree is given
	for degree := targetDegrees - 1; degree >= 0; degree-- {
		if v[targetKey(degree)] != nil {
			settings.Target = lists.Generate(degree+1, func(k int) float64 { return v.Number(targetKey(k)) })
			break
		}
	}
	return settings, nil
}

// DrawKey is the same for every kernel and target, so that they are compared on the same rows.
func (kernelSettings) DrawKey() string { return "sphere" }

// kernelModel is a cell of that model.
type kernelModel struct {
	kernelSettings
	cell   Cell
	kernel population.Kernel
	counts []float64 // of the harmonics of each degree

	// The coefficients of the Gegenbauer series of a [risk.KernelDraw].
	second, cross []float64
}

func (settings kernelSettings) prepare(_ *backend.Scope, cell Cell, methods []plan.Method) (Model, error) {
	err := checkSize("noise", settings.Noise)
	for degree, energy := range settings.Target {
		err = cmp.Or(err, checkSize(targetKey(degree), energy))
	}
	if err != nil {
		return nil, err
	}
	for _, method := range methods {
		if method.Fit != nil {
			return nil, badinput.Errorf("the kernel model fits a function and no weights, so it cannot score %s", method.Estimator)
		}
	}
	if cell.D < 2 {
		return nil, population.Impossible("d must be at least 2, since the sphere in one dimension is two points")
	}
	m := &kernelModel{kernelSettings: settings, cell: cell}
	switch settings.Name {
	case polynomial:
		m.kernel = population.PolynomialKernel(cell.D, settings.Degree, settings.Scale)
	case "ntk":
		m.kernel = population.TangentKernel(cell.D)
	default:
		m.kernel = population.ExpKernel(cell.D, settings.Scale)
	}
	m.counts = theory.Multiplicities(cell.D, max(len(m.kernel.Energies), len(m.Target)))
	m.second, m.cross = m.smoothed(m.kernel.Energies), m.smoothed(m.Target)
	return m, nil
}

// smoothed returns a series with each term times the kernel's eigenvalue in its degree. That is what
// the mean of k(x, x′)·g(x′) over x′ does to a function g.
func (m *kernelModel) smoothed(series []float64) []float64 {
	return lists.Generate(min(len(series), len(m.kernel.Energies)), func(k int) float64 { return series[k] * m.kernel.Energies[k] / m.counts[k] })
}

// higherDegrees returns the series of M from the degree 2 up.
func (m *kernelModel) higherDegrees() []float64 {
	return population.Significant(append([]float64{0, 0}, m.second[2:]...))
}

func (*kernelModel) SamplerName() string                          { return population.Direct }
func (*kernelModel) Outdated(plan.Method, risk.Outcome, int) bool { return false }

func (m *kernelModel) rows(s *backend.Scope, draw Draw) (backend.Key, backend.Matrix) {
	key := m.cell.key(draw, population.Direct)
	return key, onSphere(s, key.Derive("X"), m.cell.N, m.cell.D)
}

// cosines returns ⟨a_i, b_j⟩/d.
func (m *kernelModel) cosines(s *backend.Scope, a, b backend.Matrix) backend.Matrix {
	u := s.Mul(a, b.T())
	s.Scale(u, 1/float64(m.cell.D))
	return u
}

// targets returns so many draws of f at the rows x, with noise and smoothed. Each f is a function of the cosine
// with a random pole. Over the poles, its products f(x)·f(x′) have the mean Σ energy_k·Q_k.
func (m *kernelModel) targets(s *backend.Scope, key backend.Key, x backend.Matrix, count int) (y, smoothed, poles backend.Matrix) {
	poles = onSphere(s, key.Derive("poles"), count, m.cell.D)
	series := lists.Generate(len(m.Target), func(k int) float64 { return math.Sqrt(m.Target[k] * m.counts[k]) })
	values := population.Series(s, m.cell.D, m.cosines(s, x, poles), series, m.smoothed(series))
	s.AddScaled(values[0], math.Sqrt(m.Noise), population.Random(s, backend.Gaussian, key.Derive("noise"), m.cell.N, count))
	return values[0], values[1], poles
}

func (m *kernelModel) Data(s *backend.Scope, draw Draw) []Array {
	key, x := m.rows(s, draw)
	y, _, pole := m.targets(s, key, x, 1)
	return []Array{{"X", false, gram.Resident(x)}, {"y", true, gram.Resident(y.T())}, {"w", true, gram.Resident(pole)}}
}

func (m *kernelModel) Trial(s *backend.Scope, draw Draw, p *plan.Plan) ([]risk.Outcome, error) {
	t := s.Temp()
	defer t.Release()
	r, err := risk.NewKernelRegression(t, m.draw(t, draw))
	if err != nil {
		return slices.Repeat([]risk.Outcome{risk.Failed(err)}, len(p.Steps)), t.Err()
	}
	outcomes := lists.Map(p.Steps, func(step plan.Step) risk.Outcome {
		if step.FitsNothing() {
			return r.Ridge(rule.RidgeAt(rule.Choice{Value: math.Inf(1)}))
		}
		return r.Ridge(step.First().Filter)
	})
	return outcomes, t.Err()
}

func (m *kernelModel) draw(s *backend.Scope, draw Draw) risk.KernelDraw {
	key, x := m.rows(s, draw)
	u := m.cosines(s, x, x)
	s.Fill(u.Diagonal(), 1)
	series := population.Series(s, m.cell.D, u, m.higherDegrees(), m.Target, m.cross)
	low := s.Full(m.cell.N, 1+m.cell.D, math.Sqrt(m.second[0]))
	s.CopyScaled(low.ColRange(1, low.Cols), math.Sqrt(m.second[1]/float64(m.cell.D)), x)
	last := len(m.kernel.Energies) - 1
	d := risk.KernelDraw{
		Gram: m.kernel.Of(s, u), Low: low, Second: series[0], Targets: series[1], Cross: series[2],
		Power: floats.Sum(m.Target), Noise: m.Noise, Detailed: m.cell.Detailed, Dimension: math.Inf(1),
		Omitted: m.kernel.Rest * m.kernel.Energies[last-1] / m.counts[last-1], // an even degree, of which ReLU has them all
		Several: func(count int) (y, h backend.Matrix) {
			y, h, _ = m.targets(s, key, x, count)
			return y, h
		},
	}
	if m.Name == polynomial {
		d.Dimension = math.Round(floats.Sum(m.counts[:m.Degree+1]))
		d.HoldsTarget = floats.Sum(m.Target[min(m.Degree+1, len(m.Target)):]) == 0
	}
	return d
}

func (m *kernelModel) Plan(methods []plan.Method) *plan.Plan {
	const flopsPerTerm, matricesHeld = 200, 4 // a term of a series is bound by memory
	p := plan.Plain(methods, risk.Expected)
	n, d, terms := float64(m.cell.N), float64(m.cell.D), float64(len(m.higherDegrees()))
	c := plan.NewCounter(m.cell.N, m.cell.N, 1)
	c.Spectrum(covariance.Identity)
	c.Add(backend.Cost{
		Flops: n * n * (6*d + 6*n + flopsPerTerm*terms), Draws: n * d, Steps: 6 * terms,
		Transfer: 16 * n * n, Memory: backend.Bytes(n * (3*d + matricesHeld*n)),
	})
	for _, step := range p.Steps {
		if step.Validates() {
			c.Spectrum(step.First().Filter.Choice)
			c.Several(covariance.Identity)
		}
	}
	p.Cost = c.Cost
	return p
}

func (m *kernelModel) Theory(_ *backend.Scope, methods []plan.Method) (Theory, error) {
	equivalent := theory.OnSphere(m.cell.N, m.cell.D, m.kernel.Degrees, m.Target, m.Noise)
	goal := newObjective(equivalent.Sigma, m.cell.N, equivalent.Ridge)
	goal.biasTerm = func(lambda float64) float64 {
		return typicalTerm(equivalent.Sigma, missedBy(equivalent.EffectivePenalty(lambda)), false)
	}
	t := Theory{MinimaxExponent: math.NaN()}
	t.EffectiveRank, t.EffectiveRankSquared = theory.EffectiveRanks(equivalent.Sigma)
	for _, method := range methods {
		limit, lambda := searchable(goal, equivalent.RidgeEstimate, risk.Expected).of(method, m.Noise)
		if method.IsRidge() && !equivalent.Holds(lambda) {
			limit = NoLimit()
		}
		t.Limits = append(t.Limits, limit)
	}
	return t, nil
}
