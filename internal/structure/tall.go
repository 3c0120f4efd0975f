package structure

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/estimators/gram"
)

// tallRelations is relations for tall data. That has a null space by its
// shape alone, in which relations hide without a gap. They matter where they make up
// much of it, since least squares then leaves next to nothing of any target.
func (f *search) tallRelations() *mat.Dense {
	const fewestRows, mostRowsPerColumn, nearConstant = 20, 4, 2
	freedom, rank := f.Design.Freedom(), f.Spectrum.Rank()
	spare := freedom - rank
	if f.d > freedom || spare < 1 || f.n < fewestRows || f.n > mostRowsPerColumn*rank {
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
		return f.s.ToGonum(f.below(cut{kept: rank}, nil, spare))
	}
	return nil
}

// coordinates returns those of m along the left singular vectors of X.
func (f *search) coordinates(s *backend.Scope, m backend.Matrix) backend.Matrix {
	return s.Mul(f.Spectrum.U.T(), f.Design.Reduce(s, m))
}

// unfitted returns m less its projection on the columns of X.
func (f *search) unfitted(s *backend.Scope, m backend.Matrix) backend.Matrix {
	return s.Sub(m, f.Design.Lift(s, s.Mul(f.Spectrum.U, f.coordinates(s, m))))
}

// unitColumns returns the coordinates of as many columns as X has rank, at unit length so that
// their units decide nothing. The others are constant, or follow from earlier ones.
func (f *search) unitColumns(s *backend.Scope) backend.Matrix {
	r, rank := gram.Collect(s, f.Design.X()), f.Spectrum.Rank() // of X = Q·R
	s.NormalizeColumns(r, r, 1)
	novelties, order := s.Values(s.Hadamard(r.Diagonal(), r.Diagonal())), make([]int, f.d)
	floats.Argsort(novelties, order)
	picked := s.New(f.d, rank)
	s.Gather(r, order[f.d-rank:], picked)
	return s.Mul(f.Spectrum.U.T(), picked)
}

// fitsNoise reports whether least squares fits a target well that is plainly noise, given
// what it leaves of each.
func (f *search) fitsNoise(left backend.Matrix) bool {
	t := f.s.Temp()
	defer t.Release()
	y, leftOver := f.coordinates(t, f.plain), t.Values(t.ColumnSquares(left).T())
	partsOf := func(along backend.Matrix) (targets []parts) {
		for squares := range slices.Chunk(t.Values(t.Hadamard(along, along)), y.Rows) {
			targets = append(targets, parts{squares, leftOver[len(targets)], f.Design.Freedom() - y.Rows})
		}
		return targets
	}
	// Noise is level in any basis, so the one at hand spares most data another.
	if !slices.ContainsFunc(partsOf(y), parts.mayBeNoise) {
		return false
	}

	x := f.unitColumns(t)
	vectors, singular := t.Clone(x), t.New(x.Rows, 1)
	if t.SVD(vectors, singular) != nil {
		return false
	}
	columns := newCorrelations(t.ToGonum(t.Mul(x.T(), x)), t.Values(t.Hadamard(singular, singular)), f.Design.Freedom())
	products, ofInnovations := t.ToGonum(t.Mul(x.T(), y)), columns.ofInnovations()
	for k, target := range partsOf(t.Mul(vectors.T(), y)) {
		if !target.mayBeNoise() || columns.differencesExplain(mat.Col(nil, k, products), target.whole()) {
			continue
		}
		// Evidence is a logarithm of odds. It must be high, since a false alarm spoils a good fit.
		// Where the columns tell the same story, it need only not speak for a signal.
		high, enough := 4+math.Log(float64(y.Cols)), -2.0
		if !columns.varyIn(target.dimensions()) {
			enough = high
		}
		if target.evidenceOfNoise(columns.values) > high && target.evidenceOfNoise(ofInnovations) > enough {
			return true
		}
	}
	return false
}
