package gram_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/test/check"
)

func TestAccumulateMixed(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n, d := rapid.IntRange(1, 30).Draw(t, "n"), rapid.IntRange(1, 1500).Draw(t, "d")
		width := rapid.IntRange(100, 1500).Draw(t, "width")
		noise := check.Gaussian(rapid.IntRange(0, 1000).Draw(t, "seed"), n, d)
		x := check.Entries(n, d, func(i, j int) float64 { return math.Round(127 * math.Tanh(noise.At(i, j))) })
		weighed := func(weight func(j int) float64) (gram.Weights, *mat.Dense) {
			fill := func(dst []float64, first int) {
				for j := range dst {
					dst[j] = weight(first + j)
				}
			}
			return fill, check.Entries(n, d, func(i, j int) float64 { return x.At(i, j) * weight(j) })
		}
		ones, _ := weighed(func(int) float64 { return 1 })
		falling, fallen := weighed(func(j int) float64 { return 1 / float64(j+1) })

		s := check.Scope(t)
		source, partner := gram.Narrow(gram.Resident(s.FromGonum(x)), width), gram.Resident(s.FromGonum(fallen))
		grams, errorNorms := gram.AccumulateMixed(s, source, []gram.Weights{ones, falling}, []gram.Source{partner})
		check.Near(t, "the Gram matrix of integers", s.ToGonum(grams[0]), check.Mul(x, x.T()), 0)
		if !(errorNorms[0] <= 1e-13*s.Trace(grams[0]) && errorNorms[1] <= 3e-6*s.Trace(grams[1])) {
			t.Errorf("the estimated errors are %v", errorNorms)
		}
		check.Near(t, "the weighted one", s.ToGonum(grams[1]), check.Mul(x, fallen.T()), 3e-6)
		check.Near(t, "the partner's", s.ToGonum(grams[2]), check.Mul(x, fallen.T()), 3e-6)
	})
}
