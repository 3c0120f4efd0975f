package backend

import "gonum.org/v1/gonum/floats"

// Zeros returns a new matrix of zeros.
func (s *Scope) Zeros(rows, cols int) Matrix { return s.Full(rows, cols, 0) }

// Full returns a new matrix of one value.
func (s *Scope) Full(rows, cols int, value float64) Matrix {
	m := s.New(rows, cols)
	s.Fill(m, value)
	return m
}

// Identity returns a new identity matrix.
func (s *Scope) Identity(n int) Matrix {
	m := s.Zeros(n, n)
	s.Fill(m.Diagonal(), 1)
	return m
}

// Clone returns a column-major copy of a.
func (s *Scope) Clone(a Matrix) Matrix {
	m := s.New(a.Rows, a.Cols)
	s.Copy(m, a)
	return m
}

// PickColumns returns a copy of some columns of a.
func (s *Scope) PickColumns(a Matrix, columns []int) Matrix {
	picked := s.New(a.Rows, len(columns))
	s.Gather(a, columns, picked)
	return picked
}

// PickRows returns a copy of some rows of a.
func (s *Scope) PickRows(a Matrix, rows []int) Matrix {
	picked := s.New(len(rows), a.Cols)
	s.Gather(a.T(), rows, picked.T())
	return picked
}

// Submatrix returns a copy of the entries of a in some rows and columns.
func (s *Scope) Submatrix(a Matrix, rows, columns []int) Matrix {
	t := s.Temp()
	defer t.Release()
	return s.PickRows(t.PickColumns(a, columns), rows)
}

// Fill sets every entry of a to value.
func (s *Scope) Fill(a Matrix, value float64) { s.Map(Constant, value, a, 0, a, a) }

// Copy sets dst = src.
func (s *Scope) Copy(dst, src Matrix) { s.Map(Linear, 1, src, 0, src, dst) }

// Scale multiplies a by alpha.
func (s *Scope) Scale(a Matrix, alpha float64) { s.Map(Linear, alpha, a, 0, a, a) }

// AddScaled adds alpha·b to a. A single row or column of b is repeated.
func (s *Scope) AddScaled(a Matrix, alpha float64, b Matrix) {
	s.Map(Linear, 1, a, alpha, b.Broadcast(a.Rows, a.Cols), a)
}

// MultiplyBy multiplies each entry of a by that of b. A single row or column of b is repeated.
func (s *Scope) MultiplyBy(a, b Matrix) { s.Map(Product, 1, a, 0, b.Broadcast(a.Rows, a.Cols), a) }

// DivideBy is MultiplyBy for division. It gives 0 where b is 0.
func (s *Scope) DivideBy(a, b Matrix) { s.Map(Quotient, 1, a, 0, b.Broadcast(a.Rows, a.Cols), a) }

// Apply sets dst, which may be src, to op of src, for an op that ignores b and β.
func (s *Scope) Apply(dst Matrix, op Op, alpha float64, src Matrix) {
	s.Map(op, alpha, src, 0, src, dst)
}

// CopyScaled sets dst = alpha·src.
func (s *Scope) CopyScaled(dst Matrix, alpha float64, src Matrix) { s.Apply(dst, Linear, alpha, src) }

// AddConstant adds value to every entry of a.
func (s *Scope) AddConstant(a Matrix, value float64) {
	t := s.Temp()
	defer t.Release()
	s.AddScaled(a, 1, t.Full(1, 1, value))
}

// Combine returns a new matrix of op on a and b, as Map defines it. A single row
// or column of b is repeated.
func (s *Scope) Combine(op Op, alpha float64, a Matrix, beta float64, b Matrix) Matrix {
	out := s.New(a.Rows, a.Cols)
	s.Map(op, alpha, a, beta, b.Broadcast(a.Rows, a.Cols), out)
	return out
}

// Add returns a + b. Here, as in Sub and Div, a single row or column of b is repeated.
func (s *Scope) Add(a, b Matrix) Matrix { return s.Combine(Linear, 1, a, 1, b) }

