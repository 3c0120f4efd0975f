package gram

import (
	"math"

	"github.com/ridgeless/ridgeless/backend"
)

// Centered returns x less its column means.
func Centered(x Source) Source {
	n, _ := x.Dims()
	center := func(s *backend.Scope, m backend.Matrix) backend.Matrix { return shifted(s, m, 0, float64(n)) }
	return MapRows(nearCenter(x), RowMap{n, center, center})
}

// Contrasts returns Nᵀ·x, where the n − 1 columns of N are an orthonormal basis
// of the vectors that sum to zero. Fitting it without an intercept fits x with a
// free one, and unlike centring it leaves no false singular value.
func Contrasts(x Source) Source {
	n, _ := x.Dims()
	contrast := func(s *backend.Scope, m backend.Matrix) backend.Matrix { return shifted(s, m, 1, reflector(n)) }
	return MapRows(nearCenter(x), RowMap{n - 1, contrast, FromContrasts})
}

// nearCenter returns x up to a constant in each column, with no large offset if it is sparse.
func nearCenter(x Source) Source {
	entries := Compressed(x)
	if entries == nil {
		return x
	}
	entries = entries.LessMedians()
	near := Derive(x, entries.N, entries.Columns).(*source)
	near.factors = &factors{entries: entries}
	return near
}

// LessFirstRow returns x less its first row. That removes a large offset, and leaves integers whole.
func LessFirstRow(x Source) Source {
	n, _ := x.Dims()
	return Derive(x, n, func(s *backend.Scope, j0, j1 int) backend.Matrix { return lessFirstRow(s, x.Columns(s, j0, j1), 0) })
}

// FromContrasts returns N·m, for the N of [Contrasts].
func FromContrasts(s *backend.Scope, m backend.Matrix) backend.Matrix {
	n := m.Rows + 1
	out, sums := s.New(n, m.Cols), s.Columns(backend.Sum, m, m)
	s.CopyScaled(out.Row(0), -1/math.Sqrt(float64(n)), sums)
	s.Map(backend.Linear, 1, m, -1/reflector(n), sums.Broadcast(m.Rows, m.Cols), out.RowRange(1, n))
	return out
}

// ContrastGram overwrites all but the first row and column of the symmetric k with
// Nᵀ·k·N, and returns them.
func ContrastGram(s *backend.Scope, k backend.Matrix) backend.Matrix {
	t, n := s.Temp(), k.Rows
	defer t.Release()
	h := householderVector(t, n)
	v, rest := t.Mul(k, h), k.Slice(1, n, 1, n)
	t.AddScaled(v, -0.5, t.Mul(h.T(), v))
	subtractBothWays(t, rest, v.RowRange(1, n), t.Full(n-1, 1, 1))
	return rest
}

// FromContrastGram returns N·k·Nᵀ for a symmetric k.
func FromContrastGram(s *backend.Scope, k backend.Matrix) backend.Matrix {
	t, n := s.Temp(), k.Rows+1
	defer t.Release()
	out, h, v := s.New(n, n), householderVector(t, n), t.Zeros(n, 1)
	t.Fill(out.Col(0), 0)
	t.Copy(out.Slice(1, n, 1, n), k)
	t.Reduce(backend.Sum, k, k, v.RowRange(1, n).T())
	t.Gemm(-0.5, h, t.Columns(backend.Sum, v, v), 1, v)
	subtractBothWays(t, out, v, h)
	return out
}

// householderVector returns the h that makes each column of N an axis less h.
func householderVector(s *backend.Scope, n int) backend.Matrix {
	h := s.Full(n, 1, 1/reflector(n))
	s.Fill(h.Row(0), 1/math.Sqrt(float64(n)))
	return h
}

// subtractBothWays takes u·vᵀ + v·uᵀ from the symmetric k, given by its lower triangle.
func subtractBothWays(s *backend.Scope, k, u, v backend.Matrix) {
	uvu := s.New(k.Rows, 3)
	for j, column := range []backend.Matrix{u, v, u} {
		s.Copy(uvu.Col(j), column)
	}
	s.Syrk(-1, uvu.ColRange(0, 2), uvu.ColRange(1, 3), 1, k)
	s.Mirror(k)
}

// reflector is the divisor in the Householder reflection that takes the vector of
// ones to the first axis. N is its other columns.
func reflector(n int) float64 { return float64(n) + math.Sqrt(float64(n)) }

// shifted returns the rows of panel from the given one on, less the first row and
// then less their sum over divisor. Taking the first row away removes a large
// offset without rounding, and turns a constant column into exact zeros.
func shifted(s *backend.Scope, panel backend.Matrix, from int, divisor float64) backend.Matrix {
	out := lessFirstRow(s, panel, from)
	s.AddScaled(out, -1/divisor, s.Columns(backend.Sum, out, out))
	return out
}

func lessFirstRow(s *backend.Scope, panel backend.Matrix, from int) backend.Matrix {
	rows := panel.RowRange(from, panel.Rows)
	out := s.New(rows.Rows, rows.Cols)
	if !panel.IsColumnMajor() {
		out = backend.ColumnMajor(out.Buffer, rows.Cols, rows.Rows).T() // spare a transposition
	}
	s.Map(backend.Linear, 1, rows, -1, panel.Row(0).Broadcast(rows.Rows, rows.Cols), out)
	return out
}
