package parquet

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"testing"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/ridgeless/ridgeless/internal/test/check"
)

// wideFile returns a table of one row, in which column j holds j.
func wideFile(t *testing.T, columns int) []byte {
	encode := func(record any) []byte {
		encoded, err := thrift.Marshal(new(thrift.CompactProtocol), record)
		check.OK(t, err)
		return encoded
	}
	header := encode(&format.PageHeader{
		Type: format.DataPage, UncompressedPageSize: 8, CompressedPageSize: 8,
		DataPageHeader: thrift.New(format.DataPageHeader{NumValues: 1}),
	})
	file, size := []byte(Magic), int64(len(header)+8)
	schema := []format.SchemaElement{{Name: "schema", NumChildren: thrift.New(int32(columns))}}
	group := rowGroup{NumRows: 1}
	for j := range columns {
		schema = append(schema, format.SchemaElement{Name: fmt.Sprint("x", j), Type: thrift.New(format.Double)})
		group.Columns = append(group.Columns, columnChunk{columnMetaData{TotalUncompressedSize: size, TotalCompressedSize: size, DataPageOffset: int64(len(file))}})
		file = binary.LittleEndian.AppendUint64(append(file, header...), math.Float64bits(float64(j)))
	}
	footer := encode(&fileMetaData{Schema: schema, NumRows: 1, RowGroups: []rowGroup{group}})
	file = binary.LittleEndian.AppendUint32(append(file, footer...), uint32(len(footer)))
	return append(file, Magic...)
}

// This package exists because parquet-go's own reader stops at 65,535 columns.
func TestMoreColumnsThanTheLibraryReads(t *testing.T) {
	const columns = math.MaxUint16 + 10
	content := wideFile(t, columns)
	file, err := Open(bytes.NewReader(content), int64(len(content)), func(_, _ int64) error { return nil })
	check.OK(t, err)
	read := 0
	for j, column := range file.Columns {
		check.OK(t, file.Read(column, func(_ int, cell Cell) error {
			if cell.Number != float64(j) {
				return fmt.Errorf("column %s holds %v", column.Name, cell.Number)
			}
			read++
			return nil
		}))
	}
	if read != columns {
		t.Errorf("read %d cells, want %d", read, columns)
	}
}
