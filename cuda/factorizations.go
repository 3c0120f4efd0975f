package cuda

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/cuda/internal/driver"
	"github.com/ridgeless/ridgeless/cuda/internal/toolkit"
	"github.com/ridgeless/ridgeless/internal/util/finite"
)

// A report is what a routine leaves on the device for the host to judge, laid out
// for a single copy: cuSOLVER's info, the largest entry of the input, and a value for each column.
type report struct{ whole, info, largest, values backend.Matrix }

func newReport(t *backend.Scope, n int) report {
	const head = 32 // keeps the values aligned as an allocation of their own would be
	whole := t.New(head+n, 1)
	return report{whole, whole.Row(0), whole.Row(1), whole.RowRange(head, head+n)}
}

// read waits for the stream.
func (r report) read(t *backend.Scope) (info int, largest float64, values []float64) {
	whole := t.Values(r.whole)
	return int(int32(math.Float64bits(whole[r.info.Offset]))), whole[r.largest.Offset], whole[r.values.Offset:]
}

// solve calls a routine of cuSOLVER on a.
func (s *stream) solve(operation string, a backend.Matrix, routine func(toolkit.Solver, toolkit.Workspace) error) {
	t := s.scratch()
	defer t.Release()
	s.call(func() error {
		err := routine(s.lane.solver, func(deviceBytes, hostBytes int) (driver.Pointer, []byte, error) {
			device, host := t.New(deviceBytes/8+1, 1), make([]byte, hostBytes)
			if s.failure != nil {
				return 0, nil, s.failure
			}
			if hostBytes > 0 {
				s.lane.hostWorkspaces = append(s.lane.hostWorkspaces, host)
			}
			return s.address(device), host, nil
		})
		if errors.Is(err, toolkit.ErrTooLarge) {
			return s.tooLarge(operation, a.Rows, a.Cols)
		}
		return err
	})
}

func (s *stream) tooLarge(operation string, rows, cols int) error {
	return fmt.Errorf("%s: %s of a %d × %d matrix is %w, though not for the CPU backend", s.gpu.device.ID, operation, rows, cols, toolkit.ErrTooLarge)
}

// Cholesky trusts the factor's diagonal over info, which has been seen to be 0 on NaN.
func (s *stream) Cholesky(a backend.Matrix) error {
	backend.MustShape("Cholesky", a, a.Rows, a.Rows)
	if !s.ready(a) {
		return s.Err()
	}
	t := s.scratch()
	defer t.Release()
	r := s.factor(t, a)
	t.Copy(r.values, a.Diagonal())
	info, _, diagonal := r.read(t)
	if err := s.Err(); err != nil {
		return err
	}
	for pivot, value := range diagonal {
		if !(value > 0) || pivot == info-1 {
			return &backend.NotPositiveDefiniteError{Pivot: pivot}
		}
	}
	return nil
}

// CholeskyOrNaN needs only info, since a NaN that it does not report is on the diagonal already.
func (s *stream) CholeskyOrNaN(a backend.Matrix) {
	backend.MustShape("CholeskyOrNaN", a, a.Rows, a.Rows)
	if !s.ready(a) {
		return
	}
	t := s.scratch()
	defer t.Release()
	info, diagonal := s.factor(t, a).info, a.Diagonal()
	s.Map(unlessFailed, 0, diagonal, 0, info.Broadcast(a.Rows, 1), diagonal)
}

// factor queues the Cholesky factorisation of a, and returns the report that will hold its info.
func (s *stream) factor(t *backend.Scope, a backend.Matrix) report {
	l, r := a, newReport(t, a.Rows)
	if !a.IsColumnMajor() {
		l = t.Clone(a)
	}
	s.solve("Cholesky", a, func(h toolkit.Solver, workspace toolkit.Workspace) error {
		return h.Cholesky(s.operand(l), s.address(r.info), workspace)
	})
	if l != a {
		t.Copy(a, l)
	}
	return r
}

// CholeskyInverse forms W = L⁻¹ and then Wᵀ·W with cuBLAS, since cuSOLVER's potri
// has no 64-bit form. Working in a few wide blocks skips most of W's zeros.
func (s *stream) CholeskyInverse(l backend.Matrix) {
	backend.MustShape("CholeskyInverse", l, l.Rows, l.Rows)
	if !s.ready(l) {
		return
	}
	t := s.scratch()
	defer t.Release()
	n := l.Rows
	w, width := t.Identity(n), max(1024, ceilDiv(n, 8*256)*256)
	for j := 0; j < n; j += width {
		s.Trsm(backend.Lower, l.Slice(j, n, j, n), w.Slice(j, n, j, min(j+width, n)))
	}
	beta := 0.0
	for i := (n - 1) / width * width; i >= 0; i -= width {
		end := min(i+width, n)
		rows := w.Slice(i, end, 0, end).T()
		s.Syrk(1, rows, rows, beta, l.Slice(0, end, 0, end))
		beta = 1
	}
	s.Mirror(l)
}

