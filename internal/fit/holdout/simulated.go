package holdout

import (
	"cmp"
	"slices"
	"sync"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
)

// FitRule fits a solver to independent rows without an intercept, as a sweep draws them.
// Unless the choice is given, it tunes each target on [FewFolds] folds. It returns the value
// of each target's setting, or nil if the solver has none.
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
		if traits.RotationInvariant && d > n {
			x = InBasisOfRows(s, samples.Design(s), x)
		}
		if values, err = tuneOnRuns(s, Refits{Solver: solver, Targets: traits.Targets, X: x, Y: y}, path.Grid()); err != nil {
			return rule.Solution{}, nil, err
		}
	}
	found, err := path.At(s, rule.Points(values))
	return found, values, err
}

// tuneOnRuns returns each target's best value, with runs of consecutive rows as the folds.
func tuneOnRuns(s *backend.Scope, r Refits, grid []float64) (values []float64, err error) {
	n, _ := r.X.Dims()
	h, err := NewScheme(Rows{N: n, Given: Consecutive(n, min(n, FewFolds))}, Structure{})
	if err != nil || !h.Possible() {
		return nil, cmp.Or(err, h.CannotTune("the value of "+r.Solver.Tunes, ""))
	}
	outcomes, err := h.ByRefits(s, r, grid, nil)
	for _, outcome := range outcomes {
		values = append(values, grid[outcome.Best])
	}
	return values, err
}
