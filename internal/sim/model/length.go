package model

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/keys"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
)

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
	if settings.FixedLength && !settings.priorIsProjector() && settings.Risk == expected {
		settings.Risk, v["risk"] = conditional, conditional // the formula for the mean over w* no longer holds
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
	if l.Sampler() != Steps || l.pair.Phi == covariance.Identity {
		return true
	}
	averagesPrior := slices.ContainsFunc(l.groups, func(g group) bool { return g.Phi != 0 && g.Phi != 1 })
	return !averagesPrior && !l.pair.Sigma.Singular()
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
	return gram.Scale(math.Sqrt(l.meanSquaredLength(s)/squaredLengths(s, covariance.Identity, gaussian)[0]), gaussian)
}

// ofFixedLength returns the truth of several w* times a factor, given Gaussian rows of covariance Φ.
// Their parts beyond the coordinates drawn count in their lengths, so those are drawn too.
func (f *linearFit) ofFixedLength(gaussians gram.Source, factor float64) truth {
	l, beyond := f.model, 0.0
	lengths := gram.RowDots(f.s, gram.Pair{A: gaussians, B: gaussians})[0]
	factors := make([]float64, len(lengths))
	for k, squares := range lengths {
		key, tested := f.key.Derive(fmt.Sprint("beyond ", k)), 0.0
		for index, g := range l.groups {
			if g.Count > g.columns {
				part := g.Phi * math.Pow(chi(key, index, g.Count-g.columns), 2)
				squares, tested = squares+part, tested+g.test*part
			}
		}
		factors[k] = factor * math.Sqrt(l.meanSquaredLength(f.s)/squares)
		beyond += factors[k] * factors[k] * tested
	}
	t := f.truthOf(gram.Left(f.s.FromGonum(mat.NewDiagDense(len(factors), factors)), gaussians))
	t.floor.Bias = beyond
	return t
}
