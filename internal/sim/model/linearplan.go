package model

import (
	"slices"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/sim/plan"
	"github.com/ridgeless/ridgeless/internal/sim/risk"
)

func (l *linear) Plan(methods []plan.Method) *plan.Plan {
	if !l.seesAll() {
		p := plan.Plain(methods, l.Risk)
		p.Cost = l.withDetails(l.countStudent(p), p)
		return p
	}
	steps, steep := make([]plan.Step, len(methods)), l.Steep()
	for k, m := range methods {
		steps[k] = plan.NewStep(m, l.route(m, steep))
		steps[k].Grams = l.grams(steps[k])
		steps[k].Mixed = l.triesFloat32(m)
	}
	p := plan.New(steps)
	p.Cost = l.withDetails(l.count(p, steep), p)
	return p
}

// route returns one of the linear model's short cuts, or else the route that any model has.
func (l *linear) route(m plan.Method, steep bool) plan.Route {
	route, first := plan.RouteOf(m, l.Risk), m.First()
	averagesOverWeights := l.Risk == risk.Expected
	switch {
	case route == plan.OnPath && m.IsOracle():
		if averagesOverWeights && !first.Metric.Estimated() && l.matrix(first.Metric) == l.Phi {
			return plan.Posterior
		}
	case m.Has(plan.Penalized(rule.OfIdentity)) && m.Interpolates():
		if steep && l.Risk != risk.Realized { // there is no inverse to use, and the spectrum spares a pass over X
			return plan.OnPath
		}
	case m.Has(plan.Penalized(rule.OfPrior), plan.Interpolated(rule.OfPrecision)):
		comesInLists := first.Filter.By == rule.Given
		hasFormula := averagesOverWeights && !l.mistaken(first.Metric) && !l.Shifted() && !l.cell.Detailed
		if comesInLists && hasFormula {
			return plan.OnWhitenedPath
		}
	}
	return route
}

// grams returns the Gram matrices that a step will ask for.
func (l *linear) grams(step plan.Step) (grams []covariance.Chain) {
	add := func(factors ...covariance.Matrix) {
		if chain := covariance.Product(factors...); chain.Symmetric() {
			grams = append(grams, chain)
		}
	}
	metrics := l.metrics(step.Method)
	for _, metric := range metrics {
		add(metric)
	}
	if len(metrics) == 0 || step.Averages(l.Risk) {
		return grams
	}
	if step.Route == plan.OnPath { // for the variance
		add(metrics[0], l.TestSigma, metrics[0])
	}
	if l.Risk != risk.Expected || step.Route == plan.FromTruth || step.Route == plan.Conjugate {
		return grams
	}
	add(l.Phi) // for the bias
	if step.IsOneFilter() || (metrics[0] == l.Phi && l.hasClosedForm(step)) {
		add(l.Phi, l.TestSigma, metrics[0])
	}
	return grams
}

// hasClosedForm reports whether a step's expected risk needs no more than Gram matrices.
func (l *linear) hasClosedForm(step plan.Step) bool {
	last := step.Last().Filter
	if step.Estimates() != nil || step.Validates() || last.Share != nil || last.Recurrence != nil {
		return false
	}
	metrics, white := l.metrics(step.Method), l.TestSigma.Inverse()
	return slices.ContainsFunc([][]covariance.Matrix{nil, {l.Phi}, {white}, {l.Phi, white}}, func(form []covariance.Matrix) bool {
		return slices.Equal(metrics, form)
	})
}

// metrics returns the matrices of a method's stages, but for those that it estimates.
func (l *linear) metrics(m plan.Method) (metrics []covariance.Matrix) {
	for _, stage := range m.Stages {
		if metric := stage.Simplest().Metric; !metric.Estimated() {
			metrics = append(metrics, l.matrix(metric))
		}
	}
	return metrics
}

// count adds up a trial in which the estimators see X itself.
func (l *linear) count(p *plan.Plan, steep bool) *plan.Counter {
	c := p.Counter(l.N, l.D)
	for _, chain := range p.Grams {
		for _, factor := range chain {
			c.Add(factor.Cost(l.N, l.D))
		}
	}
	c.Pass(l.Sigma, 0)
	if steep {
		c.Add(solve.SplitCost(l.N))
	}
	for _, step := range p.Steps {
		c.Step(step)
		for _, stage := range step.Inverses {
			c.Inverse(l.matrix(stage.Metric), stage.Filter.Interpolates())
		}
		for _, stage := range step.Spectra {
			c.Spectrum(l.matrix(stage.Metric))
		}
		readsY := l.Risk != risk.Expected || step.AlwaysRealized() || step.Validates()
		if readsY && c.Once("y") {
			c.Pass(l.Sigma, 1)
		}
		l.countRisk(c, step)
	}
	return c
}

// countRisk adds the passes over X that the risk of a step takes.
func (l *linear) countRisk(c *plan.Counter, step plan.Step) {
	const doubtful, products = 1e10, 18 // the condition from which rounding calls for the residual form
	switch {
	case step.Averages(l.Risk):
		c.Several(l.Sigma)
	case step.Route == plan.OnPath:
		if step.Interpolates() && l.extent(covariance.Identity).Ratio > doubtful && c.Once("residual") {
			c.Pass(l.Sigma, products*c.Side)
		}
	case step.Route == plan.Conjugate:
	case step.Route == plan.Realize, l.Risk == risk.Realized:
		c.Pass(l.Sigma, 2)
	case l.Risk == risk.Conditional, !l.hasClosedForm(step):
		c.Pass(l.Sigma, 3*c.Side)
		c.Square(6, 0)
	}
}

func (l *linear) withDetails(c *plan.Counter, p *plan.Plan) backend.Cost {
	if l.cell.Detailed {
		c.Details(l.Sigma, len(p.Steps)+1, 2*c.Side)
	}
	return c.Cost
}
