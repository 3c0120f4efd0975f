package solve

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
)

// doubt is the 1 − leverage below which that difference has lost too many digits.
const doubt = 1e-4

// An eigenbasis diagonalises the blocks P_gg of a batch. It is on the host, and its vectors
// are the columns of a block-diagonal matrix. NaN marks a failure.
type eigenbasis struct{ vectors, values []float64 }

// findDoubtful notes the batches of folds in which a combination of rows has a leverage
// near 1, and finds the eigenbases of the small ones. It waits twice at most.
func (st *stage) findDoubtful(s *backend.Scope, batches []batch) {
	if st.exact || batches[0].folds == nil {
		return
	}
	all, t := s.Temp(), s.Temp()
	defer all.Release()
	traces := all.New(len(batches), 1)
	for k, b := range batches {
		rows := st.basis.rows(t, b.rows)
		if b.isLarge(rows.Cols) {
			rows = rows.T() // which has the same singular values
		}
		block := unfitted(t, rows, b.mask(t))
		t.AddConstant(block.Diagonal(), -doubt)
		t.CholeskyOrNaN(block)
		t.Reduce(backend.Sum, block.Diagonal(), block.Diagonal(), traces.Row(k))
		t.Release()
	}
	var small []batch
	for k, trace := range all.Values(traces) {
		st.doubtful = append(st.doubtful, math.IsNaN(trace))
		if order, _ := batches[k].blockSizes(st.along.Rows); st.doubtful[k] && order <= packRows {
			small = append(small, batches[k])
		}
	}
	st.diagonalizeOnHost(all, small)
}

// blockSizes returns the order of a batch's P_gg beside a basis of some width, and those of its blocks.
func (b batch) blockSizes(width int) (order int, sizes []int) {
	if b.isLarge(width) {
		return width, []int{width}
	}
	for _, fold := range b.folds {
		sizes = append(sizes, len(fold))
	}
	return b.rows.count(), sizes
}

// thinned returns the QR factorisation of a large fold's rows of the basis.
func thinned(s *backend.Scope, rows backend.Matrix) (q, r backend.Matrix) {
	q, r = s.Clone(rows), s.New(rows.Cols, rows.Cols)
	s.QR(q, r, true)
	return q, r
}

// unfitted returns I − b·bᵀ, with zeros where a mask that is not empty has them.
func unfitted(s *backend.Scope, b, mask backend.Matrix) backend.Matrix {
	block := s.Identity(b.Rows)
	s.Syrk(-1, b, b, 1, block)
	s.Mirror(block)
	if !mask.Empty() {
		s.MultiplyBy(block, mask)
	}
	return block
}

// diagonalizeOnHost sets the eigenbases of some small batches. A GPU would take a wait,
// and a millisecond, for each fold.
func (st *stage) diagonalizeOnHost(s *backend.Scope, batches []batch) {
	const room = packRows * packRows
	blocks, t := s.Zeros(packRows, packRows*len(batches)), s.Temp()
	for k, b := range batches {
		rows := st.basis.rows(t, b.rows)
		if b.isLarge(rows.Cols) {
			_, rows = thinned(t, rows)
		}
		t.Copy(blocks.Slice(0, rows.Rows, k*packRows, k*packRows+rows.Rows), unfitted(t, rows, backend.Matrix{}))
		t.Release()
	}
	values := s.Values(blocks)
	st.eigenbases = map[int]eigenbasis{}
	for k, b := range batches {
		order, sizes := b.blockSizes(st.along.Rows)
		st.eigenbases[b.index] = eigenbasisOf(mat.NewSymDense(packRows, values[k*room:][:room]), order, sizes)
	}
}

// eigenbasisOf diagonalises the leading blocks on the diagonal of a matrix.
func eigenbasisOf(m *mat.SymDense, order int, sizes []int) eigenbasis {
	byColumns, values := mat.NewDense(order, order, nil), make([]float64, order)
	first := 0
	for _, size := range sizes {
		end := first + size
		var eigen mat.EigenSym
		if block := m.SliceSym(first, end); !math.IsNaN(mat.Sum(block)) && eigen.Factorize(block, true) {
			eigen.Values(values[first:end])
			byColumns.Slice(first, end, first, end).(*mat.Dense).Copy(eigen.RawQ().T())
		} else {
			values[first] = math.NaN()
		}
		first = end
	}
	return eigenbasis{byColumns.RawMatrix().Data, values}
}

// eigenbasis returns that of a doubtful batch, whose P_gg is I − rows·rowsᵀ.
func (st *stage) eigenbasis(s *backend.Scope, b batch, rows backend.Matrix) eigenbasis {
	if small, ok := st.eigenbases[b.index]; ok {
		return small
	}
	t := s.Temp()
	defer t.Release()
	vectors, values := unfitted(t, rows, backend.Matrix{}), t.New(rows.Rows, 1) // of a single fold
	if t.Eigh(vectors, values) != nil {
		t.Fill(values, math.NaN())
	}
	return eigenbasis{values: t.Values(values), vectors: t.Values(vectors)}
}
