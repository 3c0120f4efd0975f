package solve

import (
	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
)

// mildOffset returns the most by which centring may shrink a sum of squares, for the Gram
// matrix of x to be centred in place of x. That is far cheaper, and costs two bits at most.
// Integers can spare two more, since their products are summed without rounding.
func mildOffset(x gram.Source) float64 {
	if gram.IntegerBound(x) > 0 {
		return 16
	}
	return 4
}

// mildForm returns x, or x less its first row, if its means look that small. Otherwise it returns nil.
func mildForm(s *backend.Scope, x gram.Source) gram.Source {
	for _, form := range []gram.Source{x, gram.LessFirstRow(x)} {
		if looksMild(s, form) {
			return form
		}
	}
	return nil
}

// looksMild guesses from the first columns whether the means are that small.
func looksMild(s *backend.Scope, x gram.Source) bool {
	const probed = 256
	t := s.Temp()
	defer t.Release()
	_, d := x.Dims()
	first := x.Columns(t, 0, min(d, probed))
	sums := t.Columns(backend.Sum, first, first)
	squares, ofMeans := t.Dot(first, first), t.Dot(sums, sums)/float64(first.Rows)
	return squares < mildOffset(x)*(squares-ofMeans)
}

// newGrams returns X·w·Xᵀ on the working rows, for each chain.
func (d *Design) newGrams(chains []covariance.Chain) []backend.Matrix {
	if d.apart != nil && isDiagonal(chains...) {
		return d.apart.grams(chains)
	}
	return d.onWorkingRows(d.s, func(s *backend.Scope, x gram.Source) []backend.Matrix {
		if d.allowed.Integers {
			x = gram.TryIntegers(x)
		}
		return covariance.Grams(s, x, chains...)
	})
}

// onWorkingRows returns the Gram matrices that sum makes of the working rows. Where it can,
// it has them made of the samples, and centres them.
func (d *Design) onWorkingRows(s *backend.Scope, sum func(s *backend.Scope, x gram.Source) []backend.Matrix) []backend.Matrix {
	if d.uncentred != nil {
		kept := s.Temp()
		grams, limit := sum(kept, d.uncentred), mildOffset(d.uncentred)
		for k, whole := range grams {
			before := kept.Trace(whole)
			grams[k] = gram.ContrastGram(kept, whole)
			if !(before < limit*kept.Trace(grams[k])) {
				d.uncentred = nil
			}
		}
		if d.uncentred != nil {
			s.Defer(kept.Release)
			return grams
		}
		kept.Release()
	}
	return sum(s, d.x)
}

// Combine returns cᵀ·X, for coefficients c of the working rows whose Gram matrix is known.
func (d *Design) Combine(s *backend.Scope, c backend.Matrix) gram.Source {
	if d.uncentred != nil {
		return gram.Combination(s, gram.FromContrasts(s, c).T(), d.uncentred)
	}
	return gram.Combination(s, c.T(), d.x)
}

// TimesGram returns X·Xᵀ·c on the working rows, from X itself and not from the Gram matrix.
func (d *Design) TimesGram(s *backend.Scope, c backend.Matrix) backend.Matrix {
	if d.uncentred != nil {
		return d.Reduce(s, gram.TimesGram(s, d.uncentred, gram.FromContrasts(s, c)))
	}
	return gram.TimesGram(s, d.x, c)
}
