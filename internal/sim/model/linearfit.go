package model

import (
	"math"
	"sync"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/sweep/theory"
)

// A linearFit is a draw of the linear model, with the short cuts that only it has.
type linearFit struct {
	regression
	model    *linear
	data     dataset
	readings *solve.Readings
	// leverages returns the diagonal of H = (X·Σ⁻¹·Xᵀ)⁻¹ in the eigenvectors of
	// X·Φ·Xᵀ, or nil where either matrix is too nearly singular.
	leverages func() []float64
}

func (l *linear) fit(s *backend.Scope, data dataset, methods []Method) ([]Outcome, error) {
	design := solve.New(s, data.x, false)
	design.Allow(data.allowed)
	f := &linearFit{model: l, data: data, readings: solve.NewReadings(s)}
	f.regression = regression{response: l.response, s: s, n: l.cell.N, key: data.key, features: data.x, plain: geometry{Design: design}, detailed: l.cell.Detailed}
	f.known = func(metric rule.Metric) geometry { return f.plain.in(l.matrix(metric)) }
	f.divisor = func(metric rule.Metric) float64 { return l.divisor(s, metric) }
	f.rowTrace = func() float64 { return l.rowTrace(s) }
	f.leverages = sync.OnceValue(f.findLeverages)
	ofWeights := sync.OnceValue(func() truth { return f.truthOf(data.weights) })
	f.realized = sync.OnceValue(func() truth { return ofWeights().with(s, data.xi) })
	f.drawWeights, f.recovers, f.resolves = f.drawPrior, f.findsTruth, f.keepsRank
	f.power = l.power(s)
	switch f.Risk {
	case expected:
		f.judge = f.priorOf(design)
	case conditional:
		f.judge = ofWeights()
	case realized:
		f.judge = f.realized()
	}
	run := f.run
	if !l.seesAll() {
		f.narrow()
		run = f.regression.run
	} else if l.D > f.n {
		design.SetApart(l.large())
		design.Need(l.words(methods)...)
		f.expectInverses(methods)
	}
	outcomes, err := f.outcomes(methods, run)
	for k, m := range methods {
		if !l.keepsNorm(m) {
			outcomes[k].Norm = math.NaN()
		}
	}
	return outcomes, err
}

// power returns the mean variance of the signal, in the training or the test rows if that is more.
func (l *linear) power(s *backend.Scope) float64 {
	if l.Weights != nil {
		return l.zeroLimit(s).Bias
	}
	return l.scale(s) * max(l.trace(s, l.pair.Sigma, l.pair.Phi), l.trace(s, l.test, l.pair.Phi))
}

func (f *linearFit) priorOf(design *solve.Design) prior {
	l, s := f.model, f.s
	p := prior{Pair: covariance.Pair{D: l.D, Sigma: l.judged, Phi: l.Phi}, design: design, readings: f.readings, scale: l.scale(s), noise: f.Noise}
	p.trace, p.unseen = l.trace(s, l.test, l.pair.Phi), l.unseen()
	p.signals = sync.OnceValue(func() backend.Matrix {
		return design.Lift(s, s.Scaled(math.Sqrt(p.scale), gram.Triangle(s, l.Phi.Root(s, design.X()))))
	})
	return p
}

func (f *linearFit) truthOf(weights gram.Source) truth {
	return truth{sigma: f.model.judged, weights: weights, targets: gram.Product(f.s, f.data.x, weights), noise: f.Noise}
}

// drawPrior implements drawWeights. Further draws of w* do not lie on the sampler's
// axes: they have a part in every coordinate drawn, and one beyond that no fit can reach.
func (f *linearFit) drawPrior(count int, factor float64) truth {
	if f.Risk == conditional {
		return f.truthOf(gram.Scale(factor, f.data.weights))
	}
	l, scale := f.model, f.model.scale(f.s)
	white := gram.Drawn(backend.Gaussian, f.key.Derive("several w"), count, l.D)
	if l.FixedLength {
		return f.ofFixedLength(l.Phi.Sample(f.s, white), factor)
	}
	t := f.truthOf(gram.Scale(factor*math.Sqrt(scale), l.Phi.Sample(f.s, white)))
	t.floor.Bias = float64(count) * factor * factor * scale * l.unseen()
	return t
}

// findsTruth implements recovers: the samples span all that Σ sees, or all that the prior allows.
func (f *linearFit) findsTruth(fit chain) bool {
	if len(fit) == 0 || f.model.shifted() && f.model.Sigma.Singular() { // the test may reach where no sample does
		return false
	}
	spans := func(st stage, metric covariance.Matrix) bool {
		rank := f.model.extent(metric).Rank
		if st.mu != 0 || rank > f.n {
			return false
		}
		sp, err := st.Spectrum(st.metric)
		return err == nil && sp.Rank() == rank
	}
	first, last := fit[0], fit[len(fit)-1]
	return last.determined() || spans(last, covariance.Identity) || first.metric == f.model.Phi && spans(first, first.metric)
}

