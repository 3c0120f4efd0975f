package format

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/ridgeless/ridgeless/internal/data/table"
)

// checkSparseShape refuses the shape that a sparse matrix claims, unless there is memory for its rows and entries.
func (b *budget) checkSparseShape(rows, cols, entries int) error {
	const rowBytes = 256 // in the narrowest panels
	switch {
	case rows < 1 || cols < 1:
		return errors.New("the matrix is empty")
	case max(rows, cols) > table.MaxIndex:
		return fmt.Errorf("the matrix is %d × %d, and the limit of each is %d", rows, cols, table.MaxIndex)
	}
	samples, features := rows, cols
	if b.Transpose {
		samples, features = cols, rows
	}
	if b.EmptyColumns {
		samples += features / 8 // each has a place in several lists
	}
	return cmp.Or(b.spend(int64(samples), rowBytes), b.spend(int64(entries), table.EntryBytes))
}

func byColumnThenRow(a, b table.Entry) int {
	return cmp.Or(cmp.Compare(a.Index, b.Index), cmp.Compare(a.Row, b.Row))
}

// summed puts entries in order, and adds up those of the same place, as SciPy does.
func summed(entries []table.Entry) []table.Entry {
	slices.SortFunc(entries, byColumnThenRow)
	sums := entries[:0]
	for _, e := range entries {
		if last := len(sums) - 1; last >= 0 && byColumnThenRow(sums[last], e) == 0 {
			sums[last].Value += e.Value
		} else {
			sums = append(sums, e)
		}
	}
	return sums
}

// sparseFile makes the table of a sparse matrix whose shape is known. The entries count from 0.
func sparseFile(rows, cols int, entries []table.Entry, opts Options) (*File, error) {
	if opts.Transpose {
		rows, cols = cols, rows
		for k, e := range entries {
			entries[k].Row, entries[k].Index = e.Index, e.Row
		}
	}
	entries = summed(entries)
	if opts.Dense {
		return withZeros(rows, cols, entries, opts)
	}
	if len(entries) == 0 {
		return nil, errors.New("the matrix has no entry")
	}
	f := newSparseFile(cols, table.Sparse{Rows: rows, Entries: entries})
	f.Sparse, f.Transposed = true, opts.Transpose
	return f, nil
}

// withZeros writes out the zeros.
func withZeros(rows, cols int, entries []table.Entry, opts Options) (*File, error) {
	if err := opts.afford(8 * int64(rows) * int64(cols)); err != nil {
		return nil, err
	}
	values := make([]float64, rows*cols)
	for _, e := range entries {
		values[int(e.Index)*rows+int(e.Row)] = e.Value
	}
	return newDenseFile(rows, cols, false, values), nil
}
