package format

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/ridgeless/ridgeless/internal/data/npy"
	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/util/phrase"
)

// parseArray reads the header of a .npy file. Numbers stay in the file until they are asked for.
func parseArray(content *io.SectionReader, opts Options) (*File, error) {
	h, err := npy.ReadHeader(content, content.Size())
	if err != nil {
		return nil, err
	}
	switch {
	case len(h.Shape) == 0 || len(h.Shape) > 2:
		return nil, fmt.Errorf("the array has %d dimensions; reshape it to samples × features", len(h.Shape))
	case h.Len() == 0:
		return nil, errors.New("the array is empty")
	}
	rows, cols := h.Shape[0], h.Len()/h.Shape[0]
	if len(h.Shape) == 1 && opts.Hints.ExpectsFeatures(rows) && !opts.Transpose {
		rows, cols = 1, rows // a single sample
	}
	if h.IsText() {
		return parseStrings(content, h, rows, cols, opts)
	}
	var ahead readAhead
	held, size := content.Size(), int64(h.ItemSize())
	if isInFile(content) {
		ahead = newReadAhead(h, content, rows, cols)
		held = ahead.held()
	}
	f := newFile(rows, cols, table.Array{Rows: rows, Cols: cols, ByRows: !h.Fortran, CallCost: 1024, Narrow: narrowValuesOf(h, content), Read: func(dst []float64, at int) error {
		if ahead.serves(len(dst), at) {
			return ahead.read(dst, at)
		}
		return h.ReadValues(io.NewSectionReader(content, h.Offset+int64(at)*size, int64(len(dst))*size), dst)
	}})
	f.Held, f.Bound = held, h.IntegerBound()
	return f, nil
}

func narrowValuesOf(h npy.Header, content io.ReaderAt) *table.NarrowValues {
	encoding, ok := h.Encoding()
	if !ok {
		return nil
	}
	return &table.NarrowValues{Encoding: encoding, Read: func(dst []byte, offset int) error { return h.ReadRaw(content, offset/h.ItemSize(), dst) }}
}

// parseStrings reads an array of strings, such as labels.
func parseStrings(content *io.SectionReader, h npy.Header, rows, cols int, opts Options) (*File, error) {
	if err := opts.afford(content.Size() + fieldBytes*int64(h.Len())); err != nil {
		return nil, err
	}
	cells, err := h.ReadText(content)
	if err != nil {
		return nil, err
	}
	return &File{Table: table.OfText(rows, cols, !h.Fortran, cells)}, nil
}

// parseArchive reads one array of a .npz file.
func parseArchive(archive *zip.Reader, in input, opts Options) (*File, error) {
	key := in.key
	var keys []string
	for _, member := range archive.File {
		if name, ok := strings.CutSuffix(member.Name, ".npy"); ok {
			keys = append(keys, name)
		}
	}
	switch {
	case len(keys) == 0:
		return nil, errors.New("a ZIP archive that is no .npz or .xlsx file; unpack it, or save the sheet as .xlsx or CSV")
	case key == "" && len(keys) == 1:
		key = keys[0]
	case !slices.Contains(keys, key):
		return nil, fmt.Errorf("pick one of its arrays (%s) with FILE.npz:KEY", phrase.Abridge(keys))
	}
	member, err := npy.Unpack(archive, key+".npy", in.content.Size(), opts.afford)
	if err != nil {
		return nil, err
	}
	return parseArray(inMemory(member), opts)
}

// A readAhead serves a wide .npy file of narrow numbers in C order. A panel takes a short
// piece of every row, and a call to the system costs as much as copying 12 KiB. So each
// row keeps the bytes that follow, for the next panels. Its zero value serves nothing.
type readAhead struct {
	header npy.Header
	file   io.ReaderAt
	cols   int
	length int // of a piece, in values
	pieces []piece
}

// A piece is some values of one row, as they lie in the file.
type piece struct {
	sync.Mutex
	first, end int // counting through the whole array
	raw        []byte
}

// newReadAhead returns the zero value for an array that would not gain by it.
func newReadAhead(header npy.Header, file io.ReaderAt, rows, cols int) readAhead {
	const mostOfARow, mostOfAll = 16 << 10, 32 << 20 // bytes
	const leastPieces = 8                            // in a row
	length := min(min(mostOfARow, mostOfAll/rows)/header.ItemSize(), cols/leastPieces)
	if header.Fortran || header.ItemSize() == 8 || length < 2*gram.Width(rows) {
		return readAhead{}
	}
	return readAhead{header, file, cols, length, make([]piece, rows)}
}

// held returns the bytes of all the pieces.
func (r *readAhead) held() int64 { return int64(len(r.pieces) * r.length * r.header.ItemSize()) }

// serves reports whether so many values, from number at on, could lie in one piece.
func (r *readAhead) serves(count, at int) bool {
	return r.pieces != nil && count <= r.length && at%r.cols+count <= r.cols
}

// read fills dst, which it serves, from value number at on.
func (r *readAhead) read(dst []float64, at int) error {
	row, size := at/r.cols, r.header.ItemSize()
	p := &r.pieces[row]
	p.Lock()
	defer p.Unlock()
	if at < p.first || at+len(dst) > p.end {
		if p.raw == nil {
			p.raw = make([]byte, r.length*size)
		}
		p.first, p.end = at, at
		count := min(r.length, (row+1)*r.cols-at)
		if err := r.header.ReadRaw(r.file, at, p.raw[:count*size]); err != nil {
			return err
		}
		p.end += count
	}
	r.header.Decode(dst, p.raw[(at-p.first)*size:])
	return nil
}
