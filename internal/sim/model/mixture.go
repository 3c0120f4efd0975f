package model

import (
	"fmt"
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
)

// Mixture is the name of the model x = η·θ + noise, with labels η = ±1.
const Mixture = "mixture"

var mixtureKind = Kind{
	Name: Mixture,
	Keys: slices.Concat(population.DesignKeys, population.CovarianceKeys, centerKeys, []keys.Key{flipKey}),
	Size: "d", Base: "n",
	Estimators: rule.Mixture,
	Usual:      []string{"average", "lda", "ridge", "min-norm"},
	read:       readMixture,
}

type mixtureSettings struct {
	population.Rows
	Center center
	Flip   float64 // the chance that a training label is wrong
}

func readMixture(v keys.Values, inputs Inputs) (Population, error) {
	rows, err := population.ReadRows(v, inputs.Files)
	if err != nil {
		return nil, err
	}
	center, err := readCenter(v, inputs.Files)
	return mixtureSettings{rows, center, v.Number("flip")}, err
}

// mixture is a cell of that model.
type mixture struct {
	*labelled
	Center center
	rank   int       // of the eigenvector that θ lies along, from 0
	theta  []float64 // from a file
}

func (settings mixtureSettings) prepare(s *backend.Scope, cell Cell, methods []plan.Method) (Model, error) {
	common, err := newLabelled(s, cell, settings.Rows, settings.Flip, methods)
	if err != nil {
		return nil, err
	}
	m := &mixture{labelled: common, Center: settings.Center}
	if m.rank, m.theta, err = settings.Center.at(cell.D); err != nil {
		return nil, err
	}
	needs := population.Needs{X: settings.Center.Vector != nil}
	if settings.Center.Direction == "random" {
		needs.Inverse = !m.pair.Sigma.Singular() // for θᵀΣ⁻¹θ
	} else {
		needs.Ranks = []int{m.rank}
	}
	m.useSampler(needs, methods)
	m.draw = m.drawMixture
	return m, nil
}

// featuresKey has the center, which is a part of X.
func (m *mixture) featuresKey() any { return [2]any{m.rows, fmt.Sprint(m.Center)} }

func (m *mixture) drawMixture(s *backend.Scope, sm population.Sampler, draw Draw) risk.Labelled {
	key := m.cell.key(draw, sm.Key)
	return share(s, draw.Shared, "X", func(s *backend.Scope) risk.Labelled {
		theta := gram.Cached(s, m.drawCenter(s, sm, key.Derive("center")))
		labels := population.Random(s, backend.Rademacher, key.Derive("labels"), m.N, 1)
		x := gram.Cached(s, gram.Add(m.DrawRows(s, sm, key), gram.Left(labels, theta)))
		return risk.Labelled{Key: key, X: x, Center: theta, Labels: labels}
	})
}

func (m *mixture) drawCenter(s *backend.Scope, sm population.Sampler, key backend.Key) gram.Source {
	switch norm := m.Center.Norm; m.Center.Direction {
	case "file":
		return gram.Host(1, m.cell.D, m.theta)
	case "random":
		direction := sm.Vector(s, key)
		return gram.Scale(norm/math.Sqrt(risk.SquaredLengths(s, covariance.Identity, direction)[0]), direction)
	default:
		return gram.Scale(norm, sm.Eigenvector(m.pair, m.rank))
	}
}
