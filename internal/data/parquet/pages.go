package parquet

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"strconv"

	"github.com/parquet-go/parquet-go/format"
)

// Read visits the cells of a column in order.
func (f *File) Read(column Column, visit func(row int, cell Cell) error) (err error) {
	defer recoverDamage(&err)
	r := &chunkReader{column: column, visit: visit, spend: f.spend}
	for _, group := range f.groups {
		r.meta, r.end, r.dictionary = &group.Columns[column.chunk].MetaData, r.row+int(group.NumRows), nil
		if err := r.readChunk(f.content); err != nil {
			return err
		}
	}
	return nil
}

// A chunkReader reads one column of one group of rows, which is a run of pages.
type chunkReader struct {
	column     Column
	visit      func(row int, cell Cell) error
	meta       *columnMetaData
	spend      func(count, size int64) error
	row, end   int
	dictionary []Cell
}

func (r *chunkReader) readChunk(content io.ReaderAt) error {
	for ; (r.column.nested || r.column.steps != nil) && r.row < r.end; r.row++ {
		if err := r.visit(r.row, r.column.standIn(r.row)); err != nil {
			return err
		}
	}
	if r.row == r.end {
		return nil
	}
	start := r.meta.DataPageOffset
	if r.meta.DictionaryPageOffset > 0 {
		start = min(start, r.meta.DictionaryPageOffset)
	}
	pages := make([]byte, r.meta.TotalCompressedSize)
	if _, err := content.ReadAt(pages, start); err != nil {
		return damaged(err)
	}
	for r.row < r.end {
		var header format.PageHeader
		length, err := decodeThrift(pages, &header, func(_, _ int64) error { return nil }) // it holds no list
		if err != nil {
			return err
		}
		pages = pages[length:]
		size, unpacked := int(header.CompressedPageSize), int64(header.UncompressedPageSize)
		if size < 0 || size > len(pages) || unpacked < 0 || unpacked > r.meta.TotalUncompressedSize {
			return damaged("a page is larger than its column")
		}
		if header.CRC != 0 && uint32(header.CRC) != crc32.ChecksumIEEE(pages[:size]) {
			return damaged("a page has the wrong checksum")
		}
		if err := r.readPage(&header, pages[:size:size]); err != nil {
			return err
		}
		pages = pages[size:]
	}
	return nil
}

// standIn returns a cell of a column whose pages are not read, or that has none.
func (c Column) standIn(row int) Cell {
	if c.nested {
		return textCell("(nested)")
	}
	return textCell(strconv.FormatInt(c.steps.at(row), 10))
}

func (r *chunkReader) readPage(header *format.PageHeader, page []byte) error {
	size := int(header.UncompressedPageSize)
	switch header.Type {
	case format.DictionaryPage:
		return r.readDictionary(header.DictionaryPageHeader.V, page, size)
	case format.DataPage:
		return r.readPageV1(header.DataPageHeader.V, page, size)
	case format.DataPageV2:
		return r.readPageV2(header.DataPageHeaderV2.V, page, size)
	}
	return nil
}

func (r *chunkReader) readDictionary(header format.DictionaryPageHeader, page []byte, size int) error {
	const unused = 1 << 16 // a category need not occur
	if int(header.NumValues) > r.end+unused {
		return damaged("a dictionary is larger than its column")
	}
	data, err := decompress(r.meta.Codec, page, size)
	if err == nil {
		r.dictionary, err = decodeCells(r.column.schema, format.Plain, data, int(header.NumValues))
	}
	return err
}

func (r *chunkReader) isOptional() bool { return r.column.schema.RepetitionType.V == format.Optional }

// readPageV1 reads a page whose marks of missing values are compressed with its values.
func (r *chunkReader) readPageV1(header format.DataPageHeader, page []byte, size int) error {
	data, err := decompress(r.meta.Codec, page, size)
	if err != nil {
		return err
	}
	var levels []byte
	if r.isOptional() {
		if header.DefinitionLevelEncoding != format.RLE {
			return unsupported(header.DefinitionLevelEncoding)
		}
		levels, data = cutPrefixed(data)
	}
	return r.readCells(int(header.NumValues), levels, header.Encoding, data)
}

