package structure

import (
	"math"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// correlations are those of the columns of tall data.
//
// By Stein's identity, an eigenvalue λ of theirs with the vector v has, in the mean,
// m·λ·vᵀΣ⁻¹v = m − d + 2·repulsion, whatever Σ is. Here the d columns vary in m dimensions.
type correlations struct {
	partners   []partner // of each column
	values     []float64 // the eigenvalues, descending
	repulsions []float64 // Σ λ/(λ − λ′) over the other eigenvalues, smoothed as Ledoit and Wolf do
	freedom    int       // m, if nothing was regressed out
}

func newCorrelations(matrix *mat.Dense, values []float64, freedom int) correlations {
	bandwidth, repulsions := math.Pow(float64(len(values)), -0.35), make([]float64, len(values))
	partners := make([]partner, len(values))
	for j, value := range values {
		partners[j] = partnerOf(matrix, j)
		for _, other := range values {
			distance := 1 - other/value
			repulsions[j] += distance / (distance*distance + bandwidth*bandwidth)
		}
	}
	return correlations{partners, values, repulsions, freedom}
}

// ofInnovations returns the squares to expect of a signal that weighs the whitened columns
// alike, which go with λ·vᵀΣ⁻¹v. Those of one that weighs the columns alike go with λ.
func (c correlations) ofInnovations() []float64 {
	squares := make([]float64, len(c.values))
	for j, repulsion := range c.repulsions {
		squares[j] = float64(c.freedom-len(c.values)) + 2*max(repulsion, 0)
	}
	return squares
}

// varyIn reports whether the columns vary in about so many dimensions, plainly fewer than the rows
// have. The last eigenvalues then lie far below those of Σ, so that their repulsion is (d − m)/2.
func (c correlations) varyIn(dimensions float64) bool {
	const leastFreedom, slack, farBelow = 29, 2.2, 6
	d := len(c.values)
	last := d - max(d/8, 3)
	spare := max(-2*stat.Mean(c.repulsions[last:], nil), 0)
	leastDifference := farBelow * stat.Mean(c.values[last:], nil)
	for _, p := range c.partners { // near copies of columns make small eigenvalues too
		if 1-math.Abs(p.correlation) < leastDifference {
			return false
		}
	}
	return c.freedom >= leastFreedom && 2*spare < float64(c.freedom-d) && math.Sqrt(spare) < math.Sqrt(max(dimensions-float64(d), 0))+slack
}

// A partner is the column that is most like another.
type partner struct {
	column      int
	correlation float64
}

func partnerOf(matrix *mat.Dense, j int) (p partner) {
	for k, r := range matrix.RawRowView(j) {
		if k != j && math.Abs(r) >= math.Abs(p.correlation) {
			p = partner{k, r}
		}
	}
	return p
}

// differencesExplain reports whether a target follows the differences between columns and their
// partners more than noise would. A change from before to after is such a signal, and it lies
// along the last eigenvectors. products are the target's with the columns, and whole its square.
func (c correlations) differencesExplain(products []float64, whole float64) bool {
	const significant = 2.5 // standard deviations
	explained := 0.0        // which noise makes 1 at most
	for j, product := range products {
		k, r := c.partners[j].column, c.partners[j].correlation
		explained += math.Pow(product-r*products[k], 2) / max(1-r*r, 1e-12) / whole
	}
	return explained > 1+significant*2/math.Sqrt(float64(len(products)))
}
