package rule

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
)

// This file is all that it takes to add an estimator. docs/architecture.md shows it.
func init() {
	add(Definition{
		Name:    "half-bayes",
		Summary: "ridge at λ = 1/2, in the metric of the prior",
		For:     Data | Linear,
		Traits:  Traits{Targets: Numbers, Takes: Options{Prior: true}},
		Stages:  func(k Known) []Stage { return []Stage{{k.Prior, RidgeAt(Choice{Value: 0.5})}} },
	})
}

// A rule that is not linear in y gives a path. These shrink each column's mean product with y
// towards 0, as the lasso does where the columns are orthogonal.
func init() {
	cost := func(n, d, _ int) backend.Cost { return passes(1, n, d) }
	add(Definition{
		Name:    "thresholded",
		Summary: "soft thresholds of Xᵀy/n",
		For:     Data,
		Traits:  Traits{Targets: Numbers, Takes: Options{Lambda: true}},
		Solver:  &Solver{Path: newThresholds, Tunes: "lambda", Cost: cost},
	})
	logistic := func(y, score float64) float64 { return math.Log1p(math.Exp(-y * score)) }
	add(Definition{
		Name:    "thresholded-logit",
		Summary: "the same as log-odds",
		For:     Data,
		Traits:  Traits{Targets: Labels, Takes: Options{Lambda: true}},
		Solver:  &Solver{Path: newThresholds, Tunes: "lambda", Loss: logistic, Cost: cost},
	})
}

// thresholds has Xᵀy/n in a row for each target.
type thresholds struct{ *mat.Dense }

func newThresholds(s *backend.Scope, samples Samples) (Path, error) {
	y := samples.Targets(s)
	return thresholds{s.ToGonum(gram.Collect(s, gram.Left(s.Scaled(1/float64(y.Rows), y).T(), samples.X)))}, nil
}

func (thresholds) Grid() []float64 { return []float64{1, 0.5, 0.25, 0} }

func (p thresholds) At(s *backend.Scope, points []Point) (Solution, error) {
	weights := mat.NewDense(len(points), p.RawMatrix().Cols, nil)
	weights.Apply(func(k, j int, _ float64) float64 {
		product := p.Dense.At(points[k].Target, j)
		return math.Copysign(max(math.Abs(product)-points[k].Value, 0), product)
	}, weights)
	return Solution{Weights: gram.Resident(s.FromGonum(weights))}, nil
}
