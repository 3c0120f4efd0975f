package estimators_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/estimators"
	"github.com/ridgeless/ridgeless/internal/test/check"
	"github.com/ridgeless/ridgeless/internal/test/testbackend"
)

func benchmark(b *testing.B, e estimators.Estimator, x, y mat.Matrix) {
	for b.Loop() {
		_, err := e.Fit(b.Context(), testbackend.Get(b), x, y)
		check.OK(b, err)
	}
}

func BenchmarkRidge(b *testing.B) {
	const n, d, targets = 2000, 20_000, 100
	x, y, groups := check.Gaussian(1, n, d), check.Gaussian(2, n, targets), make([]int, n)
	for i := range groups {
		groups[i] = i / 4
	}
	b.Run("rows", func(b *testing.B) { benchmark(b, estimators.Estimator{}, x, y) })
	b.Run("groups", func(b *testing.B) { benchmark(b, estimators.Estimator{Groups: groups}, x, y) })
}

// With a decaying spectrum few samples are support vectors, and tall data has
// dependent ones.
func BenchmarkSVM(b *testing.B) {
	for _, c := range []struct {
		name         string
		d            int
		shift, decay float64
	}{{"white", 20_000, 2, 0}, {"decaying", 20_000, 1, 0.5}, {"tall", 1000, 2, 0}} {
		b.Run(c.name, func(b *testing.B) {
			x, labels := check.Mixture(1, 2000, c.d, c.shift)
			for j := range c.d {
				column := x.ColView(j).(*mat.VecDense)
				column.ScaleVec(math.Pow(float64(j+1), -c.decay), column)
			}
			benchmark(b, estimators.Estimator{Name: "svm"}, x, check.Column(labels...))
		})
	}
}

// The classifiers' held-out errors take real refits, up to about this many samples.
func BenchmarkRefits(b *testing.B) {
	x, labels := check.Mixture(1, 640, 3000, 1)
	for _, name := range []string{"svm", "average"} {
		b.Run(name, func(b *testing.B) { benchmark(b, estimators.Estimator{Name: name}, x, check.Column(labels...)) })
	}
}
