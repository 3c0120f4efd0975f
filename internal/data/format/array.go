package format

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/ridgeless/ridgeless/internal/data/npy"
	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/util/phrase"
)

// parseArray reads the header of a .npy file. Numbers stay in the file until they are asked for.
func parseArray(content *io.SectionReader, r Options) (*File, error) {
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
	if len(h.Shape) == 1 && r.Hints.ExpectsFeatures(rows) && !r.Transpose {
		rows, cols = 1, rows // a single sample
	}
	if h.IsText() {
		return parseStrings(content, h, rows, cols, r)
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
func parseStrings(content *io.SectionReader, h npy.Header, rows, cols int, r Options) (*File, error) {
	if err := r.afford(content.Size() + fieldBytes*int64(h.Len())); err != nil {
		return nil, err
	}
	words, err := h.ReadText(content)
	if err != nil {
		return nil, err
	}
	f := newFile(rows, cols, table.InMemory(rows, cols, !h.Fortran, table.ParseCells(words)))
	f.Text = func(i, j int) string {
		if h.Fortran {
			return words[j*rows+i]
		}
		return words[i*cols+j]
	}
	return f, nil
}

func parseArchive(content *io.SectionReader, key string, r Options) (*File, error) {
	archive, err := zip.NewReader(content, content.Size())
	if err != nil {
		return nil, fmt.Errorf("the archive is damaged or cut short: %w", err)
	}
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
	member, err := npy.Unpack(archive, key+".npy", content.Size(), r.afford)
	if err != nil {
		return nil, err
	}
	return parseArray(inMemory(member), r)
}
