package theory_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/integrate/quad"

	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/test/check"
	"github.com/ridgeless/ridgeless/sweep/theory"
)

// wantDigits compares with a value that is rounded to so many decimals.
func wantDigits(t *testing.T, what string, got, want float64, decimals int) {
	t.Helper()
	if !(math.Abs(got-want) <= 0.5*math.Pow10(-decimals)) {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

// white returns the spectrum of I, with a signal of some squared length.
func white(d int, signal float64) covariance.Spectrum {
	return covariance.Spectrum{{Value: 1, Count: float64(d), Signal: signal}}
}

func powerLaw(t testing.TB, d int, exponent float64) covariance.Spectrum {
	sigma, err := covariance.Spec{Kind: "power-law", Parameters: map[string]float64{"exponent": exponent}}.Covariance(check.Scope(t), d)
	check.OK(t, err)
	return sigma.Spectrum(d)
}

// The values of these two tests come from a separate solver in NumPy, which was checked against simulations.
func TestErrorRatesOfFourLosses(t *testing.T) {
	const n, d = 300, 600
	for name, c := range map[string]struct {
		problem theory.Classification
		want    [4]float64
	}{
		"sign":    {theory.Teacher{N: n, Sigma: white(d, 1), Signal: 4}.Classification(), [4]float64{0.3328, 0.3224, 0.3282, 0.3288}},
		"flipped": {theory.Teacher{N: n, Sigma: white(d, 1), Signal: 4, Flip: 0.1}.Classification(), [4]float64{0.3768, 0.3627, 0.3625, 0.3739}},
		"logit":   {theory.Teacher{N: n, Sigma: white(d, 1), Signal: 4, Logit: true}.Classification(), [4]float64{0.3846, 0.3701, 0.3706, 0.3812}},
		"mixture": {theory.Mixture{N: n, Center: white(d, 4)}.Classification(), [4]float64{0.1066, 0.0607, 0.0702, 0.0823}},
	} {
		p := c.problem
		for k, got := range []theory.Classifier{p.Fit(theory.Squared, 0.1), p.Fit(theory.Logistic, 0.1), p.Fit(theory.Hinge, 2), p.Fit(theory.Hinge, 0)} {
			wantDigits(t, fmt.Sprint(name, ", loss ", k), got.Risk, c.want[k], 4)
		}
	}
}

func TestLogisticRegressionInflatesItsWeights(t *testing.T) {
	logit := func(d int, signal float64) theory.Classification {
		return theory.Teacher{N: 1000, Sigma: white(d, 1), Signal: signal, Logit: true}.Classification()
	}
	for d, want := range map[int][2]float64{100: {1.1678, 0.9605}, 200: {1.4994, 3.0269}} {
		got := logit(d, 5).Fit(theory.Logistic, 0)
		wantDigits(t, "the overlap", got.Overlap, want[0], 4)
		wantDigits(t, "V", got.Leverage, want[1], 4)
	}
	wantDigits(t, "the threshold", logit(100, 5).Threshold(), 0.3256, 4)
	check.Number(t, "the threshold of coin flips", logit(100, 0).Threshold(), 0.5, 1e-9)
	check.Number(t, "the threshold with half flipped", theory.Mixture{N: 9, Center: white(9, 4), Flip: 0.5}.Classification().Threshold(), 0.5, 1e-9)
	for d, separable := range map[int]bool{325: false, 326: true} {
		p := logit(d, 5)
		hasMargin, hasMinimum := !math.IsNaN(p.Fit(theory.Hinge, 0).Risk), !math.IsNaN(p.Fit(theory.Logistic, 0).Risk)
		if p.Separable() != separable || hasMargin != separable || hasMinimum == separable {
			t.Errorf("at d = %d: separable %v, a hard margin %v, a logistic minimum %v", d, p.Separable(), hasMargin, hasMinimum)
		}
	}
}

func TestScoresAreTheMeansOverANewSample(t *testing.T) {
	const p, m, q, flip = 5.0, 3.0, 7.0, 0.1
	mean := func(f func(z float64) float64) float64 {
		return quad.Fixed(func(z float64) float64 { return f(z) * math.Exp(-z*z/2) / math.Sqrt(2*math.Pi) }, -9, 9, 200, nil, 0)
	}
	loss := func(chance, score float64) float64 {
		chance = flip + (1-2*flip)*chance
		return chance*math.Log1p(math.Exp(-score)) + (1-chance)*math.Log1p(math.Exp(score))
	}
	got := theory.Teacher{N: 1, Sigma: white(1, 1), Signal: p, Logit: true, Flip: flip}.Classification().Score(m/p, q)
	want := mean(func(u float64) float64 {
		return mean(func(z float64) float64 {
			return loss(1/(1+math.Exp(-math.Sqrt(p)*u)), m/math.Sqrt(p)*u+math.Sqrt(q-m*m/p)*z)
		})
	})
	check.Close(t, "teacher", []float64{got.LogLoss, got.Risk, got.Overlap}, []float64{want, math.Acos(m/math.Sqrt(p*q)) / math.Pi, m / p}, 1e-8)
	got = theory.Mixture{N: 1, Center: white(1, p), Flip: flip}.Classification().Score(m/p, q)
	want = mean(func(z float64) float64 { return loss(1, m+math.Sqrt(q)*z) })
	check.Close(t, "mixture", []float64{got.LogLoss, got.Risk}, []float64{want, theory.NormalTail(m / math.Sqrt(q))}, 1e-9)
}

func logUniform(r *rand.Rand, low, high float64) float64 {
	return low * math.Pow(high/low, r.Float64())
}

// randomSpectrum has three steps of any sizes, in any unit.
func randomSpectrum(r *rand.Rand, d float64) (sp covariance.Spectrum) {
	value := logUniform(r, 1e-3, 1e3)
	for range 3 {
		sp = append(sp, covariance.Line{Value: value, Count: math.Ceil(d * logUniform(r, 1e-3, 1)), Signal: value * logUniform(r, 1e-4, 10)})
		value /= logUniform(r, 1, 100)
	}
	return sp
}

// randomProblem returns it as a function of n.
func randomProblem(r *rand.Rand, sp covariance.Spectrum) (name string, at func(n int) theory.Classification) {
	flip := []float64{0, 0, 0.01, 0.2, 0.45, 0.8}[r.IntN(6)]
	signal, kind := logUniform(r, 0.01, 1000), r.IntN(3)
	return fmt.Sprintf("kind %d, flip %v, signal %v, %v", kind, flip, signal, sp), func(n int) theory.Classification {
		if kind == 0 {
			return theory.Mixture{N: n, Center: sp, Flip: flip}.Classification()
		}
		return theory.Teacher{N: n, Sigma: sp, Signal: signal, Logit: kind == 1, Flip: flip}.Classification()
	}
}

const propertyCases = 240

func TestEveryPositivePenaltyHasALimit(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range propertyCases {
		sp := randomSpectrum(r, 1000*logUniform(r, 0.01, 1e4))
		name, at := randomProblem(r, sp)
		problem, loss, lambda := at(1000), theory.Loss(1+r.IntN(2)), sp[0].Value*logUniform(r, 1e-14, 1e8)
		// No minimiser has a larger objective than w = 0.
		if w := problem.Fit(loss, lambda); !(lambda*w.Norm*w.Norm/2 <= 1 && w.Risk >= 0 && w.TrainError <= 0.5+1e-9) {
			t.Errorf("%s, loss %d, λ = %v: %+v", name, loss, lambda, w)
		}
	}
}

func TestTheEndsOfThePathAreTheAverageAndTheUnpenalizedFit(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range propertyCases / 10 {
		sp := randomSpectrum(r, 1000*logUniform(r, 0.01, 100))
		name, at := randomProblem(r, sp)
		problem := at(1000)
		for _, loss := range []theory.Loss{theory.Squared, theory.Logistic, theory.Hinge} {
			check.Number(t, name+": a huge λ", problem.Fit(loss, 1e13*sp[0].Value).Margin, problem.Average().Margin, 1e-6)
		}
		loss := theory.Logistic
		if problem.Separable() {
			loss = theory.Hinge
		}
		got, want := problem.Fit(loss, 1e-16*sp[2].Value), problem.Fit(loss, 0)
		check.Close(t, name+": a tiny λ", []float64{got.Margin / want.Margin, got.Norm / want.Norm}, []float64{1, 1}, 1e-5)
	}
}

// From either side, the weights grow without bound, and turn to the same direction.
func TestLimitsMeetAtTheThresholdOfSeparability(t *testing.T) {
	const d = 1e9
	r := rand.New(rand.NewPCG(5, 6))
	for range propertyCases / 20 {
		sp := randomSpectrum(r, d)
		name, at := randomProblem(r, sp)
		threshold := at(1).Threshold()
		if threshold < 1e-3 {
			continue
		}
		n := sp.Sum(func(float64) float64 { return 1 }) / threshold
		logistic, hard := at(int(n*(1+1e-6))+1).Fit(theory.Logistic, 0), at(int(n*(1-1e-6))).Fit(theory.Hinge, 0)
		check.Number(t, name, logistic.Margin, hard.Margin, 1e-2)
	}
}

func TestAWideHardMarginIsMinNorm(t *testing.T) {
	problem := theory.Teacher{N: 1000, Sigma: powerLaw(t, 1e9, 0.3), Signal: 4, Logit: true}.Classification()
	got, want := problem.Fit(theory.Hinge, 0), problem.Fit(theory.Squared, 0)
	check.Close(t, "ratios", []float64{got.Margin / want.Margin, got.Norm / want.Norm, got.Kappa / want.Kappa}, []float64{1, 1, 1}, 1e-6)
}

func TestBestPenaltyBeatsItsNeighbours(t *testing.T) {
	problem := theory.Teacher{N: 200, Sigma: powerLaw(t, 400, 1), Signal: 4, Flip: 0.1}.Classification()
	best := problem.BestPenalty(theory.Logistic, false)
	for _, factor := range []float64{0.01, 0.98, 1.02, 100} {
		if !(problem.Fit(theory.Logistic, best).Risk < problem.Fit(theory.Logistic, factor*best).Risk) {
			t.Errorf("λ = %v does not beat %v times itself", best, factor)
		}
	}
}

// One operation is a curve of 200 limits.
func BenchmarkCurve(b *testing.B) {
	sigma := powerLaw(b, 1e9, 1.2)
	logit := theory.Teacher{N: 1000, Sigma: sigma, Signal: 4, Logit: true, Flip: 0.05}.Classification()
	sign := theory.Teacher{N: 1000, Sigma: sigma, Signal: 4}.Classification()
	linear := theory.Linear{N: 1000, Scale: 1, Noise: 0.25, Sigma: sigma}
	for name, limit := range map[string]func(lambda float64) float64{
		"logistic": func(lambda float64) float64 { return logit.Fit(theory.Logistic, lambda).Risk },
		"hinge":    func(lambda float64) float64 { return sign.Fit(theory.Hinge, lambda).Risk },
		"huber":    func(lambda float64) float64 { return linear.Huber(lambda, 1, 3).Excess },
		"lasso": func(lambda float64) float64 {
			return theory.Sparse{Linear: linear, Fraction: 0.1}.Lasso(lambda, 1).Excess
		},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				for k := range 200 {
					if math.IsNaN(limit(math.Pow(10, float64(k)/20-9))) {
						b.Fatal("no limit at point", k)
					}
				}
			}
		})
	}
}
