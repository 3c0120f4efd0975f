package theory

import (
	"math"

	"github.com/ridgeless/ridgeless/internal/operator/covariance"
)

// solveBelowZero returns the fixed point of a negative λ, on the branch where df₂ < n. Past
// the least eigenvalue of the samples there is no root, and all is NaN.
func solveBelowZero(sp covariance.Spectrum, n, lambda float64) fixedPoint {
	f, pole := fixedPoint{kappa: sp.Sum(itself) / n}.at(sp, n), -leastPositive(sp)
	for {
		next := (lambda + f.kappa*f.gap/n) / f.slack
		if !(f.slack > 0 && next > pole) {
			return fixedPoint{kappa: math.NaN()}.at(sp, n)
		}
		if next >= f.kappa {
			return f
		}
		f = fixedPoint{kappa: next}.at(sp, n)
	}
}

func leastPositive(sp covariance.Spectrum) float64 {
	least := math.Inf(1)
	for _, line := range sp {
		if line.Value > 0 && line.Count > 0 {
			least = min(least, line.Value)
		}
	}
	return least
}

// LeastPenalty returns the λ at which the limit of ridge ends: minus the limit of the least
// positive eigenvalue of X·Xᵀ/n.
func LeastPenalty(sp covariance.Spectrum, samples int) float64 {
	const halvings = 60
	n := float64(samples)
	low, high := -leastPositive(sp), 0.0
	kappa := EffectivePenalty(sp, samples, 0)
	if kappa > 0 {
		low, high = 0, kappa
	}
	for range halvings { // to the κ at which df₂ = n
		middle := fixedPoint{kappa: (low + high) / 2}.at(sp, n)
		if middle.slack > 0 {
			high = middle.kappa
		} else {
			low = middle.kappa
		}
	}
	return min(high*(1-fixedPoint{kappa: high}.at(sp, n).df1/n), 0)
}

// OrBelowZero returns the point between a negative edge and 0 at which a risk is least,
// if that beats best, and otherwise best.
func OrBelowZero(best Point, edge float64, risks Risks) Point {
	const perDecade, fromDecade, toDecade = 4, -4, 3
	atOdds := func(odds float64) float64 { return edge * odds / (1 + odds) }
	var grid []float64
	for k := perDecade * fromDecade; k <= perDecade*toDecade; k++ {
		grid = append(grid, math.Pow(10, float64(k)/perDecade))
	}
	found := Minimize(grid, func(odds []float64) []float64 { return risks(Each(atOdds)(odds)) })
	if found.Risk < best.Risk-1e-12*math.Abs(best.Risk) {
		return Point{atOdds(found.Penalty), found.Risk}
	}
	return best
}

// BestPenalty returns the λ at which a limit of ridge on a spectrum is least.
func BestPenalty(sp covariance.Spectrum, n int, negative bool, risk func(lambda float64) float64) float64 {
	best := Minimize(penalties(sp, n), Each(risk))
	if negative {
		best = OrBelowZero(best, LeastPenalty(sp, n), Each(risk))
	}
	return best.Penalty
}
