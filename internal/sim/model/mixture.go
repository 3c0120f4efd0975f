package model

import (
	"math"
	"slices"
	"sync"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/keys"
	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
)

// Mixture is the name of the model x = η·θ + noise, with labels η = ±1.
const Mixture = "mixture"

var mixtureKind = Kind{
	Name: Mixture,
	Keys: slices.Concat(designKeys, covarianceKeys, centerKeys, []keys.Key{keys.Real("flip")}),
	Size: "d", Base: "n",
	Estimators: rule.Mixture,
	Usual:      []string{"average", "lda", "ridge", "min-norm"},
	read:       readMixture,
}

type mixtureSettings struct {
	rowSettings
	Center center
	Flip   float64 // the chance that a training label is wrong
}

func readMixture(v keys.Values, inputs Inputs) (Population, error) {
	rows, err := readRows(v, inputs.Files)
	if err != nil {
		return nil, err
	}
	center, err := readCenter(v, inputs.Files)
	return mixtureSettings{rows, center, v.Number("flip")}, err
}

// mixture is a cell of that model.
type mixture struct {
	mixtureSettings
	cell Cell
	pair covariance.Pair // at the cell's own d
	sampler
	rank  int       // of the eigenvector that θ lies along, from 0
	theta []float64 // from a file

	condition func() float64 // of the Gram matrix, roughly
}

func (settings mixtureSettings) prepare(s *backend.Scope, cell Cell, methods []Method) (Model, error) {
	if settings.Flip < 0 || settings.Flip > 1 {
		return nil, badinput.Errorf("flip is a chance, from 0 to 1, not %v", settings.Flip)
	}
	needsX := settings.Center.Vector != nil
	for _, method := range methods {
		if method.Fit == nil && method.classifier == nil && (!method.has(penalized(rule.OfIdentity)) || method.first().Filter.Kind == rule.Bayes) {
			return nil, badinput.Errorf("the mixture fits labels by ridge or by a classifier, and %s is neither", method.Estimator)
		}
		needsX = needsX || method.Fit != nil
	}
	sigma, test, err := settings.covariances(s, cell.D)
	if err != nil {
		return nil, err
	}
	if err := checkInverses(sigma, methods); err != nil {
		return nil, err
	}
	m := &mixture{mixtureSettings: settings, cell: cell, pair: covariance.Pair{D: cell.D, Sigma: sigma}}
	if m.rank, m.theta, err = settings.Center.at(cell.D); err != nil {
		return nil, err
	}
	needs := focus{ranks: []int{m.rank}}
	if settings.Center.Direction == "random" {
		needs = focus{inverse: !sigma.Singular()} // for θᵀΣ⁻¹θ
	}
	needs.test = test
	m.sampler = settings.chooseSampler(cell, m.pair, needsX, needs)
	m.condition = sync.OnceValue(func() float64 { return m.pair.Extent(cell.N).Ratio })
	return m, nil
}

// A sample is one draw of the mixture: X, θ as one row, and the labels that the estimators see.
type sample struct {
	key      backend.Key
	x, theta gram.Source
	labels   backend.Matrix
	allowed  solve.Float32
}

func (m *mixture) draw(s *backend.Scope, sm sampler, draw Draw) sample {
	key := m.cell.key(draw, sm.Sampler())
	theta := gram.Cached(s, m.drawCenter(s, sm, key.Derive("center")))
	labels := drawMatrix(s, backend.Rademacher, key.Derive("labels"), m.n, 1)
	x := gram.Cached(s, gram.Add(m.drawRows(s, sm, key), gram.Left(labels, theta)))
	return sample{key: key, x: x, theta: theta, labels: m.flipped(s, key.Derive("flips"), labels)}
}

// flipped returns the labels with some of them wrong. A larger chance flips those and more.
func (m *mixture) flipped(s *backend.Scope, key backend.Key, labels backend.Matrix) backend.Matrix {
	if m.Flip == 0 {
		return labels
	}
	lots := drawMatrix(s, backend.Uniform, key, m.n, 1)
	s.AddConstant(lots, (0.5-m.Flip)*math.Sqrt(12)) // which leaves that share of them negative
	return s.Hadamard(labels, s.Signs(lots))
}

func (m *mixture) drawCenter(s *backend.Scope, sm sampler, key backend.Key) gram.Source {
	switch norm := m.Center.Norm; m.Center.Direction {
	case "file":
		return gram.Host(1, m.cell.D, m.theta)
	case "random":
		direction := sm.vector(s, key)
		return gram.Scale(norm/math.Sqrt(squaredLengths(s, covariance.Identity, direction)[0]), direction)
	default:
		return gram.Scale(norm, sm.eigenvector(m.pair, m.rank))
	}
}

func (m *mixture) Data(s *backend.Scope, draw Draw) []Array {
	data := m.draw(s, m.directSampler(m.cell, m.pair), draw)
	return []Array{{"X", false, data.x}, {"y", true, gram.Resident(data.labels.T())}, {"w", true, data.theta}}
}

func (m *mixture) Trial(s *backend.Scope, draw Draw, methods []Method) ([]Outcome, error) {
	return m.precision().run(methods, func(methods []Method, mixed bool) ([]Outcome, error) {
		t := s.Temp()
		defer t.Release()
		data := m.draw(t, m.sampler, draw)
		data.allowed = m.allowed(mixed)
		return m.fit(t, data, methods)
	})
}
