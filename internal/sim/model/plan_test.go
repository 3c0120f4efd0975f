package model

import (
	"errors"
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/sim/plan"
	"github.com/ridgeless/ridgeless/internal/sim/population"
	"github.com/ridgeless/ridgeless/internal/sim/risk"
	"github.com/ridgeless/ridgeless/internal/test/check"
)

// work is the arithmetic that a stream was asked for.
type work struct{ flops, cubes, draws float64 }

// A countingStream adds up the textbook cost of the operations that go through it.
type countingStream struct {
	backend.Stream
	*work
}

func (s countingStream) count(flops float64, sides ...int) {
	for _, side := range sides {
		flops *= float64(side)
	}
	s.flops += flops
}

func (s countingStream) Gemm(alpha float64, a, b backend.Matrix, beta float64, c backend.Matrix) {
	s.count(2, c.Rows, c.Cols, a.Cols)
	s.Stream.Gemm(alpha, a, b, beta, c)
}

func (s countingStream) Syrk(alpha float64, a, b backend.Matrix, beta float64, c backend.Matrix) {
	s.count(1, c.Rows, c.Cols, a.Cols)
	s.Stream.Syrk(alpha, a, b, beta, c)
}

func (s countingStream) AddGrams(x, weights backend.Matrix, grams []backend.Matrix) {
	s.count(1, x.Rows, x.Rows, x.Cols, len(grams))
	s.Stream.AddGrams(x, weights, grams)
}

func (s countingStream) Trmm(triangle backend.Triangle, t, b backend.Matrix) {
	s.count(1, t.Rows, t.Rows, b.Cols)
	s.Stream.Trmm(triangle, t, b)
}

func (s countingStream) Trsm(triangle backend.Triangle, t, b backend.Matrix) {
	s.count(1, t.Rows, t.Rows, b.Cols)
	s.Stream.Trsm(triangle, t, b)
}

func (s countingStream) Cholesky(a backend.Matrix) error {
	s.count(1.0/3, a.Rows, a.Rows, a.Rows)
	return s.Stream.Cholesky(a)
}

func (s countingStream) CholeskyOrNaN(a backend.Matrix) {
	s.count(1.0/3, a.Rows, a.Rows, a.Rows)
	s.Stream.CholeskyOrNaN(a)
}

func (s countingStream) CholeskyInverse(l backend.Matrix) {
	s.count(2.0/3, l.Rows, l.Rows, l.Rows)
	s.Stream.CholeskyInverse(l)
}

func (s countingStream) QR(a, r backend.Matrix, wantQ bool) {
	s.count(2, a.Rows, a.Cols, a.Cols)
	if wantQ {
		s.count(2, a.Rows, a.Cols, a.Cols)
	}
	s.Stream.QR(a, r, wantQ)
}

func (s countingStream) Eigh(a, values backend.Matrix) error {
	s.cubes += math.Pow(float64(a.Rows), 3)
	return s.Stream.Eigh(a, values)
}

func (s countingStream) Draw(dist backend.Distribution, key backend.Key, row, column int, out backend.Matrix) {
	s.draws += float64(out.Rows * out.Cols)
	s.Stream.Draw(dist, key, row, column, out)
}

// The cost picks the backend and balances the shards. It may exceed the count, since it also
// puts the work that memory bounds in flops.
func TestCostFollowsTheWorkOfATrial(t *testing.T) {
	const n, least, most = 160, 0.7, 4
	wide := linearCell(n, 6*n, spec("exponential"), spec("inverse"))
	inSteps := wide
	wide.Sampler = population.Direct
	conditional, realized, tall, detailed := wide, wide, wide, inSteps
	detailed.Detailed = true
	conditional.Risk, realized.Risk = risk.Conditional, risk.Realized
	tall.N, tall.D = 6*n, n
	penalties := []testMethod{{Estimator: "ridge", Lambda: 0.1}, {Estimator: "ridge", Lambda: 1}}
	for name, c := range map[string]struct {
		cell    testCell
		methods []testMethod
	}{
		"closed forms":     {wide, named(0, "min-variance", "optimal", "best-possible")},
		"another metric":   {wide, named(0, "min-norm")},
		"no closed form":   {linearCell(n, 6*n, spec("exponential"), spec("ar1", "rho", 0.5)), named(0, "min-norm")},
		"in steps":         {inSteps, named(0, "min-norm", "min-variance", "optimal")},
		"with norms":       {detailed, named(0, "min-norm", "min-variance", "optimal")},
		"a path":           {wide, penalties},
		"several y":        {wide, []testMethod{{Estimator: "ridge", Tune: "loo"}}},
		"conditional":      {conditional, named(0, "min-norm", "optimal")},
		"realized":         {realized, named(0, "min-norm", "optimal")},
		"tall":             {tall, named(0.1, "min-norm", "ridge")},
		"the gram sampler": {linearCell(n, 1e9, spec("identity"), spec("identity")), named(0, "min-norm")},
		"random features":  {featuresCell(n, 40, 3*n, "relu"), named(0, "min-norm", "optimal")},
		"a mixture":        {mixtureCell(n, 6*n, spec("exponential"), "top", 3), named(0.1, "min-norm", "ridge")},
	} {
		b, counted := newBench(t, c.cell, c.methods...), new(work)
		s := backend.NewScope(countingStream{check.Backend(t).Start(t.Context(), 0), counted})
		_, err := b.run(s, Draw{})
		s.Release()
		check.OK(t, errors.Join(err, s.Close()))
		cost := b.plan().Cost
		t.Logf("%s: flops %.2f, cubes %v of %v, draws %.2f", name, cost.Flops/counted.flops, cost.Cubes, counted.cubes, cost.Draws/counted.draws)
		if ratio := cost.Flops / counted.flops; !(least <= ratio && ratio <= most) {
			t.Errorf("%s: the cost has %.3g flops, and the trial took %.3g", name, cost.Flops, counted.flops)
		}
		if cost.Cubes != counted.cubes {
			t.Errorf("%s: the cost has eigendecompositions of %v cubes, and the trial took %v", name, cost.Cubes, counted.cubes)
		}
	}
}

