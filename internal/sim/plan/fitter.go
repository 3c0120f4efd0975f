package plan

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/holdout"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
)

// A Fitter turns n × d data and n targets into d weights. It must not change
// its arguments, and may be called from several goroutines at once.
type Fitter func(x *mat.Dense, y []float64) ([]float64, error)

// call gives a user's estimator its own copy of the data, and checks its answer.
func (fit Fitter) call(s *backend.Scope, x gram.Source, y backend.Matrix) (gram.Source, error) {
	t := s.Temp()
	data, targets := t.ToGonum(gram.Whole(t, x)), t.Values(y)
	t.Release()
	if err := s.Err(); err != nil {
		return nil, err
	}
	_, d := x.Dims()
	weights, err := fit(data, targets)
	switch {
	case err != nil:
		return nil, err
	case len(weights) != d:
		return nil, fmt.Errorf("it returned %d weights for %d features", len(weights), d)
	case !(floats.Norm(weights, 1) < math.Inf(1)):
		return nil, errors.New("it returned a weight that is not finite")
	}
	return gram.Host(1, d, slices.Clone(weights)), nil
}

// fit implements [risk.Fitter] for a method without stages.
func (m Method) fit(s *backend.Scope, x gram.Source, y backend.Matrix) (weights gram.Source, tuned float64, err error) {
	tuned = math.NaN()
	if m.Fit != nil {
		weights, err = m.Fit.call(s, x, y)
		return weights, tuned, err
	}
	solution, chosen, err := holdout.FitRule(s, m.Traits, m.Solver, m.setting, x, [][]float64{s.Values(y)})
	if err == nil && m.tunesBySolver() {
		tuned = chosen[0]
	}
	return solution.Weights, tuned, err
}
