package risk

import (
	"math"
	"slices"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
)

// withDetails adds the norm of a fit's weights and its error on the samples. Their
// squares are averaged over all that the scorer's risk is.
func (r *Regression) withDetails(o Outcome, sc Scorer, fit Fit) Outcome {
	if !r.Detailed || o.Err != nil {
		return o
	}
	t := r.s.Temp()
	defer t.Release()
	y, noise := sc.observed(r.s)
	length, missed := fit.sizes(t, y)
	if noise > 0 {
		basis := t.Zeros(r.n, 0)
		if len(fit) > 0 {
			basis = fit.basis(t, r.n)
			ofNoise, missedNoise := fit.sizes(t, basis)
			length, missed = length+noise*ofNoise, missed+noise*missedNoise
		}
		missed += noise * float64(r.n-basis.Cols)
	}
	o.Norm, o.TrainError = math.Sqrt(length), missed/float64(r.n)
	return o
}

// sizes returns the sums of squares of the estimator's own weights, and of its residuals.
func (fit Fit) sizes(s *backend.Scope, y backend.Matrix) (weights, residuals float64) {
	if len(fit) == 0 {
		return 0, s.Dot(y, y)
	}
	own := slices.Clone(fit)
	for k := range own {
		own[k].ToScored = own[k].ToOwn
	}
	left := own.solver().Residual(s, y)
	return SquaredLengths(s, covariance.Identity, own.Weights(s, y))[0], s.Dot(left, left)
}

// withDetailsOf adds the norm and the training error of weights that were fitted to the one y drawn.
func (r *Regression) withDetailsOf(o Outcome, weights gram.Source) Outcome {
	if !r.Detailed || o.Err != nil {
		return o
	}
	t := r.s.Temp()
	defer t.Release()
	left := t.Sub(r.realized().Targets, gram.Product(t, r.Features, weights))
	o.Norm = math.Sqrt(SquaredLengths(t, covariance.Identity, weights)[0])
	o.TrainError = t.Dot(left, left) / float64(r.n)
	return o
}
