package risk

import (
	"fmt"
	"math"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/sweep/theory"
)

// edgeOf returns the penalty at which a ridge fit ends: minus the least eigenvalue that is not 0.
func edgeOf(sp *solve.Spectrum) float64 {
	if sp.Rank() == 0 {
		return math.Inf(-1)
	}
	return -sp.Values[sp.Rank()-1]
}

// checkPenalty refuses a μ = n·λ at which the penalised loss has no minimum.
func checkPenalty(sp *solve.Spectrum, mu float64, n int) error {
	if mu > edgeOf(sp) {
		return nil
	}
	return fmt.Errorf("λ = %v is past the least eigenvalue of XXᵀ/n: on this draw it must lie above about %.2g", float32(mu/float64(n)), edgeOf(sp)/float64(n))
}

// orBelowZero returns the best penalty, or a negative one of less risk if the choice allows it.
func orBelowZero(choice rule.Choice, sp *solve.Spectrum, best theory.Point, risks theory.Risks) float64 {
	if choice.Negative && sp.Rank() > 0 {
		best = theory.OrBelowZero(best, edgeOf(sp), risks)
	}
	return best.Penalty
}

// NegativeReach is how far towards the edge cross-validation goes. Nearer to it, the estimate
// comes to rest on a single eigenvector.
const NegativeReach = 0.9

// candidates returns the penalties that cross-validation tries.
func candidates(choice rule.Choice, sp *solve.Spectrum) []float64 {
	const steps = 18
	grid := sp.Grid()
	for k := 1; choice.Negative && sp.Rank() > 0 && k <= steps; k++ {
		grid = append(grid, edgeOf(sp)*NegativeReach*float64(k)/steps)
	}
	return grid
}

// A tuning is a search for the penalty of the first spectrum. A second one interpolates what that leaves.
type tuning struct {
	choice        rule.Choice
	key           backend.Key
	design        *solve.Design
	first, second *solve.Spectrum
}

// on returns, for each column of y, the penalty with the least error by cross-validation.
func (tu tuning) on(s *backend.Scope, y backend.Matrix) (mus []float64, err error) {
	t := s.Temp()
	defer t.Release()
	grid := candidates(tu.choice, tu.first)
	if tu.choice.By == rule.Generalized {
		return tu.generalized(t, y, grid), t.Err()
	}
	validation, err := tu.first.Validate(t, y, Folds(tu.choice.By, tu.key, y.Rows), tu.second)
	if err != nil {
		return nil, err
	}
	_, best, _ := validation.Tune(t, grid)
	for _, k := range best {
		mus = append(mus, grid[k])
	}
	return mus, nil
}

// generalized minimises ‖R·y‖²/(tr R)², where R·y is the residual of the fit.
func (tu tuning) generalized(s *backend.Scope, y backend.Matrix, grid []float64) (mus []float64) {
	sp := tu.first
	along := s.Mul(sp.U.T(), tu.design.Reduce(s, y))
	beyond := s.Sub(tu.design.LessFree(s, y), tu.design.Lift(s, s.Mul(sp.U, along)))
	coordinates, outside := s.Values(along), s.Values(s.ColumnSquares(beyond).T())
	unfitted := float64(tu.design.Freedom() - sp.Rank())
	criterion := func(target int, mu float64) float64 {
		squares, trace, factor := outside[target], unfitted, mu
		if unfitted == 0 { // μ cancels, which gives the limit at 0
			squares, factor = 0, 1
		}
		for k, value := range sp.Values {
			left := factor / (value + mu)
			squares += math.Pow(left*coordinates[target*sp.Rank()+k], 2)
			trace += left
		}
		return squares / (trace * trace)
	}
	for target := range y.Cols {
		best, least := grid[0], math.Inf(1)
		for _, mu := range grid {
			value := criterion(target, mu)
			// A gain within rounding must not decide, or backends would disagree.
			if value < least*(1-1e-10) {
				best, least = mu, value
			}
		}
		mus = append(mus, best)
	}
	return mus
}
