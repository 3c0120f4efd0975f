package npy

import (
	"math"
	"unsafe"

	"github.com/ridgeless/ridgeless/backend"
)

// Decode fills dst with the numbers that raw starts with. raw may be the end of dst's own memory,
// so every loop goes from the front. Embeddings and genotypes have their own: see BenchmarkReadValues.
func (h Header) Decode(dst []float64, raw []byte) {
	switch {
	case h.isNativeFloat(4):
		_ = raw[:4*len(dst)] // the assembly checks no bounds
		widen(dst, unsafe.Slice((*float32)(unsafe.Pointer(&raw[0])), len(dst)))
	case h.itemSize == 1 && h.kind == 'i':
		lookUp(dst, raw, signedBytes)
	case h.itemSize == 1 && h.kind == 'u':
		lookUp(dst, raw, unsignedBytes)
	default:
		h.decodeAny(dst, raw)
	}
}

func widen(dst []float64, src []float32) {
	widenEights(dst, src)
	for i := len(dst) &^ 7; i < len(dst); i++ {
		dst[i] = float64(src[i])
	}
}

// To look a byte up takes half the time of converting it.
var signedBytes, unsignedBytes = valuesOf[int8](), valuesOf[uint8]()

func valuesOf[T int8 | uint8]() *[256]float64 {
	var values [256]float64
	for b := range values {
		values[b] = float64(T(b))
	}
	return &values
}

func lookUp(dst []float64, raw []byte, values *[256]float64) {
	i := 0
	for ; i+4 <= len(dst); i += 4 {
		to, from := dst[i:i+4:i+4], raw[i:i+4:i+4]
		to[0], to[1], to[2], to[3] = values[from[0]], values[from[1]], values[from[2]], values[from[3]]
	}
	for ; i < len(dst); i++ {
		dst[i] = values[raw[i]]
	}
}

func (h Header) decodeAny(dst []float64, raw []byte) {
	unused := 64 - 8*h.itemSize
	for i := range dst {
		bits := h.bits(raw[i*h.itemSize:])
		switch {
		case h.kind == 'i':
			dst[i] = float64(int64(bits<<unused) >> unused)
		case h.kind == 'u':
			dst[i] = float64(bits)
		case h.kind == 'b':
			dst[i] = float64(min(bits, 1))
		case h.itemSize == 2:
			dst[i] = FromHalf(bits)
		case h.itemSize == 4:
			dst[i] = float64(math.Float32frombits(uint32(bits)))
		default:
			dst[i] = math.Float64frombits(bits)
		}
	}
}

func (h Header) bits(raw []byte) uint64 {
	switch h.itemSize {
	case 1:
		return uint64(raw[0])
	case 2:
		return uint64(h.order.Uint16(raw))
	case 4:
		return uint64(h.order.Uint32(raw))
	}
	return h.order.Uint64(raw)
}

// FromHalf converts an IEEE 754 binary16.
func FromHalf(bits uint64) float64 {
	return backend.Encoding{Kind: backend.Float, Bits: 16}.Decode(bits)
}
