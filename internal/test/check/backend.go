// Package check holds what the numerical tests share: a strict backend,
// seeded data, and dense references that use nothing but gonum.
package check

import (
	"context"
	"math"
	"sync/atomic"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/test/testbackend"
)

// Strict is the tests' backend with new memory filled with NaN. It fails the test
// if a stream is closed before all its buffers are freed.
type Strict struct {
	backend.Backend
	t     testbackend.T
	Waits atomic.Int64 // calls that would stall a GPU
	Peak  atomic.Int64 // the most values that one stream has held
}

// Backend returns a strict backend.
func Backend(t testbackend.T) *Strict { return &Strict{Backend: testbackend.Get(t), t: t} }

// Scope returns a scope on a strict backend, which lasts as long as the test.
func Scope(t testbackend.T) *backend.Scope { return testbackend.ScopeOn(t, Backend(t)) }

// Start implements [backend.Backend].
func (b *Strict) Start(ctx context.Context, threads int) backend.Stream {
	return &stream{Stream: b.Backend.Start(ctx, threads), owner: b, sizes: map[backend.Buffer]int{}}
}

type stream struct {
	backend.Stream
	owner *Strict
	sizes map[backend.Buffer]int
	held  int
}

func (s *stream) hold(buffer backend.Buffer, size int) backend.Buffer {
	s.sizes[buffer], s.held = size, s.held+size
	s.owner.Peak.Store(max(s.owner.Peak.Load(), int64(s.held)))
	return buffer
}

func (s *stream) Alloc(size int) backend.Buffer {
	all := backend.ColumnMajor(s.Stream.Alloc(size), size, 1)
	s.Map(backend.Constant, math.NaN(), all, 0, all, all)
	return s.hold(all.Buffer, size)
}

func (s *stream) Upload(values []float64) backend.Buffer {
	return s.hold(s.Stream.Upload(values), len(values))
}

func (s *stream) Free(buffer backend.Buffer) {
	s.held -= s.sizes[buffer]
	delete(s.sizes, buffer)
	s.Stream.Free(buffer)
}

func (s *stream) Close() error {
	if len(s.sizes) > 0 {
		s.owner.t.Errorf("%d buffers of %d values in all were never freed", len(s.sizes), s.held)
	}
	return s.Stream.Close()
}

func (s *stream) wait(err error) error {
	s.owner.Waits.Add(1)
	return err
}

func (s *stream) Download(dst []float64, src backend.Buffer, offset int) error {
	return s.wait(s.Stream.Download(dst, src, offset))
}

func (s *stream) Sync() error                         { return s.wait(s.Stream.Sync()) }
func (s *stream) Cholesky(a backend.Matrix) error     { return s.wait(s.Stream.Cholesky(a)) }
func (s *stream) Eigh(a, values backend.Matrix) error { return s.wait(s.Stream.Eigh(a, values)) }
func (s *stream) SVD(a, values backend.Matrix) error  { return s.wait(s.Stream.SVD(a, values)) }
