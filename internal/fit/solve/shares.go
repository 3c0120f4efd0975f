package solve

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
)

// shares are those of [stage.left], with a column for each penalty.
//
// Most eigenvalues of wide data lie close together, in the bulk. There the columns for all
// penalties are mixtures of a few shapes, to rounding, so a few products serve them all.
type shares struct {
	left        backend.Matrix
	bulk        int            // its first row; the number of rows if it is not used
	shapes, mix backend.Matrix // their product is those rows of left
	tiers       []tier
}

// A tier is the shapes [first, end), which are 0 after so many rows. The closer
// together the last eigenvalues lie, the fewer shapes they need.
type tier struct{ first, end, rows int }

func (st *stage) shares(s *backend.Scope, mus []float64) shares {
	left := st.left(s, mus...)
	sh := shares{left: left, bulk: left.Rows}
	if !bulkMayPay(left.Rows, st.along.Cols, len(mus)) || st.Rank() == 0 || slices.Min(mus) < 0 {
		return sh
	}
	// firstWithin returns the first row whose eigenvalue is within a factor of the least.
	firstWithin := func(spread float64) int {
		bound := spread * st.Values[st.Rank()-1]
		return st.design.free.count() + max(slices.IndexFunc(st.Values, func(value float64) bool { return value <= bound }), 1)
	}
	bulk := firstWithin(16) // a share there loses no more than this factor of its accuracy
	if bulk > left.Rows/2 {
		return sh
	}
	cuts := []int{firstWithin(4) - bulk, firstWithin(2) - bulk, firstWithin(1.4) - bulk}
	if shapes, mix, tiers := lowRank(s.ToGonum(left.RowRange(bulk, left.Rows)), cuts); tiers != nil {
		sh.bulk, sh.shapes, sh.mix, sh.tiers = bulk, s.FromGonum(shapes), s.FromGonum(mix), tiers
	}
	return sh
}

// bulkMayPay reports whether the products are costly enough, and those of all shapes small enough to keep.
func bulkMayPay(width, targets, penalties int) bool {
	return width >= 512 && penalties >= 24 && targets >= 16 && targets <= width/8
}

// lowRank returns thin factors of m that give each of its columns to rounding, or nil if it
// finds none. The rows after each of the ascending cuts use as few shapes as they can. It overwrites m.
func lowRank(m *mat.Dense, cuts []int) (shapes, mix *mat.Dense, tiers []tier) {
	rows, columns := m.Dims()
	sizes := make([]float64, columns)
	for j := range sizes {
		sizes[j] = floats.Max(mat.Col(nil, j, m))
	}
	for i := range rows {
		floats.Div(m.RawRowView(i), sizes)
	}
	shapes, mix = m, mat.DenseCopyOf(mat.NewDiagDense(columns, sizes))
	count := compress(shapes, mix, 0, columns)
	used := count
	for _, cut := range cuts {
		if fewer := compress(shapes, mix, cut, used); fewer < used {
			tiers, used = append(tiers, tier{fewer, used, cut}), fewer
		}
	}
	if used == 0 {
		return nil, nil, nil
	}
	return shapes.Slice(0, rows, 0, count).(*mat.Dense), mix.Slice(0, count, 0, columns).(*mat.Dense), append(tiers, tier{0, used, rows})
}

// compress turns the first count shapes, and their mix, so that the rows after a cut need only
// the leading ones. It returns how many those are, or 0 if it cannot tell.
func compress(shapes, mix *mat.Dense, cut, count int) int {
	const rounding = 1e-14
	var svd mat.SVD
	var turn mat.Dense
	rows, columns := shapes.Dims()
	if count == 0 || floats.HasNaN(shapes.RawMatrix().Data) || !svd.Factorize(shapes.Slice(cut, rows, 0, count), mat.SVDFullV) {
		return 0
	}
	svd.VTo(&turn)
	shapes, mix = shapes.Slice(0, rows, 0, count).(*mat.Dense), mix.Slice(0, count, 0, columns).(*mat.Dense)
	shapes.Mul(shapes, &turn)
	mix.Mul(turn.T(), mix)
	return svd.Rank(rounding)
}

// products returns a function that gives basis·diag(share)·along for the penalties
// [first, end), side by side. It takes up to atOnce of them.
func (sh shares) products(s *backend.Scope, basis, along backend.Matrix, atOnce int) func(t *backend.Scope, first, end int) backend.Matrix {
	targets, count := along.Cols, sh.shapes.Cols
	var ofShapes backend.Matrix
	if count > 0 {
		ofShapes = s.New(basis.Rows, count*targets)
	}
	t := s.Temp()
	for _, tier := range sh.tiers {
		for first := tier.first; first < tier.end; first += atOnce {
			end, last := min(first+atOnce, tier.end), sh.bulk+tier.rows
			scaled := timesEach(t, along.RowRange(sh.bulk, last), sh.shapes.Slice(0, tier.rows, first, end))
			t.Gemm(1, basis.ColRange(sh.bulk, last), scaled, 0, ofShapes.ColRange(first*targets, end*targets))
			t.Release()
		}
	}
	return func(t *backend.Scope, first, end int) backend.Matrix {
		out := t.Mul(basis.ColRange(0, sh.bulk), timesEach(t, along.RowRange(0, sh.bulk), sh.left.Slice(0, sh.bulk, first, end)))
		if count > 0 {
			t.Gemm(1, stacked(ofShapes, targets), sh.mix.ColRange(first, end), 1, stacked(out, targets))
		}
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
