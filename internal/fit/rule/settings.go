package rule

import (
	"cmp"
	"slices"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/estimate"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
)

// Settings are what a user gives a rule. A nil Lambda or SNR is tuned.
type Settings struct {
	Lambda, SNR       *float64
	Covariance, Prior covariance.Spec
	C                 *float64 // the cost of a soft margin
	Threshold         *float64 // of Huber's loss
	L1Ratio           *float64 // the share ρ of the penalty that is on ‖w‖₁
	Budget            float64  // the flops that the graphical lasso may take; 0 means no limit
}

// A Rule is a definition under a user's settings, ready for their data. It has stages,
// perhaps none, unless it has a solver.
type Rule struct {
	Name string
	Traits
	Settings
	Stages []Stage
	Solver *Solver
}

// With returns the rule under some settings. Where they give no Σ, it takes the definition's estimate.
func (d *Definition) With(settings Settings) Rule {
	settings.Covariance.Kind = cmp.Or(settings.Covariance.Kind, d.Estimate)
	r := Rule{Name: d.Name, Traits: d.Traits, Settings: settings, Solver: d.Solver}
	if settings.C != nil && d.Soft != nil {
		r.Solver = d.Soft
	}
	isUnpenalized := settings.Lambda != nil && *settings.Lambda == 0
	if d.L1 != nil && settings.L1Ratio != nil && *settings.L1Ratio > 0 && !isUnpenalized {
		r.Solver, r.RotationInvariant = d.L1, false
	}
	if d.Stages == nil {
		return r
	}
	known := NewKnown()
	known.Lambda, known.SNR = givenOrTuned(settings.Lambda), givenOrTuned(settings.SNR)
	if options, estimated := estimate.Named(settings.Covariance); estimated {
		known.Precision.Estimate = options
	}
	for _, stage := range d.Stages(known) {
		r.Stages = append(r.Stages, stage.Simplest())
	}
	return r
}

// Default returns the rule of a name, which must be defined for data, under no settings.
func Default(name string) Rule {
	d, _ := Find(name, Data)
	return d.With(Settings{})
}

func givenOrTuned(value *float64) Choice {
	if value == nil {
		return Choice{By: LeaveOneOut}
	}
	return Choice{Value: *value}
}

// Convex reports whether the rule has a solver that is [Solver.Convex].
func (r Rule) Convex() bool { return r.Solver != nil && r.Solver.Convex }

// TunedByRefits reports whether the rule's path is refitted in a few folds: to choose a value, or
// for the error of a convex solver.
func (r Rule) TunedByRefits() bool {
	refitsPath := r.Solver != nil && r.Solver.Path != nil && !r.Solver.OneStep
	return refitsPath && (r.Lambda == nil || r.Solver.Convex)
}

// AllowsFloat32 reports whether the condition of a Gram matrix bounds what its error does to the weights.
func (r Rule) AllowsFloat32() bool {
	if r.Solver != nil {
		return r.Solver.UsesInnerProducts && r.Solver.Path == nil
	}
	return !slices.ContainsFunc(r.Stages, func(st Stage) bool { return st.Filter.ByDescent })
}

// EstimateCost returns the work of estimating Σ from n × d data, if the rule does so.
func (r Rule) EstimateCost(n, d int) backend.Cost {
	if options, estimated := estimate.Named(r.Covariance); estimated {
		return options.Cost(n, d)
	}
	return backend.Cost{}
}
