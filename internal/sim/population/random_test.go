package population

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"
)

func TestChiHasItsDistribution(t *testing.T) {
	const count = 20_000
	const critical = 2.23 // which Kolmogorov's statistic exceeds once in 10,000 times
	for _, dimension := range []int{1, 2, 3, 50, 1e13} {
		cdf := distuv.ChiSquared{K: float64(dimension)}.CDF
		if dimension > 1000 {
			cdf = distuv.Normal{Mu: float64(dimension), Sigma: math.Sqrt(2 * float64(dimension))}.CDF
		}
		shares := make([]float64, count)
		for i := range shares {
			shares[i] = cdf(math.Pow(chi(7, i, dimension), 2))
		}
		slices.Sort(shares)
		for i, share := range shares {
			if math.Abs(share-(float64(i)+0.5)/count) > critical/math.Sqrt(count) {
				t.Fatalf("in %d dimensions, draw %d of %d is at the quantile %v", dimension, i, count, share)
			}
		}
	}
}
