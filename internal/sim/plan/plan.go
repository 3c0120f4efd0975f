// Package plan decides, once for a cell of a sweep, which route each method takes and which Gram
// matrices they share. The estimate of a trial's cost and the trial itself both read that [Plan].
package plan

import (
	"fmt"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/sim/risk"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// A Route is a way to fit a method and score it. Each is a method of [risk.Regression] or of
// [risk.Classification], and [Plan.Regress] or [Plan.Classify] calls it.
type Route int

// The routes. The first assumes nothing of a method.
const (
	Realize   Route = iota // fit the one y drawn, and score those weights
	Solve                  // apply the stages in turn
	OnPath                 // apply one filter, from a spectrum that all filters share
	Tuned                  // tune the first stage on each y
	Conjugate              // stop conjugate gradients early
	Separate               // give the labels to a solver, with all that the model knows

	// These are the linear model's alone.
	FromTruth      // start at w*, and fit only the noise
	Posterior      // take the posterior mean, which an oracle's search would find
	OnWhitenedPath // apply a penalty in Φ from a shared spectrum, then interpolate in Σ⁻¹
)

// RouteOf returns the cheapest route that any model can give a method, for a kind of risk.
func RouteOf(m Method, kind string) Route {
	switch {
	case !m.staged:
		return Realize
	case m.Iterates():
		return Conjugate
	case m.FromTruth:
		return FromTruth
	case m.IsOneFilter() && !m.Averages(kind):
		return OnPath
	case m.Validates():
		return Tuned
	}
	return Solve
}

// Averages reports whether the method's risk is the mean over several y. Its stages are tuned
// on y, so no formula gives that mean.
func (m Method) Averages(kind string) bool {
	return m.First().Filter.Validates() && kind != risk.Realized
}

// A Step is one method with its route, and the work that it may share with other steps.
type Step struct {
	Method
	Route Route
	Grams []covariance.Chain // the A of each X·A·Xᵀ that it reads
	Mixed bool               // it is first tried in float32

	// Each stage whose metric is known is solved by an inverse or through a spectrum.
	Inverses, Spectra []rule.Stage
}

// NewStep returns a step without its Gram matrices, which the model knows.
func NewStep(m Method, route Route) Step {
	step, stages := Step{Method: m, Route: route}, m.Stages
	inverts := (route == Solve || route == FromTruth) && !Spectral(m.First().Filter)
	if route == Posterior {
		stages, inverts = []rule.Stage{risk.PosteriorMean}, true
	}
	for _, stage := range stages {
		switch stage = stage.Simplest(); {
		case stage.Metric.Estimated():
		case inverts && stage.Filter.IsPenalty():
			step.Inverses = append(step.Inverses, stage)
		default:
			step.Spectra = append(step.Spectra, stage)
		}
	}
	return step
}

// A Plan says how every trial of a cell computes some methods. Trials only read it.
type Plan struct {
	Steps []Step
	Grams []covariance.Chain // those of all the steps, which one pass over X sums
	Cost  backend.Cost       // of one trial, as the model has counted it from the steps

	ofGrams backend.Cost // the part of Cost that draws X and sums the Gram matrices
	runs    [][]int      // the steps that each run of conjugate gradients serves
	paths   [][]int      // those that each path of a solver serves
	mixed   *Plan        // of the steps that are first tried in float32, or nil
	float32 bool         // this is such a plan
	places  []int        // of these steps in the whole plan
}

// New returns the plan of some steps.
func New(steps []Step) *Plan {
	p := part(steps, func(int) bool { return true })
	if mixed := part(steps, func(k int) bool { return steps[k].Mixed }); mixed.Steps != nil {
		p.mixed, mixed.float32 = mixed, true
	}
	return p
}

// Plain returns the plan of a model that has no short cuts, and sums Gram matrices as they are asked for.
func Plain(methods []Method, kind string) *Plan {
	steps := make([]Step, len(methods))
	for k, m := range methods {
		steps[k] = NewStep(m, RouteOf(m, kind))
	}
	return New(steps)
}

// part returns the plan of the steps that are kept.
func part(steps []Step, keep func(place int) bool) *Plan {
	p := new(Plan)
	var conjugate, solved []int
	for place, step := range steps {
		if !keep(place) {
			continue
		}
		if step.Route == Conjugate {
			conjugate = append(conjugate, len(p.Steps))
		}
		if step.Route == Realize && step.Solver != nil {
			solved = append(solved, len(p.Steps))
		}
		p.Steps = append(p.Steps, step)
		p.Grams = append(p.Grams, step.Grams...)
		p.places = append(p.places, place)
	}
	p.Grams = lists.Distinct(p.Grams)
	p.runs = lists.GroupBy(conjugate, func(k int) string { return p.Steps[k].start() })
	p.paths = lists.GroupBy(solved, func(k int) string { return p.Steps[k].path })
	return p
}

// start spells the stages before conjugate gradients, and the metric in which they run. Methods
// with the same start differ only in their number of iterations.
func (m Method) start() string { return fmt.Sprint(m.Stages[:len(m.Stages)-1], m.Last().Metric) }

// InFloat32 reports whether this is the plan of the steps that are first tried in float32.
func (p *Plan) InFloat32() bool { return p.float32 }
