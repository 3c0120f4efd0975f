package model

import (
	"slices"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/sim/plan"
	"github.com/ridgeless/ridgeless/internal/sim/risk"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

func (l *linear) Plan(methods []plan.Method) *plan.Plan {
	if !l.seesAll() {
		p := plan.Plain(methods, l.Risk)
		p.Cost = l.withDetails(l.countStudent(p), p)
		return p
	}
	steps, steep := make([]plan.Step, len(methods)), l.Steep()
	for k, m := range methods {
		m = l.withoutIdleStage(m)
		steps[k] = plan.NewStep(m, l.route(m, steep))
		steps[k].Grams = l.grams(steps[k])
		steps[k].Mixed = l.triesFloat32(m)
	}
	p := plan.New(steps)
	p.Cost = l.withDetails(l.count(p, steep), p)
	return p
}

// withoutIdleStage drops a given penalty whose residual is interpolated in the same metric, as
// optimal's is under Φ = Σ⁻¹. The weights are those of the interpolation alone.
func (l *linear) withoutIdleStage(m plan.Method) plan.Method {
	if !m.Has(plan.Penalized(rule.OfPrior), plan.Interpolated(rule.OfPrecision)) || m.First().Filter.Searches() {
		return m
	}
	if metrics := l.metrics(m); metrics[0] == metrics[1] {
		m.Stages = m.Stages[1:]
	}
	return m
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
	if l.needsOnlyTriangle(step) {
		return nil
	}
	metrics := l.metrics(step.Method)
	for _, metric := range metrics {
		add(metric)
	}
	if len(metrics) == 0 || step.Averages(l.Risk) {
		return grams
	}
	first, last, closed := metrics[0], metrics[len(metrics)-1], l.hasClosedForm(step)
	if step.Route == plan.OnPath || (closed && l.Risk != risk.Realized) { // for the variance
		add(first, l.TestSigma, first)
	}
	if l.cell.Detailed && closed && l.Risk != risk.Realized && step.Route != plan.OnPath { // for the norm
		add(first, first)
		add(first, last)
		add(last, last)
	}
	if l.Risk != risk.Expected || step.Route == plan.FromTruth || step.Route == plan.Conjugate {
		return grams
	}
	add(l.Phi) // for the bias
	if step.IsOneFilter() || closed {
		add(l.Phi, l.TestSigma, first)
	}
	return grams
}

// needsOnlyTriangle reports whether a step does without any Gram matrix: see [solve.Design.UseTriangle].
func (l *linear) needsOnlyTriangle(step plan.Step) bool {
	isotropic := l.Sigma == covariance.Identity && l.Phi == covariance.Identity && !l.Shifted()
	return isotropic && l.isTriangle() && len(step.Stages) == 1 && len(step.Inverses) == 1 && step.Interpolates()
}

// hasClosedForm reports whether a step's variance and expected bias need no more than Gram matrices.
func (l *linear) hasClosedForm(step plan.Step) bool {
	if step.Estimates() != nil || step.Validates() || !isPenalized(step.Method) {
		return false
	}
	switch metrics := l.metrics(step.Method); len(metrics) {
	case 0:
		return step.Solver == nil
	case 1:
		return l.Risk != risk.Expected || covariance.Product(l.Phi, l.TestSigma, metrics[0]).Symmetric()
	default:
		return slices.Equal(metrics, []covariance.Matrix{l.Phi, l.TestSigma.Inverse()})
	}
}

// isPenalized reports whether each of a method's stages is a penalty.
func isPenalized(m plan.Method) bool {
	return lists.All(m.Stages, func(st rule.Stage) bool { return st.Filter.IsPenalty() })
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
	c := p.Counter(l.N, l.D, l.Runs)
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
			if !l.needsOnlyTriangle(step) {
				c.Inverse(l.matrix(stage.Metric), stage.Filter.Interpolates())
			} else if c.Once("triangle") {
				c.Square(1, 1)
			}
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
	const mostForSandwich = 1e3         // the condition up to which the bias in another metric has a closed form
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
	case !l.hasClosedForm(step):
		stages := float64(len(step.Stages))
		c.Pass(l.Sigma, (stages+0.5)*c.Side) // the weights of each, and one symmetric product
		c.Square(2*stages*stages, 1)
	case l.Risk == risk.Conditional:
		c.Pass(l.Sigma, 2)
	case len(step.Stages) == 1:
		if metric := l.metrics(step.Method)[0]; metric != l.Phi && metric != l.TestSigma.Inverse() {
			c.Sandwich(metric, step.First().Filter.Choice)
			if l.extent(metric).Ratio > mostForSandwich {
				c.Pass(l.Sigma, 1.5*c.Side)
			}
		}
	}
}

// withDetails adds the norms and the training errors. A filter of the plain spectrum has them for nothing.
func (l *linear) withDetails(c *plan.Counter, p *plan.Plan) backend.Cost {
	if !l.cell.Detailed {
		return c.Cost
	}
	for _, step := range p.Steps {
		if step.ReportsValidation {
			c.Spectrum(covariance.Identity)
		}
		switch {
		case l.Risk == risk.Realized || step.AlwaysRealized() || step.Validates():
			c.Details(l.Sigma, 1, 2*risk.SeveralTargets)
		case !l.seesAll() || l.D <= l.N || !l.hasClosedForm(step):
			c.Details(l.Sigma, 1, 2*c.Side)
		case l.leavesIdentity(step.Method):
			c.Sandwich("norm", step.Last().Metric)
		}
	}
	return c.Cost
}
