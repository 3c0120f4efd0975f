package risk

import (
	"math"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/sweep/theory"
)

// This file holds the short cuts that only the linear model allows.

// Posterior scores the posterior mean, which an oracle would find if it searched the penalties
// of a stage. It reports the stage's λ or δ there.
func (r *Regression) Posterior(searched rule.Stage) Pending {
	return r.score(r.FitOf([]rule.Stage{PosteriorMean})).tunedTo(r.setting(searched, r.mu(PosteriorMean)))
}

// PosteriorMean is the stage that no estimator beats in expected risk.
var PosteriorMean = rule.Stage{Metric: rule.Prior, Filter: rule.BayesAt(rule.Choice{By: rule.Truth})}

// FromTruth scores stages that start at w*, so that their error is their fit of the noise.
func (r *Regression) FromTruth(stages []rule.Stage) Pending {
	fit, err := r.FitOf(stages)
	if err != nil {
		return ready(Failed(err))
	}
	outcome := r.scoreOfNoise(fit)
	return func() Outcome { return r.withDetailsFromTruth(outcome(), fit) }
}

func (r *Regression) scoreOfNoise(fit Fit) Pending {
	t := r.s.Temp()
	defer t.Release()
	if r.Risk == Realized {
		return ready(r.total(SquaredLengths(t, r.TestSigma, fit.Weights(t, r.Xi()))[0]))
	}
	if f, closed := fit.scoredByInverses(r.TestSigma); closed {
		spreads := f.spreads(r.readings, r.TestSigma)
		return func() Outcome { return r.outcome(theory.Excess{Variance: r.Noise * spreads().total()}) }
	}
	return ready(r.outcome(theory.Excess{Variance: r.Noise * SquaredLengths(t, r.TestSigma, fit.response(t, r.n))[0]}))
}

// withDetailsFromTruth adds the norm and the training error of w* plus a fit of the noise.
func (r *Regression) withDetailsFromTruth(o Outcome, fit Fit) Outcome {
	if !r.Detailed || o.Err != nil {
		return o
	}
	t := r.s.Temp()
	defer t.Release()
	if r.Risk == Realized {
		return r.withDetailsOf(o, gram.Add(r.truth().Weights, fit.Weights(t, r.Xi())))
	}
	o = r.withDetails(o, Truth{Noise: r.Noise}, fit)
	if prior, expected := r.scorer.(*Prior); expected {
		o.Norm = math.Sqrt(o.Norm*o.Norm + prior.SquaredNorm)
	} else {
		o.Norm = math.Sqrt(o.Norm*o.Norm + SquaredLengths(t, covariance.Identity, r.truth().Weights)[0])
	}
	return o
}

// OnWhitenedPath gives the expected risk of a penalised fit in Φ, followed by the interpolation of its
// residual in Σ⁻¹. One eigendecomposition serves all penalties, unless rounding calls for [Regression.Solve].
func (r *Regression) OnWhitenedPath(stages []rule.Stage) Pending {
	if r.leverages() == nil {
		return r.Solve(stages)
	}
	filters, _ := r.filtersOf(stages[0]) // leverages has found its spectrum
	bayes, scale := ridgeFilter(r.mu(stages[0])), r.scorer.(*Prior).Scale
	e := filters.at([]filter{bayes})[0]
	for k, h := range r.leverages() {
		value := filters.spectrum.Values[k]
		share := bayes(value)
		gain := scale * h * value * math.Pow(1-share, 2)
		e.Bias -= gain
		e.cancellation += gramRounding * gain
		e.Variance += r.Noise * h * (1 - share*share)
	}
	if !e.biasAccurate() {
		return r.Solve(stages)
	}
	return ready(r.outcome(e.Excess))
}

// findLeverages returns the diagonal of H = (X·Σ⁻¹·Xᵀ)⁻¹ in the eigenvectors of
// X·Φ·Xᵀ, or nil where either matrix is too nearly singular.
func (r *Regression) findLeverages() []float64 {
	white, prior := r.draw.Geometry(rule.Precision), r.draw.Geometry(rule.Prior)
	solver, _ := white.Solver(white.Metric, 0) // Solve reports a failure
	h, inverts := solver.(*solve.Inverse)
	if !inverts {
		return nil
	}
	sp, err := prior.Spectrum(prior.Metric)
	if err != nil || sp.Frame().Rows < r.n {
		return nil
	}
	t := r.s.Temp()
	defer t.Release()
	return t.Values(t.Columns(backend.Dot, sp.U, t.Mul(h.B, sp.U)).T())
}
