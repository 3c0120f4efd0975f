package plan

import (
	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/sim/population"
	"github.com/ridgeless/ridgeless/internal/sim/risk"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// Regress takes each step on one draw of a regression. It queues all the work before it reads
// any result, so that few waits serve all the steps.
func (p *Plan) Regress(s *backend.Scope, r *risk.Regression) ([]risk.Outcome, error) {
	outcomes := make([]risk.Outcome, len(p.Steps))
	for _, run := range p.runs {
		p.iterate(r, run, outcomes)
	}
	for _, places := range p.paths {
		t := s.Temp()
		for k, found := range p.follow(t, r, places) {
			found.OnAxes = p.Steps[places[k]].NeedsX()
			outcomes[places[k]] = r.Realize(found)
		}
		t.Release()
	}
	pending := make([]risk.Pending, len(p.Steps))
	for k, step := range p.Steps {
		if s.Err() != nil {
			return nil, s.Err()
		}
		switch step.Route {
		case Realize:
			if step.Fit != nil {
				outcomes[k] = r.Call(step.Fit.call)
			}
		case Solve:
			pending[k] = r.Solve(step.Stages)
		case OnPath:
			pending[k] = r.OnPath(step.First())
		case Tuned:
			pending[k] = r.Tuned(step.Stages)
		case FromTruth:
			pending[k] = r.FromTruth(step.Stages)
		case Posterior:
			pending[k] = r.Posterior(step.First())
		case OnWhitenedPath:
			pending[k] = r.OnWhitenedPath(step.Stages)
		}
	}
	for k, outcome := range pending {
		if outcome != nil {
			outcomes[k] = outcome()
		}
		if step := p.Steps[k]; step.ReportsValidation {
			outcomes[k] = r.WithValidation(outcomes[k], step.First())
		}
	}
	return outcomes, s.Err()
}

// iterate sets the outcomes of the steps that one run of conjugate gradients serves.
func (p *Plan) iterate(r *risk.Regression, run []int, outcomes []risk.Outcome) {
	counts := make([]int, len(run))
	for k, place := range run {
		counts[k] = p.Steps[place].Last().Filter.Steps
	}
	found, err := r.Conjugate(p.Steps[run[0]].Stages, counts)
	for k, place := range run {
		if outcomes[place] = risk.Failed(err); err == nil {
			outcomes[place] = found[k]
		}
	}
}

// Classify takes each step on one draw with labels.
func (p *Plan) Classify(s *backend.Scope, c *risk.Classification) ([]risk.Outcome, error) {
	classifiers := make([]risk.Classifier, len(p.Steps))
	for _, places := range p.paths {
		for k, found := range p.follow(s, c, places) {
			classifiers[places[k]] = c.Realize(found)
		}
	}
	for k, step := range p.Steps {
		switch step.Route {
		case Realize:
			if step.Fit != nil {
				classifiers[k] = c.Call(step.Fit.call)
			}
		case Separate:
			classifiers[k] = c.Separate(step.Solver)
		case Solve: // the only stages here are those of min-norm and ridge
			classifiers[k] = c.Interpolate()
		case OnPath:
			classifiers[k] = c.Ridge(step.First().Filter)
		}
	}
	return c.Score(classifiers), s.Err()
}

// MixedError is the most that float32 may move a Gram matrix, as a share of its least
// eigenvalue. A risk is a product of a few such matrices and their inverses.
const MixedError = risk.Tolerance / 10

// InEachPrecision runs a trial of the steps that are tried in float32. It then runs one in float64,
// of the other steps and of those whose outcomes do not stand. Each has a scope of its own.
func (p *Plan) InEachPrecision(s *backend.Scope, trial func(*backend.Scope, *Plan) ([]risk.Outcome, error), stands func(Step, risk.Outcome) bool) ([]risk.Outcome, error) {
	t := s.Temp()
	defer t.Release()
	if p.mixed == nil {
		return trial(t, p)
	}
	found, err := trial(t, p.mixed)
	t.Release()
	if err != nil {
		return nil, err
	}
	outcomes := lists.Spread(found, p.mixed.places, len(p.Steps), risk.Outcome{})
	rest := part(p.Steps, func(k int) bool {
		return !p.Steps[k].Mixed || outcomes[k].Err != nil || !stands(p.Steps[k], outcomes[k])
	})
	if rest.Steps == nil {
		return outcomes, nil
	}
	found, err = trial(t, rest)
	for k, outcome := range found {
		outcomes[rest.places[k]] = outcome
	}
	return outcomes, err
}

// NewDesign returns the design of rows from a sampler, in the plan's precision.
func (p *Plan) NewDesign(s *backend.Scope, x gram.Source, sm population.Sampler) *solve.Design {
	allowed := solve.Float32{Integers: sm.Distribution == backend.Rademacher && sm.Sigma == covariance.Identity}
	if p.float32 {
		allowed.Tolerance = MixedError
	}
	design := solve.New(s, x, false)
	design.Allow(allowed)
	return design
}

// SumGrams computes all the plan's Gram matrices of wide data, in one pass over X.
func (p *Plan) SumGrams(design *solve.Design, sm population.Sampler) {
	design.SetApart(sm.LargeColumns())
	design.Need(p.Grams...)
}
