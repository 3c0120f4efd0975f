package structure

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/estimators/gram"
)

// tallRelations is relations for tall data of full rank. That has a null space by its
// shape alone, in which relations hide without a gap. They matter where they make up
// much of it, since least squares then leaves next to nothing of any target.
func (f *search) tallRelations() *mat.Dense {
	const fewestRows, mostRowsPerColumn, nearConstant = 20, 4, 2
	freedom := f.Design.Freedom()
	spare := freedom - f.d
	if f.Spectrum.Rank() != f.d || spare < 1 || f.n < fewestRows || f.n > mostRowsPerColumn*f.d {
		return nil
	}
	left := f.unfitted(f.s, f.plain)
	// By generalised cross-validation, this is least squares' squared error over the constant's.
	if f.leastShare(left, spare)*float64(freedom)/float64(spare) > nearConstant {
		return nil
	}
	if found := f.centredBatches(); found != nil {
		return found
	}
	if f.fitsNoise(left) {
		return f.s.ToGonum(f.below(cut{kept: f.d}, nil, spare))
	}
	return nil
}

// unfitted returns m less its projection on the columns of X.
func (f *search) unfitted(s *backend.Scope, m backend.Matrix) backend.Matrix {
	return s.Sub(m, f.Design.Lift(s, f.Design.Reduce(s, m)))
}

// fitsNoise reports whether least squares fits a target well that is plainly noise, given
// what it leaves of each.
func (f *search) fitsNoise(left backend.Matrix) bool {
	t := f.s.Temp()
	defer t.Release()
	y, leftOver := f.Design.Reduce(t, f.plain), t.Values(t.ColumnSquares(left).T())
	targetsAlong := func(vectors backend.Matrix) (targets []parts) {
		along := t.Mul(vectors.T(), y)
		for k, squares := range slices.Collect(slices.Chunk(t.Values(t.Hadamard(along, along)), f.d)) {
			targets = append(targets, parts{squares, leftOver[k], f.Design.Freedom() - f.d})
		}
		return targets
	}
	// Noise is level in any basis, so the one at hand spares most data another.
	if !slices.ContainsFunc(targetsAlong(f.Spectrum.U), parts.mayBeNoise) {
		return false
	}

	// From here on the columns have unit length, so that their units decide nothing.
	x := gram.Collect(t, f.Design.X())
	t.NormalizeColumns(x, x, 1)
	vectors, singular := t.Clone(x), t.New(f.d, 1)
	if t.SVD(vectors, singular) != nil {
		return false
	}
	columns := correlations{t.ToGonum(t.Mul(x.T(), x)), t.Values(t.Hadamard(singular, singular)), f.Design.Freedom()}
	products, ofInnovations := t.ToGonum(t.Mul(x.T(), y)), columns.ofInnovations()
	for k, target := range targetsAlong(vectors) {
		if !target.mayBeNoise() || columns.differencesExplain(mat.Col(nil, k, products), target.whole()) {
			continue
		}
		// Evidence is a logarithm of odds. It must be high, since a false alarm spoils a good fit.
		exceeds := func(signal []float64, evidence float64) bool {
			return target.evidenceOfNoise(signal) > evidence+math.Log(float64(y.Cols))
		}
		if exceeds(columns.values, 4) && exceeds(ofInnovations, 4) || exceeds(columns.values, 3) && columns.independentIn(target.dimensions()) {
			return true
		}
	}
	return false
}
