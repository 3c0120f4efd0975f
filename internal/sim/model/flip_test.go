package model_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/ridgeless/ridgeless/internal/test/check"
)

func TestClassifiersAreExactOnTheirDraw(t *testing.T) {
	const n, d = 14, 20
	e := setUp(t, "model = 'mixture'\nn = 14\nd = 20\nflip = 0.3\ncenter.norm = 3\ncolumns = ['margin']\ndesign = 'student-t'\ntails = 5",
		"test.covariance = 'ar1:rho=0.5'\nestimators = ['min-norm', 'ridge', 'average']\nridge.lambda = [-0.002, 2, 1e30]")
	data, got := e.data(), e.outcomes(0)
	x, y := data["X"], data["y"]
	for k, w := range []*mat.Dense{ridge(0)(x, y), ridge(-0.002)(x, y), ridge(2)(x, y), ridge(1e30)(x, y), check.Scale(1.0/n, check.Mul(x.T(), y))} {
		check.OK(t, got[k].Err)
		scores := floats.MulTo(make([]float64, n), check.Mul(x, w).RawMatrix().Data, y.RawMatrix().Data)
		wrong := floats.Count(func(score float64) bool { return score < 0 }, scores)
		onTest := distuv.StudentsT{Mu: check.Mul(w.T(), data["w"]).At(0, 0), Sigma: math.Sqrt(lengthIn(check.AR1(d, 0.5), w) * 3 / 5), Nu: 5}
		want := []float64{onTest.CDF(0), float64(wrong) / n, floats.Min(scores) / mat.Norm(w, 2)}
		check.Close(t, "the error rate, training error and margin", []float64{got[k].Risk, got[k].TrainError, got[k].Margin}, want, 1e-9)
		check.Number(t, "the norm", got[k].Norm, mat.Norm(w, 2), 1e-9)
	}
}

func TestLabelNoiseAgreesWithASimulationOfItsOwn(t *testing.T) {
	const n, d, flip, tails, tested = 6, 10, 0.2, 4, 20
	e := setUp(t, "model = 'mixture'\nn = 6\nd = 10\nflip = 0.2\ncenter.norm = 2\ndesign = 'student-t'\ntails = 4\nestimators = ['min-norm']")
	r := newDice()
	draw := func(count int) (x, labels *mat.Dense) {
		x, labels = r.rows(count, eye(d), tails), check.Entries(count, 1, func(int, int) float64 { return float64(2*r.IntN(2) - 1) })
		return check.Add(x, 2, check.Mul(labels, firstAxes(d, 1).T())), labels
	}
	got, want := make([]float64, 600), make([]float64, 2000)
	for repeat := range got {
		got[repeat] = e.outcome(repeat).Risk
	}
	for repeat := range want {
		x, labels := draw(n)
		for i := range n {
			if r.Float64() < flip {
				labels.Set(i, 0, -labels.At(i, 0))
			}
		}
		fresh, clean := draw(tested)
		scores := check.Mul(fresh, ridge(0)(x, labels))
		scores.MulElem(scores, clean)
		want[repeat] = float64(floats.Count(func(score float64) bool { return score < 0 }, scores.RawMatrix().Data)) / tested
	}
	wantSameMean(t, "the error rate", got, want)
}
