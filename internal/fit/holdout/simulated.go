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
func FitRule(s *backend.Scope, traits rule.Traits, solver *rule.Solver, choice rule.Choice, settings rule.Settings, x gram.Source, y [][]float64) (rule.Solution, []float64, error) {
	n, _ := x.Dims()
	samples := rule.SamplesOf(s, x, y)
	samples.Settings = settings
	samples.SharedDesign = sync.OnceValue(func() *solve.Design { return solve.New(s, x, false) })
	if solver.Path == nil {
		found, err := solver.Fit(s, samples)
		return found, nil, err
	}
	h, _ := NewScheme(Rows{N: n}, Structure{}) // only folds that are given can be refused
	if choice.By != rule.Given {
		if !h.Possible() {
			return rule.Solution{}, nil, h.CannotTune("the value of "+solver.Tunes, "")
		}
		if !solver.OneStep {
			h.DealIntoFew(Ranks(s, x, y...), make([]int, n))
		}
		samples.Folds = h.Folds()
	}
	path, err := solver.Path(s, samples)
	if err != nil {
		return rule.Solution{}, nil, err
	}
	values := slices.Repeat([]float64{choice.Value}, len(y))
	if choice.By != rule.Given {
		if values, err = h.tune(s, traits, solver, samples, path); err != nil {
			return rule.Solution{}, nil, err
		}
	}
	found, err := path.At(s, rule.Points(values))
	return found, values, err
}

// tune returns each target's best value along a path. A convex solver gives all the same.
func (h Scheme) tune(s *backend.Scope, traits rule.Traits, solver *rule.Solver, samples rule.Samples, path rule.Path) ([]float64, error) {
	grid, x := path.Grid(), samples.X
	if solver.Convex {
		tuning, err := samples.Tune(s, path.(rule.ConvexPath), traits.Targets, grid)
		return slices.Repeat([]float64{grid[tuning.Best]}, len(samples.Y)), err
	}
	if n, d := x.Dims(); traits.RotationInvariant && d > n {
		x = InBasisOfRows(s, samples.Design(s), x)
	}
	outcomes, err := h.ByRefits(s, Refits{Solver: solver, Targets: traits.Targets, X: x, Y: samples.Y}, grid, nil)
	return BestValues(outcomes, grid), err
}
