package datafile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// checkSparseShape refuses the shape that a sparse matrix claims, unless there is memory for its rows and entries.
func (b *budget) checkSparseShape(rows, cols, entries int) error {
	const rowBytes = 256 // in the narrowest panels
	switch {
	case rows < 1 || cols < 1:
		return errors.New("the matrix is empty")
	case max(rows, cols) > maxIndex:
		return fmt.Errorf("the matrix is %d × %d, and the limit of each is %d", rows, cols, maxIndex)
	}
	samples, features := rows, cols
	if b.transpose {
		samples, features = cols, rows
	}
	if b.emptyColumns {
		samples += features / 8 // each has a place in several lists
	}
	return cmp.Or(b.spend(int64(samples), rowBytes), b.spend(int64(entries), entryBytes))
}

func byColumnThenRow(a, b entry) int {
	return cmp.Or(cmp.Compare(a.index, b.index), cmp.Compare(a.row, b.row))
}

// summed puts entries in order, and adds up those of the same place, as SciPy does.
func summed(entries []entry) []entry {
	slices.SortFunc(entries, byColumnThenRow)
	sums := entries[:0]
	for _, e := range entries {
		if last := len(sums) - 1; last >= 0 && byColumnThenRow(sums[last], e) == 0 {
			sums[last].value += e.value
		} else {
			sums = append(sums, e)
		}
	}
	return sums
}

// sheetOfEntries makes the sheet of a sparse matrix whose shape is known. The entries count from 0.
func sheetOfEntries(rows, cols int, entries []entry, r request) (*sheet, error) {
	if r.transpose {
		rows, cols = cols, rows
		for k, e := range entries {
			entries[k].row, entries[k].index = e.index, e.row
		}
	}
	entries = summed(entries)
	if r.samples > 0 {
		return denseSheet(rows, cols, entries, r)
	}
	if len(entries) == 0 {
		return nil, errors.New("the matrix has no entry")
	}
	s := newSheet(rows, cols, sparse{rows: rows, entries: entries})
	s.sparse, s.transposed, s.held = true, r.transpose, entryBytes*int64(len(entries))
	switch model := r.layout; {
	case model == nil:
		s.leaveOutEmpty(occurringColumns(entries, 0), r)
	case cols != model.Width && (model.Sparse || cols != model.Count):
		return nil, fmt.Errorf("it has %s of %s, and the model was fitted to %d; --transpose exchanges the two", Count(rows, "sample"), Count(cols, "feature"), model.Width)
	case model.Sparse && model.Columns != nil:
		s.occurring = slices.Sorted(slices.Values(model.Columns))
		s.noticeUnseen(occurringColumns(entries, 0))
	}
	return s, nil
}

// denseSheet serves for a file of targets, whose zeros count like any value.
func denseSheet(rows, cols int, entries []entry, r request) (*sheet, error) {
	if err := r.afford(8 * int64(rows) * int64(cols)); err != nil {
		return nil, err
	}
	values := make([]float64, rows*cols)
	for _, e := range entries {
		values[int(e.index)*rows+int(e.row)] = e.value
	}
	return newSheet(rows, cols, resident(rows, cols, false, values)), nil
}
