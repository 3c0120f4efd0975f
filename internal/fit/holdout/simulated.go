package holdout

import (
	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/rule"
)

// Tune returns the best value along a solver's path, for one target of independent rows without an
// intercept, as a sweep draws them. It takes the folds that a fit to that data draws.
func Tune(s *backend.Scope, traits rule.Traits, solver *rule.Solver, samples rule.Samples) (float64, error) {
	x := samples.X
	n, d := x.Dims()
	h, _ := NewScheme(Rows{N: n}, Structure{}) // only folds that are given can be refused
	if !h.Possible() {
		return 0, h.CannotTune("the value of "+solver.Tunes, "")
	}
	if !solver.OneStep {
		h.DealIntoFew(Ranks(s, x, samples.Y...), make([]int, n))
	}
	samples.Folds = h.Folds()
	path, err := solver.Path(s, samples)
	if err != nil {
		return 0, err
	}
	grid := path.Grid()
	if solver.Convex {
		tuning, err := samples.Tune(s, path.(rule.ConvexPath), traits.Targets, grid)
		return grid[tuning.Best], err
	}
	if traits.RotationInvariant && d > n {
		x = InBasisOfRows(s, samples.Design(s), x)
	}
	outcomes, err := h.ByRefits(s, Refits{Solver: solver, Targets: traits.Targets, X: x, Y: samples.Y}, grid, nil)
	if err != nil {
		return 0, err
	}
	return BestValues(outcomes, grid)[0], nil
}
