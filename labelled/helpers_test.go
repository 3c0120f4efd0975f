package labelled

import (
	"errors"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/ridgeless/ridgeless/estimators"
	"github.com/ridgeless/ridgeless/internal/test/testbackend"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
)

func gaussian(n, d int, seed uint64) *mat.Dense {
	x, random := mat.NewDense(n, d, nil), rand.New(rand.NewPCG(seed, 0))
	x.Apply(func(_, _ int, _ float64) float64 { return random.NormFloat64() }, x)
	return x
}

// regression returns data whose target is the first feature, twice, with noise and an offset.
func regression(n, d int) Data {
	x, y := gaussian(n, d, 1), gaussian(n, 1, 2).RawMatrix().Data
	for i := range y {
		y[i] += 2*x.At(i, 0) + 10
	}
	return Data{X: x, Targets: []Target{{Name: "y", Values: y}}}
}

// classification returns data whose classes come in turn, each moved along a feature of its own.
func classification(n, d int, gap float64, classes ...string) Data {
	x, labels := gaussian(n, d, 3), make([]string, n)
	for i := range labels {
		k := i % len(classes)
		labels[i] = classes[k]
		x.Set(i, k, x.At(i, k)+gap)
	}
	return Data{X: x, Targets: []Target{{Name: "kind", Labels: labels}}}
}

// ridgeByHand predicts one row from some others with gonum alone. Missing values get
// the means of those others, and the penalty is nλ itself.
func ridgeByHand(x mat.Matrix, y []float64, rows []int, penalty float64, row int) float64 {
	_, d := x.Dims()
	centered, query, targets := mat.NewDense(len(rows), d, nil), mat.NewVecDense(d, nil), make([]float64, len(rows))
	for j := range d {
		var present []float64
		for _, i := range rows {
			if !math.IsNaN(x.At(i, j)) {
				present = append(present, x.At(i, j))
			}
		}
		deviation := func(i int) float64 {
			if math.IsNaN(x.At(i, j)) {
				return 0
			}
			return x.At(i, j) - stat.Mean(present, nil)
		}
		for k, i := range rows {
			centered.Set(k, j, deviation(i))
			targets[k] = y[i]
		}
		query.SetVec(j, deviation(row))
	}
	var normal mat.Dense
	var moments, weights mat.VecDense
	normal.Mul(centered.T(), centered)
	for j := range d {
		normal.Set(j, j, normal.At(j, j)+penalty)
	}
	moments.MulVec(centered.T(), mat.NewVecDense(len(rows), targets))
	if err := weights.SolveVec(&normal, &moments); err != nil {
		panic(err)
	}
	return stat.Mean(targets, nil) + mat.Dot(query, &weights)
}

func mustFit(t *testing.T, data Data, e estimators.Estimator, options Options) (*Model, *Report) {
	t.Helper()
	model, report, err := Fit(t.Context(), testbackend.Get(t), data, e, options)
	if err != nil {
		t.Fatal(err)
	}
	return model, report
}

func mustPredict(t *testing.T, model *Model, x mat.Matrix) *Predictions {
	t.Helper()
	predictions, err := model.Predict(t.Context(), testbackend.Get(t), x)
	if err != nil {
		t.Fatal(err)
	}
	return predictions
}

func wantNear(t *testing.T, what string, got, want float64) {
	t.Helper()
	if !(math.Abs(got-want) <= 1e-10*max(1, math.Abs(want))) {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func wantRefusal(t *testing.T, err error, cause string) {
	t.Helper()
	if !errors.Is(err, badinput.Err) || !strings.Contains(err.Error(), cause) {
		t.Errorf("got the error %v, want bad input with %q", err, cause)
	}
}
