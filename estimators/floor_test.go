package estimators_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/ridgeless/ridgeless/estimators"
	"github.com/ridgeless/ridgeless/internal/test/check"
)

// floorByHand returns the first candidate whose restricted likelihood, summed over some
// targets, is within 3 of the largest. It takes determinants and solves, and no eigenvalues.
func floorByHand(x *mat.Dense, curve []estimators.Candidate, targets ...mat.Matrix) int {
	n, _ := x.Dims()
	k, likelihoods := check.Mul(check.Centered(x), check.Centered(x).T()), make([]float64, len(curve))
	for at, candidate := range curve {
		mu, system := float64(n)*max(candidate.Value, curve[1].Value), mat.DenseCopyOf(k)
		for i := range n {
			system.Set(i, i, system.At(i, i)+mu)
		}
		logDet, _ := mat.LogDet(system)
		for _, y := range targets {
			var dual mat.Dense
			_ = dual.Solve(system, check.Centered(y))
			likelihoods[at] -= (float64(n-1)*math.Log(check.Mul(dual.T(), y).At(0, 0)) + logDet - math.Log(mu)) / 2
		}
	}
	return slices.IndexFunc(likelihoods, func(l float64) bool { return l >= floats.Max(likelihoods)-3 })
}

// signalAndNoise returns Gaussian rows, and a target with a signal and a noise of variance 1 each.
func signalAndNoise(seed, n, d int) (x, y *mat.Dense) {
	x = check.Gaussian(3*seed, n, d)
	return x, check.Add(check.Gaussian(3*seed+1, n, 1), 1/math.Sqrt(float64(d)), check.Mul(x, check.Gaussian(3*seed+2, d, 1)))
}

func TestTuningTakesTheLeastErrorFromTheFloorUp(t *testing.T) {
	raised := 0
	for seed := range 90 {
		x, y := signalAndNoise(seed, 20, []int{17, 19, 22}[seed%3])
		target := fit(t, estimators.Estimator{}, x, y).Targets[0]
		byError := func(a, b estimators.Candidate) int { return int(math.Copysign(1, a.RMSE-b.RMSE)) }
		want := slices.MinFunc(target.Curve[floorByHand(x, target.Curve, y):], byError)
		if target.Lambda != want.Value {
			t.Errorf("draw %d chose λ = %v, want %v", seed, target.Lambda, want.Value)
		}
		if want != slices.MinFunc(target.Curve, byError) {
			raised++
		}
	}
	if raised == 0 {
		t.Error("the floor decided none of the draws")
	}
}

// timesTheConstant fits the first n rows, each some times over, and returns the RMSE on
// the others over that of the mean.
func timesTheConstant(t *testing.T, e estimators.Estimator, x, y *mat.Dense, n, copies int) float64 {
	all, _ := x.Dims()
	var training, repeats []int
	for row := range n * copies {
		training = append(training, row%n)
	}
	if copies > 1 {
		repeats = training
	}
	e.Structure = &estimators.Structure{Repeats: repeats}
	fresh := check.Others(all, training[:n])
	model, truth := fit(t, e, check.Pick(x, training), check.Pick(y, training)), check.Pick(y, fresh)
	constant := slices.Repeat([]float64{stat.Mean(mat.Col(nil, 0, y)[:n], nil)}, len(fresh))
	return rmse(predict(t, model, check.Pick(x, fresh)), truth) / rmse(check.Column(constant...), truth)
}

func TestTuningSurvivesThePeak(t *testing.T) {
	const n, fresh, draws = 40, 100, 100
	for name, c := range map[string]struct {
		e         estimators.Estimator
		d, copies int
	}{
		"ridge":                  {estimators.Estimator{}, 38, 1},
		"bayes":                  {estimators.Estimator{Name: "bayes"}, 38, 1},
		"one band":               {estimators.Estimator{Bands: []estimators.Band{{Name: "first", Columns: check.Others(38, nil)}}}, 38, 1},
		"each row entered twice": {estimators.Estimator{}, 39, 2},
	} {
		bad := 0
		for seed := range draws {
			x, y := signalAndNoise(seed, n+fresh, c.d)
			if timesTheConstant(t, c.e, x, y, n, c.copies) > 1.5 {
				bad++
			}
		}
		t.Logf("%s: %d of %d draws have over 1.5 times the constant's error", name, bad, draws)
		if bad > 1 {
			t.Fail()
		}
	}
}

func TestSmoothKernelIsSeldomWorseThanTheConstant(t *testing.T) {
	const n, fresh, draws = 30, 200, 100
	bad := 0
	for seed := range draws {
		x := check.Gaussian(2*seed, n+fresh, 1)
		y := check.Add(x, 0.5, check.Gaussian(2*seed+1, n+fresh, 1))
		if ratio := timesTheConstant(t, estimators.Estimator{Kernel: estimators.Kernel{Kind: "rbf"}}, x, y, n, 1); ratio > 1 {
			t.Logf("draw %d has %.3g times the constant's error", seed, ratio)
			bad++
		}
	}
	if bad > 1 {
		t.Errorf("%d of %d draws are worse than the constant", bad, draws)
	}
}

func TestTheFloorSparesDataWithLittleNoise(t *testing.T) {
	for _, d := range []int{3, 27, 28} {
		for _, noise := range []float64{0, 1e-7} {
			x, truth := check.Gaussian(1, 30, d), check.Gaussian(2, d, 1)
			y := check.Add(check.Mul(x, truth), noise, check.Gaussian(3, 30, 1))
			check.Near(t, "the weights", fit(t, estimators.Estimator{}, x, y).Weights(), truth, 1e-11+10*noise)
		}
	}
}

func TestTheFloorYieldsToAPlainSignalInSmallUnits(t *testing.T) {
	const n, fresh, d = 400, 200, 100
	for _, unit := range []float64{1e-6, 0.03} {
		x := check.Gaussian(1, n+fresh, d)
		y := check.Add(x.ColView(0), 0.7, check.Gaussian(2, n+fresh, 1))
		x.SetCol(0, mat.Col(nil, 0, check.Scale(unit, x.ColView(0))))
		if ratio := timesTheConstant(t, estimators.Estimator{}, x, y, n, 1); ratio > 0.8 { // least squares has 0.66
			t.Errorf("in units of %v the error is %.3g of the constant's", unit, ratio)
		}
	}
}
