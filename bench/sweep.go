package bench

import (
	"context"
	"fmt"
	"slices"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/sim/schedule"
)

// sweepTrials is the number of trials in the operation "sweep".
const sweepTrials = 1000

// manyTrials is a sweep of the standard cell, with the scheduler that sweeps use, and no files.
func manyTrials(s *backend.Scope, n, d int) (Work, error) {
	one, err := cell(s, n, d)
	if err != nil {
		return Work{}, err
	}
	w := Work{Op: "sweep", N: n, D: d, cost: one.cost.Times(sweepTrials), flops: one.flops * sweepTrials, tolerance: one.tolerance}
	w.sideBySide = func(ctx context.Context, b backend.Backend) ([]float64, error) {
		risks, costs := make([][]float64, sweepTrials), slices.Repeat([]backend.Cost{one.cost}, sweepTrials)
		err := schedule.Run(ctx, []backend.Backend{b}, costs, one.trial, func(done schedule.Done[[]float64]) error {
			risks[done.Task] = done.Value
			if done.Err != nil {
				return fmt.Errorf("trial %d: %w", done.Task, done.Err)
			}
			return nil
		})
		return slices.Concat(risks...), err
	}
	return w, nil
}
