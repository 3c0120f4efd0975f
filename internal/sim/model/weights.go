package model

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/keys"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/sim/population"
	"github.com/ridgeless/ridgeless/internal/sim/risk"
)

// adoptWeights takes a given w* for what it is. Estimators know only its length: to them Φ = I and r² = ‖w*‖².
func (settings *linearSettings) adoptWeights(v keys.Values) error {
	switch {
	case v["signal"] != nil && settings.Signal != 1:
		return errors.New(`signal does not go with prior.kind = "vector", which is w* itself, unscaled`)
	case settings.Normalize != "none":
		return errors.New(`prior.normalize does not go with prior.kind = "vector", which is w* itself, unscaled`)
	}
	delete(v, "signal")
	settings.Signal = floats.Dot(settings.Weights, settings.Weights)
	if settings.Risk == risk.Expected { // there is no w* to average over
		settings.Risk = risk.Conditional
	}
	return nil
}

// PriorLength is the key that scales each draw of w* to its root mean square length, where it is [FixedLength].
const PriorLength, FixedLength = "prior.length", "fixed"

// lengthKey has no default, so that only a sweep that sets it has its column.
var lengthKey = keys.Key{Name: PriorLength}.Or("random", FixedLength)

// readLength reads whether w* has a fixed length.
func (settings *linearSettings) readLength(v keys.Values) error {
	if v[PriorLength] != nil && v.Word("prior.kind") == givenWeights {
		return errors.New(`prior.length does not go with prior.kind = "vector", which is w* itself, unscaled`)
	}
	settings.FixedLength = v.Word(PriorLength) == FixedLength
	leavesGaussian := settings.Sparse || (settings.FixedLength && !settings.priorIsProjector())
	if leavesGaussian && settings.Risk == risk.Expected {
		settings.Risk, v["risk"] = risk.Conditional, risk.Conditional // the means over w* take it to be Gaussian
	}
	return nil
}

// priorIsProjector reports whether w* is uniform in its direction, within a subspace. Only
// then does a fixed length leave its covariance as it is.
func (settings linearSettings) priorIsProjector() bool {
	return slices.Contains([]string{"", "identity", "eigen"}, settings.Prior.Kind)
}

// priorConcentration is 1/k for a Φ of k equal eigenvalues.
func (l *linear) priorConcentration() float64 {
	return concentration(l.pair.Phi.Spectrum(l.cell.D), itself)
}

// lengthDistortsPrior reports whether a fixed length takes the covariance of w* far from Φ.
func (l *linear) lengthDistortsPrior() bool {
	return l.FixedLength && !l.priorIsProjector() && l.priorConcentration() > 1/manyTerms
}

// keepsLength reports whether a vector has the same length in the coordinates drawn as in the cell's own.
func (l *linear) keepsLength() bool {
	if l.Name != population.Steps || l.pair.Phi == covariance.Identity {
		return true
	}
	return !l.AveragesPrior() && !l.pair.Sigma.Singular()
}

// meanSquaredLength returns E‖w*‖².
func (l *linear) meanSquaredLength(s *backend.Scope) float64 {
	return l.scale(s) * l.trace(s, covariance.Identity, l.pair.Phi)
}

// scaledWeights returns w*, given a Gaussian vector of covariance Φ.
func (l *linear) scaledWeights(s *backend.Scope, gaussian gram.Source) gram.Source {
	if !l.FixedLength {
		return gram.Scale(math.Sqrt(l.scale(s)), gaussian)
	}
	return gram.Scale(math.Sqrt(l.meanSquaredLength(s)/risk.SquaredLengths(s, covariance.Identity, gaussian)[0]), gaussian)
}

// ofFixedLength returns the truth of several w* times a factor, given Gaussian rows of covariance Φ.
// Their parts beyond the coordinates drawn count in their lengths, so those are drawn too.
func (d linearDraw) ofFixedLength(gaussians gram.Source, factor float64) risk.Truth {
	lengths := gram.RowDots(d.s, gram.Pair{A: gaussians, B: gaussians})[0]
	factors, beyond := make([]float64, len(lengths)), 0.0
	for k, drawn := range lengths {
		whole, tested := d.DrawBeyond(d.key.Derive(fmt.Sprint("beyond ", k)), drawn)
		factors[k] = factor * math.Sqrt(d.meanSquaredLength(d.s)/whole)
		beyond += factors[k] * factors[k] * tested
	}
	t := d.truthOf(gram.Left(d.s.FromGonum(mat.NewDiagDense(len(factors), factors)), gaussians))
	t.Floor = beyond
	return t
}
