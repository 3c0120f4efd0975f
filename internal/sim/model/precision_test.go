package model

import (
	"math"
	"testing"

	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/test/check"
)

func TestMixedPrecisionKeepsEveryRisk(t *testing.T) {
	const n = 256
	identity := covariance.Spec{}
	realized, tiny := linearCell(n, 8*n, spec("ar1", "rho", 0.5), identity), linearCell(n, 4*n, identity, spec("power-law", "exponent", 4.0))
	realized.Risk, tiny.Noise = "realized", 1e-6
	regressions := named(0.1, "min-norm", "ridge", "optimal", "bayes", "best-possible")
	for name, c := range map[string]struct {
		cell    testCell
		methods []testMethod
		mixes   bool
	}{
		"a mild spectrum":  {linearCell(n, 8*n, spec("exponential"), identity), regressions, true},
		"a realized risk":  {realized, regressions, true},
		"a mixture":        {mixtureCell(n, 8*n, identity, "random", 2), named(0.1, "min-norm", "ridge", "svm"), true},
		"d near n":         {linearCell(n, n+2, identity, identity), regressions, false},
		"a steep spectrum": {linearCell(n, 4*n, spec("power-law", "exponent", 2.5), identity), regressions, false},
		"a tiny bias":      {tiny, named(0, "bayes"), false},
	} {
		c.cell.Sampler = "direct"
		double := newBench(t, c.cell, c.methods...)
		c.cell.Precision = Mixed
		mixed, moved := newBench(t, c.cell, c.methods...), false
		want, got := double.trial(0), mixed.trial(0)
		for k, o := range got {
			moved = moved || o.Risk != want[k].Risk
			parts := []float64{want[k].Risk, want[k].Excess, want[k].Bias, want[k].Variance}
			for part, value := range []float64{o.Risk, o.Excess, o.Bias, o.Variance} {
				if !math.IsNaN(parts[part]) {
					check.Number(t, name+": "+c.methods[k].Estimator, value, parts[part], 1e-5)
				}
			}
		}
		if moved && !c.mixes || !moved && c.mixes && !mixed.s.Device().GPU { // a GPU may stay in float64
			t.Errorf("%s: float32 has moved the risks: %v", name, moved)
		}
		if counted := mixed.plan().Cost.Mixed; c.mixes && counted == 0 {
			t.Errorf("%s: the cost counts no float32", name)
		}
		alone, err := mixed.Trial(mixed.s, Draw{Seed: 1}, mixed.Plan(mixed.read()[:1]))
		check.OK(t, err)
		check.Number(t, name+": the first method alone", alone[0].Risk, got[0].Risk, 0)
	}
}
