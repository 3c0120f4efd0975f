package model

import (
	"math"
	"slices"

	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/sim/plan"
	"github.com/ridgeless/ridgeless/internal/sim/risk"
)

// Revision is stored with each trial, and rises when some outcomes come to mean
// another number. Those of revision 0 differ in four ways:
//
//   - an estimator tuned on y kept its penalty, and was scored on a fresh y;
//   - empirical was tuned on another grid;
//   - a list of quantiles longer than d lost its largest values;
//   - nothing checked whether rounding had decided a risk.
//
// Before revision 2, the data model put copies of one row on both sides of a split. Before
// revision 3, a Detailed cell had fewer details.
const Revision = 3

// roundingLimits say where rounding may have moved an unchecked risk by a thousandth:
// below a share of the signal, or above a condition of the Gram matrix.
type roundingLimits struct{ share, condition float64 }

var (
	ofDifferences = roundingLimits{1e-6, 1e10}
	ofResiduals   = roundingLimits{1e-12, 1e20}
)

func retuned(m plan.Method, kind string, stored risk.Outcome) bool {
	empirical := m.First().Filter.Validates() && len(m.Stages) > 1
	return !math.IsNaN(stored.Tuned) && (m.Averages(kind) || empirical)
}

func shortensBelief(m plan.Method, d int) bool {
	return slices.ContainsFunc(m.Stages, func(st rule.Stage) bool { return st.Metric.Belief != nil && st.Metric.Belief.Shortens(d) })
}

func (l *linear) Outdated(m plan.Method, stored risk.Outcome, revision int) bool {
	d := l.cell.D
	switch {
	case revision > 0:
		return false
	case l.Covariance.Shortens(d) || l.Prior.Shortens(d) || shortensBelief(m, d) || retuned(m, l.Risk, stored):
		return true
	case len(m.Stages) == 0 || m.FromTruth:
		return false
	}
	condition := l.extent(covariance.Identity).Ratio
	if metric := m.First().Metric; !metric.Estimated() {
		condition = l.extent(l.matrix(metric)).Ratio
	}
	limits := ofResiduals
	switch leastSquares := m.Interpolates() && d <= l.N; {
	case leastSquares && l.Risk == risk.Expected:
		return false
	case leastSquares:
		condition = 1
	case m.Iterates(): // each step multiplied the rounding by up to the condition
		limits = ofDifferences
		if condition > 10 {
			condition = math.Pow(condition, float64(max(m.Last().Filter.Steps-1, 1)))
		}
	case l.Risk == risk.Expected || m.IsOneFilter():
		limits = ofDifferences
	}
	return condition > limits.condition || stored.Excess < limits.share*l.roughPower()
}

// boundPower returns the variance of the signal in y, from above, without a device.
func (l *linear) boundPower() float64 {
	trace := l.pair.Extent(1).Trace
	switch l.Normalize {
	case "signal":
		return l.Signal
	case "norm":
		return l.Signal * trace / covariance.Pair{D: l.cell.D, Phi: l.pair.Phi}.Extent(1).Trace
	}
	return l.Signal * trace / float64(l.cell.D)
}

func (m *randomFeatures) Outdated(method plan.Method, stored risk.Outcome, revision int) bool {
	tiny := stored.Excess < ofDifferences.share*m.Signal
	return revision == 0 && (shortensBelief(method, m.cell.D) || retuned(method, m.Risk, stored) || tiny)
}

func (m *mixture) Outdated(method plan.Method, _ risk.Outcome, revision int) bool {
	return revision == 0 && (m.Covariance.Shortens(m.cell.D) || method.IsOracle() && m.condition() > ofDifferences.condition)
}

func (m subsets) Outdated(_ plan.Method, _ risk.Outcome, revision int) bool {
	return revision < 2 && m.tied != nil
}
