package theory_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/ridgeless/ridgeless/internal/test/check"
	"github.com/ridgeless/ridgeless/sweep/theory"
)

func wantEstimate(t *testing.T, what string, got, want theory.Estimate, tolerance float64) {
	t.Helper()
	check.Number(t, what+", excess", got.Excess, want.Excess, tolerance)
	check.Number(t, what+", norm", got.Norm, want.Norm, tolerance)
	check.Close(t, what+", training error", []float64{got.TrainError, want.Excess}, []float64{want.TrainError, want.Excess}, tolerance)
}

func TestLassoAlongItsPath(t *testing.T) {
	model := theory.Sparse{Linear: theory.Linear{N: 200, Scale: 1, Noise: 0.25, Sigma: white(400, 1)}, Fraction: 0.05, Fixed: true}
	for lambda, want := range map[float64][2]float64{0.01: {0.5319, 157.5}, 0.05: {0.4309, 63.5}, 0.2: {1.0107, 12.2}} {
		got := model.Lasso(lambda, 1)
		wantDigits(t, "the risk", 0.25+got.Excess, want[0], 4)
		wantDigits(t, "the number of weights", got.Nonzeros, want[1], 1)
	}
	best := model.BestPenalty(1)
	for _, factor := range []float64{0.99, 1.01} {
		if !(model.Lasso(best, 1).Excess < model.Lasso(factor*best, 1).Excess) {
			t.Errorf("λ = %v does not beat %v times itself", best, factor)
		}
	}
}

func TestExactRecoveryEndsAtTheBoundOfDonohoAndTanner(t *testing.T) {
	const n = 100_000
	for _, fixed := range []bool{false, true} {
		model := theory.Sparse{Linear: theory.Linear{N: n, Scale: 1, Sigma: white(2*n, 1)}, Fixed: fixed}
		model.Fraction = 0.38565 / 2
		if got := model.Lasso(0, 1); got.Recovered != 1 || got.Excess != 0 || math.Round(got.Nonzeros) != 38565 {
			t.Errorf("below the bound: %+v", got)
		}
		model.Fraction = 0.38575 / 2
		if got := model.Lasso(0, 1); got.Recovered != 0 || !(got.Excess > 0) || math.Round(got.Nonzeros) != n {
			t.Errorf("above the bound: %+v", got)
		}
	}
}

func TestHuberAndTheElasticNetEndInRidge(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 8))
	for k := range propertyCases / 5 {
		model := theory.Linear{N: 1000, Scale: 1, Noise: logUniform(r, 1e-3, 10), Sigma: randomSpectrum(r, 1000*logUniform(r, 0.01, 1e4))}
		lambda := float64(min(k%5, 1)) * model.Sigma[0].Value * logUniform(r, 1e-10, 1e6)
		name, want := fmt.Sprint(model, lambda), model.RidgeEstimate(lambda)
		wantEstimate(t, "Huber, "+name, model.Huber(lambda, 1e12, 5), want, 1e-6)
		wantEstimate(t, "elastic net, "+name, theory.Sparse{Linear: model, Fraction: 0.3, Fixed: k%2 == 0}.Lasso(lambda, 0).Estimate, want, 1e-6)
	}
}

func TestHuberAndTheLassoAlwaysHaveALimit(t *testing.T) {
	r := rand.New(rand.NewPCG(9, 10))
	for k := range propertyCases {
		model := theory.Linear{N: 1000, Scale: 1, Sigma: randomSpectrum(r, 1000*logUniform(r, 0.01, 1e4))}
		model.Noise = float64(min(r.IntN(4), 1)) * logUniform(r, 1e-6, 100)
		lambda := float64(min(r.IntN(5), 1)) * model.Sigma[0].Value * logUniform(r, 1e-12, 1e6)
		sparse := theory.Sparse{Linear: model, Fraction: logUniform(r, 1e-3, 1), Fixed: k%2 == 0}
		ratio, threshold, tails := min(2*r.Float64(), 1), logUniform(r, 1e-4, 100), []float64{0, 2.1, 3, 50}[k%4]
		if got := sparse.Lasso(lambda, ratio); !(got.Excess >= 0 && got.Norm >= 0 && (ratio < 1 || got.Nonzeros < 1000.001)) {
			t.Errorf("%+v, λ = %v, ρ = %v: %+v", sparse, lambda, ratio, got)
		}
		if got := model.Huber(lambda, threshold, tails); !(got.Excess >= 0 && got.Norm >= 0) {
			t.Errorf("%+v, λ = %v, threshold %v, tails %v: %+v", model, lambda, threshold, tails, got)
		}
	}
}

// With few features, the excess of the median's regression is d/n over (2·density at 0)².
func TestATinyThresholdGivesTheVarianceOfTheMedian(t *testing.T) {
	model := theory.Linear{N: 1e9, Scale: 1, Noise: 1, Sigma: white(10, 1)}
	check.Number(t, "Gaussian noise", model.Huber(0, 1e-7, 0).Excess, 1e-8*math.Pi/2, 1e-6)
	check.Number(t, "three degrees of freedom", model.Huber(0, 1e-7, 3).Excess, 1e-8*math.Pi*math.Pi/16, 1e-6)
}
