package solve

import (
	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
)

// A rowSet is the rows [first, end), or those listed.
type rowSet struct {
	first, end int
	listed     []int
}

func (r rowSet) count() int { return r.end - r.first + len(r.listed) }

// row returns the row at a position in the set.
func (r rowSet) row(position int) int {
	if r.listed != nil {
		return r.listed[position]
	}
	return r.first + position
}

// of returns these rows of m, for reading only.
func (r rowSet) of(s *backend.Scope, m backend.Matrix) backend.Matrix {
	if r.listed == nil {
		return m.RowRange(r.first, r.end)
	}
	return s.PickRows(m, r.listed)
}

// blockRows returns how many rows of so many columns are worked on at a time.
func blockRows(columns int) int { return max(1<<20/max(columns, 1), 1024) }

// blocks divides n rows of so many columns evenly, so that each block can reuse the memory of the last.
func blocks(n, columns int) (sets []rowSet) {
	count := (n-1)/blockRows(columns) + 1
	for first, step := 0, (n-1)/count+1; first < n; first += step {
		sets = append(sets, rowSet{first: first, end: min(first+step, n)})
	}
	return sets
}

// A basis is orthonormal columns on the samples. It is kept as a product Z·M and
// formed a block of rows at a time, so that tall data needs no second copy.
type basis struct {
	n, width int // the shape of Z
	z        func(s *backend.Scope, rows rowSet) backend.Matrix
	m        *backend.Matrix // nil for the identity

	// A sparse Z has these in place of z.
	samples    *gram.Sparse // Zᵀ
	transposed gram.Source  // Bᵀ
}

func explicitBasis(q backend.Matrix) basis {
	return basis{n: q.Rows, width: q.Cols, z: func(s *backend.Scope, rows rowSet) backend.Matrix { return rows.of(s, q) }}
}

// times returns the basis B·m.
func (b basis) times(s *backend.Scope, m backend.Matrix) basis {
	if b.m != nil {
		m = s.Mul(*b.m, m)
	}
	b.m = &m
	if b.samples != nil {
		b.transposed = gram.Left(m.T(), b.samples)
	}
	return b
}

// rows returns some rows of B, for reading only.
func (b basis) rows(s *backend.Scope, rows rowSet) backend.Matrix {
	if b.samples != nil {
		return rows.ofTransposed(s, b.transposed)
	}
	if b.m == nil {
		return b.z(s, rows)
	}
	return s.Mul(b.z(s, rows), *b.m)
}

func (b basis) eachBlock(s *backend.Scope, visit func(t *backend.Scope, rows rowSet, z backend.Matrix)) {
	t := s.Temp()
	for _, rows := range blocks(b.n, b.width) {
		visit(t, rows, b.z(t, rows))
		t.Release()
	}
}

// coordinates returns Bᵀ·y.
func (b basis) coordinates(s *backend.Scope, y backend.Matrix) backend.Matrix {
	if b.samples != nil {
		return s.Mul(b.m.T(), gram.Product(s, b.samples, gram.Resident(y.T())))
	}
	sums, earlier := s.New(b.width, y.Cols), 0.0
	b.eachBlock(s, func(t *backend.Scope, rows rowSet, z backend.Matrix) {
		t.Gemm(1, z.T(), rows.of(t, y), earlier, sums)
		earlier = 1
	})
	if b.m == nil {
		return sums
	}
	return s.Mul(b.m.T(), sums)
}

// combination returns B·v.
func (b basis) combination(s *backend.Scope, v backend.Matrix) backend.Matrix {
	if b.m != nil {
		v = s.Mul(*b.m, v)
	}
	if b.samples != nil {
		return rowSet{end: b.n}.ofTransposed(s, gram.Left(v.T(), b.samples))
	}
	out := s.New(b.n, v.Cols)
	b.eachBlock(s, func(t *backend.Scope, rows rowSet, z backend.Matrix) { t.Gemm(1, z, v, 0, rows.of(t, out)) })
	return out
}

// basis returns the free columns and then the eigenvectors, on the samples.
func (sp *Spectrum) basis(s *backend.Scope) basis {
	d := sp.design
	free, count := d.free.count(), d.free.count()+sp.Rank()
	if d.tall != nil {
		m := s.Zeros(free+d.Rows(), count)
		s.Fill(m.Slice(0, free, 0, free).Diagonal(), 1)
		s.Copy(m.Slice(free, m.Rows, free, count), sp.U)
		return d.tall.q.times(s, m)
	}
	if free == 0 {
		return explicitBasis(sp.U)
	}
	t := s.Temp()
	defer t.Release()
	q := s.New(d.samples, count)
	d.free.put(t, q.ColRange(0, free), rowSet{end: d.samples}, d.samples)
	// Lifting blocks of eigenvectors, the rows of Uᵀ, spares a second n × n matrix.
	for _, some := range blocks(sp.Rank(), d.samples) {
		t.Copy(q.ColRange(free+some.first, free+some.end), d.Lift(t, sp.U.ColRange(some.first, some.end)))
		t.Release()
	}
	return explicitBasis(q)
}
