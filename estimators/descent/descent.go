// Package descent minimises the mean loss R(w) of the predictions X·w by
// preconditioned gradient descent,
//
//	w ← w − η·P·∇R(w).
//
// With more features than samples, and a loss whose only root is the target, it
// converges to w₀ + P·Xᵀ·(X·P·Xᵀ)⁻¹·(y − X·w₀): the preconditioner and the start
// choose the interpolator.
package descent

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/estimate"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/finite"
)

// The defaults of [Options].
const (
	DefaultSteps = 100_000
	DefaultTol   = 1e-12
)

// Options are the settings of a descent. The zero value is plain gradient
// descent on the squared loss, from 0, to convergence.
type Options struct {
	Loss Loss
	// Covariance is Σ, for the preconditioner P = Σ⁻¹. Its kind may also be an
	// estimate from the rows of X, as they are: "diagonal", "ledoit-wolf" or "glasso".
	Covariance     covariance.Spec
	Preconditioner covariance.Matrix // P itself, in place of Covariance
	Start          gram.Source       // w₀ as one row: see [From]
	// Conjugate takes conjugate directions, each with a step of its own. They
	// reach the same limit in fewer steps.
	Conjugate bool
	// Step is η, for plain descent. 0 means n/(c·λ), for the loss's curvature c and
	// the largest eigenvalue λ of X·P·Xᵀ: half of the longest step that converges.
	Step   float64
	Steps  int     // the most to take
	Tol    float64 // the share of the first gradient at which it has converged
	Record []int   // ascending numbers of steps after which to keep the weights
	Form   Form
	Gram   backend.Matrix // X·P·Xᵀ, if the caller of Run has it
}

// A Status says how a descent ended.
type Status string

// The ways to end.
const (
	Converged  Status = "converged"
	OutOfSteps Status = "out of steps"
	Diverged   Status = "diverged"
)

// A Trace is the course of a descent.
type Trace[W any] struct {
	Status  Status
	Steps   int
	Loss    []float64 // R after 0, 1, … Steps steps
	Weights W         // meaningless if it diverged
	Path    []W       // for each of Options.Record; the last weights stand for steps not taken
}

// From returns a copy of some weights, as [Options.Start].
func From(weights mat.Vector) gram.Source {
	return gram.Host(1, weights.Len(), mat.VecDenseCopyOf(weights).RawVector().Data)
}

// Fit descends on the n × d matrix x, without an intercept. It changes neither x
// nor y. To run out of steps or to diverge is no error: see [Trace.Status].
func Fit(ctx context.Context, b backend.Backend, x mat.Matrix, y mat.Vector, options Options) (result *Trace[*mat.VecDense], err error) {
	n, d := x.Dims()
	if n != y.Len() || n == 0 || d == 0 {
		return nil, badinput.Errorf("X is %d × %d, and y has %d rows: they need the same rows, and at least one", n, d, y.Len())
	}
	err = backend.Run(ctx, b, 0, func(s *backend.Scope) error {
		data, targets := s.FromGonum(x), s.FromVector(mat.VecDenseCopyOf(y).RawVector().Data)
		if err := cmp.Or(checkSize("X", s.AbsMax(data)), checkSize("y", s.AbsMax(targets))); err != nil {
			return err
		}
		if !data.IsColumnMajor() && options.gainsFromColumns(b.Device(), n, d) {
			data = s.Clone(data)
		}
		trace, err := Run(s, gram.Resident(data), targets, options)
		if err != nil {
			return err
		}
		vector := func(w gram.Source) *mat.VecDense { return mat.NewVecDense(d, s.Values(gram.Whole(s, w).T())) }
		result = &Trace[*mat.VecDense]{Status: trace.Status, Steps: trace.Steps, Loss: trace.Loss, Weights: vector(trace.Weights)}
		for _, w := range trace.Path {
			result.Path = append(result.Path, vector(w))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return result, nil
}

func (o *Options) isPrimal(n, d int) bool {
	return o.Gram.Buffer == nil && o.Form.choose(n, d, cmp.Or(o.Steps, DefaultSteps)) == Primal
}

// gainsFromColumns reports whether to copy X by columns, which a step on a processor
// reads once, where it reads rows twice. A preconditioner makes such a copy anyway.
func (o *Options) gainsFromColumns(device backend.Device, n, d int) bool {
	plain := o.Covariance.Kind == "" && o.Preconditioner == covariance.Identity
	ample := backend.Bytes(float64(n)*float64(d)) <= device.Memory/4
	return plain && ample && !device.GPU && o.isPrimal(n, d)
}

func checkSize(name string, size float64) error {
	switch {
	case finite.Not(size):
		return badinput.Errorf("%s holds a value that is not finite", name)
	case !gram.InRange(size):
		return badinput.Errorf("%s has entries near %.0e, too far from 1 to square: rescale it", name, size)
	}
	return nil
}

// Run descends on data that a device holds. Its weights are single rows, which last until s is released.
func Run(s *backend.Scope, x gram.Source, y backend.Matrix, options Options) (*Trace[gram.Source], error) {
	n, d := x.Dims()
	if err := options.complete(d); err != nil {
		return nil, err
	}
	if options.Covariance.Kind != "" {
		sigma, err := estimate.Resolve(s, options.Covariance, x)
		if err != nil {
			return nil, err
		}
		options.Preconditioner = sigma.Inverse()
	}
	var coordinates space
	if options.isPrimal(n, d) {
		coordinates = primal(s, x, options.Preconditioner)
	} else {
		coordinates = dual(s, x, options.Preconditioner, options.Gram)
	}
	residual := s.Scaled(-1, y)
	if options.Start != nil {
		s.AddScaled(residual, 1, gram.Product(s, x, options.Start))
	}
	return newLoop(s, coordinates, residual, y, options).run()
}

func (o *Options) complete(d int) error {
	if o.Start != nil {
		if rows, length := o.Start.Dims(); rows != 1 || length != d {
			return badinput.Errorf("the start is %d × %d, not one row of %d weights", rows, length, d)
		}
	}
	if order := o.Preconditioner.Order(); order != 0 && o.Covariance.Kind != "" {
		return badinput.Errorf("give the covariance or the preconditioner, not both")
	} else if order != 0 && order != d {
		return badinput.Errorf("the preconditioner has order %d, but X has %d columns", order, d)
	}
	if o.Loss == nil {
		o.Loss = Squared{}
	}
	if threshold, ok := o.Loss.(Huber); ok && !(threshold > 0) {
		return badinput.Errorf("the Huber threshold must be positive, not %v", threshold)
	}
	if curvature := o.Loss.Curvature(); !(curvature > 0) || math.IsInf(curvature, 0) {
		return badinput.Errorf("the curvature of the loss must be a positive number, not %v", curvature)
	}
	if !(o.Step >= 0 && o.Tol >= 0) || o.Steps < 0 {
		return badinput.Errorf("the step, the steps and the tolerance must not be negative")
	}
	if !slices.IsSorted(o.Record) || len(o.Record) > 0 && o.Record[0] < 0 {
		return badinput.Errorf("the steps to record must ascend from 0 or more")
	}
	o.Steps, o.Tol = cmp.Or(o.Steps, DefaultSteps), cmp.Or(o.Tol, DefaultTol)
	return nil
}
