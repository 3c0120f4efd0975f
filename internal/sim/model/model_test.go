package model

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/test/check"
)

// everything returns each estimator of a cell's model, in its main forms.
func everything(cell testCell) []testMethod {
	methods := []testMethod{{Estimator: "ridge", Tune: "oracle"}, {Estimator: "ridge", Tune: "loo"}}
	for _, name := range rule.Names(KindOf(cell.Model).Estimators) {
		m := descentOf("covariance", "bayes", "gradient", 5)
		m.Estimator, m.Lambda, m.Covariance, m.CV = name, 0.1, "glasso", "loo"
		methods = append(methods, m)
	}
	if cell.Model != Mixture {
		methods = append(methods, descentOf("glasso", "zero", "conjugate", 2), descentOf("glasso", "zero", "conjugate", 4))
	}
	if cell.Model == Linear {
		methods = append(methods, testMethod{Estimator: "optimal", SNR: new(0.1)})
	}
	return methods
}

func someCells(n, d int) []testCell {
	realized := linearCell(n, d, spec("exponential"), spec("inverse"))
	realized.Risk = "realized"
	uniform := mixtureCell(n, d, spec("ar1", "rho", 0.5), "random", 6)
	uniform.Design = "uniform"
	return []testCell{
		linearCell(n, d, spec("ar1", "rho", 0.5), spec("exponential")), realized,
		featuresCell(n, 10, d, "relu"), mixtureCell(n, d, spec("exponential"), "top", 8), uniform,
	}
}

func TestOutcomeDoesNotDependOnTheOtherMethods(t *testing.T) {
	for _, cell := range slices.Concat(someCells(20, 70), someCells(20, 9)) {
		b := newBench(t, cell, everything(cell)...)
		for k, together := range b.trial(0) {
			alone := b
			alone.methods = b.methods[k : k+1]
			if got, want := fmt.Sprint(alone.trial(0)[0]), fmt.Sprint(together); got != want {
				t.Errorf("%s, %+v: %s alone, but %s with the others", cell.Model, b.methods[k], got, want)
			}
		}
	}
}

func TestARiskDoesNotDependOnItsPlaceInAPath(t *testing.T) {
	var path []testMethod
	for k := range 30 {
		path = append(path, testMethod{Estimator: "ridge", Lambda: 0.01 * float64(k+1)})
	}
	for _, n := range []int{21, 67} {
		b := newBench(t, linearCell(n, 3*n, spec("exponential"), spec("inverse")), path...)
		for k, together := range b.trial(0) {
			alone := b
			alone.methods = b.methods[k : k+1]
			if got, want := fmt.Sprint(alone.trial(0)[0]), fmt.Sprint(together); got != want {
				t.Errorf("n = %d, penalty %d: %s alone, but %s in the path", n, k, got, want)
			}
		}
	}
}

func TestCostCoversTheMemoryHeld(t *testing.T) {
	peak := func(cell testCell, methods []testMethod) int64 {
		strict := check.Backend(t)
		check.OK(t, backend.Run(context.Background(), strict, 0, func(s *backend.Scope) error {
			m, err := cell.prepare(s, methods)
			check.OK(t, err)
			read, _ := cell.read(methods)
			_, err = m.Trial(s, Draw{}, m.Plan(read))
			if held, allowed := 8*strict.Peak.Load(), m.Plan(read).Cost.Memory; held > allowed {
				t.Errorf("%s at %d × %d, %+v: held %d bytes, above the %d of its cost", cell.Model, cell.N, cell.D, methods[0], held, allowed)
			}
			return err
		}))
		return strict.Peak.Load()
	}
	for _, cell := range slices.Concat(someCells(40, 41), someCells(40, 300), someCells(200, 20)) {
		methods := everything(cell)
		for k := range methods {
			peak(cell, methods[k:k+1])
		}
		peak(cell, methods)
	}
	if testing.Short() || check.Backend(t).Device().GPU { // whose panels are wider than these cells
		return
	}
	for _, cell := range []testCell{linearCell(64, 0, spec("ar1", "rho", 0.5), spec("exponential")), mixtureCell(64, 0, spec("ar1", "rho", 0.5), "top", 3)} {
		cell.D = 4 * gram.Width(cell.N)
		methods := named(0.1, "min-norm", "bayes")
		smaller := peak(cell, methods)
		// Single rows have wider panels than X, and are still filling theirs.
		if cell.D *= 2; peak(cell, methods) > smaller+int64(gram.Width(1))*16 {
			t.Errorf("the memory of the %s model grows with d", cell.Model)
		}
	}
}

