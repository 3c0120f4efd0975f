package model

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/sim/population"
	"github.com/ridgeless/ridgeless/internal/sim/risk"
	"github.com/ridgeless/ridgeless/internal/test/check"
)

func TestStepsAgreeWithDirectInMeanAndSpread(t *testing.T) {
	const n, d = 5, 240
	repeats := 300
	if testing.Short() {
		repeats = 50
	}
	regression := func(sigma, phi covariance.Spec, kind string) testCell {
		cell := linearCell(n, d, sigma, phi)
		cell.Risk, cell.Normalize = kind, "signal"
		return cell
	}
	zigzag := covariance.Given(check.Entries(d, 1, func(i, _ int) float64 { return 1 / float64(1+i*7%d) }))
	powerLaw, ar1 := spec("power-law", "exponent", 1.2), spec("ar1", "rho", 0.8)
	for _, cell := range []testCell{
		regression(spec("exponential"), spec("identity"), risk.Expected),
		regression(ar1, spec("inverse"), risk.Expected),
		regression(zigzag, spec("identity"), risk.Expected),
		regression(powerLaw, spec("power", "exponent", -0.5), risk.Conditional),
		regression(ar1, spec("eigen", "last", 20.0), risk.Realized),
		regression(spec("identity"), powerLaw, risk.Realized),
		mixtureCell(n, d, ar1, "top", 6),
		mixtureCell(n, d, spec("exponential"), "bottom", 2),
		mixtureCell(n, 4*d, spec("exponential"), "random", 2),
	} {
		methods := named(0.3, "min-norm", "optimal", "ridge")
		if cell.Model == Mixture {
			methods = named(0.3, "min-norm", "lda", "bayes")
		}
		cell.Sampler = population.Steps
		stepped := newBench(t, cell, methods...)
		cell.Sampler = population.Direct
		first, second := stepped.sample(repeats, riskOf), newBench(t, cell, methods...).sample(repeats, riskOf)
		for k, m := range methods {
			name := fmt.Sprintf("%s, %v, %v, %s under %s", cell.Model, cell.Covariance, cell.Prior, m.Estimator, stepped.SamplerName())
			if stepped.SamplerName() != population.Steps || !sameMean(first[k], second[k]) || !sameMean(distances(first[k]), distances(second[k])) {
				t.Errorf("%s: the means are %v and %v, and the deviations %v and %v", name,
					stat.Mean(first[k], nil), stat.Mean(second[k], nil), stat.StdDev(first[k], nil), stat.StdDev(second[k], nil))
			}
		}
	}
}

// Near d = n, the groups are shorter than n and their triangles are cut off. The risk's tail is heavy
// there and at a small n, so the logarithms are compared.
func TestFineSamplersAgreeWithDirectInMeanAndSpread(t *testing.T) {
	repeats := 250
	if testing.Short() {
		repeats = 20
	}
	flat, smooth, stepped := spec("identity"), spec("ar1", "rho", 0.4), spec("strong-weak", "strong", 6.0, "fraction", 0.3)
	regression := func(n, d int, sigma, phi covariance.Spec, kind string) testCell {
		cell := linearCell(n, d, sigma, phi)
		cell.Risk = kind
		return cell
	}
	regressors, classifiers := named(0.3, "min-norm", "min-variance", "optimal"), named(0.3, "min-norm", "lda")
	for _, c := range []struct {
		scheme  string
		cell    testCell
		methods []testMethod
	}{
		{"gram-2", regression(2, 5, stepped, flat, risk.Realized), regressors},
		{"gram-2", regression(20, 21, flat, flat, risk.Expected), regressors},
		{"gram", regression(12, 22, flat, flat, risk.Expected), regressors},
		{"gram-2", regression(24, 26, stepped, spec("inverse"), risk.Conditional), regressors},
		{"gram-2", mixtureCell(20, 23, stepped, "random", 2), classifiers},
		{"steps-2", regression(3, 200, spec("exponential"), flat, risk.Expected), regressors},
		{"steps-2", regression(4, 150, spec("power-law", "exponent", 1.0), spec("power", "exponent", -0.5), risk.Realized), regressors},
		{"steps-2", regression(40, 42, smooth, flat, risk.Conditional), regressors},
		{"steps-2-leading", regression(6, 120, spec("power-law", "exponent", 1.0), flat, risk.Expected), []testMethod{descentOf("identity", "zero", "gradient", 5)}},
		{"steps-2-leading", mixtureCell(6, 120, smooth, "random", 2), classifiers},
	} {
		c.cell.Sampler, c.cell.Detailed = c.scheme, true
		fine := newBench(t, c.cell, c.methods...)
		c.cell.Sampler = population.Direct
		direct := newBench(t, c.cell, c.methods...)
		if key := SamplerKey(fine.Model); key != c.scheme {
			t.Fatalf("the scheme is %s, want %s", key, c.scheme)
		}
		first, second := fine.logarithms(repeats), direct.logarithms(repeats)
		for name, got := range first {
			if want := second[name]; !sameMean(got, want) || !sameMean(distances(got), distances(want)) {
				t.Errorf("%s, %d × %d, %s: the means are %v and %v, and the deviations %v and %v", c.scheme, c.cell.N, c.cell.D, name,
					stat.Mean(got, nil), stat.Mean(want, nil), stat.StdDev(got, nil), stat.StdDev(want, nil))
			}
		}
	}
}

// logarithms returns those of each method's risk and norm, over the repeats.
func (b bench) logarithms(repeats int) map[string][]float64 {
	values := map[string][]float64{}
	for repeat := range repeats {
		for k, o := range b.trial(repeat) {
			for measure, value := range map[string]float64{"risk": o.Risk, "norm": o.Norm} {
				name := measure + " of " + b.methods[k].Estimator
				values[name] = append(values[name], math.Log(value))
			}
		}
	}
	return values
}

func sameMean(a, b []float64) bool {
	first, firstError := meanAndError(a)
	second, secondError := meanAndError(b)
	return math.Abs(first-second) <= 4*math.Hypot(firstError, secondError)+1e-12
}

// distances returns how far each value is from the mean. Their own mean is a spread
// that heavy tails disturb little.
func distances(values []float64) []float64 {
	mean, list := stat.Mean(values, nil), slices.Clone(values)
	for k, value := range values {
		list[k] = math.Abs(value - mean)
	}
	return list
}

func TestSteepPowerLawsAtABillionFeatures(t *testing.T) {
	for _, exponent := range []float64{2, 4, 6} {
		cell := linearCell(100, 1e9, spec("power-law", "exponent", exponent), spec("identity"))
		cell.Noise, cell.Normalize = 0, "signal"
		b := newBench(t, cell, named(0, "min-norm")...)
		mean, standardError := meanAndError(b.sample(8, riskOf)[0])
		if limit := b.theory().Limits[0].Risk; b.SamplerName() != population.Steps || !(math.Abs(mean-limit) < 4*standardError+0.05*limit) {
			t.Errorf("exponent %v under %s: the risk is %v ± %v, and its limit %v", exponent, b.SamplerName(), mean, standardError, limit)
		}
	}
}
