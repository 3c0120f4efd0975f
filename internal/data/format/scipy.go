package format

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/ridgeless/ridgeless/internal/data/npy"
	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/internal/util/phrase"
)

// A scipyArchive is what scipy.sparse.save_npz writes. After a failure, its methods return nothing.
type scipyArchive struct {
	budget
	archive *zip.Reader
	size    int64
	err     error
}

var errSparseDamaged = errors.New("the sparse matrix is damaged: its indices do not fit its shape and its values")

func parseSciPy(archive *zip.Reader, in input, opts Options) (*File, error) {
	a := &scipyArchive{budget: budget{Options: opts}, archive: archive, size: in.content.Size()}
	format, shape := a.text("format"), a.indices("shape", 1<<53)
	switch {
	case a.err != nil:
		return nil, a.err
	case len(shape) != 2:
		return nil, fmt.Errorf("the array has %s; reshape it to samples × features", phrase.Count(len(shape), "dimension"))
	}
	rows, cols, values := shape[0], shape[1], a.numbers("data")
	if err := a.checkSparseShape(rows, cols, len(values)); err != nil {
		return nil, err
	}
	var is, js []int
	switch format {
	case "csr":
		is, js = a.runs(rows, len(values)), a.indices("indices", cols)
	case "csc":
		is, js = a.indices("indices", rows), a.runs(cols, len(values))
	case "coo":
		is, js = a.indices("row", rows), a.indices("col", cols)
	default:
		return nil, fmt.Errorf("a sparse matrix in the format %s; save it after tocsr()", phrase.Quote(format))
	}
	if a.err != nil {
		return nil, a.err
	}
	if len(is) != len(values) || len(js) != len(values) {
		return nil, errSparseDamaged
	}
	entries := make([]table.Entry, len(values))
	for k, value := range values {
		entries[k] = table.Entry{Row: int32(is[k]), Index: int32(js[k]), Value: value}
	}
	return sparseFile(rows, cols, entries, opts)
}

// open returns the header of a member, and its values, for which there is memory.
func (a *scipyArchive) open(name string) (h npy.Header, values *bytes.Reader) {
	if a.err != nil {
		return h, nil
	}
	var content []byte
	content, a.err = npy.Unpack(a.archive, name+".npy", a.size, func(length int64) error { return a.spend(length, 1) })
	values = bytes.NewReader(content)
	if a.err == nil {
		h, a.err = npy.ReadHeader(values, values.Size())
	}
	if a.err == nil {
		a.err = a.spend(int64(h.Len()), 16) // as numbers, and as indices
	}
	return h, values
}

func (a *scipyArchive) text(name string) string {
	h, content := a.open(name)
	if a.err != nil || !h.IsText() || h.Len() != 1 {
		return ""
	}
	texts, err := h.ReadText(content)
	if err != nil {
		a.err = err
		return ""
	}
	return texts[0]
}

func (a *scipyArchive) numbers(name string) []float64 {
	h, content := a.open(name)
	if a.err != nil {
		return nil
	}
	values := make([]float64, h.Len())
	a.err = h.ReadValues(content, values)
	return values
}

// indices returns whole numbers of [0, end).
func (a *scipyArchive) indices(name string, end int) []int {
	values := a.numbers(name)
	isIndex := func(value float64) bool { return 0 <= value && value < float64(end) && value == math.Trunc(value) }
	if !lists.All(values, isIndex) {
		a.err = errSparseDamaged
		return nil
	}
	return lists.Map(values, func(value float64) int { return int(value) })
}

// runs returns, for each value of a compressed matrix, which of so many rows or columns it lies in.
func (a *scipyArchive) runs(count, values int) []int {
	starts := a.indices("indptr", values+1)
	if len(starts) != count+1 || starts[0] != 0 || !slices.IsSorted(starts) {
		return nil
	}
	runs := make([]int, 0, values)
	for run, end := range starts[1:] {
		for len(runs) < end {
			runs = append(runs, run)
		}
	}
	return runs
}
