package solve

import (
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
)

// shares are those of [stage.left], with a column for each penalty.
//
// Most eigenvalues of wide data lie close together, in the bulk. Within an octave of it, the columns
// for all penalties are mixtures of a few shapes, to rounding, so a few products serve them all.
type shares struct {
	left    backend.Matrix
	bulk    int      // its first row; the number of rows if it is not used
	octaves []octave // which cover it
}

// An octave is the rows of the shares from first on whose eigenvalues are within a factor of 2.
type octave struct {
	first       int
	shapes, mix backend.Matrix // their product is those rows
}

func (st *stage) shares(s *backend.Scope, mus []float64) shares {
	left := st.left(s, mus...)
	sh := shares{left: left, bulk: left.Rows}
	if !bulkMayPay(left.Rows, st.along.Cols, len(mus)) || slices.Min(mus) < 0 {
		return sh
	}
	free, values := st.design.free.count(), sync.OnceValue(func() *mat.Dense { return s.ToGonum(left) })
	for first, end := 0, 0; first < st.Rank(); first = end {
		end = max(countAbove(st.Values, st.Values[first]/2), first+1)
		if sh.octaves == nil && end-first < 2*len(mus) { // the bulk starts with an octave that repays its mixing
			continue
		}
		shapes, mix := lowRank(values().Slice(free+first, free+end, 0, len(mus)))
		if shapes == nil {
			return shares{left: left, bulk: left.Rows}
		}
		sh.bulk = min(sh.bulk, free+first)
		sh.octaves = append(sh.octaves, octave{free + first, s.FromGonum(shapes), s.FromGonum(mix)})
	}
	return sh
}

// bulkMayPay reports whether the products are costly enough, and those of all penalties small enough to keep.
func bulkMayPay(width, targets, penalties int) bool {
	return width >= 512 && penalties >= 24 && targets >= 16 && targets*penalties <= 4*width
}

// lowRank returns thin factors of a positive m that give each of its columns to rounding, or nil if it finds none.
func lowRank(m mat.Matrix) (shapes, mix *mat.Dense) {
	const rounding = 1e-14
	scaled := mat.DenseCopyOf(m)
	rows, columns := scaled.Dims()
	sizes := slices.Clone(scaled.RawRowView(0))
	for i := range rows {
		floats.Div(scaled.RawRowView(i), sizes)
	}
	var svd mat.SVD
	if floats.HasNaN(scaled.RawMatrix().Data) || !svd.Factorize(scaled, mat.SVDThinV) {
		return nil, nil
	}
	var vectors mat.Dense
	svd.VTo(&vectors)
	leading := vectors.Slice(0, columns, 0, svd.Rank(rounding))
	shapes, mix = new(mat.Dense), new(mat.Dense)
	shapes.Mul(scaled, leading)
	mix.Mul(leading.T(), mat.NewDiagDense(columns, sizes))
	return shapes, mix
}

// products returns a function that gives basis·diag(share)·along for the penalties
// [first, end), side by side. It must be asked for each penalty at most once.
func (sh shares) products(s *backend.Scope, basis, along backend.Matrix) func(t *backend.Scope, first, end int) backend.Matrix {
	targets, t := along.Cols, s.Temp()
	var ofBulk backend.Matrix
	if sh.octaves != nil {
		ofBulk = s.Zeros(basis.Rows, sh.left.Cols*targets)
	}
	for _, o := range sh.octaves {
		end := o.first + o.shapes.Rows
		ofShapes := t.Mul(basis.ColRange(o.first, end), timesEach(t, along.RowRange(o.first, end), o.shapes))
		t.Gemm(1, stacked(ofShapes, targets), o.mix, 1, stacked(ofBulk, targets))
		t.Release()
	}
	return func(t *backend.Scope, first, end int) backend.Matrix {
		head, scaled := basis.ColRange(0, sh.bulk), timesEach(t, along.RowRange(0, sh.bulk), sh.left.Slice(0, sh.bulk, first, end))
		if sh.octaves == nil {
			return t.Mul(head, scaled)
		}
		out := ofBulk.ColRange(first*targets, end*targets)
		t.Gemm(1, head, scaled, 1, out)
		return out
	}
}

// stacked views each run of so many columns of a new matrix as one column.
func stacked(m backend.Matrix, run int) backend.Matrix {
	m.Rows, m.Cols, m.ColStride = m.Rows*run, m.Cols/run, m.ColStride*run
	return m
}

// timesEach returns, side by side, m with its rows multiplied by each column of factors.
func timesEach(s *backend.Scope, m, factors backend.Matrix) backend.Matrix {
	if m.Cols == 1 {
		return s.Hadamard(factors, m)
	}
	out := s.New(m.Rows, m.Cols*factors.Cols)
	for j := range factors.Cols {
		s.Map(backend.Product, 1, m, 0, factors.Col(j).Broadcast(m.Rows, m.Cols), out.ColRange(j*m.Cols, (j+1)*m.Cols))
	}
	return out
}
