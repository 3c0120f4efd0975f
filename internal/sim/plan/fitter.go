package plan

import (
	"math"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/holdout"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
)

// fit implements [risk.Fitter] for a method with a solver.
func (m Method) fit(s *backend.Scope, x gram.Source, y backend.Matrix) (weights gram.Source, tuned float64, err error) {
	tuned = math.NaN()
	solution, chosen, err := holdout.FitRule(s, m.Traits, m.Solver, m.setting, m.settings, x, [][]float64{s.Values(y)})
	if err == nil && m.tunesBySolver() {
		tuned = chosen[0]
	}
	return solution.Weights, tuned, err
}
