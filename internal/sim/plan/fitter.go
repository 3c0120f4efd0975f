package plan

import (
	"cmp"
	"math"
	"slices"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/holdout"
	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/sim/risk"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// A solvable is a draw as the methods with a solver need it.
type solvable interface {
	// Samples returns what a solver sees, and keeps in s what is computed from them.
	Samples(s *backend.Scope) rule.Samples
	// Loss returns a positive number that rises with the risk of some weights.
	Loss(weights gram.Source) float64
}

// follow fits the steps at some places, which one path of a solver serves. The weights last as long as s.
func (p *Plan) follow(s *backend.Scope, draw solvable, places []int) []risk.Fitted {
	steps := lists.Pick(p.Steps, places)
	m, samples := steps[0].Method, draw.Samples(s)
	samples.Settings = m.Settings
	path, err := m.Solver.PathOn(s, samples)
	if err != nil {
		return slices.Repeat([]risk.Fitted{{Err: err}}, len(steps))
	}
	if !m.setting.Searches() {
		return fitAll(s, path, lists.Map(steps, func(step Step) float64 { return step.setting.Value }))
	}
	var best risk.Fitted
	if m.IsOracle() {
		best = leastRisk(s, path, draw, m.Traits.Targets)
	} else if value, err := holdout.Tune(s, m.Traits, m.Solver, samples); err != nil {
		best.Err = err
	} else {
		best = fitAll(s, path, []float64{value})[0]
		best.Tuned = value
	}
	return slices.Repeat([]risk.Fitted{best}, len(steps))
}

// fitAll asks a path for all values at once. A value that has no fit fails alone.
func fitAll(s *backend.Scope, path rule.Path, values []float64) (fits []risk.Fitted) {
	falling := lists.SortedSet(values)
	slices.Reverse(falling)
	found, err := path.At(s, lists.Map(falling, func(value float64) rule.Point { return rule.Point{Value: value} }))
	if err != nil && len(values) > 1 && s.Err() == nil {
		return lists.Map(values, func(value float64) risk.Fitted { return fitAll(s, path, []float64{value})[0] })
	}
	if err != nil {
		return slices.Repeat([]risk.Fitted{{Err: cmp.Or(s.Err(), err)}}, len(values))
	}
	weights := gram.Cached(s, found.Weights)
	return lists.Map(values, func(value float64) risk.Fitted {
		return risk.Fitted{Weights: gram.Rows(weights, []int{slices.Index(falling, value)}), Tuned: math.NaN()}
	})
}

// leastRisk returns the oracle's fit. It lowers λ until the risk has clearly risen, and then closes in on the best.
func leastRisk(s *backend.Scope, path rule.Path, draw solvable, targets rule.TargetKind) risk.Fitted {
	const (
		infinite = 1e9 // times the top of the grid
		step     = 3.0
		risen    = 1.25
		rounding = 1e-6 // a gain within the solver's accuracy must not decide, or backends would disagree
		halvings = 4    // of the step, which leave λ within 4%
	)
	best, least := math.NaN(), math.Inf(1)
	try := func(lambda float64) (isNearBest bool) {
		t := s.Temp()
		defer t.Release()
		found, err := path.At(t, []rule.Point{{Value: lambda}})
		if err != nil {
			return false
		}
		loss := draw.Loss(gram.Cached(t, found.Weights))
		if loss < least*(1-rounding) {
			best, least = lambda, loss
		}
		return loss <= risen*least
	}
	grid := path.Grid()
	top, bottom := grid[0], grid[len(grid)-1]
	try(infinite * top)
	lambda := top
	for lambda >= bottom && try(lambda) {
		lambda /= step
	}
	if lambda < bottom && targets == rule.Numbers { // labels may have no fit without a penalty
		try(0)
	}
	for k := 1; k <= halvings && 0 < best && best <= top; k++ {
		center, ratio := best, math.Pow(step, math.Ldexp(1, -k))
		if try(center * ratio); best == center {
			try(center / ratio)
		}
	}
	if math.IsNaN(best) { // every fit has failed, and this one says why
		best = top
	}
	found := fitAll(s, path, []float64{best})[0]
	if found.Tuned = best; best == infinite*top {
		found.Tuned = math.Inf(1)
	}
	return found
}
