package model

import (
	"fmt"
	"slices"

	"github.com/ridgeless/ridgeless/internal/fit/estimate"
	"github.com/ridgeless/ridgeless/internal/fit/keys"
	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
)

// A Method is an estimator with one value for each of its options. It has stages,
// a classifier, or a user's function.
type Method struct {
	Estimator string
	Fit       Fitter // a user's own estimator

	stages     []rule.Stage
	traits     rule.Traits
	fromTruth  bool
	classifier *rule.Solver
}

// ReadMethod returns a model's estimator under its options. The values name it
// under "estimator".
func ReadMethod(kind Kind, v keys.Values, files keys.Files) (Method, error) {
	d, found := rule.Find(v.Word("estimator"), kind.Estimators)
	if !found {
		return Method{}, fmt.Errorf("the %s model has no estimator %q", kind.Name, v.Word("estimator"))
	}
	m := Method{Estimator: d.Name, traits: d.Traits, fromTruth: d.FromTruth, classifier: d.Solver}
	known := rule.NewKnown()
	known.Options = v
	if d.Read != nil {
		if err := d.Read(&known, files); err != nil {
			return m, err
		}
	}
	if d.Stages != nil {
		m.stages = d.Stages(known)
	}
	return m, nil
}

// Interpolates reports whether the method fits the noise, so that its risk peaks
// where there are as many features as samples.
func (m Method) Interpolates() bool { return len(m.stages) > 0 && m.last().Filter.Interpolates() }

// Estimates returns the estimates of Σ that the method makes.
func (m Method) Estimates() (estimates []estimate.Options) {
	for _, stage := range m.stages {
		if stage.Metric.Estimated() {
			estimates = append(estimates, stage.Metric.Estimate)
		}
	}
	return estimates
}

// AlwaysRealized reports whether the method's risk is that of the one y drawn, whatever
// the cell asks for.
func (m Method) AlwaysRealized() bool { return m.Fit != nil || m.iterates() }

// IsOracle reports whether the method takes the penalty of least risk.
func (m Method) IsOracle() bool { return m.first().Filter.By == rule.Oracle }

// uses reports whether one of the method's metrics has a role.
func (m Method) uses(role rule.Role) bool {
	return slices.ContainsFunc(m.stages, func(st rule.Stage) bool { return st.Metric.Role == role })
}

// needsInverse reports whether the method uses the inverse of the true Σ.
func (m Method) needsInverse() bool {
	inverts := func(st rule.Stage) bool { return st.Metric == rule.Precision }
	return slices.ContainsFunc(m.stages, inverts) || m.classifier != nil && m.traits.Takes.Covariance
}

// checkInverses refuses a singular Σ to the methods that need its inverse.
func checkInverses(sigma covariance.Matrix, methods []Method) error {
	for _, m := range methods {
		if m.needsInverse() && sigma.Singular() {
			return badinput.Errorf("the covariance is singular, and %s needs its inverse: leave it out of estimators", m.Estimator)
		}
	}
	return nil
}

// last returns the last stage, or the zero one if there is none.
func (m Method) last() (stage rule.Stage) {
	if len(m.stages) > 0 {
		stage = m.stages[len(m.stages)-1]
	}
	return stage
}

// first is last for the first stage, which alone may be tuned.
func (m Method) first() (stage rule.Stage) {
	if len(m.stages) > 0 {
		stage = m.stages[0]
	}
	return stage
}

// iterates reports whether the weights come from steps that are not linear in y.
func (m Method) iterates() bool { return m.last().Filter.Kind == rule.ConjugateSteps }

// onPath reports whether the method is one filter of many. A λ or a number of steps
// comes in lists, and one eigendecomposition serves them all.
func (m Method) onPath() bool { return len(m.stages) == 1 && spectral(m.stages[0].Filter) }

// spectral reports whether a filter is applied through the eigendecomposition of its Gram matrix.
func spectral(f rule.Filter) bool {
	return f.Searches() || f.Kind == rule.Ridge && f.Value != 0 || f.Share != nil
}

// A shape is what a closed form asks of a stage.
type shape struct {
	role    rule.Role
	filters []rule.FilterKind
}

var penalties = []rule.FilterKind{rule.Interpolation, rule.Ridge, rule.Bayes}

func penalized(role rule.Role) shape { return shape{role, penalties} }
func interpolated(role rule.Role) shape {
	return shape{role, []rule.FilterKind{rule.Interpolation}}
}

// has reports whether the method is built in, starts at 0, and has stages of these
// shapes, with no metric estimated.
func (m Method) has(shapes ...shape) bool {
	return m.Fit == nil && m.classifier == nil && !m.fromTruth && slices.EqualFunc(m.stages, shapes, func(stage rule.Stage, want shape) bool {
		metric := stage.Simplest().Metric
		return metric.Role == want.role && !metric.Estimated() && slices.Contains(want.filters, stage.Filter.Kind)
	})
}
