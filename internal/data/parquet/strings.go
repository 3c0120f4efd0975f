package parquet

import (
	"encoding/binary"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/format"
)

// decodePrefixed reads DELTA_BYTE_ARRAY: the length of what each value shares with the one before, and then
// the rests. A small page can so stand for long texts, so each is paid for before its memory is taken.
func decodePrefixed(column *format.SchemaElement, data []byte, count int, spend func(count, size int64) error) ([]Cell, error) {
	rest := data[deltaLength(data, count):]
	if deltaCount(data) != uint64(count) || deltaCount(rest) != uint64(count) {
		return nil, damaged("a page's counts of values disagree")
	}
	shared, err := new(delta.BinaryPackedEncoding).DecodeInt32(nil, data)
	if err != nil {
		return nil, damaged(err)
	}
	rests, offsets, err := new(delta.LengthByteArrayEncoding).DecodeByteArray(nil, rest, nil)
	if err != nil {
		return nil, damaged(err)
	}
	cells := make([]Cell, count)
	var value []byte
	for k := range cells {
		if shared[k] < 0 || int(shared[k]) > len(value) {
			return nil, damaged("a text shares more than the one before it has")
		}
		if err := spend(int64(shared[k]), 1); err != nil {
			return nil, err
		}
		value = append(value[:shared[k]], rests[offsets[k]:offsets[k+1]]...)
		cells[k] = bytesCell(column, value)
	}
	return cells, nil
}

// deltaLength returns the bytes that count integers take under DELTA_BINARY_PACKED, which the library does not tell.
// After the header and the first integer come blocks: a least difference, the width of each miniblock, and the miniblocks.
func deltaLength(data []byte, count int) (length int) {
	next := func() int {
		number, size := binary.Uvarint(data[length:])
		if size <= 0 {
			panic("a page is cut short")
		}
		length += size
		return int(number)
	}
	blockValues, miniblocks := next(), next()
	next() // the count
	next() // the first integer
	for left := count - 1; left > 0; {
		next()
		widths := slices.Clip(data)[length:][:miniblocks]
		length += miniblocks
		for ; len(widths) > 0 && left > 0; widths = widths[1:] {
			length += int(widths[0]) * (blockValues / miniblocks) / 8
			left -= blockValues / miniblocks
		}
	}
	return length
}
