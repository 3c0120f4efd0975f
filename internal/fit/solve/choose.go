package solve

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// Best returns the position of each target's least error. Targets that share a number in
// ties, which may be nil, get that of their least total.
func Best(errors [][]float64, ties []int) []int { return (&Validation{Ties: ties}).best(errors) }

// best returns, for each target, the penalty with the least error over all that are tied
// to it. It respects the floor, if there is one.
func (v *Validation) best(errors [][]float64) []int {
	ofTie := v.sumOverTies(errors)
	var likelihoods [][]float64
	if v.floor != nil {
		likelihoods = v.sumOverTies(v.floor.likelihoods)
	}
	best := make([]int, len(errors))
	for target, total := range ofTie {
		if v.floor == nil {
			best[target] = least(total)
		} else {
			best[target] = v.floor.choose(total, likelihoods[target])
		}
	}
	return best
}

// sumOverTies returns, for each target, the sum of the rows of all that are tied to it.
func (v *Validation) sumOverTies(rows [][]float64) [][]float64 {
	if v.Ties == nil {
		return rows
	}
	totals, sums := map[int][]float64{}, make([][]float64, len(rows))
	for target, tie := range v.Ties {
		if totals[tie] == nil {
			totals[tie] = make([]float64, len(rows[target]))
		}
		floats.Add(totals[tie], rows[target])
		sums[target] = totals[tie]
	}
	return sums
}

// least returns the position of the least error that is a number.
func least(errors []float64) (best int) {
	for k, value := range errors {
		// A gain within rounding must not decide, or backends would disagree.
		if math.IsNaN(errors[best]) || value < errors[best]*(1-1e-10) {
			best = k
		}
	}
	return best
}
