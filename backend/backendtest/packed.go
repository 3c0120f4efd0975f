package backendtest

import (
	"fmt"

	"github.com/ridgeless/ridgeless/backend"
)

var encodings = []backend.Encoding{
	{Kind: backend.Unsigned, Bits: 8}, {Kind: backend.Unsigned, Bits: 16}, {Kind: backend.Unsigned, Bits: 32},
	{Kind: backend.Signed, Bits: 8}, {Kind: backend.Signed, Bits: 16}, {Kind: backend.Signed, Bits: 32},
	{Kind: backend.Float, Bits: 16}, {Kind: backend.Float, Bits: 32},
	{Kind: backend.Boolean, Bits: 8}, {Kind: backend.Genotype, Bits: 2},
}

// packed returns a matrix of random bits.
func (s *session) packed(encoding backend.Encoding, rows, cols int) backend.Packed {
	bytes := make([]byte, cols*encoding.Size(rows))
	for k := range bytes {
		bytes[k] = byte(s.rng.Uint32())
	}
	return backend.Packed{Encoding: encoding, Rows: rows, Cols: cols, Bytes: bytes}
}

func checkWiden(s *session) {
	for _, encoding := range encodings {
		s.tryWiden(encoding, 35, 37) // enough for every code of a byte, and for subnormal numbers
	}
	for _, shape := range s.shapes() {
		s.tryWiden(pick(s, encodings...), shape[0], shape[1])
	}
}

func (s *session) tryWiden(encoding backend.Encoding, rows, cols int) {
	s.try(fmt.Sprintf("Widen %d × %d of %+v", rows, cols, encoding), func() {
		p, out := s.packed(encoding, rows, cols), s.output(anyView, filled(rows, cols, sentinel))
		want := tabulate(rows, cols, p.At)
		s.Widen(p, out.Matrix)
		clear(p.Bytes) // which the backend must no longer need
		s.wantEqual(s.read(out), want)
	})
}

func probeWiden(s *session, x backend.Matrix) {
	p := s.packed(backend.Encoding{Kind: backend.Signed, Bits: 8}, x.Rows, x.Cols)
	s.Widen(p, x)
	s.wantEdges("Widen", x, p.At)
}
