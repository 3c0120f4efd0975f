package theory

import "math"

// A Loss is a convex function of z, a sample's label times its score.
type Loss int

// The losses of a classifier.
const (
	Squared  Loss = iota // (1 − z)²/2
	Logistic             // log(1 + e^−z)
	Hinge                // max(1 − z, 0). At λ = 0 it stands for the hard margin
)

// A pull is the r of a [convexPoint], as a function of ω. Both are taken times the label.
type pull struct {
	at    func(omega float64) (r, slope float64) // with the slope −∂r/∂ω
	bends []bend
	wrong float64 // the ω below which ω + r is negative
}

// pull returns that of the logistic loss or the hinge, for a leverage V.
func (loss Loss) pull(leverage float64) pull {
	if loss == Hinge {
		at := func(omega float64) (r, slope float64) {
			if r = 1 - omega; r > 0 && r < leverage {
				return r, 1
			}
			return min(max(r, 0), leverage), 0
		}
		return pull{at, []bend{{at: 1}, {at: 1 - leverage}}, -leverage}
	}
	// The logistic pull is the hinge's, with the two corners moved and rounded.
	corner := math.Log1p(leverage) + leverage/(1+leverage)
	at := func(omega float64) (r, slope float64) {
		if omega >= -leverage/2 {
			return logisticPull(omega, leverage, corner)
		}
		r, slope = logisticPull(-leverage-omega, leverage, corner)
		return leverage - r, slope
	}
	return pull{at, []bend{{corner, math.Pi}, {-leverage - corner, math.Pi}}, -leverage / 2}
}

// logisticPull solves z − ω = V/(1 + e^z) for a root z ≥ 0, given a corner above log V. The equation is
// concave there, so Newton's method rises to the root from any lower bound.
func logisticPull(omega, leverage, corner float64) (r, slope float64) {
	z := max(omega, 0)
	if most := max(1, corner-omega); leverage > 2*most { // which r cannot exceed
		z = max(z, math.Log(leverage/most-1))
	}
	for {
		chance := 1 / (1 + math.Exp(z))
		r = leverage * chance
		curvature := r * (1 - chance)
		step := (omega - z + r) / (1 + curvature)
		if !(step > 1e-6 && z+step > z) {
			r -= curvature * step
			curvature *= 1 - (1-2*chance)*step
			return r, curvature / (1 + curvature)
		}
		z += step
	}
}
