package model

import (
	"fmt"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/sim/plan"
	"github.com/ridgeless/ridgeless/internal/sim/population"
	"github.com/ridgeless/ridgeless/internal/util/memo"
)

// FeaturesKey returns a comparable value, which is equal for two models of one [Catalog] only
// if each [Draw] gives their estimators the same features. Their trials can then have one [Shared].
func FeaturesKey(m Model) any {
	if sharer, shares := m.(interface{ featuresKey() any }); shares {
		return sharer.featuresKey()
	}
	return new(int) // which equals no other
}

// Shared holds what the first trial of a draw computes from the features, for the trials of other
// cells that follow it on the same stream. It changes no bit of any outcome.
type Shared struct {
	s      *backend.Scope
	values map[any]any
}

// NewShared returns an empty one, which keeps its matrices in s.
func NewShared(s *backend.Scope) *Shared { return &Shared{s, map[any]any{}} }

// share returns the value under a key, and builds it the first time. Without a Shared it builds it in s.
func share[T any](s *backend.Scope, shared *Shared, key any, build func(*backend.Scope) T) T {
	if shared == nil {
		return build(s)
	}
	if shared.values[key] == nil {
		shared.values[key] = build(shared.s)
	}
	return shared.values[key].(T)
}

// shareOrFork shares a value that grows as it is used. Later trials add to a fork of it in s,
// so that memory holds the results of two trials at most.
func shareOrFork[T interface{ Fork(*backend.Scope) T }](s *backend.Scope, shared *Shared, key any, build func(*backend.Scope) T) T {
	if shared != nil && shared.values[key] != nil {
		return shared.values[key].(T).Fork(s)
	}
	return share(s, shared, key, build)
}

// sharedDesign returns the design of rows from a sampler, in the precision of a plan.
func sharedDesign(s *backend.Scope, shared *Shared, p *plan.Plan, x gram.Source, sm population.Sampler) *solve.Design {
	type key struct{ float32 bool }
	return shareOrFork(s, shared, key{p.InFloat32()}, func(s *backend.Scope) *solve.Design { return p.NewDesign(s, gram.InRuns(x, sm.Runs), sm) })
}

// A Catalog gives cells with equal settings the very same covariances and samplers, since
// results are looked up by those. Its zero value is ready to use.
type Catalog struct {
	covariances memo.Map[covarianceKey, covariance.Matrix]
	samplers    memo.Map[samplerKey, *population.Sampler]
}

type covarianceKey struct {
	role, spec string
	d          int
	beside     covariance.Matrix // the Σ that it is made from
}

type samplerKey struct {
	design, needs string
	n             int
	pair          covariance.Pair
	test          covariance.Matrix
}

// first returns the first matrix that was built under a key, which may be the one given.
func (c *Catalog) first(key covarianceKey, built covariance.Matrix) covariance.Matrix {
	first, _ := c.covariances.Get(key, func() (covariance.Matrix, error) { return built, nil })
	return first
}

// covariancesOf returns those of the training and of the test rows.
func (c *Catalog) covariancesOf(s *backend.Scope, rows population.Rows, d int) (sigma, test covariance.Matrix, err error) {
	sigma, test, err = rows.Covariances(s, d)
	if err != nil {
		return sigma, test, err
	}
	sigma = c.first(covarianceKey{role: "training", spec: rows.Covariance.String(), d: d}, sigma)
	if !rows.Shifted() {
		return sigma, sigma, nil
	}
	return sigma, c.first(covarianceKey{role: "test", spec: rows.Test.String(), d: d}, test), nil
}

func (c *Catalog) prior(s *backend.Scope, spec covariance.Spec, d int, sigma covariance.Matrix) (covariance.Matrix, error) {
	phi, err := spec.Prior(s, d, sigma)
	if err != nil {
		return phi, err
	}
	return c.first(covarianceKey{"prior", spec.String(), d, sigma}, phi), nil
}

func (c *Catalog) sampler(rows population.Rows, n int, pair covariance.Pair, needs population.Needs) *population.Sampler {
	others := needs
	others.Test = covariance.Identity
	key := samplerKey{rows.Design, fmt.Sprint(others), n, pair, needs.Test}
	sampler, _ := c.samplers.Get(key, func() (*population.Sampler, error) {
		sm := rows.NewSampler(n, pair, needs)
		if sm.Name == population.Gram { // whose rows are the same under any Φ or test that has the same groups
			sm.ReplaceSigma(c.first(covarianceKey{"drawn", sm.Layout(), pair.D, pair.Sigma}, sm.Sigma))
		}
		return &sm, nil
	})
	return sampler
}

// A rowsKey tells apart the rows that a draw gives different cells.
type rowsKey struct {
	text  string
	sigma covariance.Matrix
}

func (c Cell) rowsKey(rows population.Rows, sampler *population.Sampler) rowsKey {
	return rowsKey{fmt.Sprintln(c.key(Draw{}, sampler.Key), rows.Tails, sampler.Layout()), sampler.Sigma}
}
