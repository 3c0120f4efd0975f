// Package parquet reads the flat columns of a Parquet file.
//
// The metadata and the encodings of values are those of parquet-go. Its own reader takes
// whatever memory a damaged page claims, and at most 65,535 columns, so the pages are walked here.
package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/parquet-go/parquet-go/format"
)

// Magic begins and ends every Parquet file.
const Magic = "PAR1"

// A File is a table whose values are still to be read.
type File struct {
	Rows       int
	Columns    []Column
	Unpacked   int64 // bytes of all pages
	Largest    int64 // bytes of one column of one group of rows, packed or not
	CountsRows bool  // it is a pandas table whose index is 0, 1, 2 and so on, which has no column

	content io.ReaderAt
	groups  []rowGroup
	spend   func(count, size int64) error
}

// A Column is a field at the top of the schema.
type Column struct {
	Name       string
	IsIndex    bool // of a pandas table
	IsCategory bool // its values only name levels, even if they are numbers

	schema *format.SchemaElement
	chunk  int         // its place in a group of rows
	nested bool        // a list, a map or a record
	steps  *indexRange // in place of stored values
}

func damaged(cause any) error { return fmt.Errorf("the Parquet file is damaged: %v", cause) }

// Open reads the metadata. It first shows spend how many things of what size it will hold.
func Open(content io.ReaderAt, size int64, spend func(count, size int64) error) (*File, error) {
	footer, err := readFooter(content, size, spend)
	if err != nil {
		return nil, err
	}
	var meta fileMetaData
	if _, err := decodeThrift(footer, &meta, spend); err != nil {
		return nil, err
	}
	f := &File{content: content, groups: meta.RowGroups, spend: spend}
	chunks, err := f.findColumns(meta.Schema)
	if err != nil {
		return nil, err
	}
	if err := f.measure(chunks, size); err != nil {
		return nil, err
	}
	if int64(f.Rows) != meta.NumRows {
		return nil, damaged("its counts of rows disagree")
	}
	f.readNotes(meta.KeyValueMetadata)
	return f, nil
}

func readFooter(content io.ReaderAt, size int64, spend func(count, size int64) error) ([]byte, error) {
	var end [8]byte
	if _, err := content.ReadAt(end[:], size-8); err != nil || string(end[4:]) != Magic {
		return nil, errors.New("the Parquet file is cut short")
	}
	length := int64(binary.LittleEndian.Uint32(end[:]))
	if length > size-12 {
		return nil, damaged("its footer is longer than the file")
	}
	if err := spend(length, 2); err != nil {
		return nil, err
	}
	footer := make([]byte, length)
	_, err := content.ReadAt(footer, size-8-length)
	return footer, err
}

// recoverDamage is deferred around the library's decoders, which index past the end of some damaged input.
func recoverDamage(err *error) {
	if cause := recover(); cause != nil {
		*err = damaged(cause)
	}
}

// findColumns walks the schema, which is a tree in preorder, and returns the number of its leaves.
func (f *File) findColumns(schema []format.SchemaElement) (leaves int, err error) {
	below := 0 // the nodes that the present column still has
	for k := 1; k < len(schema); k++ {
		node := &schema[k]
		children := int(node.NumChildren.V)
		if children < 0 || children == 0 && !node.Type.Valid {
			return 0, damaged("a column has no type")
		}
		if below == 0 {
			nested := children > 0 || node.RepetitionType.V == format.Repeated
			f.Columns = append(f.Columns, Column{Name: node.Name, schema: node, chunk: leaves, nested: nested})
			below = 1
		}
		below += children - 1
		if children == 0 {
			leaves++
		}
	}
	if below != 0 {
		return 0, damaged("its schema is cut short")
	}
	return leaves, nil
}

// measure adds up the sizes that the groups of rows claim.
func (f *File) measure(chunks int, size int64) error {
	const most = 1 << 50 // beyond any limit of the caller's, and far from overflow
	for _, group := range f.groups {
		if len(group.Columns) != chunks || group.NumRows < 0 || group.NumRows > most-int64(f.Rows) {
			return damaged("a group of rows does not fit the schema")
		}
		f.Rows += int(group.NumRows)
		for k := range group.Columns {
			chunk := &group.Columns[k].MetaData
			packed, unpacked := chunk.TotalCompressedSize, min(chunk.TotalUncompressedSize, most)
			if packed < 0 || packed > size || unpacked < 0 {
				return damaged("a column lies outside the file")
			}
			f.Unpacked, f.Largest = min(f.Unpacked+unpacked, most), max(f.Largest, packed, unpacked)
		}
	}
	return nil
}
