package model

import (
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/internal/fit/margin"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/sim/risk"
	"github.com/ridgeless/ridgeless/internal/test/check"
)

// The table holds means of 40 draws to three places, made with NumPy.
func TestTableOfClassifiers(t *testing.T) {
	if testing.Short() {
		t.Skip("draws 50 data sets of 200 × 4000")
	}
	const repeats, theirs = 10, 40
	spiked, powerLaw := spec("spiked", "spikes", 50.0, "strength", 1.0, "floor", 0.01), spec("power-law", "exponent", 2.0)
	for _, row := range []struct {
		sigma     covariance.Spec
		direction string
		norm      float64
		risks     [4]float64
	}{
		{spec("identity"), "top", 2.5, [4]float64{0.117, 0.116, 0.111, 0.111}},
		{spiked, "top", 1.5, [4]float64{0.102, 0.082, 0.077, 0.318}},
		{spiked, "bottom", 0.4, [4]float64{0.109, 0.297, 0.376, 0.004}},
		{powerLaw, "top", 1.5, [4]float64{0.172, 0.067, 0.067, 0.316}},
		{powerLaw, "bottom", 0.02, [4]float64{0, 0.493, 0.495, 0}},
	} {
		b := newBench(t, mixtureCell(200, 4000, row.sigma, row.direction, row.norm), named(1, "min-norm", "ridge", "average", "lda")...)
		limits := b.theory().Limits
		for k, risks := range b.sample(repeats, riskOf) {
			mean, se := meanAndError(risks)
			if math.Abs(mean-row.risks[k]) > 3.5*se*math.Sqrt(1+float64(repeats)/theirs)+0.0005 || math.Abs(limits[k].Risk-row.risks[k]) > 0.01 {
				t.Errorf("%v, %s, %s: risk %.4f ± %.4f and limit %.4f, want %v", row.sigma, row.direction, b.methods[k].Estimator, mean, se, limits[k].Risk, row.risks[k])
			}
		}
	}
}

func TestRiskIsTheErrorRateOnATestSet(t *testing.T) {
	const tests, d = 200_000, 6
	random := rand.New(rand.NewPCG(1, 2))
	for design, draw := range map[string]func() float64{
		"gaussian":   random.NormFloat64,
		"rademacher": func() float64 { return float64(2*random.IntN(2) - 1) },
		"uniform":    func() float64 { return (random.Float64() - 0.5) * math.Sqrt(12) },
	} {
		cell := mixtureCell(20, d, spec("ar1", "rho", 0.6), "random", 1)
		cell.Design = design
		b := newBench(t, cell, named(0.1, "ridge")...)
		data, got := b.data(), b.trial(0)[0]
		w, wrong := check.Ridge(data["X"], data["y"], nil, 2), 0.0
		for i := range tests {
			label, noise, score := float64(1-2*(i%2)), draw(), 0.0
			for j := range d {
				score += w.At(j, 0) * (label*data["w"].At(j, 0) + noise)
				noise = 0.6*noise + 0.8*draw()
			}
			if score*label < 0 {
				wrong += 1.0 / tests
			}
		}
		variance := wrong * (1 - wrong) / tests
		if design != "gaussian" {
			check.Number(t, "standard error", got.RiskSE, math.Sqrt(wrong*(1-wrong)/float64(risk.TestSamples(d))), 0.05)
			variance += got.RiskSE * got.RiskSE
		}
		if !(math.Abs(got.Risk-wrong) < 4*math.Sqrt(variance)) {
			t.Errorf("%s: risk %v, but the error rate is %v", design, got.Risk, wrong)
		}
	}
}

func TestRiskFarInTheTail(t *testing.T) {
	const z = 37.0
	want := math.Exp(-z*z/2) / (z * math.Sqrt(2*math.Pi)) * (1 - 1/(z*z) + 3/math.Pow(z, 4) - 15/math.Pow(z, 6) + 105/math.Pow(z, 8))
	check.Number(t, "risk", newBench(t, mixtureCell(5, 20, spec("identity"), "random", z), named(0, "bayes")...).trial(0)[0].Risk, want, 1e-11)
}

func TestCenterIsTheEigenvectorAskedFor(t *testing.T) {
	for _, sigma := range covariances {
		for direction, rank := range map[string]int{"top": 0, "bottom": 11, "rank": 3} {
			cell := mixtureCell(4, 12, sigma, direction, 2)
			cell.Center.Rank = 4
			whole, _ := dense(t, cell)
			theta := newBench(t, cell).data()["w"]
			check.Near(t, direction, check.Mul(whole, theta), check.Scale(check.Eigenvalues(whole)[rank], theta), 1e-12)
			check.Number(t, "norm", mat.Norm(theta, 2), 2, 1e-12)
		}
	}
}

func TestRidgeClassifier(t *testing.T) {
	methods := []testMethod{{Estimator: "ridge", Tune: "oracle"}, {Estimator: "average"}, {Estimator: "ridge", Tune: "loo"}}
	for _, lambda := range []float64{1e9, 1e300, 0, 0.01, 0.1, 1, 10} {
		methods = append(methods, named(lambda, "ridge")...)
	}
	for _, d := range []int{8, 60} {
		o := newBench(t, mixtureCell(20, d, spec("power-law", "exponent", 1.0), "random", 0.5), methods...).trial(0)
		check.Close(t, "large λ", []float64{o[3].Risk, o[4].Risk}, []float64{o[1].Risk, o[1].Risk}, 1e-8)
		for k, other := range o {
			if other.Risk < o[0].Risk*(1-1e-10) {
				t.Errorf("d = %d: %+v beats the oracle", d, methods[k])
			}
		}
	}
}

func TestSVMEqualsMinNormExactlyUnderProliferation(t *testing.T) {
	b, count := newBench(t, mixtureCell(12, 50, spec("identity"), "top", 1), named(0, "svm", "min-norm")...), 0.0
	for repeat := range 30 {
		o := b.trial(repeat)
		count += o[0].Proliferation
		if (o[0].Risk == o[1].Risk) != (o[0].Proliferation == 1) {
			t.Errorf("proliferation is %v, and the risks are %v and %v", o[0].Proliferation, o[0].Risk, o[1].Risk)
		}
	}
	if count == 0 || count == 30 {
		t.Errorf("%v of 30 draws proliferate, so one case was not tried", count)
	}
}

func TestUnseparableDrawFailsOnlyTheSVM(t *testing.T) {
	b := newBench(t, mixtureCell(60, 3, spec("identity"), "top", 0.3), named(0, "svm", "min-norm")...)
	o, err := b.run(b.s, Draw{})
	check.OK(t, err)
	if !errors.Is(o[0].Err, margin.ErrNotSeparable) || o[0].Proliferation != 0 || o[1].Err != nil || !(o[1].Risk > 0) {
		t.Errorf("got %+v", o)
	}
}

func TestClusterFindsWellSeparatedClasses(t *testing.T) {
	b := newBench(t, mixtureCell(30, 100, spec("identity"), "random", 6), named(0, "cluster", "average")...)
	risks := b.sample(6, riskOf)
	check.Close(t, "risk", risks[0], risks[1], 1e-10)
}