// keepsRank implements resolves. Only a steep spectrum can sink below rounding.
func (f *linearFit) keepsRank(metric rule.Metric, g geometry, mu float64) error {
	const steep = 1e12
	extent := f.model.extent(covariance.Identity)
	if !metric.Estimated() && f.model.seesAll() {
		extent = f.model.extent(g.metric)
	}
	if extent.Ratio < steep || math.IsInf(mu, 1) || mu == 0 && g.Determined(g.metric) {
		return nil
	}
	sp, err := g.Spectrum(g.metric)
	if err != nil || sp.Frame().Rows >= min(f.n, extent.Rank, f.model.width()) {
		return err
	}
	hidden := sp.Values[0] * math.Pow(float64(max(f.n, f.model.D))*epsilon, 2)
	if hidden > tolerance*mu {
		return errLostRank
	}
	return nil
}

// expectInverses starts on all the inverses, so that one wait tells which can be used.
func (f *linearFit) expectInverses(methods []Method) {
	for _, m := range methods {
		stages := m.stages
		if f.model.oracleIsBayes(m) {
			stages = []rule.Stage{bayesStage}
		}
		for _, st := range stages {
			metric := st.Simplest().Metric
			if !f.model.inverts(m) || !st.Filter.IsPenalty() || metric.Estimated() {
				continue
			}
			if mu := f.mu(st); !math.IsInf(mu, 1) {
				f.plain.Expect(f.model.matrix(metric), mu)
			}
		}
	}
}

func (f *linearFit) run(m Method) pending {
	switch {
	case m.fromTruth:
		return f.fromTruth(m)
	case f.model.oracleIsBayes(m):
		outcome, first := f.score(f.chain([]rule.Stage{bayesStage})), m.first()
		tuned := first.Filter.Setting(f.mu(bayesStage), f.n, f.divisor(first.Metric))
		return func() Outcome { return outcome().tunedTo(tuned) }
	case f.model.interpolatesSteeply(m):
		return f.alongPath(m.first())
	case f.model.shrinksThenWhitens(m) && f.leverages() != nil:
		if e := f.whitenedPath(m.first()); e.sharp() {
			return ready(f.outcome(e.Excess))
		}
	}
	return f.regression.run(m)
}

// fromTruth scores stages that start at w*, so that their error is their fit of the noise.
func (f *linearFit) fromTruth(m Method) pending {
	fit, err := f.chain(m.stages)
	if err != nil {
		return ready(failed(err))
	}
	outcome := f.scoreOfNoise(fit)
	return func() Outcome { return f.withDetailsFromTruth(outcome(), fit) }
}

func (f *linearFit) scoreOfNoise(fit chain) pending {
	t, sigma := f.s.Temp(), f.model.judged
	defer t.Release()
	if f.Risk == realized {
		return ready(f.total(squaredLengths(t, sigma, fit.solver().Weights(t, f.data.xi))[0]))
	}
	if h, whitens := fit[0].whitening(sigma); whitens && len(fit) == 1 {
		trace := f.readings.Trace(h.B)
		return func() Outcome { return f.outcome(theory.Excess{Variance: f.Noise * trace()}) }
	}
	return ready(f.outcome(theory.Excess{Variance: f.Noise * squaredLengths(t, sigma, fit.response(t, f.n))[0]}))
}

// whitenedPath scores a penalised fit in Φ, and the interpolation of its residual in Σ⁻¹.
func (f *linearFit) whitenedPath(first rule.Stage) reckoning {
	filters, _ := f.filtersOf(first) // leverages has found its spectrum
	bayes, scale := ridgeFilter(f.mu(first)), f.model.scale(f.s)
	e := filters.at([]filter{bayes})[0]
	for k, h := range f.leverages() {
		value := filters.spectrum.Values[k]
		share := bayes(value)
		gain := scale * h * value * math.Pow(1-share, 2)
		e.Bias -= gain
		e.cancelled += gramRounding * gain
		e.Variance += f.Noise * h * (1 - share*share)
	}
	return e
}

func (f *linearFit) findLeverages() []float64 {
	solver, _ := f.plain.Solver(f.model.Sigma.Inverse(), 0) // the general route reports a failure
	h, inverts := solver.(*solve.Inverse)
	if !inverts {
		return nil
	}
	sp, err := f.plain.Spectrum(f.model.Phi)
	if err != nil || sp.Frame().Rows < f.n {
		return nil
	}
	t := f.s.Temp()
	defer t.Release()
	return t.Values(t.Columns(backend.Dot, sp.U, t.Mul(h.B, sp.U)).T())
}