// Sub returns a − b.
func (s *Scope) Sub(a, b Matrix) Matrix { return s.Combine(Linear, 1, a, -1, b) }

// Div returns a/b entry by entry, and 0 where b is 0.
func (s *Scope) Div(a, b Matrix) Matrix { return s.Combine(Quotient, 1, a, 0, b) }

// Scaled returns alpha·a.
func (s *Scope) Scaled(alpha float64, a Matrix) Matrix { return s.Combine(Linear, alpha, a, 0, a) }

// Reciprocal returns 1/a entry by entry, and 0 where a is 0.
func (s *Scope) Reciprocal(a Matrix) Matrix {
	out := s.Full(a.Rows, a.Cols, 1)
	s.DivideBy(out, a)
	return out
}

// Sqrt returns the square root of each entry, and 0 for a negative one.
func (s *Scope) Sqrt(a Matrix) Matrix { return s.Combine(Sqrt, 1, a, 0, a) }

// Signs returns 1 where a ≥ 0, and −1 elsewhere.
func (s *Scope) Signs(a Matrix) Matrix { return s.Combine(Step, 1, a, -1, a) }

// Hadamard returns the element-wise product. With a column for b it scales the
// rows of a, and with a row its columns.
func (s *Scope) Hadamard(a, b Matrix) Matrix { return s.Combine(Product, 1, a, 0, b) }

// Mul returns a·b.
func (s *Scope) Mul(a, b Matrix) Matrix {
	c := s.New(a.Rows, b.Cols)
	s.Gemm(1, a, b, 0, c)
	return c
}

// Gram returns all of a·aᵀ.
func (s *Scope) Gram(a Matrix) Matrix {
	c := s.New(a.Rows, a.Rows)
	s.Syrk(1, a, a, 0, c)
	s.Mirror(c)
	return c
}

// Columns returns the reduction of each column of a and b, as a row vector.
func (s *Scope) Columns(op Reduction, a, b Matrix) Matrix {
	out := s.New(a.Cols, 1).T()
	s.Reduce(op, a, b, out)
	return out
}

// ColumnSums returns the sum of each column, as a row vector.
func (s *Scope) ColumnSums(a Matrix) Matrix { return s.Columns(Sum, a, a) }

// ColumnSquares returns the squared length of each column, as a row vector.
func (s *Scope) ColumnSquares(a Matrix) Matrix { return s.Columns(Dot, a, a) }

// NormalizeColumns sets dst, which may be src, to src with each column that is not 0
// divided by factor times its length.
func (s *Scope) NormalizeColumns(dst, src Matrix, factor float64) {
	t := s.Temp()
	defer t.Release()
	divide := func(a, sizes Matrix) { t.Map(Quotient, 1, a, 0, sizes.Broadcast(a.Rows, a.Cols), dst) }
	divide(src, t.Columns(AbsMax, src, src)) // so that no square overflows
	squares := t.ColumnSquares(dst)
	divide(dst, t.Combine(Sqrt, factor, squares, 0, squares))
}

// Dot returns Σ a_ij·b_ij, which is tr(aᵀ·b). It waits for the stream.
func (s *Scope) Dot(a, b Matrix) float64 {
	t := s.Temp()
	defer t.Release()
	return floats.Sum(t.Values(t.Columns(Dot, a, b).T()))
}

// Trace returns the sum of the diagonal. It waits for the stream.
func (s *Scope) Trace(a Matrix) float64 { return floats.Sum(s.Values(a.Diagonal())) }

// AbsMax returns the largest magnitude in a. It waits for the stream.
func (s *Scope) AbsMax(a Matrix) float64 {
	t := s.Temp()
	defer t.Release()
	columns := t.Columns(AbsMax, a, a).T()
	return t.Values(t.Columns(AbsMax, columns, columns))[0]
}

// CholeskySolve overwrites b with (L·Lᵀ)⁻¹·b.
func (s *Scope) CholeskySolve(l, b Matrix) {
	s.Trsm(Lower, l, b)
	s.Trsm(Upper, l.T(), b)
}
