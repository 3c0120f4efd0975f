package cuda

import (
	"fmt"
	"math"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/cuda/internal/kernels"
)

// The backend's own element-wise functions. To scale by a power of two is exact.
const (
	unlessFailed    backend.Op = -4 // a, or NaN where b holds an info of cuSOLVER's that is not 0
	normalizeFinite backend.Op = -3 // normalize, or 0 where b is not finite
	normalize       backend.Op = -2 // a, divided by the power of two at or below |b|
	restore         backend.Op = -1 // a, multiplied by that power
)

func (s *stream) Map(op backend.Op, alpha float64, a backend.Matrix, beta float64, b, out backend.Matrix) {
	if op > backend.Sigmoid {
		panic("cuda: unknown Op")
	}
	if op >= backend.Constant {
		b = a
	}
	backend.MustShape("Map", a, out.Rows, out.Cols)
	backend.MustShape("Map", b, out.Rows, out.Cols)
	if s.ready(out) {
		s.launch(kernels.MapEntries, shapeFor(out.Rows, out.Cols, out, a, b), int(op), alpha, a, beta, b, out)
	}
}

// serialLength is the most entries that one thread takes in turn, in a reduction
// or a short scan.
const serialLength = 64

// Reduce folds the columns in stages. Their number and order depend on the
// number of rows alone, so the sums are the same on every card.
func (s *stream) Reduce(op backend.Reduction, a, b, out backend.Matrix) {
	if op != backend.Dot {
		b = a
	}
	backend.MustShape("Reduce", b, a.Rows, a.Cols)
	backend.MustShape("Reduce", out, 1, a.Cols)
	if !s.ready(out) {
		return
	}
	t := s.scratch()
	defer t.Release()
	for a.Rows > serialLength {
		rows := max(ceilDiv(a.Rows, serialLength), squareRoot(a.Rows))
		partial := t.New(a.Cols, rows).T() // so that the last stage reads along memory
		if rows > serialLength && !liesAcross(a) {
			partial = backend.ColumnMajor(partial.Buffer, rows, a.Cols)
		}
		s.fold(op, a, b, partial)
		a, b = partial, partial
		if op == backend.Dot {
			op = backend.Sum
		}
	}
	s.fold(op, a, b, out)
}

func (s *stream) fold(op backend.Reduction, a, b, out backend.Matrix) {
	s.launch(kernels.ReduceColumns, shapeFor(out.Rows, out.Cols, a, b), int(op), a.Rows, a, b, out)
}

func squareRoot(n int) int { return int(math.Ceil(math.Sqrt(float64(n)))) }

func (s *stream) Gather(a backend.Matrix, columns []int, out backend.Matrix) {
	backend.MustShape("Gather", out, a.Rows, len(columns))
	indices := make([]float64, len(columns))
	for k, j := range columns {
		if j < 0 || j >= a.Cols {
			panic(fmt.Sprintf("cuda: Gather of column %d of a %v matrix", j, a))
		}
		indices[k] = float64(j)
	}
	if s.ready(out) {
		t := s.scratch()
		defer t.Release()
		s.launch(kernels.GatherColumns, shapeFor(out.Rows, out.Cols, out, a), a, t.FromVector(indices).T(), out)
	}
}

// Scan cuts long rows into runs, because a thread for each row would leave most
// of the card idle, and each thread waiting on memory a thousand times over.
func (s *stream) Scan(rho float64, a backend.Matrix) {
	if !s.ready(a) {
		return
	}
	span := squareRoot(a.Cols)
	decay := math.Pow(rho, float64(span))
	if a.Cols <= serialLength || math.IsInf(decay, 0) {
		span = a.Cols
	}
	runs := ceilDiv(a.Cols, span)
	t := s.scratch()
	defer t.Release()
	ends := t.New(a.Rows, runs-1)
	if runs > 1 {
		s.launch(kernels.ScanEnds, shape{rows: a.Rows, cols: runs - 1}, span, rho, a, ends)
	}
	s.launch(kernels.ScanRuns, shape{rows: a.Rows, cols: runs}, span, a.Cols, rho, decay, ends, a)
}

func (s *stream) Mirror(a backend.Matrix) {
	backend.MustShape("Mirror", a, a.Rows, a.Rows)
	if s.ready(a) {
		s.launch(kernels.FillUpper, shapeFor(a.Rows, a.Cols, a, a.T()), true, a)
	}
}

func (s *stream) ClearUpper(a backend.Matrix) {
	if s.ready(a) {
		s.launch(kernels.FillUpper, shapeFor(a.Rows, a.Cols, a), false, a)
	}
}
