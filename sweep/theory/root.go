package theory

import "math"

// A rootSearch finds where a function rises through 0, within bounds. Searches are nested, so each
// one starts from the root and the slope that it found last.
type rootSearch struct {
	x, slope  float64
	low, high float64
	tolerance float64 // of the function's value
}

// The tolerances of nested searches. Each is above the noise that the searches inside it leave.
const (
	innerTolerance  = 1e-12
	middleTolerance = 1e-11
	outerTolerance  = 1e-10
)

// searchLog returns a search for the logarithm of a number that lies between two bounds.
func searchLog(start, low, high, tolerance float64) *rootSearch {
	return &rootSearch{math.Log(min(max(start, low), high)), 1, math.Log(low), math.Log(high), tolerance}
}

// solve takes secant steps. Where those do not shrink, it doubles its stride until the sign changes,
// and bisects from then on. If the sign never changes it ends at a bound. It returns the value
// of f at the last point that it tried, and f may be infinite.
func (s *rootSearch) solve(f func(x float64) float64) (value float64) {
	const mostSteps = 200
	below, above := math.Inf(-1), math.Inf(1)
	stride, last, beforeLast := 1.0, math.Inf(1), math.Inf(1)
	x, slope := s.x, s.slope
	value = f(x)
	for range mostSteps {
		if value < 0 {
			below = x
		} else {
			above = x
		}
		if math.IsNaN(value) || below == s.high || above == s.low {
			break
		}
		if math.Abs(value) <= s.tolerance || above-below <= 1e-15*max(math.Abs(x), 1) {
			s.x = x
			break
		}
		next := x - value/slope
		useful := next > below && next < above && math.Abs(next-x) < beforeLast/2
		switch bracketed := !math.IsInf(above-below, 1); {
		case bracketed && !useful:
			next = (below + above) / 2
		case !bracketed && (!useful || math.Abs(next-x) > stride):
			next = x - math.Copysign(stride, value)
			stride *= 2
		}
		next = min(max(next, s.low), s.high)
		nextValue := f(next)
		slope = (nextValue - value) / (next - x)
		if rise := math.Abs(nextValue - value); slope > 0 && rise > 100*s.tolerance && !math.IsInf(rise, 1) {
			s.slope = slope
		}
		beforeLast, last = last, math.Abs(next-x)
		x, value = next, nextValue
	}
	return value
}

// solved reports whether all that is left of some equations is the error of their sums.
func solved(residuals ...float64) bool {
	for _, residual := range residuals {
		if !(math.Abs(residual) < 1e-6) {
			return false
		}
	}
	return true
}
