package parquet

import (
	"encoding/binary"
	"encoding/hex"
	"math"
	"math/big"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding"
	"github.com/parquet-go/parquet-go/encoding/bytestreamsplit"
	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/encoding/plain"
	"github.com/parquet-go/parquet-go/format"

	"github.com/ridgeless/ridgeless/internal/data/npy"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// A Cell is a time, or else a text, or else a number, which is NaN if it is missing.
// Decimals, truth values and integers too large for a float64 are texts.
type Cell struct {
	Time   time.Time
	Text   string
	Number float64
}

func textCell(text string) Cell { return Cell{Text: text, Number: math.NaN()} }

var truthValues = []Cell{textCell("False"), textCell("True")}

var encodings = map[format.Encoding]encoding.Encoding{
	format.Plain:                new(plain.Encoding),
	format.ByteStreamSplit:      new(bytestreamsplit.Encoding),
	format.DeltaBinaryPacked:    new(delta.BinaryPackedEncoding),
	format.DeltaLengthByteArray: new(delta.LengthByteArrayEncoding),
}

// decodeCells reads count values that are written in full.
func decodeCells(column *format.SchemaElement, code format.Encoding, data []byte, count int) ([]Cell, error) {
	e := encodings[code]
	if e == nil {
		return nil, unsupported(code)
	}
	isDelta := code == format.DeltaBinaryPacked || code == format.DeltaLengthByteArray
	if count < 0 || isDelta && deltaCount(data) != uint64(count) {
		return nil, damaged("a page's counts of values disagree")
	}
	switch column.Type.V {
	case format.Boolean:
		return convert(count, 8*len(data), nil, func(k int) Cell { return truthValues[data[k/8]>>(k%8)&1] })
	case format.Int32:
		values, err := e.DecodeInt32(nil, data)
		return convert(count, len(values), err, func(k int) Cell { return integerCell(column, int64(values[k]), uint64(uint32(values[k]))) })
	case format.Int64:
		values, err := e.DecodeInt64(nil, data)
		return convert(count, len(values), err, func(k int) Cell { return integerCell(column, values[k], uint64(values[k])) })
	case format.Int96:
		values, err := e.DecodeInt96(nil, data)
		return convert(count, len(values), err, func(k int) Cell { return julianCell(values[k]) })
	case format.Float:
		values, err := e.DecodeFloat(nil, data)
		return convert(count, len(values), err, func(k int) Cell { return Cell{Number: float64(values[k])} })
	case format.Double:
		values, err := e.DecodeDouble(nil, data)
		return convert(count, len(values), err, func(k int) Cell { return Cell{Number: values[k]} })
	case format.ByteArray:
		values, offsets, err := e.DecodeByteArray(nil, data, nil)
		return convert(count, len(offsets)-1, err, func(k int) Cell { return bytesCell(column, values[offsets[k]:offsets[k+1]]) })
	case format.FixedLenByteArray:
		size := max(int(column.TypeLength.V), 1)
		values, err := e.DecodeFixedLenByteArray(nil, data, size)
		return convert(count, len(values)/size, err, func(k int) Cell { return bytesCell(column, values[k*size:][:size]) })
	}
	return nil, damaged("a column has an unknown type")
}

// deltaCount returns the number of values that the library would make room for: the third number of the data.
func deltaCount(data []byte) (count uint64) {
	for range 3 {
		var length int
		count, length = binary.Uvarint(data)
		data = data[max(length, 0):]
	}
	return count
}

// convert makes count cells, if a decoder has found as many values.
func convert(count, found int, err error, cell func(k int) Cell) ([]Cell, error) {
	switch {
	case err != nil:
		return nil, damaged(err)
	case found < count:
		return nil, damaged("a page is cut short")
	}
	return lists.Generate(count, cell), nil
}

// isConverted tests the older annotation of a type, which writers add to the newer where there is one.
func isConverted(column *format.SchemaElement, first, last deprecated.ConvertedType) bool {
	return column.ConvertedType.Valid && first <= column.ConvertedType.V && column.ConvertedType.V <= last
}

func isDecimal(column *format.SchemaElement) bool {
	return isConverted(column, deprecated.Decimal, deprecated.Decimal)
}

// integerCell takes the value as it is with a sign and without.
func integerCell(column *format.SchemaElement, signed int64, unsigned uint64) Cell {
	const exact, secondsInDay = 1 << 53, 24 * 60 * 60
	tick, isTime := tickOf(column)
	isUnsigned := isConverted(column, deprecated.Uint8, deprecated.Uint64)
	switch {
	case isTime:
		perSecond := int64(time.Second / tick)
		return Cell{Time: time.Unix(signed/perSecond, signed%perSecond*int64(tick))}
	case isConverted(column, deprecated.Date, deprecated.Date):
		return Cell{Time: time.Unix(signed*secondsInDay, 0)}
	case isDecimal(column):
		return decimalCell(column, big.NewInt(signed))
	case isUnsigned && unsigned >= exact:
		return textCell(strconv.FormatUint(unsigned, 10))
	case isUnsigned:
		return Cell{Number: float64(unsigned)}
	case signed <= -exact || signed >= exact:
		return textCell(strconv.FormatInt(signed, 10))
	}
	return Cell{Number: float64(signed)}
}

// tickOf returns the unit of a column of moments, or of times of day.
func tickOf(column *format.SchemaElement) (tick time.Duration, isTime bool) {
	switch logical := column.LogicalType.Value.(type) {
	case *format.TimestampType:
		return logical.Unit.Value.Duration(), true
	case *format.TimeType:
		return logical.Unit.Value.Duration(), true
	}
	if !isConverted(column, deprecated.TimeMillis, deprecated.TimestampMicros) {
		return 0, false
	}
	if kind := column.ConvertedType.V; kind == deprecated.TimeMillis || kind == deprecated.TimestampMillis {
		return time.Millisecond, true
	}
	return time.Microsecond, true
}

// julianCell reads Spark's moments: nanoseconds, and then a Julian day.
func julianCell(value deprecated.Int96) Cell {
	const dayOfUnixEpoch = 2440588
	nanoseconds := int64(value[1])<<32 | int64(value[0])
	return Cell{Time: time.Unix(0, nanoseconds).UTC().AddDate(0, 0, int(value[2])-dayOfUnixEpoch)}
}

func decimalCell(column *format.SchemaElement, unscaled *big.Int) Cell {
	if column.Scale.V == 0 {
		return textCell(unscaled.String())
	}
	return textCell(unscaled.String() + "e" + strconv.Itoa(-int(column.Scale.V)))
}

func bytesCell(column *format.SchemaElement, value []byte) Cell {
	const longestDecimal = 32
	_, isHalf := column.LogicalType.Value.(*format.Float16Type)
	switch {
	case isHalf && len(value) == 2:
		return Cell{Number: npy.FromHalf(uint64(binary.LittleEndian.Uint16(value)))}
	case isDecimal(column) && len(value) > 0 && len(value) <= longestDecimal:
		unscaled := new(big.Int).SetBytes(value)
		if value[0] >= 0x80 { // two's complement
			unscaled.Sub(unscaled, new(big.Int).Lsh(big.NewInt(1), uint(8*len(value))))
		}
		return decimalCell(column, unscaled)
	case !utf8.Valid(value):
		return textCell("0x" + hex.EncodeToString(value))
	}
	return textCell(string(value))
}
