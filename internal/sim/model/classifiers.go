package model

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/margin"
	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/sweep/theory"
)

// A mixtureFit is one draw of the mixture, with what its estimators share.
type mixtureFit struct {
	sample
	s            *backend.Scope
	sigma        covariance.Matrix // of the test
	design       *solve.Design
	samples      rule.Samples
	proliferates bool
}

func (m *mixture) newFit(s *backend.Scope, data sample, methods []Method) *mixtureFit {
	f := &mixtureFit{sample: data, s: s, sigma: m.judged, design: solve.New(s, data.x, false)}
	f.design.Allow(data.allowed)
	labels := s.Values(data.labels)
	f.samples = rule.SamplesOf(s, data.x, [][]float64{labels})
	f.samples.Center, f.samples.UpToFactor = data.theta, !m.cell.Detailed
	f.samples.Covariance = func(func() gram.Source) (covariance.Matrix, error) { return m.Sigma, nil }
	f.samples.InnerProducts = sync.OnceValue(f.samples.InnerProducts)
	if m.D > m.n {
		f.design.SetApart(largeColumns(m.Sigma, m.n, m.D))
		f.design.Need(m.words(methods)...)
		f.samples.InnerProducts = func() backend.Matrix { return f.design.Gram() }
	}
	f.proliferates = m.D >= m.n && margin.Proliferates(s, f.samples.InnerProducts(), labels)
	if f.proliferates {
		f.samples.Interpolant = f.interpolant
	}
	return f
}

// words returns the Gram matrices that the methods will ask for.
func (m *mixture) words(methods []Method) []covariance.Chain {
	for _, method := range methods {
		if method.first().Filter.By == rule.Oracle && m.judged != covariance.Identity {
			return []covariance.Chain{{}, covariance.Product(m.judged)}
		}
	}
	return []covariance.Chain{{}}
}

func (m *mixture) fit(s *backend.Scope, data sample, methods []Method) ([]Outcome, error) {
	f, outcomes := m.newFit(s, data, methods), make([]Outcome, len(methods))
	var rules []classifier
	for k, method := range methods {
		o := &outcomes[k]
		*o = blank()
		o.Proliferation = 0
		if f.proliferates {
			o.Proliferation = 1
		}
		fitted := classifier{factor: 1, unsigned: method.classifier != nil && method.classifier.Unsigned, outcome: o}
		o.Err = f.train(&fitted, method)
		if o.Err == nil {
			fitted.weights = gram.Cached(s, fitted.weights)
			rules = append(rules, fitted)
		}
	}
	m.judge(s, data, rules)
	for k, method := range methods {
		if m.Sampler() == Steps && method.needsInverse() { // see keepsNorm
			outcomes[k].Norm, outcomes[k].Margin = math.NaN(), math.NaN()
		}
	}
	return outcomes, s.Err()
}

// train gives a rule the weights of a method, and its outcome the λ that was chosen.
func (f *mixtureFit) train(fitted *classifier, m Method) (err error) {
	switch {
	case m.Fit != nil:
		fitted.weights, err = m.Fit.call(f.s, f.x, f.labels)
	case m.classifier != nil:
		var found rule.Solution
		found, err = m.classifier.Fit(f.s, f.samples)
		fitted.weights = found.Weights
	case m.Interpolates():
		fitted.weights, err = f.interpolant()
	default: // prepare admits no other stages
		err = f.ridge(fitted, m.first().Filter)
	}
	return err
}

func (f *mixtureFit) interpolant() (gram.Source, error) {
	solver, err := f.design.Solver(covariance.Identity, 0)
	if err != nil {
		return nil, err
	}
	return solver.Weights(f.s, f.design.Reduce(f.s, f.labels)), nil
}