func (s *stream) Eigh(a, values backend.Matrix) error {
	backend.MustShape("Eigh", a, a.Rows, a.Rows)
	s.Mirror(a)
	return s.decompose("Eigh", a, values, 1, func(_ *backend.Scope, a backend.Matrix, r report) backend.Matrix {
		s.solve("Eigh", a, func(h toolkit.Solver, workspace toolkit.Workspace) error {
			return h.Eigh(s.operand(a), s.address(r.values), s.address(r.info), workspace)
		})
		return a
	})
}

func (s *stream) SVD(a, values backend.Matrix) error {
	return s.decompose("SVD", a, values, -1, func(t *backend.Scope, a backend.Matrix, r report) backend.Matrix {
		u := t.New(a.Rows, a.Rows)
		s.solve("SVD", a, func(h toolkit.Solver, workspace toolkit.Workspace) error {
			return h.SVD(s.operand(a), s.operand(u), s.address(r.values), s.address(r.info), workspace)
		})
		return u
	})
}

// decompose gives run a packed copy of a with entries near 1, from which it returns
// the vectors. cuSOLVER says nothing of overflow or NaN, so it gets zeros in their place.
// The values must come out ascending if order is 1, and descending if it is -1.
func (s *stream) decompose(operation string, a, values backend.Matrix, order int, run func(*backend.Scope, backend.Matrix, report) backend.Matrix) error {
	backend.MustShape(operation, a, a.Rows, a.Rows)
	backend.MustShape(operation, values, a.Rows, 1)
	if !s.ready(a) {
		return s.Err()
	}
	t := s.scratch()
	defer t.Release()
	r, ofColumns := newReport(t, a.Rows), t.Columns(backend.AbsMax, a, a).T()
	s.Reduce(backend.AbsMax, ofColumns, ofColumns, r.largest)
	t.Copy(a, run(t, t.Combine(normalizeFinite, 0, a, 0, r.largest), r))
	s.Map(restore, 0, r.values, 0, r.largest.Broadcast(a.Rows, 1), r.values)
	s.Map(backend.Linear, 1, r.values, 0, r.values, values)
	info, largest, found := r.read(t)
	sorted := slices.IsSortedFunc(found, func(x, y float64) int { return order * cmp.Compare(x, y) })
	if info != 0 || !sorted || finite.Not(largest) || floats.HasNaN(found) {
		return cmp.Or(s.Err(), backend.ErrNoConvergence)
	}
	if values.RowStride == 1 {
		s.spectrum = hostCopy{values, found}
	}
	return s.Err()
}

// QR first scales each column by a power of two. That changes no digit of Q or R,
// and keeps the squares in cuSOLVER's norms in range.
func (s *stream) QR(a, r backend.Matrix, wantQ bool) {
	m, n := a.Rows, a.Cols
	backend.MustShape("QR", a, max(m, n), n)
	backend.MustShape("QR", r, n, n)
	if !s.ready(r) {
		return
	}
	t := s.scratch()
	defer t.Release()
	q, largest := a, t.Columns(backend.AbsMax, a, a)
	if !a.IsColumnMajor() {
		q = t.New(m, n)
	}
	s.Map(normalize, 0, a, 0, largest.Broadcast(m, n), q)
	tau := newReport(t, n) // info only names a wrong argument, as the status does
	s.solve("QR", a, func(h toolkit.Solver, workspace toolkit.Workspace) error {
		return h.QR(s.operand(q), s.address(tau.values), s.address(tau.info), workspace)
	})
	s.Map(restore, 0, q.RowRange(0, n), 0, largest.Broadcast(n, n), r)
	s.ClearUpper(r.T())
	if wantQ {
		s.solve("Q", a, func(h toolkit.Solver, workspace toolkit.Workspace) error {
			return h.FormQ(s.operand(q), s.address(tau.values), s.address(tau.info), workspace)
		})
		if q != a {
			t.Copy(a, q)
		}
	}
	s.pace(4*entries(a)*float64(n), 0)
}
