package rule

import (
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/glm"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/sweep/theory"
)

// A Solver fits a rule that has no stages. Its held-out errors take real refits, and a
// sweep scores the weights that it finds for the y drawn. It has either Fit or Path.
type Solver struct {
	Fit func(s *backend.Scope, samples Samples) (Solution, error)
	// Path takes the place of Fit where a setting is tuned, and Tunes names that setting.
	Path  func(s *backend.Scope, samples Samples) (Path, error)
	Tunes string
	// Loss is what tuning minimises on held-out samples. If nil, it is the squared error.
	Loss func(y, score float64) float64

	// Convex marks one that fits the free columns and weighs the samples itself, as a loss other than
	// squares must. Its path is a [ConvexPath], and the scores that it gives labels are log-odds.
	Convex bool
	// OneStep marks a convex one that can afford to hold out each row alone, by a step from the fit to all.
	OneStep bool
	// ScalesInFolds marks a convex one that standardises each fold anew, by [Samples.Deviations].
	ScalesInFolds bool
	// LossName names what a convex one is tuned by, unless that is the squared error.
	LossName string

	Method string // names it in a report
	// Cost is that of a fit or a path on n × d data, beyond X·Xᵀ and an estimate of Σ.
	Cost func(n, d, targets int) backend.Cost

	// UsesInnerProducts marks one that needs X·Xᵀ of wide data.
	UsesInnerProducts bool
	// RotatesWithCovariance marks one whose weights only rotate when X and Σ do so together.
	// Like [Traits.RotationInvariant], that allows the fast samplers.
	RotatesWithCovariance bool
	// Refines marks one that uses [Samples.ExactProduct].
	Refines bool
	// HasMargin marks one that only the samples with label × score ≤ 1 hold in place.
	HasMargin bool
	// Unsigned marks one that finds the classes, but not which is which.
	Unsigned bool
	// Limit gives its limit as a classifier in a sweep. It is nil where none is known.
	Limit func(theory.Classification) theory.Classifier
}

// A Path gives the fits to some samples at any values of the tuned setting.
type Path interface {
	// Grid returns the values worth trying, from the simplest fit to the most flexible.
	Grid() []float64
	// At returns a row of weights and a bias for each point. The values may come from
	// the grid of more samples than these.
	At(s *backend.Scope, points []Point) (Solution, error)
}

// PathOn returns the solver's path. A solver with nothing to tune has one fit at every value.
func (v *Solver) PathOn(s *backend.Scope, samples Samples) (Path, error) {
	if v.Path != nil {
		return v.Path(s, samples)
	}
	found, err := v.Fit(s, samples)
	return onlyFit(found), err
}

// onlyFit must be asked for each target once, in order.
type onlyFit Solution

func (onlyFit) Grid() []float64 { return []float64{0} }

func (f onlyFit) At(*backend.Scope, []Point) (Solution, error) { return Solution(f), nil }

// A Point is one target at one value of the tuned setting.
type Point struct {
	Target int
	Value  float64
}

// Points returns a point for each target, at its own value.
func Points(values []float64) (points []Point) {
	for target, value := range values {
		points = append(points, Point{target, value})
	}
	return points
}

// Samples are what a solver sees.
type Samples struct {
	X         gram.Source // centred, if there is an intercept
	Y         [][]float64 // for each target; numbers are centred like X, unless the solver is Convex
	Intercept bool
	Costs     [][]float64 // for each target, of each sample's shortfall from a soft margin

	// These are for a convex solver, and all may be left out.
	Settings Settings
	Free     *mat.Dense // orthonormal columns without a penalty: any intercept, and then the covariates
	Weights  []float64  // of the samples, with a mean of 1
	Classes  bool       // the targets code one set of classes: each row has +1 in one of them
	Folds    []glm.Fold // in which the rows are held out
	// Deviations has, for each fold, those of the standardised columns in the rows that it leaves in.
	Deviations [][]float64

	// InnerProducts returns X·Xᵀ. Then Combine returns cᵀ·X, for coefficients that
	// sum to 0 if there is an intercept.
	InnerProducts func() backend.Matrix
	Combine       func(c backend.Matrix) gram.Source
	// ExactProduct returns X·Xᵀ·c for such coefficients, from a pass over X. It is nil
	// unless InnerProducts has only the digits of float32, and the answer must have all.
	ExactProduct func(c backend.Matrix) backend.Matrix
	// SharedDesign returns the caller's design of X, beside any covariates. It may be nil: see [Samples.Design].
	SharedDesign func() *solve.Design
	// Covariance returns Σ: the known one, or an estimate from the rows that it asks for.
	Covariance func(noise func() gram.Source) (covariance.Matrix, error)

	// The rest is set only in a simulation.
	Center     gram.Source // θ
	UpToFactor bool        // any positive multiple of the weights will do
	// Interpolant returns min-norm's weights. It is nil unless every sample is known
	// to be a support vector.
	Interpolant func() (gram.Source, error)
}

// SamplesOf returns samples whose products come from a pass over x.
func SamplesOf(s *backend.Scope, x gram.Source, y [][]float64) Samples {
	return Samples{
		X:             x,
		Y:             y,
		InnerProducts: func() backend.Matrix { return covariance.Grams(s, x, covariance.Chain{})[0] },
		Combine:       func(c backend.Matrix) gram.Source { return gram.Left(c.T(), x) },
	}
}

// Targets returns Y with a column for each target.
func (samples Samples) Targets(s *backend.Scope) backend.Matrix {
	return s.FromValues(len(samples.Y[0]), len(samples.Y), slices.Concat(samples.Y...))
}

// Design returns that of X, which shares the caller's work where there is any.
func (samples Samples) Design(s *backend.Scope) *solve.Design {
	if samples.SharedDesign != nil {
		return samples.SharedDesign()
	}
	return solve.New(s, samples.X, samples.Intercept)
}

// A Solution scores a row x as ⟨w, x⟩ + b. It has a row of weights and a bias for each target.
type Solution struct {
	Weights gram.Source
	Biases  []float64 // nil means zeros

	// Only a convex solver sets these.
	OfCovariates *mat.Dense // a row for each of those in [Samples.Free], and a column for each target
	Thresholds   []float64  // of Huber's loss
	Notices      []string
}

// Scores returns a row for each row of x, and a column for each row of weights.
func (w Solution) Scores(s *backend.Scope, x gram.Source) backend.Matrix {
	scores := gram.Product(s, x, w.Weights)
	if w.Biases != nil {
		s.AddScaled(scores, 1, s.FromVector(w.Biases).T())
	}
	return scores
}

// oneClass reports whether all labels agree, as they may in a refit.
func oneClass(labels []float64) bool { return !slices.Contains(labels, -labels[0]) }
