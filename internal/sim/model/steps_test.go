package model

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/test/check"
	"github.com/ridgeless/ridgeless/sweep/theory"
)

func samplerOf(b bench) sampler {
	if m, ok := b.Model.(*mixture); ok {
		return m.sampler
	}
	return b.Model.(*linear).sampler
}

// steppedLimits returns the limits of the spectrum that a sampler stands for, column by column.
func steppedLimits(sm sampler, d int) theory.Linear {
	limits := theory.Linear{N: sm.n, D: d, Scale: 1, Noise: 1}
	profile, _ := sm.Profile()
	for j := range sm.D {
		g := sm.groups[sm.find(j)]
		count, t, phi := float64(g.Count)/float64(g.columns), profile.Sigma(j), profile.Phi(j)
		limits.Sigma = append(limits.Sigma, covariance.Line{Value: t, Count: count, Signal: count * phi})
		limits.Product = append(limits.Product, covariance.Line{Value: t * phi, Count: count, Signal: count})
	}
	return limits
}

func TestStepsKeepTheLimitsInFewColumns(t *testing.T) {
	const n = 200
	flat, powerLaw := spec("identity"), func(exponent float64) covariance.Spec { return spec("power-law", "exponent", exponent) }
	for _, c := range []struct {
		sigma, phi covariance.Spec
		columns    int // at most, over n
	}{
		{spec("exponential"), flat, 10},
		{spec("ar1", "rho", 0.5), flat, 10},
		{spec("ar1", "rho", 0.99), spec("inverse"), 10},
		{spec("ar1", "rho", -0.9), spec("eigen", "first", 3.0, "last", 300.0), 10},
		{powerLaw(0.5), flat, 10},
		{powerLaw(1), flat, 10},
		{powerLaw(2), spec("power", "exponent", 0.5), 10},
		{powerLaw(4), spec("eigen", "last", 5.0), 10},
		{powerLaw(6), flat, 10},
		{powerLaw(1), spec("power", "exponent", -0.5), 15},
		{powerLaw(1), spec("exponential"), 25},
		{flat, powerLaw(1.5), 10},
		{spec("spiked", "spikes", 10.0, "strength", 1e8), spec("exponential"), 10},
	} {
		for _, d := range []int{200 * n, 1e9} {
			name := fmt.Sprintf("%v, %v, d = %d", c.sigma, c.phi, d)
			b := newBench(t, linearCell(n, d, c.sigma, c.phi))
			sm := samplerOf(b)
			if sm.name != Steps || sm.D > c.columns*n {
				t.Errorf("%s: the sampler %s draws %d columns", name, sm.name, sm.D)
				continue
			}
			sigma, product, err := b.Model.(*linear).pair.Spectra(b.s)
			check.OK(t, err)
			want, got := theory.Linear{N: n, D: d, Scale: 1, Noise: 1, Sigma: sigma, Product: product}, steppedLimits(sm, d)
			for _, lambda := range []float64{0, 1e-8, 1e-2} {
				for _, limit := range []func(theory.Linear, float64) theory.Excess{theory.Linear.Ridge, theory.Linear.Optimal} {
					if a, b := limit(got, lambda).Total(), limit(want, lambda).Total(); !(math.Abs(a-b) <= 1e-5*b) {
						t.Errorf("%s, λ = %v: the limit is %v, want %v", name, lambda, a, b)
					}
				}
			}
		}
	}
}

func TestStepsOfAMixtureKeepItsMargins(t *testing.T) {
	const n, d = 200, 1_000_000_000
	for _, sigma := range []covariance.Spec{spec("exponential"), spec("ar1", "rho", 0.9), spec("power-law", "exponent", 1.0), spec("power-law", "exponent", 3.0)} {
		b := newBench(t, mixtureCell(n, d, sigma, "random", 1))
		sm, inverse := samplerOf(b), func(t float64) float64 { return 1 / t }
		if sm.name != Steps || sm.D > 50*n {
			t.Errorf("%v: the sampler %s draws %d columns", sigma, sm.name, sm.D)
			continue
		}
		check.Number(t, "tr Σ⁻¹", steppedLimits(sm, d).Sigma.Sum(inverse)/b.Model.(*mixture).pair.Sigma.Spectrum(d).Sum(inverse), 1, 1e-5)
	}
}

func TestStepsAgreeWithDirectInMeanAndSpread(t *testing.T) {
	const n, d = 5, 240
	repeats := 300
	if testing.Short() {
		repeats = 50
	}
	regression := func(sigma, phi covariance.Spec, risk string) testCell {
		cell := linearCell(n, d, sigma, phi)
		cell.Risk, cell.Normalize = risk, "signal"
		return cell
	}
	zigzag := covariance.Given(check.Entries(d, 1, func(i, _ int) float64 { return 1 / float64(1+i*7%d) }))
	powerLaw, ar1 := spec("power-law", "exponent", 1.2), spec("ar1", "rho", 0.8)
	for _, cell := range []testCell{
		regression(spec("exponential"), spec("identity"), expected),
		regression(ar1, spec("inverse"), expected),
		regression(zigzag, spec("identity"), expected),
		regression(powerLaw, spec("power", "exponent", -0.5), conditional),
		regression(ar1, spec("eigen", "last", 20.0), realized),
		regression(spec("identity"), powerLaw, realized),
		mixtureCell(n, d, ar1, "top", 6),
		mixtureCell(n, d, spec("exponential"), "bottom", 2),
		mixtureCell(n, 4*d, spec("exponential"), "random", 2),
	} {
		methods := named(0.3, "min-norm", "optimal", "ridge")
		if cell.Model == Mixture {
			methods = named(0.3, "min-norm", "lda", "bayes")
		}
		stepped := newBench(t, cell, methods...)
		cell.Sampler = Direct
		first, second := stepped.sample(repeats, risk), newBench(t, cell, methods...).sample(repeats, risk)
		for k, m := range methods {
			name := fmt.Sprintf("%s, %v, %v, %s under %s", cell.Model, cell.Covariance, cell.Prior, m.Estimator, stepped.Sampler())
			if stepped.Sampler() != Steps || !sameMean(first[k], second[k]) || !sameMean(distances(first[k]), distances(second[k])) {
				t.Errorf("%s: the means are %v and %v, and the deviations %v and %v", name,
					stat.Mean(first[k], nil), stat.Mean(second[k], nil), stat.StdDev(first[k], nil), stat.StdDev(second[k], nil))
			}
		}
	}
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
		mean, standardError := meanAndError(b.sample(8, risk)[0])
		if limit := b.theory().Limits[0].Risk; b.Sampler() != Steps || !(math.Abs(mean-limit) < 4*standardError+0.05*limit) {
			t.Errorf("exponent %v under %s: the risk is %v ± %v, and its limit %v", exponent, b.Sampler(), mean, standardError, limit)
		}
	}
}

// Stored trials depend on the groups.
func TestStepsAreFixed(t *testing.T) {
	var counts []int
	for _, g := range samplerOf(newBench(t, linearCell(100, 1e6, spec("power-law", "exponent", 1.0), spec("identity")))).groups {
		counts = append(counts, g.Count)
	}
	if got := fmt.Sprint(counts); got != "[202 195 594 3666 995343]" {
		t.Errorf("the groups have the sizes %s", got)
	}
}
