package glasso

import "github.com/ridgeless/ridgeless/backend"

// moments give the parts of S that are asked for, so that all of it need never exist.
type moments interface {
	// tile fills dst with the part of S whose corner is (i0, j0). Above the diagonal it may hold anything.
	tile(s *backend.Scope, i0, j0 int, dst backend.Matrix)
	// among returns the rows and columns of S that belong to the members, which ascend.
	among(s *backend.Scope, members []int) backend.Matrix
	// entries returns S_ij for each pair (rows[k], columns[k]).
	entries(s *backend.Scope, rows, columns []int) []float64
}

// sampleMoments compute S = XᵀX/n.
type sampleMoments struct{ x backend.Matrix }

func (m sampleMoments) tile(s *backend.Scope, i0, j0 int, dst backend.Matrix) {
	left, right := m.x.ColRange(i0, i0+dst.Rows), m.x.ColRange(j0, j0+dst.Cols)
	scale := 1 / float64(m.x.Rows)
	if i0 == j0 {
		s.Syrk(scale, left.T(), left.T(), 0, dst)
	} else {
		s.Gemm(scale, left.T(), right, 0, dst)
	}
}

func (m sampleMoments) among(s *backend.Scope, members []int) backend.Matrix {
	t := s.Temp()
	defer t.Release()
	x := m.x
	if len(members) < x.Cols {
		x = t.PickColumns(m.x, members)
	}
	covariance := s.New(len(members), len(members))
	s.Syrk(1/float64(x.Rows), x.T(), x.T(), 0, covariance)
	s.Mirror(covariance)
	return covariance
}

func (m sampleMoments) entries(s *backend.Scope, rows, columns []int) (values []float64) {
	const batch = 256
	t := s.Temp()
	defer t.Release()
	for lo := 0; lo < len(rows); lo += batch {
		hi := min(lo+batch, len(rows))
		products := t.Columns(backend.Dot, t.PickColumns(m.x, rows[lo:hi]), t.PickColumns(m.x, columns[lo:hi]))
		values = append(values, t.Values(products.T())...)
		t.Release()
	}
	for k := range values {
		values[k] /= float64(m.x.Rows)
	}
	return values
}

// repayFloat32 reports whether the products outweigh the rounding of their factors.
func (m sampleMoments) repayFloat32() bool {
	return m.x.Rows >= backend.MixedRun && m.x.Cols > tileOrder
}

// roundedMoments compute their tiles in float32.
type roundedMoments struct {
	sampleMoments
	unit float64 // the largest variance, which keeps the products in range
}

func (m roundedMoments) tile(s *backend.Scope, i0, j0 int, dst backend.Matrix) {
	left, right := m.x.ColRange(i0, i0+dst.Rows).T(), m.x.ColRange(j0, j0+dst.Cols)
	weight := 1 / m.unit / float64(m.x.Rows)
	if i0 == j0 {
		t := s.Temp()
		defer t.Release()
		t.Fill(dst, 0)
		t.AddGramsMixed(left, left, t.Full(m.x.Rows, 1, weight), []backend.Matrix{dst})
	} else {
		s.GemmMixed(weight, left, right, dst)
	}
	s.Scale(dst, m.unit)
}
