package format

import (
	"io"
	"sync"

	"github.com/ridgeless/ridgeless/internal/data/npy"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
)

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
