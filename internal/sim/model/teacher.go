package model

import (
	"cmp"
	"math"
	"slices"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/keys"
	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/sim/plan"
	"github.com/ridgeless/ridgeless/internal/sim/population"
	"github.com/ridgeless/ridgeless/internal/sim/risk"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/sweep/theory"
)

// Teacher is the name of the model whose labels depend on ⟨w*, x⟩.
const Teacher = "teacher"

const logit = "logit"

var teacherKind = Kind{
	Name: Teacher,
	Keys: slices.Concat(
		[]keys.Key{keys.Choice("link", "sign", logit), signalKey},
		population.DesignKeys, population.CovarianceKeys, priorKeys(), []keys.Key{flipKey},
	),
	Size: "d", Base: "n",
	Estimators: rule.Teacher,
	Usual:      []string{"average", "ridge", "logistic"},
	read:       readTeacher,
}

type teacherSettings struct {
	population.Rows
	weightPrior
	Signal float64 // w*ᵀΣw*
	Logit  bool    // the label is 1 with the chance 1/(1 + exp(−⟨w*, x⟩)). Otherwise it is the sign of ⟨w*, x⟩
	Flip   float64
}

func readTeacher(v keys.Values, inputs Inputs) (Population, error) {
	rows, err := population.ReadRows(v, inputs.Files)
	if err != nil {
		return nil, err
	}
	prior, err := readPrior(v, inputs.Files)
	return teacherSettings{rows, prior, v.Number("signal"), v.Word("link") == logit, v.Number("flip")}, err
}

// teacher is a cell of that model.
type teacher struct {
	*labelled
	settings teacherSettings
}

func (settings teacherSettings) prepare(s *backend.Scope, cell Cell, methods []plan.Method) (Model, error) {
	if err := cmp.Or(checkSize("signal", settings.Signal), settings.checkPrior(cell.D)); err != nil {
		return nil, err
	}
	common, err := newLabelled(s, cell, settings.Rows, settings.Flip, methods)
	if err != nil {
		return nil, err
	}
	m := &teacher{common, settings}
	if m.pair.Phi, err = cell.catalog.prior(s, settings.Prior, cell.D, m.pair.Sigma); err != nil {
		return nil, err
	}
	if settings.Signal == 0 || m.unscaledPower(s) == 0 {
		return nil, population.Impossible("w*ᵀΣw* is 0, so the teacher has no sign to disagree with: flip = 0.5 gives labels that are noise")
	}
	m.useSampler(settings.needs(m.pair.Sigma == covariance.Identity && !m.Shifted()), methods)
	m.draw = m.drawTeacher
	return m, nil
}

// unscaledPower is 0 where Σ sees nothing of the prior.
func (m *teacher) unscaledPower(s *backend.Scope) float64 {
	if given := m.settings.Weights; given != nil {
		return risk.SquaredLengths(s, m.pair.Sigma, gram.Host(1, m.cell.D, given))[0]
	}
	if !m.pair.Sigma.Singular() && !m.pair.Phi.Singular() { // which spares the trace of a large file
		return 1
	}
	return m.pair.Trace(s)
}

func (m *teacher) featuresKey() any { return m.rows }

func (*teacher) Outdated(plan.Method, risk.Outcome, int) bool { return false }

func (m *teacher) drawTeacher(s *backend.Scope, sm population.Sampler, draw Draw) risk.Labelled {
	key, p := m.cell.key(draw, sm.Key), m.settings.Signal
	x := share(s, draw.Shared, "X", func(s *backend.Scope) gram.Source { return gram.Cached(s, m.DrawRows(s, sm, key)) })
	unscaled := m.settings.drawWeights(s, sm, key, m.cell.D)
	weights := gram.Cached(s, gram.Scale(math.Sqrt(p/risk.SquaredLengths(s, sm.Sigma, unscaled)[0]), unscaled))
	scores := gram.Product(s, x, weights)
	if m.settings.Logit {
		noiseKey := key.Derive("noise")
		s.AddScaled(scores, 1, s.FromVector(lists.Generate(m.N, func(i int) float64 {
			chance := population.Lot(noiseKey, i)
			return math.Log(chance / (1 - chance))
		})))
	}
	return risk.Labelled{Key: key, X: x, Center: weights, Labels: s.Signs(scores), Teacher: true, Logit: m.settings.Logit}
}

func (m *teacher) Theory(s *backend.Scope, methods []plan.Method) (Theory, error) {
	sp, _, err := m.settings.spectra(s, m.pair)
	if err != nil {
		return Theory{}, err
	}
	problem := theory.Teacher{N: m.N, Sigma: sp, Signal: m.settings.Signal, Logit: m.settings.Logit, Flip: m.flip}
	return m.limits(problem.Classification(), sp, methods, func(w theory.Classifier) float64 { return m.angleConcentration(sp, w.Kappa) }), s.Err()
}

// angleConcentration is 1/k where the angle between w and w* rests on k random terms: those of the
// noise in w, or those of w* that a fit at the effective penalty κ finds or misses. Under a bounded
// design the scores are Gaussian only if w* has many terms itself.
func (m *teacher) angleConcentration(sp covariance.Spectrum, kappa float64) float64 {
	found := func(t float64) float64 { return theory.Share(t, kappa) }
	if math.IsInf(kappa, 1) {
		found = itself
	}
	most := concentration(sp, func(t float64) float64 { return math.Pow(found(t), 2) })

	power := slices.Clone(sp) // of ⟨w*, x⟩ along each eigenvector
	for k := range power {
		power[k].Signal *= power[k].Value
	}
	ofSignal := func(f func(float64) float64, scaled bool) float64 {
		if total := power.Signal(f); total > 0 {
			return typicalTerm(power, f, scaled) / total / m.settings.density(m.cell.D)
		}
		return 0
	}
	if m.settings.Weights == nil {
		missed := func(t float64) float64 { return math.Pow(1-theory.Share(t, kappa), 2) }
		most = max(most, ofSignal(found, true), ofSignal(missed, true))
	}
	if m.Distribution != backend.Gaussian {
		most = max(most, gaussianKurtosis*ofSignal(one, false))
	}
	return most
}
