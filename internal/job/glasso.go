package job

import (
	"context"
	"errors"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/estimators/covariance/glasso"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
)

// Check refuses what it can without the data.
func (g Glasso) Check() error {
	if !(g.Tol > 0) { // the library takes 0 for the default
		return badinput.Errorf("%v must be above 0, not %g", named("tol"), g.Tol)
	}
	return g.options().Validate()
}

func (g Glasso) options() glasso.Options {
	return glasso.Options{Alpha: float64(g.Alpha), Tol: float64(g.Tol)}
}

// FromSamples estimates the precision matrix of the rows of x, which has no missing value.
func (g Glasso) FromSamples(ctx context.Context, r Runner, x gram.Source) (*glasso.Precision, error) {
	n, d := x.Dims()
	return g.solve(ctx, r, n, d, func(s *backend.Scope, options glasso.Options) (*glasso.Precision, error) {
		source := x
		if !g.NoCenter {
			source = gram.Centered(x)
		}
		samples := gram.Collect(s, source)
		if err := readError(x); err != nil {
			return nil, err
		}
		if g.Standardize {
			s.NormalizeColumns(samples, samples, 1/math.Sqrt(float64(n))) // a mean square of 1
		}
		return glasso.Fit(s, samples, options)
	})
}

// FromCovariance estimates a precision matrix from S, which it overwrites if it standardizes.
func (g Glasso) FromCovariance(ctx context.Context, r Runner, covariance *mat.SymDense) (*glasso.Precision, error) {
	if g.Standardize {
		toCorrelations(covariance)
	}
	d := covariance.SymmetricDim()
	theta, err := g.solve(ctx, r, d, d, func(s *backend.Scope, options glasso.Options) (*glasso.Precision, error) {
		return glasso.FitCovariance(s, covariance, options)
	})
	if errors.Is(err, glasso.ErrNoConvergence) {
		err = fmt.Errorf("%w; a matrix with negative eigenvalues has a solution only at a large enough alpha", err)
	}
	return theta, err
}

// toCorrelations leaves alone a variance that is not positive, which the solver refuses.
func toCorrelations(covariance *mat.SymDense) {
	deviations := make([]float64, covariance.SymmetricDim())
	for j := range deviations {
		deviations[j] = 1
		if variance := covariance.At(j, j); variance > 0 {
			deviations[j] = math.Sqrt(variance)
		}
		for i := range j + 1 {
			covariance.SetSym(i, j, covariance.At(i, j)/deviations[i]/deviations[j])
		}
	}
}

type glassoFit func(*backend.Scope, glasso.Options) (*glasso.Precision, error)

// solve runs fit on the backend that suits an input of n × d.
func (g Glasso) solve(ctx context.Context, r Runner, n, d int, fit glassoFit) (theta *glasso.Precision, err error) {
	memory, err := r.hostMemory()
	if err != nil {
		return nil, err
	}
	// Only the data must fit for certain. The rest follows the largest component,
	// which the solver checks as soon as it is known.
	cost := glasso.Cost(n, d)
	cost.Memory = 8 * int64(n) * int64(d)
	options := g.options()
	options.Memory = max(memory-cost.Memory, 1)
	err = r.run("glasso", cost, func(b backend.Backend, advance func(float64)) error {
		options.Progress = advance
		return backend.Run(ctx, b, 0, func(s *backend.Scope) (err error) {
			theta, err = fit(s, options)
			return err
		})
	})
	return theta, err
}
