package structure

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/mathext"
)

// correlations are those of the columns of tall data. Its tests count in standard deviations.
type correlations struct {
	*mat.Dense
	values  []float64 // the eigenvalues, descending
	freedom int       // the dimensions that the rows have
}

// ofInnovations returns the squares to expect of a signal that weighs the whitened columns alike.
// They are nearer to level than those of one that weighs the columns alike, which are the
// eigenvalues. Each is λ·vᵀΣ⁻¹v, by Stein's estimate with the smoothing of Ledoit and Wolf.
func (c correlations) ofInnovations() []float64 {
	count := float64(len(c.values))
	ratio, bandwidth := count/float64(c.freedom), math.Pow(count, -0.35)
	squares := make([]float64, len(c.values))
	for j, value := range c.values {
		repulsion := 0.0
		for _, other := range c.values {
			distance := 1 - other/value
			repulsion += distance / (distance*distance + bandwidth*bandwidth) / count
		}
		squares[j] = 1 - ratio + 2*ratio*max(repulsion, 0)
	}
	return squares
}

// partner returns the column that is most like column j, and their correlation.
func (c correlations) partner(j int) (partner int, correlation float64) {
	for k, r := range c.RawRowView(j) {
		if k != j && math.Abs(r) >= math.Abs(correlation) {
			partner, correlation = k, r
		}
	}
	return partner, correlation
}

// differencesExplain reports whether a target follows the differences between columns and their
// partners more than noise would. A change from before to after is such a signal, and it lies
// along the last eigenvectors. products are the target's with the columns, and whole its square.
func (c correlations) differencesExplain(products []float64, whole float64) bool {
	const significant = 2.5
	explained := 0.0 // which noise makes 1 at most
	for j, product := range products {
		k, r := c.partner(j)
		explained += math.Pow(product-r*products[k], 2) / max(1-r*r, 1e-12) / whole
	}
	return explained > 1+significant*2/math.Sqrt(float64(len(products)))
}

// independentIn reports whether the columns are independent and vary in about so many dimensions,
// plainly fewer than the rows have. In m dimensions the density of their matrix goes with its
// determinant to the power m/2, and each entry has the variance 1/m: both must tell of one m.
func (c correlations) independentIn(dimensions float64) bool {
	const leastFreedom, leastEvidence = 29, 3
	d := float64(len(c.values))
	logDeterminant, largest := 0.0, 0.0
	for j, value := range c.values {
		_, r := c.partner(j)
		logDeterminant, largest = logDeterminant+math.Log(value), max(largest, math.Abs(r))
	}
	logLikelihood := func(m float64) float64 {
		ofColumn, _ := math.Lgamma(m / 2)
		return d*ofColumn - mathext.MvLgamma(m/2, len(c.values)) + m/2*logDeterminant
	}
	m, all := d, float64(c.freedom)
	for m < all && logLikelihood(m+1) > logLikelihood(m) {
		m++
	}
	variance := (floats.Dot(c.values, c.values) - d) / (d * (d - 1))
	sameDimensions := math.Abs(math.Sqrt(m-d)-math.Sqrt(max(dimensions-d, 0)))/math.Sqrt(m/d) < 2.3
	sameVariance := math.Abs(m*variance-1)*d/2 < 3
	noneStandsOut := math.Atanh(largest)*math.Sqrt(m-2) < 2*math.Sqrt(math.Log(d))+1.2
	return c.freedom >= leastFreedom && logLikelihood(m)-logLikelihood(all) > leastEvidence && sameDimensions && sameVariance && noneStandsOut
}
