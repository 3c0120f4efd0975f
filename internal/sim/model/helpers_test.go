package model

import (
	"encoding/json"
	"math"
	"os"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/sim/plan"
	"github.com/ridgeless/ridgeless/internal/sim/risk"
	"github.com/ridgeless/ridgeless/internal/test/check"
	"github.com/ridgeless/ridgeless/internal/test/testbackend"
)

func TestMain(m *testing.M) { check.Main(m) }

func readJSON(t *testing.T, path string, into any) {
	text, err := os.ReadFile(path)
	check.OK(t, err)
	check.OK(t, json.Unmarshal(text, into))
}

// spec takes the parameters as pairs of a name and a number.
func spec(kind string, parameters ...any) covariance.Spec {
	s := covariance.Spec{Kind: kind, Parameters: map[string]float64{}}
	for k := 0; k < len(parameters); k += 2 {
		s.Parameters[parameters[k].(string)] = parameters[k+1].(float64)
	}
	return s
}

func linearCell(n, d int, sigma, phi covariance.Spec) testCell {
	return testCell{Model: Linear, N: n, D: d, Design: "gaussian", Sampler: "auto", Covariance: sigma, Prior: phi, Signal: 2, Noise: 0.5, Risk: "expected"}
}

func mixtureCell(n, d int, sigma covariance.Spec, direction string, norm float64) testCell {
	return testCell{Model: Mixture, N: n, D: d, Design: "gaussian", Sampler: "auto", Covariance: sigma, Center: center{Direction: direction, Norm: norm}}
}

func featuresCell(n, d, width int, activation string) testCell {
	return testCell{Model: RandomFeatures, N: n, D: d, Width: width, Activation: activation, Signal: 5, Noise: 1, Risk: "expected"}
}

func named(lambda float64, names ...string) (methods []testMethod) {
	for _, name := range names {
		methods = append(methods, testMethod{Estimator: name, Lambda: lambda})
	}
	return methods
}

func descentOf(preconditioner, start, iteration string, steps int) testMethod {
	return testMethod{Estimator: "descent", Preconditioner: preconditioner, Start: start, Iteration: iteration, Steps: steps, Alpha: 0.3}
}

// A bench is a model on a strict backend.
type bench struct {
	Model
	cell    testCell
	t       testbackend.T
	s       *backend.Scope
	methods []testMethod
}

func newBench(t testbackend.T, cell testCell, methods ...testMethod) bench {
	t.Helper()
	s := check.Scope(t)
	m, err := cell.prepare(s, methods)
	check.OK(t, err)
	return bench{m, cell, t, s, methods}
}

func (b bench) read() []plan.Method {
	methods, err := b.cell.read(b.methods)
	check.OK(b.t, err)
	return methods
}

func (b bench) plan() *plan.Plan { return b.Plan(b.read()) }

func (b bench) run(s *backend.Scope, draw Draw) ([]risk.Outcome, error) {
	return b.Trial(s, draw, b.plan())
}

func (b bench) trial(repeat int) []risk.Outcome {
	b.t.Helper()
	outcomes, err := b.run(b.s, Draw{Seed: 1, Repeat: repeat})
	check.OK(b.t, err)
	for k, o := range outcomes {
		if o.Err != nil {
			b.t.Fatalf("%s: %v", b.methods[k].Estimator, o.Err)
		}
	}
	return outcomes
}

// data returns the arrays of the first repeat, with vectors as columns.
func (b bench) data() map[string]*mat.Dense {
	arrays := map[string]*mat.Dense{}
	for _, array := range b.Data(b.s, Draw{Seed: 1}) {
		values := gram.Collect(b.s, array.Values)
		if array.Vector {
			values = values.T()
		}
		arrays[array.Name] = b.s.ToGonum(values)
	}
	return arrays
}

func (b bench) theory() Theory {
	b.t.Helper()
	result, err := b.Theory(b.s, b.read())
	check.OK(b.t, err)
	return result
}

// sample returns one value of each method's outcome, over the repeats.
func (b bench) sample(repeats int, value func(risk.Outcome) float64) [][]float64 {
	values := make([][]float64, len(b.methods))
	for repeat := range repeats {
		for k, o := range b.trial(repeat) {
			values[k] = append(values[k], value(o))
		}
	}
	return values
}

func riskOf(o risk.Outcome) float64 { return o.Risk }

func meanAndError(values []float64) (mean, standardError float64) {
	mean, spread := stat.MeanStdDev(values, nil)
	return mean, spread / math.Sqrt(float64(len(values)))
}

// dense returns Σ and Φ of a cell.
func dense(t testbackend.T, cell testCell) (sigma, phi *mat.Dense) {
	s := check.Scope(t)
	whole := func(a covariance.Matrix, err error) *mat.Dense {
		check.OK(t, err)
		return s.ToGonum(gram.Collect(s, a.Times(s, gram.Resident(s.Identity(cell.D)))))
	}
	a, err := cell.Covariance.Covariance(s, cell.D)
	return whole(a, err), whole(cell.Prior.Prior(s, cell.D, a))
}

func identity(n int) *mat.Dense { return check.AR1(n, 0) }

func resident(s *backend.Scope, m mat.Matrix) gram.Source { return gram.Resident(s.FromGonum(m)) }
