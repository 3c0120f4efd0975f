package solve

import (
	"cmp"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/util/dense"
)

// A CovariateBasis makes covariates orthonormal on some rows: (C − means)·turn is. It
// drops what those rows cannot tell apart, such as a level that none of them has.
type CovariateBasis struct {
	means []float64  // zeros without an intercept
	turn  *mat.Dense // nil where nothing is left
	// Null is a random change of the covariates' weights, and then of the intercept, that moves
	// the score of none of those rows. It moves every other score that any such change moves.
	Null []float64
}

// NewCovariateBasis returns the basis of the covariates c, beside any intercept.
func NewCovariateBasis(c *mat.Dense, intercept bool) CovariateBasis {
	const dependent = 1e-10 // the share of the top singular value that tells nothing apart
	n, count := c.Dims()
	b := CovariateBasis{means: make([]float64, count)}
	unit, scales := mat.NewDense(n, count, nil), make([]float64, count)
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
	var v mat.Dense
	svd.VTo(&v)
	if rank > 0 {
		b.turn = mat.NewDense(count, rank, nil)
		b.turn.Apply(func(j, k int, _ float64) float64 { return scales[j] * v.At(j, k) / values[k] }, b.turn)
	}
	b.Null = randomOutside(&v, rank)
	for j, scale := range scales { // to about 1 over a column's spread, or over its size if it has none
		b.Null[j] *= cmp.Or(scale*math.Sqrt(float64(n)), 1/cmp.Or(math.Abs(b.means[j]), 1))
	}
	b.Null = append(b.Null, -floats.Dot(b.Null, b.means))
	return b
}

// randomOutside returns a random vector that is orthogonal to so many of some orthonormal columns.
func randomOutside(columns *mat.Dense, count int) []float64 {
	random, v := rand.New(rand.NewPCG(0, 0)), mat.NewVecDense(columns.RawMatrix().Rows, nil)
	for j := range v.Len() {
		v.SetVec(j, 1+random.Float64())
	}
	for k := range count {
		v.AddScaledVec(v, -mat.Dot(v, columns.ColView(k)), columns.ColView(k))
	}
	return v.RawVector().Data
}

// Of returns (C − means)·turn, for any rows of the covariates.
func (b CovariateBasis) Of(s *backend.Scope, c *mat.Dense) backend.Matrix {
	if b.turn == nil {
		return s.New(c.RawMatrix().Rows, 0)
	}
	return s.Mul(s.Sub(s.FromGonum(c), s.FromVector(b.means).T()), s.FromGonum(b.turn))
}

// OnHost returns (C − means)·turn as a gonum matrix, which is nil if it has no columns.
func (b CovariateBasis) OnHost(c *mat.Dense) *mat.Dense {
	if b.turn == nil {
		return nil
	}
	var centred, turned mat.Dense
	centred.Apply(func(_, j int, value float64) float64 { return value - b.means[j] }, c)
	turned.Mul(&centred, b.turn)
	return &turned
}

// Weights turns weights of the basis into those of the covariates, and takes their part from the offsets.
func (b CovariateBasis) Weights(s *backend.Scope, ofBasis backend.Matrix, offsets []float64) backend.Matrix {
	if b.turn == nil {
		return s.Zeros(len(b.means), len(offsets))
	}
	weights := s.Mul(s.FromGonum(b.turn), ofBasis)
	floats.Sub(offsets, s.Values(s.Mul(weights.T(), s.FromVector(b.means))))
	return weights
}

// Rank returns the number of columns in the basis.
func (b CovariateBasis) Rank() int {
	if b.turn == nil {
		return 0
	}
	return b.turn.RawMatrix().Cols
}

// Orthonormal returns a basis of the columns of c beside any intercept. Either may be nil.
func Orthonormal(c *mat.Dense, intercept bool) *mat.Dense {
	if c == nil {
		return nil
	}
	return NewCovariateBasis(c, intercept).OnHost(c)
}

// FreeBasis returns an orthonormal basis of the intercept and the covariates of n rows, or
// nil if there is neither.
func FreeBasis(n int, covariates *mat.Dense, intercept bool) *mat.Dense {
	basis := Orthonormal(covariates, intercept)
	if intercept {
		return dense.SideBySide(dense.Constant(n, 1/math.Sqrt(float64(n))), basis)
	}
	return basis
}
