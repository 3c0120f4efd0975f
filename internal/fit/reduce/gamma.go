package reduce

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
)

// tuneGammas sets each target's γ to that of least held-out error, among powers of 2
// times the usual one. A rule that takes refits gets the γ that suits ridge.
func (f kernelFit) tuneGammas(s *backend.Scope, gammas []float64) error {
	const stride, always, farthest = 2, 4, 12 // exponents of 2
	if !f.Holdout.Possible() {
		return f.Holdout.CannotTune("the kernel's gamma", ": give its value")
	}
	p := ofTargets(f.Fit, allTargets(f.Fit))
	p.Quick = false
	if f.Rule.Solver != nil {
		p.Rule = rule.Default("ridge")
	}
	f.table.Keep(s)
	ties, usual := f.Tied(), f.table.UsualGamma(s)
	best, least := make([]int, len(ties)), slices.Repeat([]float64{math.Inf(1)}, len(ties))
	tried := map[int]bool{}
	try := func(exponent int) error {
		if tried[exponent] {
			return nil
		}
		tried[exponent] = true
		m, err := f.at(s, math.Ldexp(usual, exponent), p)
		if errors.Is(err, badinput.Err) && exponent != 0 { // a far γ may overflow, or tell nothing apart
			return nil
		}
		if err != nil {
			return err
		}
		for tie, targets := range ties {
			total := 0.0
			for _, k := range targets {
				total += math.Pow(m.Targets[k].RMSE(), 2)
			}
			if total < least[tie]*(1-1e-6) { // a gain within rounding must not decide
				best[tie], least[tie] = exponent, total
			}
		}
		return nil
	}
	for _, direction := range []int{-1, 1} {
		lastWasBest := func(distance int) bool { return slices.Contains(best, direction*(distance-stride)) }
		for distance := 0; distance <= always || distance <= farthest && lastWasBest(distance); distance += stride {
			if err := try(direction * distance); err != nil {
				return err
			}
		}
	}
	for _, exponent := range slices.Clone(best) {
		if err := cmp.Or(try(exponent-1), try(exponent+1)); err != nil {
			return err
		}
	}
	for tie, targets := range ties {
		for _, k := range targets {
			gammas[k] = math.Ldexp(usual, best[tie])
		}
	}
	return nil
}
