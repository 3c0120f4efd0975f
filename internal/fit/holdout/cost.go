package holdout

import (
	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
)

// RefitCost returns the work of one refit to n × d data.
func RefitCost(traits rule.Traits, solver *rule.Solver, n, d, targets int) backend.Cost {
	if traits.RotationInvariant {
		d = min(n, d)
	}
	cost := solver.Cost(n, d, targets)
	if solver.UsesInnerProducts {
		cost.Flops += float64(n) * float64(n) * float64(d)
	}
	return cost
}

// TuningCost returns the work of tuning a path on [FewFolds] folds of n × d data.
func TuningCost(traits rule.Traits, solver *rule.Solver, n, d, targets int) backend.Cost {
	const values, copies = 100, 3 // of a usual grid; of a fold's rows, and of the weights
	if solver.Convex && !traits.RotationInvariant {
		return sideBySideCost(solver, n, d, targets)
	}
	if traits.RotationInvariant {
		d = min(n, d)
	}
	rows, columns, points := float64(n), float64(d), values*float64(targets)
	ofPoints := backend.Cost{
		Flops:  2 * points * rows * columns,
		Memory: backend.Bytes(points*rows + copies*columns*(rows+pointsAtOnce)),
	}
	return solve.Cost(n, d, 1).Plus(solver.Cost(n, d, targets)).With(ofPoints).Times(FewFolds)
}

// sideBySideCost is the [TuningCost] of folds that share X. Each holds some vectors, and the factor
// of a Hessian that usually has under half the entries of the largest. Scaling them takes some panels.
func sideBySideCost(solver *rule.Solver, n, d, targets int) backend.Cost {
	const ofRows, ofColumns, panels = 12, 3, 2
	const mostIdle = 44 << 20 // bytes that the backend and a file's reader keep, as the working set changes its size
	rows, order := float64(n), float64(min(n, d))
	cost := solver.Cost(n, d, targets).Times(FewFolds)
	cost.Memory = backend.Bytes(FewFolds * (float64(targets)*(ofRows*rows+order*order/2) + ofColumns*float64(d)))
	cost.Memory += min(backend.Bytes(2*rows*float64(d)), mostIdle)
	return cost.With(gram.PanelCost(n, d, panels*rows))
}

// RuleCost returns the work of a fit in a sweep, with its passes over X and any call of [Tune].
func RuleCost(traits rule.Traits, solver *rule.Solver, choice rule.Choice, n, d, targets int) backend.Cost {
	cost := solve.Cost(n, d, 1).With(solver.Cost(n, d, targets))
	if solver.Path == nil || !choice.Validates() {
		return cost
	}
	return cost.With(TuningCost(traits, solver, n, d, targets))
}
