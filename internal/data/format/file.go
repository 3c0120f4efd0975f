// Package format turns the bytes of a file into a table. It knows a format by its content,
// and formats.go lists them all. It asks package guess whatever a file leaves unsaid.
package format

import (
	"github.com/dustin/go-humanize"

	"github.com/ridgeless/ridgeless/internal/data/guess"
	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/option"
)

// DefaultMemory is the bytes that reading may hold, unless the options say otherwise.
const DefaultMemory = 16 << 30

// Options say how to read a file.
type Options struct {
	Dialect
	Transpose    bool     // each row of the file is a feature
	Missing      []string // the user's codes for a missing value
	Dense        bool     // write out the zeros of a sparse matrix
	EmptyColumns bool     // count the memory that the empty columns of a sparse matrix will take
	InParts      bool     // hold only the start of a long text, and leave the rest to [File.Rest]
	Provisional  bool     // read a transposed table although its first row or column is ambiguous
	Memory       int64    // bytes that reading may hold

	Hints guess.Hints // for the rules of package guess
}

// A Dialect settles how a delimited file is written. What is left at zero is
// found from the file, which is refused where it could be read in two ways.
type Dialect struct {
	Header    Header
	Skip      int    // lines to drop from the top
	Delimiter byte   // a space stands for any run of spaces and tabs
	Decimal   byte   // '.' or ','
	Encoding  string // of text without a byte-order mark; UTF-8 by default
}

// Header says whether the first row names the columns.
type Header int

// The ways to tell.
const (
	HeaderDetect Header = iota
	HeaderPresent
	HeaderAbsent
	HeaderIfText // detect it, but in doubt take a row of numbers for data
)

// A File is a table, with what its format states beside the cells.
type File struct {
	*table.Table

	Labels        []string   // the column that LIBSVM and PLINK keep for a target; or nil
	IndexHeadings []string   // the columns of a pandas index that has several levels
	CountsRows    bool       // its index is 0, 1, 2 and so on, and is not stored
	Categories    []int      // the number of levels of each column, or 0 unless it is declared to hold categories; may be nil
	Unread        []string   // the rows about the samples that a GCT file has beside its features
	Sparse        bool       // a matrix without names, of which the store is a [table.Sparse]
	OpenEnded     bool       // it states neither its first index nor its width, as in LIBSVM
	Genotypes     *genotypes // of a .bed file

	Rest   *Parts // the rows that are still to be read; nil if there are none
	Doubts Doubts
	Close  func() error
}

// Doubts are what a provisional reading leaves open, for another file to settle.
type Doubts struct {
	Header error // the first row was taken for data, and may be a header
	Names  error // the first column was taken for names, and may be a sample

	// Whenever the first row was taken for data: its cells, and a way to read the file with them as its header.
	FirstRow   []string
	WithHeader func() (*File, error)
}

func newFile(rows, cols int, values table.Store) *File {
	return &File{Table: table.New(rows, cols, values)}
}

// newDenseFile returns a file whose values lie in memory.
func newDenseFile(rows, cols int, byRows bool, values []float64) *File {
	f := newFile(rows, cols, table.InMemory(rows, cols, byRows, values))
	f.Held = 8 * int64(len(values))
	return f
}

// newSparseFile returns a file whose entries lie in memory.
func newSparseFile(cols int, store table.Sparse) *File {
	f := newFile(store.Rows, cols, store)
	f.Held = table.EntryBytes * int64(len(store.Entries))
	return f
}

// attach tells a table that has been parsed which file it is, and transposes it on request.
func (f *File) attach(path string, watches table.Watches, release func() error, opts Options) {
	if opts.Transpose && !f.Transposed { // a sparse matrix is turned as it is read
		f.Transpose()
	}
	f.Path, f.Watches, f.Close = path, watches, release
	if f.Rest != nil {
		f.Rest.path, f.Rest.watches = path, watches
	}
}

// afford refuses work that needs more memory than there is.
func (opts Options) afford(need int64) error {
	if need <= opts.Memory {
		return nil
	}
	return badinput.Errorf("reading it needs %s of memory, and there is %s%v; only a plain .npy or .bed file is read piece by piece",
		humanize.IBytes(uint64(need)), humanize.IBytes(uint64(opts.Memory)),
		option.Advicef(" (%v)", option.Memory))
}

// A budget adds up the memory that a reader takes as it goes.
type budget struct {
	Options
	spent int64
}

// spend comes before the memory for so many things of a size is taken. The count may be any that a file claims.
func (b *budget) spend(count, size int64) error {
	const beyondAnyMemory = 1 << 60
	if size > 0 && count > beyondAnyMemory/size {
		count, size = beyondAnyMemory, 1
	}
	b.spent += count * size
	return b.afford(b.spent)
}
