package npy

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"testing"
)

// Values are decoded in place, so each type is read across the edges of chunks.
func TestLongArraysOfEveryWidth(t *testing.T) {
	for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
		readsBack[int8](t, Header{kind: 'i', itemSize: 1, order: order})
		readsBack[uint8](t, Header{kind: 'u', itemSize: 1, order: order})
		readsBack[int16](t, Header{kind: 'i', itemSize: 2, order: order})
		readsBack[float32](t, Header{kind: 'f', itemSize: 4, order: order})
		readsBack[int64](t, Header{kind: 'i', itemSize: 8, order: order})
	}
}

func readsBack[T int8 | uint8 | int16 | float32 | int64](t *testing.T, h Header) {
	t.Helper()
	written := make([]T, 2*chunk+19) // the last chunk has whole groups, and a rest
	for i := range written {
		written[i] = T(7*i - 1000)
	}
	raw, err := binary.Append(nil, h.order, written)
	if err != nil {
		t.Fatal(err)
	}
	read := make([]float64, len(written))
	if err := h.ReadValues(bytes.NewReader(raw), read); err != nil {
		t.Fatal(err)
	}
	for i, want := range written {
		if read[i] != float64(want) {
			t.Fatalf("value %d of %T, %v, is %v, want %v", i, written, h.order, read[i], want)
		}
	}
}

// Each value passes through every place of a group of eight, and of what follows the last group.
func TestFloat32KeepsItsEdgeValuesAtAnyLength(t *testing.T) {
	h := Header{kind: 'f', itemSize: 4, order: binary.LittleEndian}
	edges := []float64{math.Copysign(0, -1), 0x1p-149, -0x1p-126, math.MaxFloat32, math.Inf(1), math.Inf(-1), math.NaN(), 1 + 0x1p-23, 3}
	for length := 1; length < 27; length++ {
		for shift := range edges {
			raw, want := []byte{0}, make([]float64, length) // the first byte takes the rest off their alignment
			for i := range want {
				want[i] = edges[(i+shift)%len(edges)]
				raw = binary.LittleEndian.AppendUint32(raw, math.Float32bits(float32(want[i])))
			}
			const guard = 7.0
			got := append(make([]float64, length), guard)
			h.Decode(got[:length], raw[1:])
			if fmt.Sprint(got) != fmt.Sprint(append(want, guard)) {
				t.Fatalf("got %v, want %v and then %v", got, want, guard)
			}
		}
	}
}
