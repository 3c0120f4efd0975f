package catalog

import (
	"slices"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
)

// A Classifier is an estimator for labels ±1 that is no filter. Its held-out errors
// take real refits.
type Classifier struct {
	Fit    func(s *backend.Scope, samples Samples) (Separator, error)
	Solver string // names its method in a report

	UsesInnerProducts, UsesCovariance bool
	// Refines marks one that uses [Samples.ExactProduct].
	Refines bool
	// HasMargin marks one that only the samples with label × score ≤ 1 hold in place.
	HasMargin bool
	// Unsigned marks one that finds the classes, but not which is which.
	Unsigned bool

	// Cost is that of a fit to n × d data, beyond X·Xᵀ and an estimate of Σ.
	Cost func(n, d, targets int) backend.Cost
	// Margin picks its limit in a mixture. It is nil where none is known.
	Margin func(Margins) float64
}

// Margins are the limits of ⟨θ, w⟩/√(wᵀΣw) that have a closed form.
type Margins interface {
	Average() float64
	LDA() float64
	Bayes() float64
}

// Samples are what a classifier sees.
type Samples struct {
	X         gram.Source // centred, if there is an intercept
	Labels    [][]float64 // for each target
	Intercept bool
	Costs     [][]float64 // for each target, of each sample's shortfall from a soft margin

	// InnerProducts returns X·Xᵀ. Then Combine returns cᵀ·X, for coefficients that
	// sum to 0 if there is an intercept.
	InnerProducts func() backend.Matrix
	Combine       func(c backend.Matrix) gram.Source
	// ExactProduct returns X·Xᵀ·c for such coefficients, from a pass over X. It is nil
	// unless InnerProducts has only the digits of float32, and the answer must have all.
	ExactProduct func(c backend.Matrix) backend.Matrix
	// Design is that of X, where a fit to wide data has one whose work can be shared. Otherwise it is nil.
	Design *solve.Design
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
func SamplesOf(s *backend.Scope, x gram.Source, labels [][]float64) Samples {
	return Samples{
		X:             x,
		Labels:        labels,
		InnerProducts: func() backend.Matrix { return covariance.Grams(s, x, covariance.Chain{})[0] },
		Combine:       func(c backend.Matrix) gram.Source { return gram.Left(c.T(), x) },
	}
}

// A Separator scores a row x as ⟨w, x⟩ + b. It has a row of weights and a bias for each target.
type Separator struct {
	Weights gram.Source
	Biases  []float64
}

// oneClass reports whether all labels agree, as they may in a refit.
func oneClass(labels []float64) bool { return !slices.Contains(labels, -labels[0]) }
