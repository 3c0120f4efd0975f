package model

import (
	"math"
	"slices"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/estimate"
	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/sim/plan"
	"github.com/ridgeless/ridgeless/internal/sim/risk"
)

// fit takes the steps of a plan on one draw.
func (l *linear) fit(s *backend.Scope, data dataset, p *plan.Plan) ([]risk.Outcome, error) {
	outcomes, err := p.Regress(s, l.regression(s, data, p))
	for k := range outcomes {
		if !l.KeepsNorms() && l.leavesIdentity(p.Steps[k].Method) {
			outcomes[k].Norm = math.NaN()
		}
	}
	return outcomes, err
}

// regression starts on the work that the steps of a plan share.
func (l *linear) regression(s *backend.Scope, data dataset, p *plan.Plan) *risk.Regression {
	if slices.ContainsFunc(p.Steps, runsGlasso) { // which needs room for all of X anyway
		data.x = share(s, data.shared, "all of X", func(s *backend.Scope) gram.Source { return gram.Resident(gram.Collect(s, data.x)) })
	}
	draw := linearDraw{linear: l, dataset: data, s: s, design: sharedDesign(s, data.shared, p, data.x, l.Sampler)}
	given := risk.Data{Response: l.Response, Key: data.key, Features: data.x, Xi: data.xi, TestSigma: l.TestSigma, Power: l.power(s), Detailed: l.cell.Detailed}
	given.Estimates = shareOrFork(s, data.shared, "estimates", risk.NewEstimates)
	if data.shared != nil {
		given.Readings = shareOrFork(s, data.shared, "readings", solve.NewForkableReadings)
	}
	if !l.seesAll() {
		student := newStudentDraw(draw)
		given.Features = student.features
		return risk.NewRegression(s, student, given)
	}
	if l.isTriangle() {
		draw.design.UseTriangle()
	}
	r := risk.NewRegression(s, draw, given)
	if l.D > l.N {
		p.SumGrams(draw.design, l.Sampler)
		for _, step := range p.Steps {
			for _, stage := range step.Inverses {
				r.ExpectInverse(stage)
			}
		}
	}
	return r
}

// isTriangle reports whether X is drawn as one column and Bartlett's triangle, as under Σ = Φ = I.
// Where d is barely above n, the triangle alone may be all but singular.
func (l *linear) isTriangle() bool {
	const spare = 10
	whole := gram.Run{End: l.N + 1, Triangular: true}
	return l.D == l.N+1 && len(l.Runs) == 1 && l.Runs[0] == whole && l.cell.D >= l.N+spare
}

func runsGlasso(step plan.Step) bool {
	return slices.ContainsFunc(step.Estimates(), func(o estimate.Options) bool { return o.Kind == estimate.Glasso })
}

// power returns the mean variance of the signal, in the training or the test rows if that is more.
func (l *linear) power(s *backend.Scope) float64 {
	if l.Weights != nil {
		return l.zeroLimit(s).Bias
	}
	return l.scale(s) * max(l.trace(s, l.pair.Sigma, l.pair.Phi), l.trace(s, l.test, l.pair.Phi))
}

// linearDraw implements [risk.Draw] for estimators that see all of X.
type linearDraw struct {
	*linear
	dataset
	s      *backend.Scope
	design *solve.Design
}

func (d linearDraw) Geometry(metric rule.Metric) risk.Geometry {
	return risk.Geometry{Design: d.design, Metric: d.matrix(metric)}
}

func (d linearDraw) Divisor(metric rule.Metric) float64 { return d.divisor(d.s, metric) }
func (d linearDraw) RowTrace() float64                  { return d.rowTrace(d.s) }
func (d linearDraw) Truth() risk.Truth                  { return d.truthOf(d.weights()) }

func (d linearDraw) truthOf(weights gram.Source) risk.Truth {
	return risk.Truth{Sigma: d.TestSigma, Weights: weights, Targets: gram.Product(d.s, d.x, weights), Noise: d.Noise}
}

func (d linearDraw) MeanOverWeights() risk.Scorer {
	prior := &risk.Prior{
		Pair: covariance.Pair{D: d.D, Sigma: d.TestSigma, Phi: d.Phi}, Design: d.design, Noise: d.Noise,
		Scale: d.scale(d.s), Trace: d.trace(d.s, d.test, d.pair.Phi), Undrawn: d.UndrawnTrace(),
	}
	if d.cell.Detailed {
		prior.SquaredNorm = d.meanSquaredLength(d.s)
	}
	return prior
}

// SampleWeights draws w* off the sampler's axes. Each has a part in every coordinate
// drawn, and one beyond them that no fit can reach.
func (d linearDraw) SampleWeights(count int, factor float64) risk.Truth {
	if d.Risk == risk.Conditional {
		return d.truthOf(gram.Scale(factor, d.weights()))
	}
	gaussians := d.Phi.Sample(d.s, gram.Drawn(backend.Gaussian, d.key.Derive("several w"), count, d.D))
	if d.FixedLength {
		return d.ofFixedLength(gaussians, factor)
	}
	scale := d.scale(d.s)
	t := d.truthOf(gram.Scale(factor*math.Sqrt(scale), gaussians))
	t.Floor = float64(count) * factor * factor * scale * d.UndrawnTrace()
	return t
}

// RecoversTruth holds where the samples span all that Σ sees, or all that the prior allows.
func (d linearDraw) RecoversTruth(fit risk.Fit) bool {
	testReachesFurther := d.Shifted() && d.Sigma.Singular()
	if len(fit) == 0 || testReachesFurther {
		return false
	}
	spans := func(st risk.Stage, metric covariance.Matrix) bool {
		rank := d.extent(metric).Rank
		if st.Mu != 0 || rank > d.N {
			return false
		}
		sp, err := st.Spectrum(st.Metric)
		return err == nil && sp.Rank() == rank
	}
	first, last := fit[0], fit[len(fit)-1]
	spansRows := last.IsLeastSquares() || spans(last, covariance.Identity)
	return spansRows || (first.Metric == d.Phi && spans(first, d.Phi))
}

// CheckRank looks only at a steep spectrum, since no other can sink below rounding.
func (d linearDraw) CheckRank(metric rule.Metric, g risk.Geometry, mu float64) error {
	const steep, epsilon = 1e12, 0x1p-52
	extent := d.extent(covariance.Identity)
	if !metric.Estimated() && d.seesAll() {
		extent = d.extent(g.Metric)
	}
	if extent.Ratio < steep || math.IsInf(mu, 1) || (mu == 0 && g.Determined(g.Metric)) {
		return nil
	}
	sp, err := g.Spectrum(g.Metric)
	if err != nil || sp.Frame().Rows >= min(d.N, extent.Rank, d.width()) {
		return err
	}
	hidden := sp.Values[0] * math.Pow(float64(max(d.N, d.D))*epsilon, 2)
	if hidden > risk.Tolerance*mu {
		return risk.ErrLostRank
	}
	return nil
}
