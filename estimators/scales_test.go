package estimators_test

import (
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/ridgeless/ridgeless/estimators"
	"github.com/ridgeless/ridgeless/internal/test/check"
)

// exactRidge returns Ridge's weights and then the intercept, in 300 digits. It solves
// (X·A·Xᵀ + μ·I)·α + b = y with Σα = 0, and takes a μ of 1e-100 for 0.
func exactRidge(x, y, metric *mat.Dense, mu float64) []float64 {
	n, d := x.Dims()
	number := func(value float64) *big.Float { return big.NewFloat(value).SetPrec(1000) }
	addProduct := func(sum, a, b *big.Float) { sum.Add(sum, number(0).Mul(a, b)) }
	grid := func(rows, cols int) (m [][]*big.Float) {
		m = make([][]*big.Float, rows)
		for i := range m {
			for range cols {
				m[i] = append(m[i], number(0))
			}
		}
		return m
	}
	xa, system := grid(n, d), grid(n+1, n+2)
	for i := range n {
		for j := range d {
			for k := range d {
				if a := metric.At(k, j); a != 0 {
					addProduct(xa[i][j], number(x.At(i, k)), number(a))
				}
			}
		}
		for other := range n {
			for j := range d {
				addProduct(system[i][other], xa[i][j], number(x.At(other, j)))
			}
		}
		system[i][i].Add(system[i][i], number(max(mu, 1e-100)))
		system[i][n], system[n][i], system[i][n+1] = number(1), number(1), number(y.At(i, 0))
	}
	for pivot, own := range system {
		for i, row := range system {
			if factor := number(0).Quo(row[pivot], own[pivot]); i != pivot {
				for j := pivot; j < len(row); j++ {
					addProduct(row[j], number(0).Neg(factor), own[j])
				}
			}
		}
	}
	solution := func(i int) *big.Float { return number(0).Quo(system[i][n+1], system[i][i]) }
	weights := make([]float64, d+1)
	for j := range d {
		sum := number(0)
		for i := range n {
			addProduct(sum, xa[i][j], solution(i))
		}
		weights[j], _ = sum.Float64()
	}
	weights[d], _ = solution(n).Float64()
	return weights
}

func withOnes(x *mat.Dense) *mat.Dense {
	n, _ := x.Dims()
	var both mat.Dense
	both.Augment(x, check.Entries(n, 1, func(int, int) float64 { return 1 }))
	return &both
}

func predict(t interface{ Fatal(...any) }, model *estimators.Model, x mat.Matrix) *mat.Dense {
	predictions, err := model.Predict(x)
	if err != nil {
		t.Fatal(err)
	}
	return predictions
}

// The saved model predicts as the exact one does, and the error printed is that of exact refits.
func TestColumnsOfAnySize(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n, d, seed := rapid.IntRange(5, 9).Draw(t, "n"), rapid.SampledFrom([]int{2, 3, 12, 16, 40}).Draw(t, "d"), rapid.IntRange(0, 9999).Draw(t, "seed")
		random, odd := rand.New(rand.NewPCG(uint64(seed), 1)), rapid.SampledFrom([]float64{0.1, 0.5, 1}).Draw(t, "share of odd columns")
		scales := mat.NewDiagDense(d, nil)
		for j := range d {
			scales.SetDiag(j, 1)
			if random.Float64() < odd {
				scales.SetDiag(j, math.Pow(10, 36*random.Float64()-18))
			}
		}
		all, y := check.Mul(check.Gaussian(seed, n+4, d), scales), check.Gaussian(seed+1, n, 1)
		if rapid.Bool().Draw(t, "a column twice") {
			all.SetCol(0, mat.Col(nil, 1, all))
		}
		x, fresh := mat.DenseCopyOf(all.Slice(0, n, 0, d)), mat.DenseCopyOf(all.Slice(n, n+4, 0, d))
		metric, e := check.AR1(d, 0), rapid.SampledFrom([]estimators.Estimator{
			{}, {Lambda: new(0.0)}, {Lambda: new(0.01)}, {Name: "bayes", SNR: new(2.0), Prior: ar1(0.5)},
		}).Draw(t, "estimator")
		e.Structure = &estimators.Structure{}
		model := fit(t, e, x, y)
		mu := float64(n) * model.Targets[0].Lambda
		if e.Name == "bayes" {
			metric, mu = check.AR1(d, 0.5), float64(d)/2
		}
		exact := func(x, y *mat.Dense) *mat.Dense { return check.Column(exactRidge(x, y, metric, mu)...) }
		check.Near(t, "the predictions", predict(t, model, fresh), check.Mul(withOnes(fresh), exact(x, y)), 1e-8)
		check.Near(t, "the held-out residuals", residualsOf(t, model), heldOut(x, y, nil, func(x, y *mat.Dense) (w, b *mat.Dense) {
			both := exact(x, y)
			return mat.DenseCopyOf(both.Slice(0, d, 0, 1)), check.Column(both.At(d, 0))
		}), 1e-7)
	})
}

