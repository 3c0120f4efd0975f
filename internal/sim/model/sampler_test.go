package model

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/test/check"
)

// critical is the value that Kolmogorov's statistic exceeds once in 10,000 times.
const critical = 2.23

func TestSamplersAgreeInDistribution(t *testing.T) {
	repeats := 600
	if testing.Short() {
		repeats = 100
	}
	sigma, phi := spec("strong-weak", "strong", 12.0, "fraction", 0.06), spec("spiked", "spikes", 2.0, "strength", 40.0)
	expected, regressors := linearCell(4, 130, sigma, phi), named(5, "min-norm", "optimal", "best-possible", "ridge")
	realized, classifiers := expected, named(5, "min-norm", "lda", "ridge", "cluster")
	realized.Risk = "realized"
	for _, c := range []struct {
		cell    testCell
		methods []testMethod
	}{
		{expected, regressors}, {realized, regressors},
		{mixtureCell(4, 130, sigma, "top", 6), classifiers}, {mixtureCell(4, 130, sigma, "random", 4), classifiers},
	} {
		c.cell.Sampler = "gram"
		reduced := newBench(t, c.cell, c.methods...)
		c.cell.Sampler = "direct"
		direct := newBench(t, c.cell, c.methods...)
		if reduced.SamplerName() != "gram" || direct.SamplerName() != "direct" {
			t.Fatalf("the samplers are %s and %s", reduced.SamplerName(), direct.SamplerName())
		}
		first, second := reduced.sample(repeats, riskOf), direct.sample(repeats, riskOf)
		for k, m := range c.methods {
			slices.Sort(first[k])
			slices.Sort(second[k])
			if gap := stat.KolmogorovSmirnov(first[k], nil, second[k], nil); !(gap < critical*math.Sqrt(2/float64(repeats))) {
				t.Errorf("%s, %s, %s: the distributions are %v apart", c.cell.Model, c.cell.Risk, m.Estimator, gap)
			}
		}
	}
}

// At this n a triangle straddles two panels.
func TestTriangleGivesTheMeanOfAnInverseWishart(t *testing.T) {
	if testing.Short() {
		t.Skip("inverts a matrix of order 700")
	}
	const n, d = 700, 23_000
	b := newBench(t, linearCell(n, d, spec("strong-weak", "strong", 3.0), spec("identity")), named(0, "best-possible")...)
	check.Number(t, "variance", b.trial(0)[0].Variance, 0.5*n/(d-n-1), 4*math.Sqrt(2.0/(n*d)))
}

func TestRuleOfTheSampler(t *testing.T) {
	spiked := spec("spiked", "spikes", 3.0, "strength", 5.0)
	for want, changes := range map[string][]func(*testCell, *testMethod){
		"gram": {
			func(*testCell, *testMethod) {},
			func(c *testCell, _ *testMethod) { c.Prior, c.D = spec("inverse"), 1e13 },
			func(c *testCell, _ *testMethod) { c.N, c.D = 200, 201 },
			func(_ *testCell, m *testMethod) { m.Prior = new(spec("identity")) },
		},
		"steps": {
			func(c *testCell, _ *testMethod) { c.Prior = spec("exponential") },
			func(c *testCell, _ *testMethod) {
				c.N, c.D, c.Covariance, c.Prior = 200, 400, spec("exponential"), spec("identity")
			},
			func(c *testCell, _ *testMethod) { c.Covariance, c.Prior = spec("ar1", "rho", 0.5), spec("inverse") },
		},
		"direct": {
			func(c *testCell, _ *testMethod) { c.D = 100 },
			func(c *testCell, _ *testMethod) { c.N, c.D = 200, 200 },
			func(c *testCell, _ *testMethod) { c.Design = "uniform" },
			func(c *testCell, _ *testMethod) { c.Prior = spec("ar1", "rho", 0.5) },
			func(_ *testCell, m *testMethod) { m.Prior = new(spec("exponential")) },
			func(_ *testCell, m *testMethod) { *m = testMethod{Estimator: "empirical", Covariance: "diagonal"} },
		},
	} {
		for k, change := range changes {
			cell, method := linearCell(10, 20_000, spiked, spiked), testMethod{Estimator: "optimal"}
			change(&cell, &method)
			b := newBench(t, cell, method)
			if b.trial(0); b.SamplerName() != want {
				t.Errorf("change %d gives %s, want %s", k, b.SamplerName(), want)
			}
		}
	}
}

// Stored trials depend on these keys.
func TestKeysAreFixed(t *testing.T) {
	for text, cell := range map[string]testCell{
		"linear n=3 d=5 design=gaussian covariance=ar1 rho=0.5 sampler=direct repeat=2": linearCell(3, 5, spec("ar1", "rho", 0.5), spec("inverse")),
		"mixture n=3 d=5 design=gaussian covariance=identity sampler=direct repeat=2":   mixtureCell(3, 5, spec("identity"), "top", 1),
		"random-features n=3 d=5 width=7 sampler=direct repeat=2":                       featuresCell(3, 5, 7, "relu"),
	} {
		if cell.key(Draw{Seed: 9, Repeat: 2}, "direct") != backend.Key(9).Derive(text) {
			t.Errorf("the key is no longer that of %q", text)
		}
	}
}
