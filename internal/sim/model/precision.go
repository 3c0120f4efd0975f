package model

import (
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/sim/plan"
	"github.com/ridgeless/ridgeless/internal/sim/population"
	"github.com/ridgeless/ridgeless/internal/sim/risk"
)

// Mixed is the precision that sums Gram matrices in float32, where risks stay within [risk.Tolerance].
const Mixed = "mixed"

// mayMix reports whether the cell asks for float32, and a method's Gram matrices may well bear it.
// Their condition bounds its error, unless a negative λ or heavy tails raise that condition, or a
// shift magnifies what the training hides.
func (c Cell) mayMix(m plan.Method, rows population.Rows, sm population.Sampler, condition func() float64) bool {
	const mostCondition = 30
	choice := m.First().Filter.Choice
	pays := c.Precision == Mixed && gram.Float32Pays(sm.N, sm.D) && sm.D >= 2*sm.N && sm.Runs == nil // runs save more
	bounded := choice.Value >= 0 && !choice.Negative && !rows.HeavyTailed() && !rows.Shifted()
	return pays && bounded && condition() <= mostCondition
}

// triesFloat32 admits the methods that are made of penalties.
func (l *linear) triesFloat32(m plan.Method) bool {
	penalties := len(m.Stages) > 0 && isPenalized(m)
	condition := func() float64 { return l.extent(covariance.Identity).Ratio }
	return penalties && l.Weights == nil && l.cell.mayMix(m, l.Rows, l.Sampler, condition)
}

// keepsDigits reports whether an outcome in float32 stands. A bias is the signal less what is
// fitted of it, so it must be a fair share of the signal.
func (l *linear) keepsDigits(step plan.Step, o risk.Outcome) bool {
	const leastShare = 2 * plan.MixedError / risk.Tolerance
	floor := leastShare * l.roughPower()
	return step.FromTruth || o.Excess >= floor && !(o.Bias < floor)
}

// keepsDigits gives up on a tiny error rate, which magnifies the error of the margin by its square.
func (*labelled) keepsDigits(_ plan.Step, o risk.Outcome) bool {
	const leastRate = 1e-6
	return o.Risk >= leastRate
}
