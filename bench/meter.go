package bench

import (
	"context"
	"sync"
	"time"

	"github.com/ridgeless/ridgeless/backend"
)

// Traffic is what passes between the host and a device in one run. On the CPU it
// costs next to nothing.
type Traffic struct {
	Uploaded   int64 `json:"uploaded"`   // bytes
	Downloaded int64 `json:"downloaded"` // bytes
	Waits      int   `json:"waits"`      // times that the host waits for the device
}

// A meter is a stream that counts its traffic.
type meter struct {
	backend.Stream
	Traffic
	since time.Time
}

// start begins the clock and the count anew, once earlier work has finished.
func (m *meter) start() {
	_ = m.Stream.Sync() // the failure sticks
	m.Traffic, m.since = Traffic{}, time.Now()
}

func (m *meter) Upload(values []float64) backend.Buffer {
	m.Uploaded += 8 * int64(len(values))
	return m.Stream.Upload(values)
}

func (m *meter) Widen(p backend.Packed, out backend.Matrix) {
	m.Uploaded += int64(len(p.Bytes))
	m.Stream.Widen(p, out)
}

func (m *meter) Download(dst []float64, src backend.Buffer, offset int) error {
	m.Downloaded += 8 * int64(len(dst))
	return m.waited(m.Stream.Download(dst, src, offset))
}

func (m *meter) Sync() error                         { return m.waited(m.Stream.Sync()) }
func (m *meter) Cholesky(a backend.Matrix) error     { return m.waited(m.Stream.Cholesky(a)) }
func (m *meter) Eigh(a, values backend.Matrix) error { return m.waited(m.Stream.Eigh(a, values)) }
func (m *meter) SVD(a, values backend.Matrix) error  { return m.waited(m.Stream.SVD(a, values)) }

func (m *meter) waited(err error) error {
	m.Waits++
	return err
}

// A meteredBackend adds the traffic of each of its streams to a total, when that closes.
type meteredBackend struct {
	backend.Backend
	mutex sync.Mutex
	total *Traffic
}

func (b *meteredBackend) Start(ctx context.Context, threads int) backend.Stream {
	return &branch{meter{Stream: b.Backend.Start(ctx, threads)}, b}
}

type branch struct {
	meter
	of *meteredBackend
}

func (b *branch) Close() error {
	b.of.mutex.Lock()
	b.of.total.Uploaded += b.Uploaded
	b.of.total.Downloaded += b.Downloaded
	b.of.total.Waits += b.Waits
	b.of.mutex.Unlock()
	return b.Stream.Close()
}