func TestAPlanRoutesEachMethodAndListsEachGramMatrixOnce(t *testing.T) {
	cell := linearCell(10, 30, spec("exponential"), spec("identity"))
	for want, method := range map[plan.Route]testMethod{
		plan.Realize:        {Fit: func(*mat.Dense, []float64) ([]float64, error) { return nil, nil }},
		plan.Solve:          {Estimator: "min-norm"},
		plan.OnPath:         {Estimator: "ridge", Lambda: 1},
		plan.Tuned:          {Estimator: "ridge", Tune: "loo"},
		plan.Conjugate:      descentOf("identity", "zero", "conjugate", 2),
		plan.FromTruth:      {Estimator: "best-possible"},
		plan.Posterior:      {Estimator: "ridge", Tune: "oracle"},
		plan.OnWhitenedPath: {Estimator: "optimal", SNR: new(0.5)},
	} {
		if got := newBench(t, cell, method).plan().Steps[0].Route; got != want {
			t.Errorf("%+v takes route %d, want %d", method, got, want)
		}
	}
	if grams := newBench(t, cell, named(1, "min-norm", "min-variance", "optimal", "ridge")...).plan().Grams; len(grams) != 3 {
		t.Errorf("the plan has %d Gram matrices, want those of I, Σ and Σ⁻¹", len(grams))
	}
}

// A solver is never taken for the estimator zero, which has no stages either.
func TestASolverGetsItsRealizedRiskAndOnlyTheSamplersOfItsTraits(t *testing.T) {
	const n, d = 4, 20_000
	solver := &rule.Solver{
		Fit: func(s *backend.Scope, samples rule.Samples) (rule.Solution, error) {
			return rule.Solution{Weights: samples.Combine(s.Scaled(1.0/d, s.FromVector(samples.Y[0]))), Biases: []float64{0}}, nil
		},
		Cost: func(int, int, int) backend.Cost { return backend.Cost{} },
	}
	for invariant, sampler := range map[bool]string{false: population.Direct, true: population.Gram} {
		traits := rule.Traits{Targets: rule.Numbers, RotationInvariant: invariant}
		method, err := plan.NewMethod(&rule.Definition{Name: "correlations", Traits: traits, Solver: solver}, nil, nil)
		check.OK(t, err)
		b, methods := bench{t: t, s: check.Scope(t)}, []plan.Method{method}
		b.Model, err = New(b.s, linearCell(n, d, spec("identity"), spec("identity")).cell(), methods)
		check.OK(t, err)
		outcomes, err := b.Trial(b.s, Draw{Seed: 1}, b.Plan(methods))
		check.OK(t, errors.Join(err, outcomes[0].Err))
		limits, err := b.Theory(b.s, methods)
		check.OK(t, err)
		if b.SamplerName() != sampler || !math.IsNaN(outcomes[0].Bias) || !math.IsNaN(limits.Limits[0].Risk) {
			t.Errorf("under the sampler %s, want %s, the outcome is %+v and the limit %+v", b.SamplerName(), sampler, outcomes[0], limits.Limits[0])
		}
		if !invariant {
			data := b.data()
			missed := check.Add(data["w"], -1.0/d, check.Mul(data["X"].T(), data["y"]))
			check.Number(t, "the excess risk", outcomes[0].Excess, check.Mul(missed.T(), missed).At(0, 0), 1e-12)
		}
	}
}
