package rule

import (
	"slices"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
)

// A Solver fits a rule that has no stages. Its held-out errors take real refits, and a
// sweep scores the weights that it finds for the y drawn. It has either Fit or Path.
type Solver struct {
	Fit func(s *backend.Scope, samples Samples) (Solution, error)
	// Path takes the place of Fit where a setting is tuned, and Tunes names that setting.
	Path  func(s *backend.Scope, samples Samples) (Path, error)
	Tunes string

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
	// Margin picks its limit in a mixture. It is nil where none is known.
	Margin func(Margins) float64
}

// A Path gives the fits to some samples at any values of the tuned setting.
type Path interface {
	// Grid returns the values worth trying, from the simplest fit to the most flexible.
	Grid() []float64
	// At returns a row of weights and a bias for each point. The values may come from
	// the grid of more samples than these.
	At(s *backend.Scope, points []Point) (Solution, error)
}

// A Point is one target at one value of the tuned setting.
type Point struct {
	Target int
	Value  float64
}

// Margins are the limits of ⟨θ, w⟩/√(wᵀΣw) that have a closed form.
type Margins interface {
	Average() float64
	LDA() float64
	Bayes() float64
}

// Samples are what a solver sees.
type Samples struct {
	X         gram.Source // centred, if there is an intercept
	Y         [][]float64 // for each target; numbers are centred like X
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
func SamplesOf(s *backend.Scope, x gram.Source, y [][]float64) Samples {
	return Samples{
		X:             x,
		Y:             y,
		InnerProducts: func() backend.Matrix { return covariance.Grams(s, x, covariance.Chain{})[0] },
		Combine:       func(c backend.Matrix) gram.Source { return gram.Left(c.T(), x) },
	}
}

// A Solution scores a row x as ⟨w, x⟩ + b. It has a row of weights and a bias for each target.
type Solution struct {
	Weights gram.Source
	Biases  []float64
}

// oneClass reports whether all labels agree, as they may in a refit.
func oneClass(labels []float64) bool { return !slices.Contains(labels, -labels[0]) }