func (f *mixtureFit) ridge(fitted *classifier, filter rule.Filter) error {
	n := f.labels.Rows
	mu := float64(n) * filter.Value
	sp, err := f.design.Spectrum(covariance.Identity)
	switch {
	case err != nil:
		return err
	case filter.Validates():
		mus, err := tuning{filter.Choice, f.key, f.design, sp, nil}.on(f.s, f.labels)
		if err != nil {
			return err
		}
		mu = mus[0]
	case filter.By == rule.Oracle:
		mu = f.widestMargin(sp, filter.Choice)
	}
	if filter.Searches() {
		fitted.outcome.Tuned = mu / float64(n)
	}
	if err := checkPenalty(sp, mu, n); err != nil {
		return err
	}
	if sp.Rank() > 0 && mu > sp.Values[0]/epsilon { // ridge has reached its limit, and would underflow
		fitted.weights, fitted.factor = f.samples.Combine(f.labels), 1/mu
	} else {
		fitted.weights = sp.Penalized(mu).Weights(f.s, f.design.Reduce(f.s, f.labels))
	}
	return nil
}

// widestMargin returns the penalty with the least risk under Gaussian noise.
func (f *mixtureFit) widestMargin(sp *solve.Spectrum, choice rule.Choice) float64 {
	t := f.s.Temp()
	defer t.Release()
	second, centers, labels := f.moments(t, sp)
	risks := func(mus []float64) []float64 {
		weights := make([][]float64, len(mus))
		for k, mu := range mus {
			ridge := ridgeFilter(mu)
			if math.IsInf(mu, 1) {
				ridge = func(value float64) float64 { return value / sp.Values[0] }
			}
			weights[k] = ridge.shares(sp.Values[:len(labels)])
			floats.Mul(weights[k], labels)
		}
		u := t.Temp()
		defer u.Release()
		all, margins := u.FromValues(len(labels), len(mus), slices.Concat(weights...)), make([]float64, len(mus))
		for k, variance := range u.Values(u.Columns(backend.Dot, all, u.Mul(second, all)).T()) {
			margins[k] = -floats.Dot(weights[k], centers) / math.Sqrt(variance)
		}
		return margins
	}
	return orBelowZero(choice, sp, theory.Minimize(append(sp.Grid(), math.Inf(1)), risks), risks)
}

// moments returns D·Σ·Dᵀ and D·θ for rows D along which ridge shrinks, and the
// coefficients of those rows in the interpolant of the labels.
func (f *mixtureFit) moments(s *backend.Scope, sp *solve.Spectrum) (second backend.Matrix, centers, labels []float64) {
	y := f.design.Reduce(s, f.labels)
	if sp.Rank() == 0 || termRounding*sp.Values[0] < tolerance*sp.Values[sp.Rank()-1] {
		return sp.Project(s, f.sigma), s.Values(sp.Along(s, f.theta)), s.Values(s.Mul(sp.Frame(), y))
	}
	interpolants := geometry{}.interpolants(s, sp)
	second = covariance.Grams(s, interpolants, covariance.Product(f.sigma))[0]
	return second, s.Values(gram.Product(s, interpolants, f.theta)), s.Values(s.Mul(sp.U.T(), y))
}

func (m *mixture) Cost(methods []Method) backend.Cost {
	const gemvPenalty, rowsHeld = 10, 8 // a product with one row is bound by memory
	rules := float64(len(methods))
	t := newTally(m.n, m.D, len(m.words(methods)))
	m.precision().recount(t, methods, m.words)
	t.square(0.5, 0)
	if hasLargeColumns(m.Sigma, m.n, m.D) {
		t.add(solve.SplitCost(m.n))
	}
	t.pass(m.Sigma, 0)
	t.pass(m.Sigma, gemvPenalty*rules)
	for _, method := range methods {
		t.method(method)
		t.add(gram.PanelCost(m.n, m.D, rowsHeld))
		switch {
		case method.classifier != nil && method.classifier.UsesInnerProducts:
			t.add(method.classifier.Cost(m.n, m.D, 1))
		case method.onPath():
			t.spectrum(covariance.Identity)
		case method.Interpolates():
			t.inverse()
		}
	}
	if m.cell.Detailed {
		t.details(m.Sigma, 2*len(methods), gemvPenalty)
	}
	if m.design != backend.Gaussian {
		samples := float64(testSamples(m.D))
		entries := samples * float64(m.D)
		t.pass(m.Sigma, gemvPenalty*rules)
		t.add(backend.Cost{
			Flops: 2 * gemvPenalty * rules * entries, Draws: entries,
			Steps: rules * float64(m.D) / testWidth, Memory: backend.Bytes(samples * (testWidth + rules)),
		})
	}
	return t.Cost
}
