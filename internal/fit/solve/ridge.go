package solve

import (
	"math"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
)

// A Ridge solves one penalty by a Cholesky factor, in a thirtieth of the time of a spectrum.
//
// Let K hold the inner products of the samples, let F be the free columns, and let
// L·Lᵀ = K + μ·I. With L⁻¹·F = G·R for an orthonormal G, and Z = (I − G·Gᵀ)·L⁻¹, the fit to y
// is K·α + F·β for α = Zᵀ·Z·y and β = R⁻¹·Gᵀ·L⁻¹·y. Its residuals are μ·α.
type Ridge struct{ l, g, r backend.Matrix }

// NewRidge factors the lower triangle of k in its own place. It returns nil if rounding leaves no factor.
func NewRidge(s *backend.Scope, k, free backend.Matrix, mu float64) *Ridge {
	s.AddConstant(k.Diagonal(), mu)
	if s.Cholesky(k) != nil {
		return nil
	}
	r := &Ridge{l: k, g: s.Clone(free), r: s.New(free.Cols, free.Cols)}
	s.Trsm(backend.Lower, k, r.g)
	s.QR(r.g, r.r, true)
	return r
}

// Ridge returns that of wide data, or nil if it would keep fewer digits than a spectrum must.
func (d *Design) Ridge(s *backend.Scope, mu float64) *Ridge {
	var k backend.Matrix // on the samples
	switch {
	case d.free.Covariates.Cols > 0:
		k = d.LiftSymmetric(s, d.Gram())
	case d.free.Intercept:
		k = gram.FromContrastGram(s, d.Gram())
	default:
		k = s.Clone(d.Gram())
	}
	free, trace := s.New(d.samples, d.free.count()), s.Trace(k)
	d.free.put(s, free, rowSet{end: d.samples}, d.samples)
	s.Syrk(trace/float64(d.samples), free, free, 1, k) // which changes no fit, and spares K eigenvalues of 0
	r := NewRidge(s, k, free, mu)
	if r != nil && (trace <= safeCondition*mu || trace <= safeCondition*leastEigenvalue(s, r.l)) {
		return r
	}
	return nil
}

// EigenvaluesExceed reports whether all those of the Gram matrix are above a share of their mean.
func (d *Design) EigenvaluesExceed(share float64) bool {
	return exceeds(d.s, d.Gram(), share*d.s.Trace(d.Gram())/float64(d.Rows()))
}

// leastEigenvalue estimates that of L·Lᵀ, within the small factor that a few steps of inverse iteration leave.
func leastEigenvalue(s *backend.Scope, l backend.Matrix) float64 {
	const steps = 3
	t := s.Temp()
	defer t.Release()
	v := t.New(l.Rows, 1)
	t.Draw(backend.Gaussian, 0, 0, 0, v)
	for range steps {
		t.NormalizeColumns(v, v, 1)
		t.CholeskySolve(l, v)
	}
	return 1 / math.Sqrt(t.Dot(v, v))
}

// Coefficients returns α and β, with a column for each of y.
func (r *Ridge) Coefficients(s *backend.Scope, y backend.Matrix) (alpha, beta backend.Matrix) {
	alpha = s.Clone(y)
	s.Trsm(backend.Lower, r.l, alpha)
	beta = r.project(s, alpha)
	s.Trsm(backend.Upper, r.r, beta)
	s.Trsm(backend.Upper, r.l.T(), alpha)
	return alpha, beta
}

// project overwrites m with (I − G·Gᵀ)·m, and returns Gᵀ·m.
func (r *Ridge) project(s *backend.Scope, m backend.Matrix) backend.Matrix {
	along := s.Mul(r.g.T(), m)
	s.Gemm(-1, r.g, along, 1, m)
	return along
}

// HeldOut returns the residuals of each fold in turn when it is held out, or with no folds
// those of each row. For the rows g they are (Z_gᵀ·Z_g)⁻¹·α_g. It overwrites the factor.
func (r *Ridge) HeldOut(s *backend.Scope, alpha backend.Matrix, folds [][]int) backend.Matrix {
	z := r.l
	invertLower(s, z)
	r.project(s, z)
	if folds == nil {
		return s.Div(alpha, s.ColumnSquares(z).T())
	}
	rows := 0
	for _, fold := range folds {
		rows += len(fold)
	}
	residuals, position, t := s.New(rows, alpha.Cols), 0, s.Temp()
	for _, b := range batches(folds, basis{}) {
		block, own := t.Gram(b.rows.of(t, z.T())), residuals.RowRange(position, position+b.rows.count())
		if mask := b.mask(t); !mask.Empty() {
			t.MultiplyBy(block, mask)
		}
		t.CholeskyOrNaN(block)
		t.Copy(own, b.rows.of(t, alpha))
		t.CholeskySolve(block, own)
		t.Release()
		position += own.Rows
	}
	return residuals
}

// invertLower overwrites a lower triangle with all of its inverse. Each block of columns
// of that needs only the part of the triangle from there on.
func invertLower(s *backend.Scope, l backend.Matrix) {
	const width = 240
	t, n := s.Temp(), l.Rows
	for first := 0; first < n; first += width {
		end := min(first+width, n)
		columns := t.Zeros(n, end-first)
		below := columns.RowRange(first, n)
		t.Fill(below.Diagonal(), 1)
		t.Trsm(backend.Lower, l.Slice(first, n, first, n), below)
		t.Copy(l.ColRange(first, end), columns)
		t.Release()
	}
}
