package cuda

import (
	"math"
	"slices"
	"sync"
	"unsafe"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/cuda/internal/driver"
	"github.com/ridgeless/ridgeless/cuda/internal/kernels"
)

// stagingHalf is the most values in one copy: 4 MiB.
const stagingHalf = 1 << 19

// staging is the pinned memory through which all copies pass. The host fills one
// half while the GPU empties the other.
type staging struct {
	pinned        []float64
	half, used    int
	otherHalfFree driver.Event
}

// take returns room for size values, at most stagingHalf, that no queued copy uses.
func (st *staging) take(size int, queue driver.Stream) ([]float64, error) {
	if st.used+size > stagingHalf {
		if err := st.otherHalfFree.Synchronize(); err != nil {
			return nil, err
		}
		if err := queue.Record(st.otherHalfFree); err != nil {
			return nil, err
		}
		st.half, st.used = 1-st.half, 0
	}
	st.used += size
	return st.pinned[st.half*stagingHalf:][st.used-size : st.used], nil
}

// rewind is for when the queue is known to be empty.
func (st *staging) rewind() { st.used = 0 }

// eachPiece calls move with the pieces of some bytes that fit the staging memory, room
// there for each, and its place in a buffer where the bytes start at value number offset.
func (s *stream) eachPiece(bytes []byte, b backend.Buffer, offset int, move func(piece []byte, pinned []float64, at driver.Pointer) error) {
	for piece := range slices.Chunk(bytes, 8*stagingHalf) {
		place := backend.ColumnMajor(b, ceilDiv(len(piece), 8), 1)
		place.Offset = offset
		offset += place.Rows
		s.call(func() error {
			pinned, err := s.lane.staging.take(place.Rows, s.lane.main)
			if err != nil {
				return err
			}
			return move(piece, pinned, s.address(place))
		})
	}
}

func bytesOf(values []float64) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), 8*len(values))
}

// copyOnHost shares a large copy among the stream's threads, since one core moves less than the bus does.
func (s *stream) copyOnHost(dst, src []byte) {
	const leastShare = 512 << 10 // bytes that are worth waking a thread for
	size := min(len(dst), len(src))
	share := max(ceilDiv(size, s.threads), leastShare)
	var others sync.WaitGroup
	for first := share; first < size; first += share {
		others.Go(func() { copy(dst[first:], src[first:min(first+share, size)]) })
	}
	copy(dst, src[:min(share, size)])
	others.Wait()
}

func (s *stream) Upload(values []float64) backend.Buffer {
	return s.fill(s.Alloc(len(values)), bytesOf(values))
}

func (s *stream) fill(b backend.Buffer, bytes []byte) backend.Buffer {
	s.eachPiece(bytes, b, 0, func(piece []byte, pinned []float64, at driver.Pointer) error {
		s.copyOnHost(bytesOf(pinned), piece)
		return s.lane.main.Upload(at, pinned)
	})
	return b
}

func (s *stream) Widen(p backend.Packed, out backend.Matrix) {
	backend.MustShape("Widen", out, p.Rows, p.Cols)
	if !s.ready(out) {
		return
	}
	t := s.scratch()
	defer t.Release()
	stride := p.Size(p.Rows)
	words := t.New(ceilDiv(stride*p.Cols, 8), 1)
	s.fill(words.Buffer, p.Bytes[:stride*p.Cols])
	s.launch(kernels.WidenPacked, shapeFor(out.Rows, out.Cols, out), int(p.Kind), p.Bits, 8*stride, words, out)
}

// CopyByDriver copies one new matrix to another with the driver's own routine. A
// benchmark takes its rate for the bandwidth of the card.
func (s *stream) CopyByDriver(dst, src backend.Matrix) {
	backend.MustShape("CopyByDriver", dst, src.Rows, src.Cols)
	if s.ready(dst) {
		s.call(func() error { return s.lane.main.Copy(s.address(dst), s.address(src), dst.Rows*dst.Cols) })
	}
}

func (s *stream) Download(dst []float64, src backend.Buffer, offset int) error {
	if known := s.spectrum; known.of.Buffer == src && known.of.Offset == offset && len(known.values) == len(dst) && s.Err() == nil {
		copy(dst, known.values)
		return nil
	}
	s.eachPiece(bytesOf(dst), src, offset, func(piece []byte, pinned []float64, at driver.Pointer) error {
		if err := s.lane.main.Download(pinned, at); err != nil {
			return err
		}
		err := s.lane.wait()
		s.copyOnHost(piece, bytesOf(pinned))
		return err
	})
	err := s.Err()
	for i := 0; err != nil && i < len(dst); i++ {
		dst[i] = math.NaN()
	}
	return err
}
