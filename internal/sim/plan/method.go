package plan

import (
	"fmt"
	"maps"
	"slices"

	"github.com/ridgeless/ridgeless/internal/fit/estimate"
	"github.com/ridgeless/ridgeless/internal/fit/keys"
	"github.com/ridgeless/ridgeless/internal/fit/rule"
)

// A Method is an estimator with one value for each of its options. It has stages,
// a solver, or a user's function.
type Method struct {
	Estimator string
	Fit       Function // a user's own estimator

	Traits    rule.Traits
	Stages    []rule.Stage
	FromTruth bool // the stages start at w*
	Solver    *rule.Solver

	ReportsValidation bool          // it is ridge, and its outcome has LOO and GCV
	Settings          rule.Settings // of the solver, beside the one that its path follows
	Limits            rule.Limits

	staged  bool        // it is defined by its stages, even if those are none
	setting rule.Choice // of the solver's path
	path    string      // spells all that the methods along one path have in common
}

// NewMethod returns an estimator under the values of its keys.
func NewMethod(d *rule.Definition, v keys.Values, files keys.Files) (Method, error) {
	known := rule.NewKnown()
	known.Options = v
	if d.Read != nil {
		if err := d.Read(&known, files); err != nil {
			return Method{}, err
		}
	}
	m := Method{Estimator: d.Name, Traits: d.Traits, FromTruth: d.FromTruth, Solver: d.Solver, setting: known.Lambda, Settings: known.Settings, Limits: d.Limits}
	if d.Penalized != nil && m.setting != (rule.Choice{}) {
		m.Solver = d.Penalized
	}
	if m.Solver != nil {
		others := maps.Clone(v)
		delete(others, d.Name+"."+m.Solver.Tunes)
		m.path = fmt.Sprint(others, m.setting.By, m.Solver.Tunes)
	}
	if d.Stages != nil {
		m.Stages, m.staged = d.Stages(known), true
	}
	return m, nil
}

// Interpolates reports whether the method fits the noise, so that its risk peaks
// where there are as many features as samples.
func (m Method) Interpolates() bool { return len(m.Stages) > 0 && m.Last().Filter.Interpolates() }

// Estimates returns the estimates of Σ that the method makes.
func (m Method) Estimates() (estimates []estimate.Options) {
	for _, stage := range m.Stages {
		if stage.Metric.Estimated() {
			estimates = append(estimates, stage.Metric.Estimate)
		}
	}
	return estimates
}

// AlwaysRealized reports whether the method's risk is that of the one y drawn, whatever
// the cell asks for.
func (m Method) AlwaysRealized() bool { return !m.staged || m.Iterates() }

// Choice returns how the method gets its penalty, or the other setting that it may tune.
func (m Method) Choice() rule.Choice {
	if m.Solver != nil {
		return m.setting
	}
	return m.First().Filter.Choice
}

// IsOracle reports whether the method takes the penalty of least risk.
func (m Method) IsOracle() bool { return m.Choice().By == rule.Oracle }

// Uses reports whether one of the method's metrics has a role.
func (m Method) Uses(role rule.Role) bool {
	return slices.ContainsFunc(m.Stages, func(st rule.Stage) bool { return st.Metric.Role == role })
}

// NeedsX reports whether the method tells the coordinates apart by more than the Σ and Φ that it
// is given. Only then must X be drawn in full. Stages see X only through X·A·Xᵀ.
func (m Method) NeedsX() bool {
	if m.staged {
		return m.Estimates() != nil
	}
	return m.Solver == nil || !(m.Traits.RotationInvariant || m.Solver.RotatesWithCovariance)
}

// Validates reports whether the method tunes a setting by holding samples out.
func (m Method) Validates() bool { return m.Choice().Validates() }

// NeedsInverse reports whether the method uses the inverse of the true Σ.
func (m Method) NeedsInverse() bool {
	inverts := func(st rule.Stage) bool { return st.Metric == rule.Precision }
	return slices.ContainsFunc(m.Stages, inverts) || (m.Solver != nil && m.Traits.Takes.Covariance)
}

// Last returns the last stage, or the zero one if there is none.
func (m Method) Last() (stage rule.Stage) {
	if len(m.Stages) > 0 {
		stage = m.Stages[len(m.Stages)-1]
	}
	return stage
}

// First returns the first stage, which alone may be tuned, or the zero one if there is none.
func (m Method) First() (stage rule.Stage) {
	if len(m.Stages) > 0 {
		stage = m.Stages[0]
	}
	return stage
}

// Iterates reports whether the weights come from steps that are not linear in y.
func (m Method) Iterates() bool { return m.Last().Filter.Kind == rule.ConjugateSteps }

// IsOneFilter reports whether the method is one filter of a spectrum. A λ or a number of steps
// comes in lists, and one eigendecomposition serves them all.
func (m Method) IsOneFilter() bool { return len(m.Stages) == 1 && Spectral(m.Stages[0].Filter) }

// Spectral reports whether a filter is applied through the eigendecomposition of its Gram matrix.
func Spectral(f rule.Filter) bool {
	return f.Searches() || f.Share != nil || (f.Kind == rule.Ridge && f.Value != 0)
}

// A Shape is what a closed form asks of a stage.
type Shape struct {
	role    rule.Role
	filters []rule.FilterKind
}

var penalties = []rule.FilterKind{rule.Interpolation, rule.Ridge, rule.Bayes}

// Penalized is the shape of a stage with any penalty, even 0.
func Penalized(role rule.Role) Shape { return Shape{role, penalties} }

// Interpolated is the shape of a stage that fits all of y.
func Interpolated(role rule.Role) Shape {
	return Shape{role, []rule.FilterKind{rule.Interpolation}}
}

// Has reports whether the method starts at 0, and has stages of these
// shapes, with no metric estimated.
func (m Method) Has(shapes ...Shape) bool {
	return m.staged && !m.FromTruth && slices.EqualFunc(m.Stages, shapes, func(stage rule.Stage, want Shape) bool {
		metric := stage.Simplest().Metric
		return metric.Role == want.role && !metric.Estimated() && slices.Contains(want.filters, stage.Filter.Kind)
	})
}

// FitsNothing reports whether the method is defined by an empty list of stages.
func (m Method) FitsNothing() bool { return m.Has() }

// IsRidge reports whether a method is ridge at some λ, which may be 0 or be searched for.
func (m Method) IsRidge() bool {
	return m.Has(Penalized(rule.OfIdentity)) && m.First().Filter.Kind != rule.Bayes
}
