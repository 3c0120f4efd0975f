// Package estimate estimates the covariance of wide data, in forms that can be inverted.
package estimate

import (
	"math"
	"runtime/debug"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/estimators/covariance/glasso"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
)

// The estimates.
const (
	Glasso     = "glasso"
	Diagonal   = "diagonal"
	LedoitWolf = "ledoit-wolf"
)

// Kinds lists the estimates.
var Kinds = []string{Glasso, Diagonal, LedoitWolf}

// Options choose an estimate.
type Options struct {
	Kind string
	// Alpha is the penalty of the graphical lasso. 0 means a quarter of the
	// largest variance.
	Alpha float64
	// Budget is that of [glasso.Options].
	Budget float64
}

// Named returns the estimate that a spec names, and whether it names one.
func Named(spec covariance.Spec) (Options, bool) {
	return Options{Kind: spec.Kind, Alpha: spec.Parameters["alpha"]}, slices.Contains(Kinds, spec.Kind)
}

// ValidateSpec reports what is wrong with a spec that names an estimate.
func ValidateSpec(spec covariance.Spec) error {
	options, estimated := Named(spec)
	if !estimated {
		return nil
	}
	for name, value := range spec.Parameters {
		if name != "alpha" || options.Kind != Glasso {
			return badinput.Errorf("covariance: %s has no parameter %s", options.Kind, name)
		}
		if value == 0 {
			return badinput.Errorf("the graphical lasso's alpha must be a positive number, not 0")
		}
	}
	return options.Validate()
}

// Resolve returns the covariance that a spec names: a given one, or an estimate
// from the centred rows of x. It lasts until s is released.
func Resolve(s *backend.Scope, spec covariance.Spec, x gram.Source) (covariance.Matrix, error) {
	return ResolveWithin(s, spec, x, 0)
}

// ResolveWithin returns the Σ that a spec names or estimates, with a budget of flops for the graphical lasso.
func ResolveWithin(s *backend.Scope, spec covariance.Spec, x gram.Source, budget float64) (covariance.Matrix, error) {
	options, estimated := Named(spec)
	options.Budget = budget
	if _, d := x.Dims(); !estimated {
		return spec.Covariance(s, d)
	}
	if err := ValidateSpec(spec); err != nil {
		return covariance.Identity, err
	}
	return options.Of(s, x, func() *solve.Design { return solve.New(s, x, false) })
}

// Validate reports a setting that is out of range.
func (o Options) Validate() error {
	if !slices.Contains(Kinds, o.Kind) {
		return badinput.Errorf("%q is not an estimate of the covariance: choose glasso, diagonal or ledoit-wolf", o.Kind)
	}
	if o.Kind == Glasso && o.Alpha != 0 {
		return glasso.Options{Alpha: o.Alpha}.Validate()
	}
	return nil
}

// Cost returns the work of estimating from n × d data, and of applying the
// inverse to as much.
func (o Options) Cost(n, d int) backend.Cost {
	entries, order := float64(n)*float64(d), float64(min(n, d))
	switch o.Kind {
	case Glasso:
		cost := glasso.Cost(n, d)
		cost.Memory += backend.Bytes(2 * entries)
		return cost
	case LedoitWolf:
		return backend.EighCost(min(n, d)).Plus(backend.Cost{Flops: 8 * entries * order, Steps: 100, Memory: backend.Bytes(6 * order * order)})
	}
	return backend.Cost{Transfer: 16 * float64(d), Memory: backend.Bytes(8 * float64(d))}
}

// Of estimates the covariance of the rows of x, which the caller has centred. The
// design is that of x, with or without an intercept; only Ledoit-Wolf asks for
// it. The result lasts until s is released.
func (o Options) Of(s *backend.Scope, x gram.Source, design func() *solve.Design) (covariance.Matrix, error) {
	if o.Kind == LedoitWolf {
		sigma, _, err := Shrunk(s, design())
		return sigma, err
	}
	t := s.Temp()
	defer t.Release()
	if o.Kind == Glasso { // which needs all of x at once
		x = gram.Resident(gram.Whole(t, x))
	}
	n, _ := x.Dims()
	variances := gram.ColumnSquares(s, x)
	floats.Scale(1/float64(n), variances)
	largest := floats.Max(variances)
	if largest == 0 && n == 1 {
		return covariance.Identity, badinput.Errorf("one sample has no covariance to estimate")
	}
	if largest == 0 {
		return covariance.Identity, badinput.Errorf("every column is constant, so there is no covariance to estimate")
	}
	if o.Kind == Diagonal {
		for j, variance := range variances {
			if variance == 0 {
				variances[j] = largest // a column of zeros gets no weight, whatever its variance
			}
		}
		return covariance.Diagonal(variances), s.Err()
	}
	if o.Alpha == 0 {
		o.Alpha = largest / 4
	}
	options := glasso.Options{Alpha: o.Alpha, Budget: o.Budget, Memory: debug.SetMemoryLimit(-1), SkipAlphaMax: true, Float32: true}
	theta, err := glasso.Fit(t, gram.Whole(t, x), options)
	if err != nil {
		return covariance.Identity, err
	}
	return covariance.FromPrecision(theta), nil
}

// Shrunk returns Ledoit and Wolf's estimate (1 − s)·S + s·m·I, as low rank plus
// identity, and its shrinkage s. Here S = XᵀX/n, m = tr S/d, and
//
//	s = min(1, Σ_i ‖x_i·x_iᵀ − S‖² / (n²·‖S − m·I‖²)).
func Shrunk(s *backend.Scope, design *solve.Design) (sigma covariance.Matrix, shrinkage float64, err error) {
	spectrum, err := design.Spectrum(covariance.Identity)
	if err != nil {
		return sigma, 0, err
	}
	t := s.Temp()
	defer t.Release()
	directions := spectrum.Directions()
	rank, d := directions.Dims()
	u := design.Lift(t, spectrum.U).ColRange(0, rank)
	n, trace := float64(u.Rows), floats.Sum(spectrum.Values[:rank])

	// In units of tr S, so that no fourth power overflows.
	values := floats.ScaleTo(make([]float64, rank), 1/trace, spectrum.Values[:rank])
	lengths := t.Mul(t.Hadamard(u, u), t.FromVector(slices.Clone(values))) // ‖x_i‖²/n
	mean, size := 1/float64(d), floats.Dot(values, values)
	noise, spread := t.Dot(lengths, lengths)-size/n, size-mean
	shrinkage = 1
	if noise < spread {
		shrinkage = math.Max(noise/spread, 0)
	}
	if rank == 0 || shrinkage < 1e-12 && rank < d {
		return sigma, 0, badinput.Errorf("the Ledoit-Wolf estimate is singular: the samples differ too little")
	}
	floor := shrinkage * mean * trace / n
	floats.Scale((1-shrinkage)*trace/n, values)
	floats.AddConst(floor, values)
	return covariance.LowRank(directions, values, floor), shrinkage, t.Err()
}
