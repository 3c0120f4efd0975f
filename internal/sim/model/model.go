// Package model holds the models of a sweep. Each reads its settings, draws its data with package
// population, plans its methods with package plan, and gives the limits of their risks.
package model

import (
	"slices"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/sim/plan"
	"github.com/ridgeless/ridgeless/internal/sim/population"
	"github.com/ridgeless/ridgeless/internal/sim/risk"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
)

// A Model is a cell that is ready to run, on any backend. It is safe for
// concurrent use. Its methods take any subset of the methods given to New, and
// what they give for one does not depend on the others.
type Model interface {
	// SamplerName returns what "auto" came to: direct, gram or steps.
	SamplerName() string
	// Plan routes each method, and counts the work of one trial.
	Plan(methods []plan.Method) *plan.Plan
	// Trial draws one data set and returns an outcome for each step of a plan of this model. An
	// error means that the stream failed; a method that fails says so in its outcome.
	Trial(s *backend.Scope, draw Draw, p *plan.Plan) ([]risk.Outcome, error)
	// Theory returns what is known without simulating.
	Theory(s *backend.Scope, methods []plan.Method) (Theory, error)
	// Outdated reports whether an outcome that was stored under an earlier [Revision] must be
	// computed again.
	Outdated(m plan.Method, stored risk.Outcome, revision int) bool
	// Data returns the arrays that Trial uses under the direct sampler.
	Data(s *backend.Scope, draw Draw) []Array
}

// SamplerKey returns the key of the scheme by which a model draws, under which its trials are stored.
func SamplerKey(m Model) string {
	if sampler, chooses := m.(interface{ SamplerKey() string }); chooses {
		return sampler.SamplerKey()
	}
	return m.SamplerName()
}

// A Draw picks one data set of a cell.
type Draw struct {
	Seed   int64
	Repeat int
	Shared *Shared // with the trials of other cells that have the same [FeaturesKey], or nil
}

// Theory holds the limits of a cell. A value that does not exist is NaN.
type Theory struct {
	Limits []Limit // for each method

	EffectiveRank, EffectiveRankSquared float64
	MinimaxExponent                     float64
}

// An Array is a named part of a data set. A vector is a single row.
type Array struct {
	Name   string // "X", "y", "w" or "Theta"
	Vector bool
	Values gram.Source
}

// New checks a cell and its methods, and is quick at any n and d. It uses the
// scope only to decompose a file. Its errors match badinput.Err.
func New(s *backend.Scope, cell Cell, methods []plan.Method) (Model, error) {
	return new(Catalog).New(s, cell, methods)
}

// New is the package's [New], for cells whose trials may share their work.
func (c *Catalog) New(s *backend.Scope, cell Cell, methods []plan.Method) (Model, error) {
	cell = cell.withDrawKey()
	cell.catalog = c
	for _, m := range methods {
		if cell.N < 2 && m.Validates() {
			return nil, badinput.Errorf("%s is tuned by leaving samples out, so n must be at least 2", m.Estimator)
		}
	}
	return cell.Population.prepare(s, cell, methods)
}

// seesLeading reports whether a method tells the largest eigenvalues of Σ apart more finely than a
// penalty of 0 or more does. Descent takes its step from the very largest, and pcr counts them.
func seesLeading(m plan.Method) bool {
	return m.Solver != nil || slices.ContainsFunc(m.Stages, func(st rule.Stage) bool {
		return !st.Filter.IsPenalty() || st.Filter.Value < 0 || st.Filter.Negative
	})
}

// checkInverses refuses a singular Σ to the methods that need its inverse.
func checkInverses(sigma covariance.Matrix, methods []plan.Method) error {
	for _, m := range methods {
		if m.NeedsInverse() && sigma.Singular() {
			return badinput.Errorf("the covariance is singular, and %s needs its inverse: leave it out of estimators", m.Estimator)
		}
	}
	return nil
}

// Failing returns the model in which every method fails for one cause.
func Failing(cause error) Model { return failing{cause} }

type failing struct{ cause error }

func (failing) SamplerName() string                          { return population.Direct }
func (failing) Outdated(plan.Method, risk.Outcome, int) bool { return false }
func (failing) Data(*backend.Scope, Draw) []Array            { return nil }

func (f failing) Theory(*backend.Scope, []plan.Method) (Theory, error) { return Theory{}, f.cause }

func (failing) Plan(methods []plan.Method) *plan.Plan {
	p := plan.Plain(methods, risk.Realized)
	p.Cost.Steps = 1
	return p
}

func (f failing) Trial(_ *backend.Scope, _ Draw, p *plan.Plan) ([]risk.Outcome, error) {
	return slices.Repeat([]risk.Outcome{risk.Failed(f.cause)}, len(p.Steps)), nil
}
