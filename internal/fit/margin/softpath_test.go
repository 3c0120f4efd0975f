package margin

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	"github.com/ridgeless/ridgeless/internal/test/check"
)

// A duality gap of 0 proves a solution.
func TestEachMarginOfASoftPathClosesItsGap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n, d := rapid.IntRange(2, 30).Draw(t, "n"), rapid.IntRange(1, 40).Draw(t, "d")
		x, labels := check.Mixture(rapid.IntRange(0, 1000).Draw(t, "seed"), n, d, 0.3)
		s := check.Scope(t)
		products := WholeProducts(s, s.Gram(s.FromGonum(x)), false)
		if rapid.Bool().Draw(t, "as a factor") {
			products = ProductsOfRows(s, s.FromGonum(x), false)
		}
		path := NewSoftPath(s, products, labels)
		for _, power := range rapid.SliceOfN(rapid.Float64Range(-4, 2), 1, 5).Draw(t, "log costs") {
			cost := math.Pow(10, power)
			found, err := path.At(s, cost)
			check.OK(t, err)
			scores := check.Mul(x, x.T(), check.Column(found.Coefficients...))
			var primal, dual float64
			for i, label := range labels {
				alpha, margin := label*found.Coefficients[i], label*scores.At(i, 0)
				if alpha < 0 || alpha > cost*(1+1e-12) {
					t.Fatalf("sample %d has α = %v at the cost %v", i, alpha, cost)
				}
				primal += alpha*margin/2 + cost*max(1-margin, 0)
				dual += alpha - alpha*margin/2
			}
			check.Number(t, "the objective", primal, dual, 1e-6)
		}
	})
}
