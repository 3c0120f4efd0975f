package population

import (
	"math"

	"github.com/ridgeless/ridgeless/internal/operator/covariance"
)

// A point stands for so many eigenvalues t of Σ, and τ of ΣΦ beside them.
type point struct {
	index         int
	count, t, tau float64
}

// phi returns the eigenvalue of Φ. Where Σ has none, it does not matter.
func (p point) phi() float64 {
	if p.t == 0 {
		return 1
	}
	return p.tau / p.t
}

// A run is a range of a profile's indices. It is drawn as it is, or as a few groups of
// equal eigenvalues.
type run struct {
	first, end int
	groups     []point // nil if it is drawn as it is
	misfit     float64 // about the share by which those groups move a limit
	cut        int     // where to divide it, if that is too much
}

func pointsOf(profile covariance.Profile, first, end int) (points []point) {
	profile.Walk(first, end, func(index int, weight float64) {
		t := profile.Sigma(index)
		points = append(points, point{index, weight, t, t * profile.Phi(index)})
	})
	return points
}

// moments describe one coordinate of some points. All but the mean are those of the
// values over their mean.
type moments struct {
	mean, deviation, skewness float64
	reciprocal                float64 // the mean of 1/value
}

func momentsOf(points []point, value func(point) float64) moments {
	var count, sum float64
	constant := true
	for _, p := range points {
		count, sum = count+p.count, sum+p.count*value(p)
		constant = constant && value(p) == value(points[0])
	}
	if constant {
		return moments{mean: value(points[0]), reciprocal: 1}
	}
	m := moments{mean: sum / count}
	var squares, cubes float64
	for _, p := range points {
		share, ratio := p.count/count, value(p)/m.mean
		square := (ratio - 1) * (ratio - 1)
		squares += share * square
		cubes += share * (square * (ratio - 1))
		m.reciprocal += share / ratio
	}
	m.deviation, m.skewness = math.Sqrt(squares), cubes/math.Pow(squares, 1.5)
	return m
}

func countOf(p point) float64   { return p.count }
func ofSigma(p point) float64   { return p.t }
func ofProduct(p point) float64 { return p.tau }

// twoGroups returns groups that keep the mean and the variance of t and of τ over a
// count of indices, in the order of those indices. Their sizes are those of Gauss's
// rule: they keep the skewness of the more varied of the two, or if asked the mean of 1/t.
func twoGroups(points []point, count int, keepInverse bool) []point {
	const negligible = 1e-12 // a deviation that is rounding, as in Σ·Σ⁻¹
	t, tau := momentsOf(points, ofSigma), momentsOf(points, ofProduct)
	if max(t.deviation, tau.deviation) < negligible {
		return []point{{count: float64(count), t: t.mean, tau: tau.mean}}
	}
	leading, skewness := ofSigma, t.skewness
	if tau.deviation > t.deviation {
		leading, skewness = ofProduct, tau.skewness
	} else if excess := t.reciprocal - 1; keepInverse && excess > 1e-6 {
		skewness = (t.reciprocal*t.deviation*t.deviation/excess - 1) / t.deviation
	}
	// The share of the upper group is (1 − s/√(4 + s²))/2, here without cancellation.
	root := math.Hypot(2, skewness)
	upper := min(max(math.Round(float64(count)*2/(root*(root+skewness))), 1), float64(count-1))
	lower := float64(count) - upper

	// values returns a coordinate in the upper group, and in the lower.
	values := func(m moments, value func(point) float64) (float64, float64) {
		spread := math.Copysign(m.deviation, covariation(points, value, m.mean, leading))
		return m.mean * (1 + spread*math.Sqrt(lower/upper)), m.mean * (1 - spread*math.Sqrt(upper/lower))
	}
	high, low := point{count: upper}, point{count: lower}
	high.t, low.t = values(t, ofSigma)
	high.tau, low.tau = values(tau, ofProduct)
	if leading(points[0]) < leading(points[len(points)-1]) {
		return []point{low, high}
	}
	return []point{high, low}
}

// covariation has the sign of the covariance of two coordinates, given the mean of the first.
func covariation(points []point, value func(point) float64, mean float64, other func(point) float64) (sum float64) {
	for _, p := range points {
		sum += p.count * (value(p) - mean) * other(p)
	}
	return sum
}
