package holdout

import (
	"slices"
	"sync"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
)

// FitRule fits a solver to independent rows without an intercept, as a sweep draws them.
// Unless the choice is given, it tunes each target on the folds that a fit to that data draws.
// It returns the value of each target's setting, or nil if the solver has none.
func FitRule(s *backend.Scope, traits rule.Traits, solver *rule.Solver, choice rule.Choice, x gram.Source, y [][]float64) (rule.Solution, []float64, error) {
	n, d := x.Dims()
	samples := rule.SamplesOf(s, x, y)
	samples.SharedDesign = sync.OnceValue(func() *solve.Design { return solve.New(s, x, false) })
	if solver.Path == nil {
		found, err := solver.Fit(s, samples)
		return found, nil, err
	}
	path, err := solver.Path(s, samples)
	if err != nil {
		return rule.Solution{}, nil, err
	}
	values := slices.Repeat([]float64{choice.Value}, len(y))
	if choice.By != rule.Given {
		h, _ := NewScheme(Rows{N: n}, Structure{}) // only folds that are given can be refused
		if !h.Possible() {
			return rule.Solution{}, nil, h.CannotTune("the value of "+solver.Tunes, "")
		}
		h.DealIntoFew(Ranks(s, x, y...), make([]int, n))
		if traits.RotationInvariant && d > n {
			x = InBasisOfRows(s, samples.Design(s), x)
		}
		grid := path.Grid()
		outcomes, err := h.ByRefits(s, Refits{Solver: solver, Targets: traits.Targets, X: x, Y: y}, grid, nil)
		if err != nil {
			return rule.Solution{}, nil, err
		}
		values = BestValues(outcomes, grid)
	}
	found, err := path.At(s, rule.Points(values))
	return found, values, err
}
