package population

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/test/check"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/sweep/theory"
)

// spec takes the parameters as pairs of a name and a number.
func spec(kind string, parameters ...any) covariance.Spec {
	s := covariance.Spec{Kind: kind, Parameters: map[string]float64{}}
	for k := 0; k < len(parameters); k += 2 {
		s.Parameters[parameters[k].(string)] = parameters[k+1].(float64)
	}
	return s
}

// samplerOf returns the sampler of n Gaussian rows, and their Σ and Φ.
func samplerOf(t *testing.T, n, d int, sigma, phi covariance.Spec, needs Needs) (Sampler, covariance.Pair) {
	s, rows, pair := check.Scope(t), Rows{Design: "gaussian", Covariance: sigma}, covariance.Pair{D: d}
	var err error
	pair.Sigma, needs.Test, err = rows.Covariances(s, d)
	check.OK(t, err)
	pair.Phi, err = phi.Prior(s, d, pair.Sigma)
	check.OK(t, err)
	return rows.NewSampler(n, pair, needs), pair
}

// steppedLimits returns the limits of the spectrum that a sampler stands for, column by column.
func steppedLimits(sm Sampler, d int) theory.Linear {
	limits := theory.Linear{N: sm.N, D: d, Scale: 1, Noise: 1}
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
			sm, pair := samplerOf(t, n, d, c.sigma, c.phi, Needs{Scheme: Steps})
			if sm.Name != Steps || sm.D > c.columns*n {
				t.Errorf("%s: the sampler %s draws %d columns", name, sm.Name, sm.D)
				continue
			}
			sigma, product, err := pair.Spectra(check.Scope(t))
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
		sm, pair := samplerOf(t, n, d, sigma, spec("identity"), Needs{Inverse: true})
		inverse := func(t float64) float64 { return 1 / t }
		if sm.Name != Steps || sm.D > 50*n {
			t.Errorf("%v: the sampler %s draws %d columns", sigma, sm.Name, sm.D)
			continue
		}
		check.Number(t, "tr Σ⁻¹", steppedLimits(sm, d).Sigma.Sum(inverse)/pair.Sigma.Spectrum(d).Sum(inverse), 1, 1e-5)
	}
}

// Stored trials depend on the groups.
func TestStepsAreFixed(t *testing.T) {
	for _, c := range []struct {
		scheme string
		d      int
		sizes  string
	}{
		{"steps", 1e6, "[202 195 594 3666 995343]"},
		{"steps-2", 400, "[16 150 137 58 23 10 4 2]"},
		{"steps-2-leading", 400, "[43 133 131 61 24 8]"},
	} {
		sm, _ := samplerOf(t, 100, c.d, spec("power-law", "exponent", 1.0), spec("identity"), Needs{Scheme: c.scheme})
		if got := fmt.Sprint(lists.Map(sm.groups, func(g group) int { return g.Count })); got != c.sizes {
			t.Errorf("the groups of %s have the sizes %s", c.scheme, got)
		}
	}
}

// The penalties lie between those that certify the steps, up to far above the largest eigenvalue.
func TestFineStepsKeepTheLimitsAtAnyD(t *testing.T) {
	flat, powerLaw := spec("identity"), func(exponent float64) covariance.Spec { return spec("power-law", "exponent", exponent) }
	for _, specs := range [][2]covariance.Spec{
		{spec("exponential"), flat}, {spec("ar1", "rho", 0.9), spec("inverse")}, {powerLaw(2), spec("power", "exponent", 0.5)},
		{powerLaw(1), spec("exponential")}, {flat, powerLaw(1.5)}, {spec("exponential"), spec("eigen", "last", 30.0)},
	} {
		for _, size := range [][2]int{{3, 300}, {300, 302}, {300, 330}, {300, 1200}, {50, 20_000}} {
			n, d := size[0], size[1]
			sm, pair := samplerOf(t, n, d, specs[0], specs[1], Needs{Scheme: "steps-2"})
			sigma, product, err := pair.Spectra(check.Scope(t))
			check.OK(t, err)
			name := fmt.Sprintf("%v, %d × %d, under %s", specs, n, d, sm.Key)
			if sm.Key != "steps-2" || !slices.ContainsFunc(sm.groups, func(g group) bool { return !g.varied }) {
				t.Errorf("%s: there are no groups", name)
				continue
			}
			want, got := theory.Linear{N: n, D: d, Scale: 1, Noise: 1, Sigma: sigma, Product: product}, steppedLimits(sm, d)
			for lambda := 1e-7; lambda < 100; lambda *= 7 {
				for _, limit := range []func(theory.Linear, float64) theory.Excess{theory.Linear.Ridge, theory.Linear.Optimal} {
					check.Number(t, name, limit(got, lambda).Total(), limit(want, lambda).Total(), 1e-5)
				}
			}
			check.Number(t, name+": tr Σ⁻¹", got.Sigma.Sum(reciprocal), sigma.Sum(reciprocal), 1e-5)
		}
	}
}

func TestNormsAreKeptUnlessTheyMultiplyTheWork(t *testing.T) {
	const n = 50
	for _, c := range []struct {
		d        int
		exponent float64
		lacks    bool
	}{{1e9, 0.5, false}, {32 * n, 6, false}, {1e9, 6, true}} {
		sm, _ := samplerOf(t, n, c.d, spec("power-law", "exponent", c.exponent), spec("identity"), Needs{Norms: true})
		if sm.LacksNorms() != c.lacks || sm.KeepsNorms() == c.lacks || sm.D > 32*n {
			t.Errorf("%+v: the scheme %s draws %d columns", c, sm.Key, sm.D)
		}
	}
}
