package risk

import (
	"math"
	"slices"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
)

// sizes are the sums of squares of an estimator's own weights, and of its residuals.
type sizes struct{ weights, residuals float64 }

func (z sizes) plus(factor float64, other sizes) sizes {
	return sizes{z.weights + factor*other.weights, z.residuals + factor*other.residuals}
}

// withDetails adds the norm of a fit's weights and its error on the samples. Their
// squares are averaged over all that the scorer's risk is.
func (r *Regression) withDetails(o Outcome, sc Scorer, fit Fit) Outcome {
	if !r.Detailed || o.Err != nil {
		return o
	}
	return r.withSizes(o, r.meanSizes(sc, fit))
}

func (r *Regression) withSizes(o Outcome, z sizes) Outcome {
	o.Norm, o.TrainError = math.Sqrt(z.weights), z.residuals/float64(r.n)
	return o
}

// meanSizes takes them from Gram matrices where it can, and else from passes over X.
func (r *Regression) meanSizes(sc Scorer, fit Fit) (total sizes) {
	t := r.s.Temp()
	defer t.Release()
	if prior, expected := sc.(*Prior); expected && len(fit) > 0 && fit[0].Design == prior.Design {
		if total, found := fit.sizesFromGrams(t, prior.Phi, prior.Scale, prior.Noise); found {
			return total
		}
	}
	y, noise := sc.observed(r.s)
	if !y.Empty() {
		total = fit.sizes(t, y)
	}
	if noise == 0 {
		return total
	}
	ofNoise, found := fit.sizesFromGrams(t, covariance.Identity, 0, 1)
	if !found {
		ofNoise = fit.sizesOfNoise(t, r.n)
	}
	return total.plus(noise, ofNoise)
}

// sizes returns those of the fits to each column of y, added up.
func (fit Fit) sizes(s *backend.Scope, y backend.Matrix) sizes {
	if len(fit) == 0 {
		return sizes{residuals: s.Dot(y, y)}
	}
	own := slices.Clone(fit)
	for k := range own {
		own[k].ToScored = own[k].ToOwn
	}
	left := own.solver().Residual(s, y)
	return sizes{SquaredLengths(s, covariance.Identity, own.Weights(s, y))[0], s.Dot(left, left)}
}

// sizesOfNoise returns the mean sizes for a white noise on n samples.
func (fit Fit) sizesOfNoise(s *backend.Scope, n int) sizes {
	if len(fit) == 0 {
		return sizes{residuals: float64(n)}
	}
	basis := fit.basis(s, n)
	return fit.sizes(s, basis).plus(1, sizes{residuals: float64(n - basis.Cols)})
}

// sizesFromGrams returns the mean sizes of an [inverseFit] for targets whose covariance is
// Y = scale·X·Φ·Xᵀ + noise·I, and whether it has found them.
func (fit Fit) sizesFromGrams(s *backend.Scope, phi covariance.Matrix, scale, noise float64) (z sizes, found bool) {
	f, ok := fit.byInverses()
	if !ok || f.ToOwn != nil {
		return z, false
	}
	z.residuals = noise * float64(f.Freedom()-f.Rows())

	// The squared norm is tr(B·M·B·Y), where M is X·A²·Xᵀ for one stage. B·M·B costs nothing if A is I,
	// and B·Y·B nothing if A is Φ. Only the second gives the residuals too.
	interpolates := f.h == nil && f.Mu == 0
	if interpolates && (f.Metric == covariance.Identity || f.Metric != phi) {
		squared := f.Sandwich(f.b, f.Metric, f.Metric)
		z.weights = noise * s.Trace(squared)
		switch {
		case scale == 0:
		case f.Metric == phi: // and so both are I
			z.weights += scale * float64(f.Rows())
		default:
			z.weights += scale * s.Dot(squared, f.Gram(phi))
		}
		return z, z.weights >= 0
	}
	moment := s.Scaled(noise, f.b.Square())
	if scale != 0 {
		s.AddScaled(moment, scale, f.Sandwich(f.b, phi))
	}
	z.weights = s.Dot(moment, f.Gram(f.Metric, f.Metric))
	if f.h == nil {
		z.residuals += f.Mu * (f.Mu * s.Trace(moment))
		return z, z.weights >= 0
	}
	across := covariance.Product(f.Metric, f.second)
	if !across.Symmetric() {
		return z, false
	}
	mixed := s.Trace(moment) // as H undoes X·A·Σ⁻¹·Xᵀ where A is I
	if f.Metric != covariance.Identity {
		mixed = s.Dot(moment, s.Mul(f.Gram(across[:]...), f.h.B))
	}
	z.weights += f.Mu * (2*mixed + f.Mu*s.Dot(moment, f.Sandwich(f.h, f.second, f.second)))
	return z, z.weights >= 0
}

// withFilterDetails is withDetails for a filter of the spectrum, given also as a stage.
// In the identity's metric the weights along the eigenvectors are orthogonal, and so it takes O(n).
func (f *filters) withFilterDetails(o Outcome, share filter, st Stage) Outcome {
	const mostCondition = 1e6 // beyond which the targets' moments lack their small terms
	values := f.spectrum.Values
	ordinary := f.Metric == covariance.Identity && f.ToOwn == nil && len(values) > 0
	if !f.Detailed || o.Err != nil || !ordinary || values[0] > mostCondition*values[len(values)-1] {
		return f.withDetails(o, f.scorer, Fit{st})
	}
	z := sizes{residuals: f.unfitted()}
	for k, moment := range f.fromZero.moments() {
		fitted := share(values[k])
		z.weights += fitted * fitted * moment
		z.residuals += (1 - fitted) * (1 - fitted) * values[k] * moment
	}
	return f.withSizes(o, z)
}

// withDetailsOf adds the norm and the training error of weights that were fitted to the one y drawn.
func (r *Regression) withDetailsOf(o Outcome, weights gram.Source) Outcome {
	if !r.Detailed || o.Err != nil {
		return o
	}
	t := r.s.Temp()
	defer t.Release()
	left := t.Sub(r.realized().Targets, gram.Product(t, r.Features, weights))
	return r.withSizes(o, sizes{SquaredLengths(t, covariance.Identity, weights)[0], t.Dot(left, left)})
}
