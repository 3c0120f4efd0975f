package gram

import "github.com/ridgeless/ridgeless/backend"

// Triangle returns the lower triangular L with L·Lᵀ = x·xᵀ, for an x with at
// least as many columns as rows. It takes L from a QR factorisation of xᵀ, a few
// panels at a time, and so keeps the digits that forming x·xᵀ would lose.
func Triangle(s *backend.Scope, x Source) backend.Matrix {
	n, d := x.Dims()
	r := s.New(n, n)
	t := s.Temp()
	defer t.Release()
	stack, filled := t.New(min(d, 3*n+widthOn(s, x)), n), 0
	eachPanel(t, []Source{x}, func(u *backend.Scope, j0, j1 int) {
		if filled+j1-j0 > stack.Rows {
			u.QR(stack.RowRange(0, filled), r, false)
			u.Copy(stack.RowRange(0, n), r)
			filled = n
		}
		u.Copy(stack.RowRange(filled, filled+j1-j0), x.Columns(u, j0, j1).T())
		filled += j1 - j0
	})
	if s.Err() == nil {
		s.QR(stack.RowRange(0, filled), r, false)
	}
	return r.T()
}
