package npy

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"testing"
)

// BenchmarkReadValues reads one row of a panel. int16 takes the loop for any type.
func BenchmarkReadValues(b *testing.B) {
	for _, h := range []Header{{kind: 'f', itemSize: 4}, {kind: 'i', itemSize: 1}, {kind: 'i', itemSize: 2}} {
		b.Run(fmt.Sprintf("%c%d", h.kind, h.itemSize), func(b *testing.B) {
			h.order = binary.LittleEndian
			values := make([]float64, 1024)
			raw := make([]byte, h.itemSize*len(values))
			for b.Loop() {
				if err := h.ReadValues(bytes.NewReader(raw), values); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
