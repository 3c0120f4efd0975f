package npy

import (
	"encoding/binary"
	"io"
	"math"
	"slices"
	"strings"
	"unsafe"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// chunk is how many values are converted at a time.
const chunk = 1 << 13

var hostIsLittleEndian = binary.NativeEndian.Uint16([]byte{1, 0}) == 1

// Read reads a whole numeric array from a file of size bytes. The values are in
// the file's order.
func Read(r io.Reader, size int64) (Header, []float64, error) {
	h, err := ReadHeader(r, size)
	if err != nil {
		return h, nil, err
	}
	values := make([]float64, h.Len())
	return h, values, h.ReadValues(r, values)
}

// ReadValues fills dst with the next values of r.
func (h Header) ReadValues(r io.Reader, dst []float64) error {
	if h.IsText() {
		return badinput.Errorf("the array holds text where numbers are needed")
	}
	if h.isNativeFloat(8) {
		_, err := io.ReadFull(r, bytesOf(dst))
		return cutShort(err)
	}
	for part := range slices.Chunk(dst, chunk) {
		// The values are read into the end of their own place, which spares a buffer for
		// each row of a panel. Decoding from the front overwrites only what it has read.
		raw := bytesOf(part)[(8-h.itemSize)*len(part):]
		if _, err := io.ReadFull(r, raw); err != nil {
			return cutShort(err)
		}
		h.Decode(part, raw)
	}
	return nil
}

// IntegerBound returns the largest magnitude that a type of one byte holds, and 0 for any other.
func (h Header) IntegerBound() int {
	if h.itemSize != 1 {
		return 0
	}
	return map[byte]int{'b': 1, 'i': -math.MinInt8, 'u': math.MaxUint8}[h.kind]
}

// Encoding returns that of little-endian numbers of under 8 bytes, and false for any other type.
func (h Header) Encoding() (backend.Encoding, bool) {
	kinds := map[byte]backend.NumberKind{'u': backend.Unsigned, 'i': backend.Signed, 'f': backend.Float, 'b': backend.Boolean}
	kind, isNumber := kinds[h.kind]
	return backend.Encoding{Kind: kind, Bits: 8 * h.itemSize}, isNumber && h.itemSize < 8 && h.order == binary.LittleEndian
}

// ReadRaw fills raw with the bytes of a whole file's values, from number at on.
func (h Header) ReadRaw(file io.ReaderAt, at int, raw []byte) error {
	_, err := io.ReadFull(io.NewSectionReader(file, h.Offset+int64(at)*int64(h.itemSize), int64(len(raw))), raw)
	return cutShort(err)
}

func (h Header) isNativeFloat(size int) bool {
	return h.kind == 'f' && h.itemSize == size && h.order == binary.LittleEndian && hostIsLittleEndian
}

func bytesOf(values []float64) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), 8*len(values))
}

// ReadText reads all values of an array of strings, in the file's order.
func (h Header) ReadText(r io.Reader) ([]string, error) {
	var values []string
	raw := make([]byte, h.itemSize)
	for range h.Len() {
		if _, err := io.ReadFull(r, raw); err != nil {
			return nil, cutShort(err)
		}
		text := string(raw)
		if h.kind == 'U' {
			text = string(lists.Generate(h.itemSize/4, func(i int) rune { return rune(h.order.Uint32(raw[4*i:])) }))
		}
		values = append(values, strings.TrimRight(text, "\x00"))
	}
	return values, nil
}
