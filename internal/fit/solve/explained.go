package solve

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// ExplainedShares returns, for each target, the share of its variance that the features explain
// by REML. That is h = ē/(ē + μ), where ē is the mean eigenvalue and μ maximises the [floor]'s
// likelihood. It follows SetFloor, whose best penalty it refines.
func (v *Validation) ExplainedShares(mus []float64) []float64 {
	st := v.first
	l := likelihood{zeros: v.floor.zeros}
	mean := floats.Sum(st.Values) / (l.zeros + float64(st.Rank()))
	for _, value := range st.Values {
		l.excesses = append(l.excesses, value/mean-1)
	}
	// The share falls as the penalty rises, from just under 1, where the likelihood has a value, to 0.
	ends := []float64{1 - 1e-12}
	for _, mu := range mus {
		ends = append(ends, min(mean/(mean+mu), ends[0]))
	}
	ends = append(ends, 0)

	var shares []float64
	for k := range v.floor.squares {
		l.squares, l.outside = v.floor.squares[k], v.floor.outside[k]
		best := 1 + max(floats.MaxIdx(v.floor.likelihoods[k]), 1) // the first penalty, 0, has the next one's likelihood
		shares = append(shares, l.peak(ends[best+1], ends[best-1]))
	}
	return shares
}

// A likelihood is the floor's L as a function of the share h. Along an eigenvector, y then has
// the variance v = 1 + h·(e/ē − 1), and L = −½·[m·log Σ c²/v + Σ log v].
type likelihood struct {
	excesses, squares []float64 // e/ē − 1 and c², where e > 0
	zeros, outside    float64   // the number of the other eigenvalues, and their sum of c²
}

// derivatives returns the first and the second of 2L.
func (l likelihood) derivatives(h float64) (slope, curvature float64) {
	var m, total, first, second float64
	add := func(count, excess, square float64) {
		inverse := 1 / (1 + h*excess)
		weight, rate := square*inverse, excess*inverse
		m, slope, curvature = m+count, slope-count*rate, curvature+count*rate*rate
		total, first, second = total+weight, first+weight*rate, second+weight*rate*rate
	}
	for i, excess := range l.excesses {
		add(1, excess, l.squares[i])
	}
	if l.zeros > 0 {
		add(l.zeros, -1, l.outside)
	}
	first, second = first/total, second/total
	return slope + m*first, curvature + m*(first*first-2*second)
}

// peak returns the share of the largest likelihood between two, by Newton's method within a
// bracket. It is NaN for a constant target.
func (l likelihood) peak(low, high float64) float64 {
	const tolerance, mostSteps = 1e-10, 100
	if slope, _ := l.derivatives(low); slope <= 0 {
		return low
	}
	h := (low + high) / 2
	for range mostSteps {
		slope, curvature := l.derivatives(h)
		if slope > 0 {
			low = h
		} else {
			high = h
		}
		step := -slope / curvature
		if next := h + step; curvature >= 0 || next < low || next > high {
			step = (low+high)/2 - h
		}
		if h += step; !(math.Abs(step) > tolerance) {
			break
		}
	}
	return h
}
