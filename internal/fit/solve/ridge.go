package solve

import (
	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
)

// A Ridge solves one penalty by a Cholesky factor, in a thirtieth of the time of a spectrum.
//
// Let K hold the inner products of the samples, let F be orthonormal free columns, and let
// Q = I − F·Fᵀ. The factor is L·Lᵀ = Q·K·Q + σ·F·Fᵀ + μ·I. No solution depends on σ, which is
// the mean eigenvalue of Q·K·Q and keeps the directions of F from spoiling the condition.
type Ridge struct {
	l     backend.Matrix
	free  backend.Matrix // F
	kFree backend.Matrix // K·F
	mu    float64
	trace float64 // of L·Lᵀ
}

// NewRidge factors k in its own place. It returns nil if rounding leaves no factor.
func NewRidge(s *backend.Scope, k, free backend.Matrix, mu float64) *Ridge {
	r, n, count := &Ridge{l: k, free: free, kFree: s.Mul(k, free), mu: mu}, k.Rows, free.Cols
	t := s.Temp()
	defer t.Release()
	within := t.Mul(free.T(), r.kFree)
	sigma := (t.Trace(k) - t.Trace(within)) / float64(n)
	r.trace = float64(n+count)*sigma + float64(n)*mu

	// Q·K·Q + σ·F·Fᵀ is K − F·Vᵀ − V·Fᵀ, for V = K·F − F·(Fᵀ·K·F + σ·I)/2.
	t.AddConstant(within.Diagonal(), sigma)
	fvf := t.New(n, 3*count)
	for j, block := range []backend.Matrix{free, r.kFree, free} {
		t.Copy(fvf.ColRange(j*count, (j+1)*count), block)
	}
	t.Gemm(-0.5, free, within, 1, fvf.ColRange(count, 2*count))
	t.Syrk(-1, fvf.ColRange(0, 2*count), fvf.ColRange(count, 3*count), 1, k)
	t.AddConstant(k.Diagonal(), mu)
	if t.Cholesky(k) != nil {
		return nil
	}
	return r
}

// GramOfSamples returns a new matrix of the samples' inner products, less their parts along the free columns.
func (d *Design) GramOfSamples(s *backend.Scope) backend.Matrix {
	switch {
	case d.free.Covariates.Cols > 0:
		return d.Lift(s, d.Lift(s, d.Gram()).T())
	case d.free.Intercept:
		return gram.FromContrastGram(s, d.Gram())
	}
	return s.Clone(d.Gram())
}

// EigenvaluesExceed reports whether all those of the Gram matrix are above a share of their mean.
func (d *Design) EigenvaluesExceed(share float64) bool {
	return exceeds(d.s, d.Gram(), share*d.s.Trace(d.Gram())/float64(d.Rows()))
}

// WellConditioned reports whether the factor keeps as many digits as a spectrum must.
func (r *Ridge) WellConditioned(s *backend.Scope) bool {
	return r.trace <= safeCondition*r.mu || conditionOfFactored(s, r.l) <= safeCondition
}

// conditionOfFactored estimates the condition number of L·Lᵀ.
func conditionOfFactored(s *backend.Scope, l backend.Matrix) float64 {
	t := s.Temp()
	defer t.Release()
	readings := NewReadings(t)
	largest := readings.topEigenvalue(l.Rows, func(v, out backend.Matrix) {
		t.Copy(out, v)
		t.Trmm(backend.Upper, l.T(), out)
		t.Trmm(backend.Lower, l, out)
	})
	ofInverse := readings.topEigenvalue(l.Rows, func(v, out backend.Matrix) {
		t.Copy(out, v)
		t.CholeskySolve(l, out)
	})
	return largest() * ofInverse()
}

// Coefficients returns the α for which K·α, beside the free columns, is the fit to y.
func (r *Ridge) Coefficients(s *backend.Scope, y backend.Matrix) backend.Matrix {
	alpha := s.Clone(y)
	r.project(s, alpha)
	s.CholeskySolve(r.l, alpha)
	r.project(s, alpha) // which takes away only rounding, but K·F may be large
	return alpha
}

// project overwrites m with Q·m.
func (r *Ridge) project(s *backend.Scope, m backend.Matrix) {
	s.Gemm(-1, r.free, s.Mul(r.free.T(), m), 1, m)
}

// AlongFree returns the part of K·α that lies along the free columns.
func (r *Ridge) AlongFree(s *backend.Scope, alpha backend.Matrix) backend.Matrix {
	return s.Mul(r.free, s.Mul(r.kFree.T(), alpha))
}

// HeldOut returns the residuals of each fold in turn when it is held out, or with no folds
// those of each row, given the coefficients. It overwrites the factor.
//
// The fit's residuals are μ·α = μ·Zᵀ·Z·y for Z = L⁻¹·Q, so those of the rows g are (Z_gᵀ·Z_g)⁻¹·α_g.
func (r *Ridge) HeldOut(s *backend.Scope, alpha backend.Matrix, folds [][]int) backend.Matrix {
	z := r.l
	invertLower(s, z)
	s.Gemm(-1, s.Mul(z, r.free), r.free.T(), 1, z)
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

// TallRidge returns the weights of x under one penalty, from the Cholesky factor of XᵀX + μ·I.
// It returns false if that is too badly conditioned.
//
// The normal equations square the condition of X. Where that costs digits, corrections from the
// residuals of X itself bring them back, and each gains as many digits as the factor has.
func TallRidge(s *backend.Scope, x, means backend.Matrix, free Free, y backend.Matrix, mu float64) (backend.Matrix, bool) {
	const worstCondition, corrections = 1e10, 2
	z, t := beside(x, means, free), s.Temp()
	defer t.Release()
	ofX := func(m backend.Matrix) backend.Matrix { return m.RowRange(free.count(), z.width) }
	system, missed := t.Zeros(z.width, z.width), t.Zeros(z.width, y.Cols)
	z.eachBlock(t, func(u *backend.Scope, rows rowSet, block backend.Matrix) {
		u.Syrk(1, block.T(), block.T(), 1, system)
		u.Gemm(1, block.T(), rows.of(u, y), 1, missed)
	})
	t.AddConstant(ofX(system.Diagonal()), mu)
	lengths := t.Sqrt(system.Diagonal())
	if t.Cholesky(system) != nil {
		return backend.Matrix{}, false
	}
	t.ClearUpper(system)
	condition := conditionOfFactored(t, t.Div(system, lengths)) // at a unit diagonal, so that units do not matter
	if !(condition <= worstCondition) {
		return backend.Matrix{}, false
	}
	w := s.Clone(missed)
	t.CholeskySolve(system, w)
	for step := 0; step < corrections && condition > mildCondition; step++ {
		t.Fill(missed, 0)
		t.CopyScaled(ofX(missed), -mu, ofX(w))
		z.eachBlock(t, func(u *backend.Scope, rows rowSet, block backend.Matrix) {
			u.Gemm(1, block.T(), u.Sub(rows.of(u, y), u.Mul(block, w)), 1, missed)
		})
		t.CholeskySolve(system, missed)
		t.AddScaled(w, 1, missed)
	}
	return ofX(w), true
}
