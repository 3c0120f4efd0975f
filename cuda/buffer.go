package cuda

import (
	"fmt"
	"math"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/cuda/internal/driver"
	"github.com/ridgeless/ridgeless/cuda/internal/toolkit"
)

type buffer struct {
	block   *block // nil if empty, freed, or made after a failure
	size    int
	charged int64 // bytes counted against the memory limit
	used    bool  // whether any work on it has been queued
}

func (s *stream) Alloc(size int) backend.Buffer {
	const beyondAnyCard = 1 << 56 // keeps sums from overflowing
	bytes := 8 * min(int64(size), beyondAnyCard)
	if s.Err() == nil {
		s.fail(s.gpu.pool.charge(bytes))
	}
	if s.failure != nil {
		return new(buffer)
	}
	b := s.allocate(size)
	b.charged = bytes
	return b
}

func (s *stream) allocate(size int) *buffer {
	b := &buffer{size: size}
	s.owned[b] = struct{}{}
	if size == 0 || s.Err() != nil {
		return b
	}
	from := shelf{s.lane, blockSize(8 * int64(size))}
	b.block = s.gpu.pool.reuse(from, math.MaxInt)
	if b.block == nil {
		s.call(func() (err error) {
			b.block, err = s.gpu.pool.grow(from)
			return err
		})
	}
	return b
}

func (s *stream) Free(handle backend.Buffer) {
	b := handle.(*buffer)
	if _, ok := s.owned[b]; !ok {
		return
	}
	delete(s.owned, b)
	_ = s.gpu.pool.charge(-b.charged) // giving back cannot fail
	if b.block != nil {
		s.gpu.pool.put(b.block)
		b.block = nil
	}
}

// scratch returns a scope for what an operation needs on the side. It is planned
// for by [gpu.Scratch], and not counted: an operation must not fail where there is room.
func (s *stream) scratch() *backend.Scope { return backend.NewScope(uncounted{s}) }

type uncounted struct{ *stream }

func (u uncounted) Alloc(size int) backend.Buffer { return u.allocate(size) }
func (u uncounted) Upload(values []float64) backend.Buffer {
	return u.fill(u.allocate(len(values)), bytesOf(values))
}

// address returns where m's first entry lies, for work about to be queued. It
// checks the bounds, since a stray kernel would end the whole process's use of the GPU.
func (s *stream) address(m backend.Matrix) driver.Pointer {
	if m.Empty() {
		return 0
	}
	b := m.Buffer.(*buffer)
	if b.block == nil || b.block.lane != s.lane {
		panic("cuda: the buffer was freed, or belongs to another stream")
	}
	down, across := (m.Rows-1)*m.RowStride, (m.Cols-1)*m.ColStride
	if m.Offset+min(down, 0)+min(across, 0) < 0 || m.Offset+max(down, 0)+max(across, 0) >= b.size {
		panic(fmt.Sprintf("cuda: a %v view lies outside its buffer of %d values", m, b.size))
	}
	b.used, b.block.lastUse = true, s.lane.epoch
	return b.block.address + driver.Pointer(8*m.Offset)
}

// operand describes a regular view that is not empty to cuBLAS or cuSOLVER.
func (s *stream) operand(m backend.Matrix) toolkit.Matrix {
	if !m.IsColumnMajor() {
		if !m.Regular() {
			panic(fmt.Sprintf("cuda: a %v view with strides %d and %d is not regular", m, m.RowStride, m.ColStride))
		}
		return s.operand(m.T()).T()
	}
	return toolkit.Matrix{Address: s.address(m), Rows: m.Rows, Cols: m.Cols, Stride: m.ColStride}
}
