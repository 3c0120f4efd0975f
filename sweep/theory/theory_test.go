package theory_test

import (
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/test/check"
	"github.com/ridgeless/ridgeless/sweep/theory"
)

func linear(t *testing.T, n int, pair covariance.Pair) theory.Linear {
	sigma, product, err := pair.Spectra(check.Scope(t))
	check.OK(t, err)
	return theory.Linear{N: n, D: pair.D, Scale: 3 / float64(pair.D), Noise: 0.5, Sigma: sigma, Product: product}
}

func TestClosedForms(t *testing.T) {
	for _, d := range []int{101, 300, 1e13} {
		gamma, l := float64(d)/100, linear(t, 100, covariance.Pair{D: d})
		for name, got := range map[string]theory.Excess{"min-norm": l.Ridge(0), "optimal": l.Optimal(0.7), "min-variance": l.MinVariance()} {
			check.Number(t, name+", bias", got.Bias, 3*(1-1/gamma), 1e-10)
			check.Number(t, name+", variance", got.Variance, 0.5/(gamma-1), 1e-10)
		}
	}
	halves := covariance.Steps(covariance.Step{Count: 100, Value: 1}, covariance.Step{Count: 100, Value: 0.01})
	l := linear(t, 100, covariance.Pair{D: 200, Sigma: halves})
	check.Number(t, "variance of two halves", l.Ridge(0).Variance, 0.25*(10+0.1), 1e-12)
	best := theory.BestPenalty(l.Sigma, l.N, false, func(lambda float64) float64 { return l.Ridge(lambda).Total() })
	check.Number(t, "best λ", best, 0.5/3*2, 1e-6)
}

func TestMinimize(t *testing.T) {
	grid := append(floats.LogSpan(make([]float64, 25), 1e-3, 1e3), 0, math.Inf(1))
	for want, risk := range map[float64]func(float64) float64{
		0:           func(x float64) float64 { return x },
		math.Sqrt2:  func(x float64) float64 { return x + 2/x },
		math.Inf(1): func(x float64) float64 { return 1 / x },
	} {
		if got := theory.Minimize(grid, theory.Each(risk)).Penalty; got != want && !(math.Abs(got/want-1) < 1e-9) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestTailsAreThoseOfTheListedEigenvalues(t *testing.T) {
	const d = 60_000
	for _, spec := range []covariance.Spec{
		{Kind: "power-law", Parameters: map[string]float64{"exponent": 2}},
		{Kind: "power-law", Parameters: map[string]float64{"exponent": 6}},
		{Kind: "spiked", Parameters: map[string]float64{"spikes": 50, "strength": 1, "floor": 0.001}},
		{Kind: "exponential"},
	} {
		sigma, err := spec.Covariance(check.Scope(t), d)
		check.OK(t, err)
		values, sums, squares := make([]float64, d), make([]float64, d+1), make([]float64, d+1)
		for k := d - 1; k >= 0; k-- {
			values[k], _ = sigma.Eigenpair(d, k)
			sums[k], squares[k] = sums[k+1]+values[k], squares[k+1]+values[k]*values[k]
		}
		tails := theory.NewTails(sigma, d)
		for _, k := range []int{0, 7, 50, 20_001, d - 1} {
			tail := tails.At(k)
			check.Number(t, fmt.Sprint(spec, ", r_", k), tail.Rank(), sums[k]/values[k], 1e-10)
			check.Number(t, fmt.Sprint(spec, ", squares from ", k), tail.Squares, squares[k], 1e-10)
		}
		plain, squared := theory.EffectiveRanks(sigma.Spectrum(d))
		check.Close(t, "effective ranks", []float64{plain, squared}, []float64{sums[0] / values[0], squares[0] / (values[0] * values[0])}, 1e-10)
		for _, n := range []int{20, 2500, 40_000} {
			for _, lambda := range []float64{0, 1e-8, 0.3} {
				want := d + 1
				for k := d - 1; k >= 0; k-- {
					if sums[k]+float64(n)*lambda >= 2*float64(n)*values[k] {
						want = k
					}
				}
				if got := tails.KStar(n, lambda); got != want {
					t.Errorf("%v, n = %d, λ = %v: k* = %d, want %d", spec, n, lambda, got, want)
				}
			}
		}
	}
}

func TestDiagnosticsOfTwoSpikes(t *testing.T) {
	sigma := covariance.Steps(covariance.Step{Count: 2, Value: 50}, covariance.Step{Count: 100, Value: 1})
	theta := make([]float64, 102)
	theta[0], theta[101] = 1, 2 // ‖θ‖² = 5 and θᵀΣθ = 54
	m := theory.Mixture{N: 10, D: 102, Sigma: sigma, Center: sigma.Along(check.Scope(t), theta)}
	got, log := m.Diagnose(0.5, math.Exp(-3)), math.Log(10)
	check.Number(t, "k*", float64(got.KStar), 2, 0)
	check.Number(t, "exponent", got.Exponent, 25/(54*3+5100/10.0+5001*3/10.0), 1e-14)
	check.Number(t, "alignment", got.Alignment, 54/5.0/10.5, 1e-14)
	check.Close(t, "ratios", got.Proliferation[:], []float64{2 * log * log / 10, log / 10, math.Sqrt(54*3*log) / 10}, 1e-14)
	check.Number(t, "minimax exponent", theory.MinimaxExponent(m.Center, 10, math.Sqrt(5)), 0.01/(0.1+2.04/10), 1e-14)
	check.Number(t, "ridge at a large λ", m.Classification().Fit(theory.Squared, 1e12).Margin, m.Classification().Average().Margin, 1e-9)
}

func ExampleMixture() {
	const n, d = 200, 4000
	sigma := covariance.Steps(covariance.Step{Count: 50, Value: 1}, covariance.Step{Count: d - 50, Value: 0.01})
	center := covariance.Spectrum{{Value: 1, Count: 50}, {Value: 0.01, Count: d - 50, Signal: 0.4 * 0.4}}
	m := theory.Mixture{N: n, D: d, Sigma: sigma, Center: center}
	minNorm, average := m.Classification().Fit(theory.Squared, 0), m.Classification().Average()
	fmt.Printf("min-norm %.2f, average %.2f, k* = %d\n", theory.NormalTail(minNorm.Margin), theory.NormalTail(average.Margin), m.Diagnose(0, 0.05).KStar)
	// Output: min-norm 0.11, average 0.38, k* = 50
}
