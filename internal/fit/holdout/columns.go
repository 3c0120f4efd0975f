package holdout

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
)

// isTall reports whether X is tall, or would be without its constant columns.
func (f *search) isTall() bool {
	const rounding = 1e-24
	freedom := f.Design.Freedom()
	if f.d <= freedom || f.d > 2*freedom {
		return f.d <= freedom
	}
	squares := gram.ColumnSquares(f.s, f.Design.X())
	least := rounding * floats.Max(squares)
	return floats.Count(func(square float64) bool { return square > least }, squares) <= freedom
}

// coordinates returns those of m along so many leading left singular vectors of X.
func (f *search) coordinates(s *backend.Scope, m backend.Matrix, kept int) backend.Matrix {
	return s.Mul(f.Spectrum.U.ColRange(0, kept).T(), f.Design.Reduce(s, m))
}

// unfitted returns m less its projection on those vectors.
func (f *search) unfitted(s *backend.Scope, m backend.Matrix, kept int) backend.Matrix {
	return s.Sub(m, f.Design.Lift(s, s.Mul(f.Spectrum.U.ColRange(0, kept), f.coordinates(s, m, kept))))
}

// randomMixtures returns Gaussian weights, with a row for each of those vectors. The sign
// of a singular vector changes with the order of the rows, so the target orients them.
func (f *search) randomMixtures(s *backend.Scope, kept, count int) backend.Matrix {
	signs := s.Values(f.coordinates(s, f.plain.Col(0), kept))
	for k, along := range signs {
		signs[k] = math.Copysign(1, along)
	}
	weights := s.New(kept, count)
	s.Draw(backend.Gaussian, 0, 0, 0, weights)
	return s.Hadamard(weights, s.FromVector(signs))
}

// unitColumns returns the coordinates of the columns at unit length, so that their units decide
// nothing. The basis is so many of them, those that follow least from the columns before them.
func (f *search) unitColumns(s *backend.Scope, count int) (basis, others backend.Matrix) {
	x := gram.Collect(s, gram.Left(f.Spectrum.U.T(), f.Design.X()))
	s.NormalizeColumns(x, x, 1)
	// A column that adds nothing still takes a row of the triangle. Random mixing leaves enough for the rest.
	r, order := s.New(f.d, f.d), make([]int, f.d)
	s.QR(s.Mul(f.randomMixtures(s, x.Rows, f.d).T(), x), r, false)
	floats.Argsort(s.Values(s.Hadamard(r.Diagonal(), r.Diagonal())), order)
	sorted := s.PickColumns(x, order)
	return sorted.ColRange(f.d-count, f.d), sorted.ColRange(0, f.d-count)
}

// isOfColumns reports whether a cut comes from the columns of tall data: from constants,
// copies, totals and levels among them. Where the rows have run out of dimensions
// instead, a column is a mixture of nearly all in a basis, with both signs.
func (f *search) isOfColumns(c cut) bool {
	const negligible = 1e-3
	if !f.isTall() {
		return false
	}
	t := f.s.Temp()
	defer t.Release()
	basis, others := f.unitColumns(t, c.kept)
	r := t.New(c.kept, c.kept)
	t.QR(basis, r, true)
	mixtures := t.Mul(basis.T(), others)
	t.Trsm(backend.Upper, r, mixtures)
	for shares := range slices.Chunk(t.Values(mixtures), c.kept) {
		least := negligible * floats.Norm(shares, math.Inf(1))
		positive := floats.Count(func(share float64) bool { return share > least }, shares)
		negative := floats.Count(func(share float64) bool { return share < -least }, shares)
		if 8*min(positive, negative) >= c.kept && 4*(positive+negative) >= 3*c.kept {
			return false
		}
	}
	return true
}
