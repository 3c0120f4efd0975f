package covariance

import (
	"slices"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/estimators/covariance/glasso"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// sparse is a sparse precision matrix Θ. Only its powers 1 and −1 exist.
type sparse struct{ *glasso.Precision }

// FromPrecision returns the covariance Θ⁻¹. Multiplying by its inverse is sparse
// work; anything else takes a dense Cholesky factor. It has no other powers.
func FromPrecision(theta *glasso.Precision) Matrix {
	if theta.Edges() == 0 {
		return Diagonal(theta.Value).Inverse()
	}
	return Matrix{sparse{theta}, -1}
}

// Sparse reports whether a is a sparse matrix, whose root is dense and costs far more.
func (a Matrix) Sparse() bool {
	_, ok := a.family.(sparse)
	return ok && a.power == 1
}

func (sparse) singular() bool { return false }
func (m sparse) order() int   { return m.Dim }

func (m sparse) cost(n, d int, _ float64) backend.Cost {
	entries := min(float64(len(m.Value))*sparseBlock, float64(d)*float64(d))
	return backend.Cost{Flops: 2 * float64(n) * entries, Transfer: 8 * entries, Memory: backend.Bytes(2 * float64(n) * float64(d))}
}

// sparseBlock is the number of columns of Θ that make one dense product: few
// enough to touch few rows, and enough for the product to run fast.
const sparseBlock = 96

// gatheredColumns is how many columns of x are gathered at a time, so that one buffer serves all blocks.
const gatheredColumns = 512

func (m sparse) times(s *backend.Scope, x gram.Source, power float64) gram.Source {
	if power != 1 {
		return m.root(s, m.root(s, x, power, false), power, true)
	}
	n, _ := x.Dims()
	whole := gram.Whole(s, x)
	return gram.Cached(s, gram.Derive(x, n, func(t *backend.Scope, j0, j1 int) backend.Matrix { return m.columnsOfProduct(t, whole, j0, j1) }))
}

// columnsOfProduct returns columns [j0, j1) of x·Θ.
func (m sparse) columnsOfProduct(s *backend.Scope, x backend.Matrix, j0, j1 int) backend.Matrix {
	product, position, t := s.New(x.Rows, j1-j0), make([]int, m.Dim), s.Temp()
	for lo := j0; lo < j1 && s.Err() == nil; lo += sparseBlock {
		hi := min(lo+sparseBlock, j1)
		rows := m.rowsOf(lo, hi, position)
		block := m.block(t, lo, hi, len(rows), func(row int32) int { return position[row] })
		out, earlier := product.ColRange(lo-j0, hi-j0), 0.0
		gathered := t.New(x.Rows, gatheredColumns)
		for some := range slices.Chunk(rows, gatheredColumns) {
			touched := x.ColRange(some[0], some[len(some)-1]+1)
			if len(some) < touched.Cols {
				touched = gathered.ColRange(0, len(some))
				t.Gather(x, some, touched)
			}
			t.Gemm(1, touched, block.RowRange(position[some[0]], position[some[0]]+len(some)), earlier, out)
			earlier = 1
		}
		t.Release()
	}
	return product
}

// rowsOf returns the rows that columns [j0, j1) of Θ touch, and sets the position of each among
// them. Where they nearly fill a range, it returns all of that, which needs no gathering.
func (m sparse) rowsOf(j0, j1 int, position []int) (rows []int) {
	const nearlyAll = 0.8
	clear(position)
	for _, row := range m.Index[m.Start[j0]:m.Start[j1]] {
		if position[row] == 0 {
			position[row], rows = 1, append(rows, int(row))
		}
	}
	slices.Sort(rows)
	if first, span := rows[0], rows[len(rows)-1]+1-rows[0]; float64(len(rows)) > nearlyAll*float64(span) {
		rows = lists.Positions(first + span)[first:]
	}
	for k, row := range rows {
		position[row] = k
	}
	return rows
}

// block returns columns [j0, j1) of Θ as a dense matrix, each row at its position.
func (m sparse) block(s *backend.Scope, j0, j1, rows int, position func(row int32) int) backend.Matrix {
	values := make([]float64, rows*(j1-j0))
	for j := j0; j < j1; j++ {
		for k := m.Start[j]; k < m.Start[j+1]; k++ {
			values[(j-j0)*rows+position(m.Index[k])] = m.Value[k]
		}
	}
	return s.FromValues(rows, j1-j0, values)
}

func (m sparse) root(s *backend.Scope, x gram.Source, power float64, transposed bool) gram.Source {
	if power != 1 && power != -1 {
		panic("covariance: a sparse precision matrix has no such power")
	}
	product, t := gram.Collect(s, x), s.Temp()
	defer t.Release()
	l := gram.Collect(t, gram.New(m.Dim, m.Dim, func(u *backend.Scope, j0, j1 int) backend.Matrix {
		return m.block(u, j0, j1, m.Dim, func(row int32) int { return int(row) })
	}))
	if t.Cholesky(l) != nil { // Θ is positive definite, so only the stream can have failed
		return gram.Resident(product)
	}
	switch {
	case power == 1 && transposed:
		t.Trmm(backend.Lower, l, product.T())
	case power == 1:
		t.Trmm(backend.Upper, l.T(), product.T())
	case transposed:
		t.Trsm(backend.Upper, l.T(), product.T())
	default:
		t.Trsm(backend.Lower, l, product.T())
	}
	return gram.Resident(product)
}