func (r *chunkReader) readPageV2(header format.DataPageHeaderV2, page []byte, size int) (err error) {
	start := int(header.RepetitionLevelsByteLength)
	end := start + int(header.DefinitionLevelsByteLength)
	if start < 0 || end < start || end > min(len(page), size) {
		return damaged("a page is cut short")
	}
	levels, data := page[start:end], page[end:]
	if len(data) > 0 && (header.IsCompressed.V || !header.IsCompressed.Valid) {
		data, err = decompress(r.meta.Codec, data, size-end)
		if err != nil {
			return err
		}
	}
	return r.readCells(int(header.NumValues), levels, header.Encoding, data)
}

// readCells reads the next rows. The levels say which have a value, and only those are in the data.
func (r *chunkReader) readCells(count int, levels []byte, encoding format.Encoding, data []byte) (err error) {
	if count < 0 || count > r.end-r.row {
		return damaged("a page has more rows than its column")
	}
	var isThere []uint32
	there := count
	if r.isOptional() {
		isThere, err = decodeRuns(levels, 1, count)
		if err != nil {
			return err
		}
		for _, level := range isThere {
			there -= 1 - int(level)
		}
	}
	cells, err := r.decode(encoding, data, there)
	for k := 0; k < count && err == nil; k++ {
		cell := Cell{Number: math.NaN()}
		if isThere == nil || isThere[k] == 1 {
			cell, cells = cells[0], cells[1:]
		}
		err = r.visit(r.row, cell)
		r.row++
	}
	return err
}

// olderDictionary is PLAIN_DICTIONARY, which files of version 1 have in place of RLE_DICTIONARY.
const olderDictionary format.Encoding = 2

func (r *chunkReader) decode(encoding format.Encoding, data []byte, count int) ([]Cell, error) {
	switch {
	case count == 0:
		return nil, nil
	case len(data) == 0:
		return nil, damaged("a page is cut short")
	case encoding == format.RLEDictionary || encoding == olderDictionary:
		return lookUpRuns(data[1:], int(data[0]), count, r.dictionary)
	case encoding == format.RLE && r.column.schema.Type.V == format.Boolean:
		runs, _ := cutPrefixed(data)
		return lookUpRuns(runs, 1, count, truthValues)
	case encoding == format.DeltaByteArray:
		return decodePrefixed(r.column.schema, data, count, r.spend)
	}
	return decodeCells(r.column.schema, encoding, data, count)
}

// cutPrefixed cuts off a part that begins with its length. It is empty if the data is too short.
func cutPrefixed(data []byte) (part, rest []byte) {
	if len(data) < 4 || int64(binary.LittleEndian.Uint32(data)) > int64(len(data)-4) {
		return nil, nil
	}
	end := 4 + int(binary.LittleEndian.Uint32(data))
	return data[4:end], data[end:]
}

func lookUpRuns(data []byte, width, count int, dictionary []Cell) ([]Cell, error) {
	indices, err := decodeRuns(data, width, count)
	cells := make([]Cell, len(indices))
	for k, index := range indices {
		if int(index) >= len(dictionary) {
			return nil, damaged("a value is not in its dictionary")
		}
		cells[k] = dictionary[index]
	}
	return cells, err
}

// decodeRuns returns the first count numbers of a width in bits, however many more the data claims.
// Each run is one number repeated, or groups of eight that are packed from the low bit on.
func decodeRuns(data []byte, width, count int) ([]uint32, error) {
	numbers := make([]uint32, 0, count)
	for len(numbers) < count {
		header, length := binary.Uvarint(data)
		if length <= 0 || header > math.MaxUint32 || width > 32 {
			return nil, damaged("a run of values is cut short")
		}
		data = data[length:]
		run, step, size := int(header>>1), 0, (width+7)/8
		if header&1 == 1 {
			run, step, size = 8*run, width, min(run*width, len(data))
		}
		run = min(run, count-len(numbers))
		if size > len(data) || run*step > 8*size {
			return nil, damaged("a run of values is cut short")
		}
		for k := range run {
			var word [8]byte
			copy(word[:], data[k*step/8:size])
			numbers = append(numbers, uint32(binary.LittleEndian.Uint64(word[:])>>(k*step%8)&(1<<width-1)))
		}
		data = data[size:]
	}
	return numbers, nil
}

func unsupported(what any) error {
	return fmt.Errorf("%v is not read; write the file again with the defaults of pandas or arrow", what)
}
