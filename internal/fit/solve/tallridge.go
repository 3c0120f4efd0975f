package solve

import "github.com/ridgeless/ridgeless/backend"

// TallRidge returns the weights of x under one penalty, beside the orthonormal free columns F. It
// takes them from the Cholesky factor of Xᵀ·(I − F·Fᵀ)·X + μ·I, and returns false if that is too
// badly conditioned. shift is a row that an intercept absorbs, or else empty.
//
// The normal equations square the condition of X. Where that costs digits, corrections from the
// residuals of X itself bring them back, and each gains as many digits as the factor has.
func TallRidge(s *backend.Scope, x, shift, free, y backend.Matrix, mu float64) (backend.Matrix, bool) {
	const worstCondition, corrections = 1e10, 2
	t, d := s.Temp(), x.Cols
	defer t.Release()
	lessFree := func(m backend.Matrix) { t.Gemm(-1, free, t.Mul(free.T(), m), 1, m) }
	both := t.New(x.Rows, free.Cols+y.Cols) // F and the targets, so that one product serves them
	targets := both.ColRange(free.Cols, both.Cols)
	t.Copy(both.ColRange(0, free.Cols), free)
	t.Copy(targets, y)
	lessFree(targets)

	z, system, products := shifted(x, shift), t.Zeros(d, d), t.Zeros(d, both.Cols)
	z.eachBlock(t, func(u *backend.Scope, rows rowSet, block backend.Matrix) {
		u.Syrk(1, block.T(), block.T(), 1, system)
		u.Gemm(1, block.T(), rows.of(u, both), 1, products)
	})
	t.AddConstant(system.Diagonal(), mu)
	lengths, alongFree := t.Sqrt(system.Diagonal()), products.ColRange(0, free.Cols)
	t.Syrk(-1, alongFree, alongFree, 1, system)
	if t.Cholesky(system) != nil {
		return backend.Matrix{}, false
	}
	t.ClearUpper(system)
	// With the columns at unit length their units do not matter, and no eigenvalue exceeds d.
	condition := float64(d) / leastEigenvalue(t, t.Div(system, lengths))
	if !(condition <= worstCondition) {
		return backend.Matrix{}, false
	}

	w := s.Clone(products.ColRange(free.Cols, both.Cols))
	t.CholeskySolve(system, w)
	for step := 0; step < corrections && condition > mildCondition; step++ {
		residuals := t.Sub(targets, z.combination(t, w))
		lessFree(residuals)
		missed := z.coordinates(t, residuals)
		t.AddScaled(missed, -mu, w)
		t.CholeskySolve(system, missed)
		t.AddScaled(w, 1, missed)
	}
	return w, true
}

// shifted returns x less a row, which may be empty.
func shifted(x, shift backend.Matrix) basis {
	if shift.Empty() {
		return explicitBasis(x)
	}
	return basis{n: x.Rows, width: x.Cols, z: func(s *backend.Scope, rows rowSet) backend.Matrix {
		if x.IsColumnMajor() {
			return s.Sub(rows.of(s, x), shift)
		}
		return s.Sub(rows.of(s, x).T(), shift.T()).T() // spare a transposition
	}}
}
