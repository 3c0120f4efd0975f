package cpu

import (
	"context"
	"fmt"
	"math"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/cpu/internal/dense"
)

// A stream runs each operation before its call returns.
type stream struct {
	host    *host
	ctx     context.Context
	team    *dense.Team
	owned   []*buffer // from Alloc, and not yet freed
	unused  []buffer  // see newBuffer
	blocks  dense.LocalPool
	failure error
}

type buffer struct {
	values   []float64
	readOnly bool
	place    int // in the stream's list, if that owns it
}

func (s *stream) Device() backend.Device { return s.host.device }

// newBuffer takes them from Go's heap in batches, since a tiny trial needs dozens. It reuses
// none, so that a view of a freed buffer is always caught.
func (s *stream) newBuffer() *buffer {
	const batch = 12
	if len(s.unused) == 0 {
		s.unused = make([]buffer, batch)
	}
	b := &s.unused[0]
	s.unused = s.unused[1:]
	return b
}

func (s *stream) Alloc(size int) backend.Buffer {
	b := s.newBuffer()
	if s.Err() == nil {
		s.failure = s.host.reserve(size)
	}
	if s.failure == nil {
		b.values, b.place = s.blocks.Borrow(s.team, size), len(s.owned)
		s.owned = append(s.owned, b)
	}
	return b
}

func (s *stream) Upload(values []float64) backend.Buffer {
	return &buffer{values: values, readOnly: true}
}

// Widen is not tuned, since readers widen for the CPU as they read.
func (s *stream) Widen(p backend.Packed, out backend.Matrix) {
	backend.MustShape("Widen", out, p.Rows, p.Cols)
	if !s.ready(out) {
		return
	}
	to := output(out)
	for j := range p.Cols {
		for i := range p.Rows {
			to.Data[to.Offset+i*to.RowStride+j*to.ColStride] = p.At(i, j)
		}
	}
}

func (s *stream) Download(dst []float64, src backend.Buffer, offset int) error {
	if err := s.Err(); err != nil {
		for i := range dst {
			dst[i] = math.NaN()
		}
		return err
	}
	if len(dst) > 0 {
		copy(dst, src.(*buffer).values[offset:offset+len(dst)])
	}
	return nil
}

func (s *stream) Free(handle backend.Buffer) {
	b := handle.(*buffer)
	if last := len(s.owned) - 1; b.place <= last && s.owned[b.place] == b {
		s.owned[b.place], s.owned[last].place = s.owned[last], b.place
		s.owned = s.owned[:last]
		s.blocks.Put(s.team, b.values)
		s.host.allocated.Add(-8 * int64(len(b.values)))
	}
	b.values = nil
}

func (s *stream) Err() error {
	if s.failure == nil {
		s.failure = s.ctx.Err()
	}
	return s.failure
}

func (s *stream) Sync() error { return s.Err() }

func (s *stream) Close() error {
	s.team.Close()
	for len(s.owned) > 0 {
		s.Free(s.owned[0])
	}
	s.blocks.Drain(s.team)
	s.host.pool.Rest()
	return s.Err()
}

// ready reports whether there is work to do on the output out.
func (s *stream) ready(out backend.Matrix) bool { return s.Err() == nil && !out.Empty() }

// outcome returns the error of an operation that waits. A cancellation outranks
// it, because it leaves the operation's matrices undefined.
func (s *stream) outcome(err error) error {
	if failure := s.Err(); failure != nil {
		return failure
	}
	return err
}

// input returns the host's view of m.
func input(m backend.Matrix) dense.Matrix {
	return dense.Matrix{Data: valuesOf(&m, false), Offset: m.Offset, Rows: m.Rows, Cols: m.Cols, RowStride: m.RowStride, ColStride: m.ColStride}
}

// output is input for a matrix that will be written.
func output(m backend.Matrix) dense.Matrix {
	return dense.Matrix{Data: valuesOf(&m, true), Offset: m.Offset, Rows: m.Rows, Cols: m.Cols, RowStride: m.RowStride, ColStride: m.ColStride}
}

// valuesOf returns those of a view's buffer. It checks the bounds, which assembly does not.
func valuesOf(m *backend.Matrix, toWrite bool) []float64 {
	if m.Rows == 0 || m.Cols == 0 {
		return nil
	}
	b := m.Buffer.(*buffer)
	if toWrite && b.readOnly {
		panic("cpu: an uploaded buffer is for reading only")
	}
	down, across := (m.Rows-1)*m.RowStride, (m.Cols-1)*m.ColStride
	if m.Offset+min(down, 0)+min(across, 0) < 0 || m.Offset+max(down, 0)+max(across, 0) >= len(b.values) {
		panic(fmt.Sprintf("cpu: a %v view lies outside its buffer of %d values, or the buffer was freed", *m, len(b.values)))
	}
	return b.values
}

// mustBeRegular refuses the views that other backends cannot take.
func mustBeRegular(operation string, matrices ...backend.Matrix) {
	for _, m := range matrices {
		if !m.Empty() && !m.Regular() {
			panic(fmt.Sprintf("cpu: %s got a %v view with strides %d and %d, which is not regular", operation, m, m.RowStride, m.ColStride))
		}
	}
}