func TestTrialObeysAnInterrupt(t *testing.T) {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	for _, cell := range slices.Concat(someCells(20, 70), someCells(20, 9)) {
		b := newBench(t, cell, everything(cell)...)
		err := backend.Run(ctx, check.Backend(t), 0, func(s *backend.Scope) error {
			_, err := b.run(s, Draw{})
			return err
		})
		if !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got %v", cell.Model, err)
		}
	}
}

func TestSimulationsApproachTheLimits(t *testing.T) {
	methods := append(named(0.2, "min-norm", "min-bias", "min-variance", "optimal", "bayes", "best-possible", "ridge", "zero"),
		testMethod{Estimator: "ridge", Tune: "oracle"}, testMethod{Estimator: "optimal", SNR: new(0.3)}, descentOf("covariance", "bayes", "gradient", toConvergence))
	normalized := linearCell(300, 1e9, spec("spiked", "spikes", 100.0, "strength", 1e7), spec("power", "exponent", 0.7))
	normalized.Normalize = "signal"
	for _, cell := range []testCell{linearCell(300, 1100, spec("exponential"), spec("ar1", "rho", 0.5)), linearCell(400, 120, spec("ar1", "rho", 0.5), spec("inverse")), normalized} {
		b := newBench(t, cell, methods...)
		limits := b.theory().Limits
		for k, o := range b.trial(0) {
			check.Close(t, fmt.Sprintf("d = %d, %+v", cell.D, methods[k]), []float64{o.Bias, o.Variance}, []float64{limits[k].Bias, limits[k].Variance}, 0.04)
		}
	}
}

func TestLimitAtThePeakIsInfinite(t *testing.T) {
	b := newBench(t, linearCell(50, 50, spec("exponential"), spec("identity")), named(0, "min-norm", "min-bias", "min-variance", "optimal", "best-possible")...)
	for k, limit := range b.theory().Limits {
		if !math.IsInf(limit.Risk, 1) || limit.Bias != 0 {
			t.Errorf("%s: %+v", b.methods[k].Estimator, limit)
		}
	}
}

func TestBadCellsAreRefused(t *testing.T) {
	for cause, change := range map[string]func(*testCell, *testMethod){
		"noise must be":    func(c *testCell, _ *testMethod) { c.Noise = -1 },
		"signal must be":   func(c *testCell, _ *testMethod) { c.Signal = 1e300 },
		"rho must":         func(c *testCell, _ *testMethod) { c.Prior = spec("ar1", "rho", 1.0) },
		"has no estimator": func(_ *testCell, m *testMethod) { m.Estimator = "svm" },
		"at least 2":       func(c *testCell, m *testMethod) { c.N, m.Tune = 1, "loo" },
		"alpha must be":    func(_ *testCell, m *testMethod) { m.Estimator, m.Covariance = "empirical", "glasso" },
		"the rank 9":       func(c *testCell, _ *testMethod) { c.Model, c.Center = Mixture, center{Direction: "rank", Rank: 9} },
		"has 1 entries": func(c *testCell, _ *testMethod) {
			c.Model, c.Center = Mixture, center{Direction: "file", Vector: []float64{1}}
		},
		"no direction": func(c *testCell, _ *testMethod) {
			c.Model, c.Center = Mixture, center{Direction: "file", Vector: make([]float64, 8)}
		},
	} {
		cell, method := linearCell(4, 8, spec("identity"), spec("identity")), testMethod{Estimator: "ridge"}
		change(&cell, &method)
		_, err := cell.prepare(check.Scope(t), []testMethod{method})
		check.Refused(t, err, cause)
	}
}
