package estimators

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/holdout"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
)

// A covariateBasis makes covariates orthonormal on some rows: (C − means)·turn is. It
// drops what those rows cannot tell apart, such as a level that none of them has.
type covariateBasis struct {
	means []float64  // zeros without an intercept
	turn  *mat.Dense // nil where nothing is left
}

func newCovariateBasis(c *mat.Dense, intercept bool) covariateBasis {
	const dependent = 1e-10 // the share of the top singular value that tells nothing apart
	n, count := c.Dims()
	b, unit, scales := covariateBasis{means: make([]float64, count)}, mat.NewDense(n, count, nil), make([]float64, count)
	for j := range count {
		column := mat.Col(nil, j, c)
		size := floats.Norm(column, 2)
		if intercept {
			b.means[j] = stat.Mean(column, nil)
			floats.AddConst(-b.means[j], column)
		}
		if length := floats.Norm(column, 2); length > 1e-14*math.Sqrt(float64(n))*size {
			scales[j] = 1 / length
		}
		floats.Scale(scales[j], column)
		unit.SetCol(j, column)
	}
	var svd mat.SVD
	svd.Factorize(unit, mat.SVDThinV)
	values := svd.Values(nil)
	rank := floats.Count(func(value float64) bool { return value > dependent*values[0] }, values)
	if rank > 0 {
		var v mat.Dense
		svd.VTo(&v)
		b.turn = mat.NewDense(count, rank, nil)
		b.turn.Apply(func(j, k int, _ float64) float64 { return scales[j] * v.At(j, k) / values[k] }, b.turn)
	}
	return b
}

// of returns (C − means)·turn, for any rows of the covariates.
func (b covariateBasis) of(s *backend.Scope, c *mat.Dense) backend.Matrix {
	if b.turn == nil {
		return s.New(c.RawMatrix().Rows, 0)
	}
	return s.Mul(s.Sub(s.FromGonum(c), s.FromVector(b.means).T()), s.FromGonum(b.turn))
}

// lessCovariates returns x less what covariates predict of it, by a fit to the rows listed.
func lessCovariates(s *backend.Scope, x gram.Source, c *mat.Dense, rows []int, intercept bool) gram.Source {
	training := holdout.PickRows(c, rows)
	basis := newCovariateBasis(training, intercept)
	return gram.Sub(x, gram.Left(basis.of(s, c), gram.Left(basis.of(s, training).T(), gram.Rows(x, rows))))
}

// adjusted returns the centred columns, less what the user's covariates predict of them.
func (f *fit) adjusted(s *backend.Scope) gram.Source {
	if f.Covariates == nil {
		return f.centered()
	}
	q, x := newCovariateBasis(f.Covariates, !f.NoIntercept).of(s, f.Covariates), gram.Cached(s, f.centered())
	project := func(t *backend.Scope, m backend.Matrix) backend.Matrix { return t.Sub(m, t.Mul(q, t.Mul(q.T(), m))) }
	return gram.MapRows(x, gram.RowMap{Rows: f.n, Apply: project, Transposed: project})
}

// onHost is of as a gonum matrix, which is nil if it has no columns.
func (b covariateBasis) onHost(c *mat.Dense) *mat.Dense {
	if b.turn == nil {
		return nil
	}
	var centred, turned mat.Dense
	centred.Apply(func(_, j int, value float64) float64 { return value - b.means[j] }, c)
	turned.Mul(&centred, b.turn)
	return &turned
}

// weights turns weights of the basis into those of the covariates, and takes their part from the offsets.
func (b covariateBasis) weights(s *backend.Scope, ofBasis backend.Matrix, offsets []float64) backend.Matrix {
	weights := s.Mul(s.FromGonum(b.turn), ofBasis)
	floats.Sub(offsets, s.Values(s.Mul(weights.T(), s.FromVector(b.means))))
	return weights
}

// orthonormal returns a basis of the columns of c beside any intercept. Either may be nil.
func orthonormal(c *mat.Dense, intercept bool) *mat.Dense {
	if c == nil {
		return nil
	}
	return newCovariateBasis(c, intercept).onHost(c)
}

// constantColumn returns the column of the intercept, or nil if there is none.
func (f *fit) constantColumn(value float64) *mat.Dense {
	if f.NoIntercept {
		return nil
	}
	return mat.NewDense(f.n, 1, slices.Repeat([]float64{value}, f.n))
}

// freeBasis returns an orthonormal basis of the intercept and some covariates, or nil if there is neither.
func (f *fit) freeBasis(covariates *mat.Dense) *mat.Dense {
	return sideBySide(f.constantColumn(1/math.Sqrt(float64(f.n))), orthonormal(covariates, !f.NoIntercept))
}

// sideBySide returns [a b]. Either may be nil.
func sideBySide(a, b *mat.Dense) *mat.Dense {
	if a == nil {
		return b
	}
	if b == nil {
		return a
	}
	var both mat.Dense
	both.Augment(a, b)
	return &both
}

// covariateWeights returns the weights of the user's covariates, given those of X,
// and takes their part from the offsets. They fit what X leaves of a regression's
// targets. Under a classifier they take from X what they predict of it.
func (f *fit) covariateWeights(s *backend.Scope, w *mat.Dense, offsets []float64) backend.Matrix {
	basis := newCovariateBasis(f.Covariates, !f.NoIntercept)
	if basis.turn == nil {
		return s.Zeros(len(basis.means), len(offsets))
	}
	left := s.Scaled(-1, gram.Product(s, f.centered(), gram.Host(len(offsets), f.d, w.RawMatrix().Data)))
	if f.definition.Solver == nil {
		y, _ := f.centeredTargets(s)
		s.AddScaled(left, 1, y)
	}
	return basis.weights(s, s.Mul(basis.of(s, f.Covariates).T(), left), offsets)
}
