package solve

import (
	"math"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
)

// Float32 says where the Gram matrices of wide data may be summed in float32. Its zero value says nowhere.
type Float32 struct {
	// Integers allows it for panels of small integers, which it does not round.
	Integers bool
	// Tolerance allows it for any data. A Gram matrix whose error is above this share of
	// its least eigenvalue is summed again in float64.
	Tolerance float64
}

// Allow sets that for the Gram matrices that are still to be summed.
func (d *Design) Allow(allowed Float32) { d.allowed = allowed }

// needMixed sums the Gram matrices in float32 if it may, and returns the chains for which that will not do.
func (d *Design) needMixed(chains []covariance.Chain) (left []covariance.Chain) {
	_, features := d.x.Dims()
	if len(chains) == 0 || d.allowed.Tolerance == 0 || d.apart != nil || d.tall != nil || !gram.Float32Pays(d.samples, features) || gram.IsSparse(d.x) {
		return chains
	}
	kept := d.s.Temp()
	d.s.Defer(kept.Release)
	var gramErrors []float64
	grams := d.onWorkingRows(kept, func(s *backend.Scope, x gram.Source) (grams []backend.Matrix) {
		grams, gramErrors = covariance.MixedGrams(s, x, chains...)
		return grams
	})
	for k, w := range chains {
		if exceeds(kept, grams[k], gramErrors[k]/d.allowed.Tolerance) {
			d.grams.Set(w, grams[k])
			d.gramErrors.Set(w, gramErrors[k])
		} else {
			left = append(left, w)
		}
	}
	if len(left) == len(chains) {
		kept.Release()
	}
	return left
}

// Mixed reports whether the Gram matrix of a metric has been summed under [Float32.Tolerance].
func (d *Design) Mixed(metric covariance.Matrix) bool {
	_, mixed := d.gramErrors.Find(covariance.Product(metric))
	return mixed
}

func (d *Design) gramError(metric covariance.Matrix) float64 {
	size, _ := d.gramErrors.Find(covariance.Product(metric))
	return size
}

// RoundedInFloat32 reports whether float32 has rounded more than float64 would. It does not round small integers.
func (d *Design) RoundedInFloat32(metric covariance.Matrix) bool {
	const ofDouble = 100 * epsilon
	k := d.Gram(metric)
	return d.gramError(metric) > ofDouble*d.s.Trace(k)/float64(k.Rows)
}

// Resolves reports whether float32 moves a solution with X·A·Xᵀ + μ·I by no more than a share of it.
func (d *Design) Resolves(metric covariance.Matrix, mu, share float64) bool {
	if !d.Mixed(metric) {
		return true
	}
	floor := d.gramError(metric)/share - mu
	if floor <= 0 {
		return true
	}
	if sp := d.spectra[metric]; sp != nil && sp.Rank() == d.Rows() {
		return sp.Values[sp.Rank()-1] > floor
	}
	return exceeds(d.s, d.Gram(metric), floor)
}

// exceeds reports whether all the eigenvalues of the symmetric k are above a floor.
func exceeds(s *backend.Scope, k backend.Matrix, floor float64) bool {
	if !(floor < math.Inf(1)) {
		return false
	}
	t := s.Temp()
	defer t.Release()
	shifted := t.Clone(k)
	t.AddConstant(shifted.Diagonal(), -floor)
	return t.Cholesky(shifted) == nil
}
