package solve

import (
	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
)

// sparseQR is choleskyQR by the entries of x. Q has zeros for a column that is empty.
func sparseQR(s *backend.Scope, x *gram.Sparse, free Free) (q basis, r backend.Matrix, accurate bool) {
	if free.Intercept {
		x = x.LessMedians()
	}
	z := sparseBeside(s, x, free)
	_, width := z.Dims()
	q = basis{n: x.N, width: width, samples: z.Transposed()}
	products := covariance.Grams(s, q.samples, covariance.Chain{})[0]
	if free.Intercept { // centre the other columns, by taking from each its part along the first
		centring, along := s.Identity(width), s.Clone(products.Col(0))
		s.Gemm(-1, along, along.T(), 1, products)
		s.Fill(products.Slice(0, 1, 0, 1), 1)
		s.CopyScaled(centring.Slice(0, 1, 1, width), -1, along.RowRange(1, width).T())
		q = q.times(s, centring)
	}
	empty := make([]float64, width)
	for j := range empty {
		if rows, _ := z.Column(j); len(rows) == 0 {
			empty[j] = 1
		}
	}
	s.AddScaled(products.Diagonal(), 1, s.FromVector(empty))
	q, r, accurate = fromProducts(s, q, products)
	if accurate {
		s.AddScaled(r.Diagonal(), -1, s.FromVector(empty))
	}
	return q, r, accurate
}

// sparseBeside returns the free columns and then those of x.
func sparseBeside(s *backend.Scope, x *gram.Sparse, free Free) *gram.Sparse {
	n, d := x.Dims()
	t := s.Temp()
	defer t.Release()
	columns := t.New(n, free.count())
	free.put(t, columns, rowSet{end: n}, n)
	z := gram.NewSparse(n, n*free.count()+len(x.Values))
	for j := range columns.Cols {
		for i, value := range t.Values(columns.Col(j)) {
			z.Append(i, value)
		}
		z.EndColumn()
	}
	for j := range d {
		rows, values := x.Column(j)
		for k, i := range rows {
			if values[k] != 0 {
				z.Append(int(i), values[k])
			}
		}
		z.EndColumn()
	}
	return z
}

// ofTransposed returns these rows of a matrix, given its transpose.
func (r rowSet) ofTransposed(s *backend.Scope, transposed gram.Source) backend.Matrix {
	width, _ := transposed.Dims()
	picked, t := s.New(r.count(), width), s.Temp()
	defer t.Release()
	if r.listed == nil {
		t.Copy(picked, transposed.Columns(t, r.first, r.end).T())
	}
	for position, row := range r.listed {
		t.Copy(picked.Row(position), transposed.Columns(t, row, row+1).T())
	}
	return picked
}
