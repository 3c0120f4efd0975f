package model

import (
	"math"
	"testing"

	"github.com/ridgeless/ridgeless/internal/sim/risk"
)

// At d = n a penalty that is frozen, and meets a fresh y, has a risk many times too large.
func TestTunedRisksAreTheMeanOfTheRealizedOnes(t *testing.T) {
	repeats := 200
	if testing.Short() {
		repeats = 50
	}
	loo, empirical := testMethod{Estimator: "ridge", Tune: "loo"}, testMethod{Estimator: "empirical-prior", Covariance: "diagonal", CV: "loo"}
	grouped := linearCell(5, 200, spec("strong-weak", "strong", 60.0, "fraction", 0.04), spec("spiked", "spikes", 20.0, "strength", 4.0))
	for _, c := range []struct {
		cell    testCell
		method  testMethod
		sampler string
	}{
		{linearCell(12, 12, spec("identity"), spec("identity")), loo, "direct"},
		{linearCell(6, 24, spec("exponential"), spec("ar1", "rho", 0.8)), empirical, "direct"},
		{grouped, loo, "gram"},
		{featuresCell(8, 5, 24, "relu"), loo, "direct"},
	} {
		// Ratios on one X resist the heavy tail at d = n.
		of := func(kind string) []float64 {
			c.cell.Risk, c.cell.Sampler = kind, c.sampler
			b := newBench(t, c.cell, c.method)
			if o := b.trial(0)[0]; b.SamplerName() != c.sampler || !math.IsNaN(o.Bias) || !math.IsNaN(o.Variance) {
				t.Errorf("%s, %s: the sampler %s gave %+v", c.cell.Model, kind, b.SamplerName(), o)
			}
			return b.sample(repeats, func(o risk.Outcome) float64 { return o.Excess })[0]
		}
		single := of(risk.Realized)
		for _, kind := range []string{risk.Expected, risk.Conditional} {
			ratios := of(kind)
			for k, several := range ratios {
				ratios[k] = single[k] / several
			}
			// The mean of several y is a little noisy, which lifts the mean ratio above 1.
			if mean, standardError := meanAndError(ratios); !(math.Abs(mean-1) < 4*standardError+0.03) {
				t.Errorf("%s, %s, %s: the realized risk is %v ± %v times as large", c.cell.Model, c.sampler, kind, mean, standardError)
			}
		}
	}
}