func rmse(a, b mat.Matrix) float64 {
	n, _ := a.Dims()
	return mat.Norm(check.Add(a, -1, b), 2) / math.Sqrt(float64(n))
}

func TestTimestampsCostTheOtherFeaturesNothing(t *testing.T) {
	const signal, fresh = 10, 500
	for _, shape := range [][2]int{{2000, 10}, {9000, 30}, {60, 100}, {60, 1500}} {
		n, d := shape[0], shape[1]
		plain := check.Gaussian(1, n+fresh, d)
		plain.Apply(func(_, j int, value float64) float64 { return value * math.Pow(0.2, float64(min(j/signal, 1))) }, plain)
		y := check.Add(check.Mul(plain.Slice(0, n+fresh, 0, signal), check.Entries(signal, 1, func(int, int) float64 { return 1 })), 0.5, check.Gaussian(2, n+fresh, 1))
		noise := check.Gaussian(3, n+fresh, 2)
		var stamped mat.Dense
		stamped.Augment(plain, check.Entries(n+fresh, 3, func(i, j int) float64 {
			return []float64{1.7e18 + 1e16*noise.At(i, 0), 1.7e9 + 1e7*noise.At(i, 1), 7}[j]
		}))
		for _, e := range []estimators.Estimator{{}, {Lambda: new(0.01)}, {Name: "min-norm"}, {Name: "optimal", Covariance: ar1(0.3)}} {
			errors := func(x *mat.Dense) (printed, onNewRows float64, rank int) {
				_, cols := x.Dims()
				model := fit(t, e, x.Slice(0, n, 0, cols), y.Slice(0, n, 0, 1))
				return model.Targets[0].RMSE(), rmse(predict(t, model, x.Slice(n, n+fresh, 0, cols)), y.Slice(n, n+fresh, 0, 1)), model.Rank
			}
			what := fmt.Sprintf("%q at %d × %d", e.Name, n, d)
			wantPrinted, wantNew, _ := errors(plain)
			printed, onNewRows, rank := errors(&stamped)
			check.Number(t, what+": the error printed", printed, wantPrinted, 0.1)
			check.Number(t, what+": the error on new rows", onNewRows, wantNew, 0.1)
			if want := min(n-1, d+2); rank != want {
				t.Errorf("%s: the rank is %d, want %d", what, rank, want)
			}
		}
	}
}

// More large columns than are first held apart span few dimensions.
func TestManyCopiesOfALargeColumn(t *testing.T) {
	const n, d = 6, 60
	x, y := check.Gaussian(1, n, d), check.Gaussian(2, n, 1)
	large := mat.Col(nil, 0, check.Scale(1e18, x))
	for j := range 30 {
		x.SetCol(2*j, large)
	}
	model, want := fit(t, estimators.Estimator{Lambda: new(0.1)}, x, y), exactRidge(x, y, check.AR1(d, 0), 0.1*n)
	check.Near(t, "the fit", predict(t, model, x), check.Mul(withOnes(x), check.Column(want...)), 1e-10)
}

func TestSteepSpectrumKeepsEveryWeight(t *testing.T) {
	const n, d = 12, 200
	for _, exponent := range []float64{2, 6, 16} {
		x, y := check.Gaussian(1, n, d), check.Gaussian(2, n, 1)
		x.Apply(func(_, j int, value float64) float64 { return value * math.Pow(float64(j+1), -exponent/2) }, x)
		want := exactRidge(x, y, check.AR1(d, 0), 0)
		check.Close(t, fmt.Sprint("the weights at the exponent ", exponent), mat.Col(nil, 0, fit(t, minNorm, x, y).Weights()), want[:d], 1e-11)
	}
}
