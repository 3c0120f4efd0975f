package bands

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/holdout"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/dense"
)

// A scheme leaves rows out. The symbols are those of [loss.of].
type scheme interface {
	// holdOut takes A and R·y. It returns the sum of the scored squares, or NaN if some R_gg is
	// singular, and the function that makes M from Aᵀ·y.
	holdOut(s *backend.Scope, a, residuals backend.Matrix) (sum float64, m func(dual backend.Matrix) backend.Matrix)
}

// largestFold bounds the folds of tall data, whose systems the host solves.
const largestFold = 2000

func newScheme(s *backend.Scope, design *solve.Design, free *mat.Dense, folds []holdout.Fold) (scheme, error) {
	t := s.Temp()
	defer t.Release()
	basis, isTall := design.Lift(s, s.Identity(design.Rows())), design.Rows() < design.Freedom()
	isSeveral := func(fold holdout.Fold) bool { return len(fold.Out) > 1 }
	if len(folds) == basis.Rows && !slices.ContainsFunc(folds, isSeveral) {
		rows := singleRows{basis, s.Zeros(basis.Rows, 1)}
		if isTall {
			t.Fill(rows.outside, 1)
			t.AddScaled(rows.outside, -1, t.ColumnSquares(basis.T()).T())
		}
		if isTall && free != nil {
			t.AddScaled(rows.outside, -1, t.ColumnSquares(t.FromGonum(free).T()).T())
		}
		return rows, nil
	}
	var all anyFolds
	onHost := t.ToGonum(basis)
	for _, rows := range folds {
		f := fold{Fold: rows, basis: dense.PickRows(onHost, rows.Out)}
		if isTall {
			if len(rows.Out) > max(largestFold, design.Rows()) {
				return nil, badinput.Errorf("with more samples than features, bands are tuned on folds of at most %d rows, and one has %d", largestFold, len(rows.Out))
			}
			f.outside = complement(f.basis, dense.PickRows(free, rows.Out))
		}
		all = append(all, f)
	}
	return all, nil
}

// singleRows leaves each row out alone. Each R_gg is then a number, and a few products serve all rows.
type singleRows struct {
	basis   backend.Matrix // W
	outside backend.Matrix // the diagonal of P
}

func (r singleRows) holdOut(s *backend.Scope, a, residuals backend.Matrix) (float64, func(backend.Matrix) backend.Matrix) {
	diagonal := s.Add(s.Columns(backend.Dot, a.T(), r.basis.T()).T(), r.outside)
	if !(slices.Min(s.Values(diagonal)) > 0) {
		return math.NaN(), nil
	}
	e := s.Div(residuals, diagonal)
	return s.Dot(e, e), func(dual backend.Matrix) backend.Matrix {
		v, m := s.Div(e, diagonal), s.New(a.Cols, a.Cols)
		s.Syrk(-1, s.Hadamard(a, s.Columns(backend.Dot, v.T(), e.T()).T()).T(), a.T(), 0, m)
		s.Mirror(m)
		s.Gemm(1, s.Mul(a.T(), v), dual.T(), 1, m)
		return m
	}
}

// anyFolds solves the system of each fold on the host.
type anyFolds []fold

type fold struct {
	holdout.Fold
	basis   *mat.Dense // W_g
	outside *mat.Dense // P_gg; nil where P is 0
}

func (folds anyFolds) holdOut(s *backend.Scope, a, residuals backend.Matrix) (float64, func(backend.Matrix) backend.Matrix) {
	sum, allOfA, allResiduals, targets := 0.0, s.ToGonum(a), s.ToGonum(residuals), residuals.Cols
	// These have a row for each fold and target, of v_gᵀ·A_g and of e_gᵀ·A_g.
	left, right := mat.NewDense(len(folds)*targets, a.Cols, nil), mat.NewDense(len(folds)*targets, a.Cols, nil)
	rowsOf := func(m *mat.Dense, g int) *mat.Dense { return m.Slice(g*targets, (g+1)*targets, 0, a.Cols).(*mat.Dense) }
	for g, f := range folds {
		own := dense.PickRows(allOfA, f.Out)
		e, v, squares := f.holdOut(own, dense.PickRows(allResiduals, f.Out))
		if e == nil {
			return math.NaN(), nil
		}
		sum += squares
		rowsOf(left, g).Mul(v.T(), own)
		rowsOf(right, g).Mul(e.T(), own)
	}
	return sum, func(dual backend.Matrix) backend.Matrix {
		duals := s.ToGonum(dual.T())
		for g := range folds {
			own := rowsOf(right, g)
			own.Sub(duals, own)
		}
		return s.Mul(s.FromGonum(left).T(), s.FromGonum(right))
	}
}

// holdOut returns e_g, v_g and the sum of the scored squares, given A_g and (R·y)_g. The
// first two are nil if R_gg is singular.
func (f fold) holdOut(a, residuals *mat.Dense) (e, v *mat.Dense, squares float64) {
	var block mat.Dense
	block.Mul(a, f.basis.T())
	if f.outside != nil {
		block.Add(&block, f.outside)
	}
	var system mat.Cholesky
	e, v = new(mat.Dense), new(mat.Dense)
	if !system.Factorize(mat.NewSymDense(len(f.Out), block.RawMatrix().Data)) || system.SolveTo(e, residuals) != nil {
		return nil, nil, 0
	}
	scored := mat.DenseCopyOf(e)
	for k, row := range f.Out {
		if _, counts := slices.BinarySearch(f.Scored, row); !counts {
			clear(scored.RawRowView(k))
		}
	}
	_ = system.SolveTo(v, scored) // it has just solved another
	return e, v, math.Pow(scored.Norm(2), 2)
}

// complement returns I − W_g·W_gᵀ − F_g·F_gᵀ.
func complement(basis, free *mat.Dense) *mat.Dense {
	var block, ofFree mat.Dense
	block.Mul(basis, basis.T())
	if free != nil {
		ofFree.Mul(free, free.T())
		block.Add(&block, &ofFree)
	}
	block.Scale(-1, &block)
	for i := range block.RawMatrix().Rows {
		block.Set(i, i, block.At(i, i)+1)
	}
	return &block
}
