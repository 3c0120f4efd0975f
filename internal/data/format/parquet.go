package format

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/ridgeless/ridgeless/internal/data/guess"
	"github.com/ridgeless/ridgeless/internal/data/npy"
	"github.com/ridgeless/ridgeless/internal/data/parquet"
	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/util/finite"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/internal/util/phrase"
)

func parseParquet(ctx context.Context, in input, opts Options) (*File, error) {
	b := budget{Options: opts}
	file, err := parquet.Open(in.content, in.content.Size(), b.spend)
	if err != nil {
		return nil, err
	}
	columns, rows := file.Columns, file.Rows
	if len(columns) == 0 || rows == 0 {
		return nil, errors.New("the table is empty")
	}
	limit := npy.MaxUnpacked(in.content.Size())
	if int64(rows) > limit/int64(len(columns)) || file.Unpacked > limit {
		return nil, npy.ErrExpands
	}
	const rowBytes = 256 // of a page that is being decoded, and of the rows' names
	if err := cmp.Or(b.spend(int64(rows), 8*int64(len(columns))+rowBytes), b.spend(file.Largest, 4)); err != nil {
		return nil, err
	}
	// pandas stores its index last, and writes it first in a CSV file.
	index := lists.Filter(columns, func(c parquet.Column) bool { return c.IsIndex })
	columns = append(index, lists.Filter(columns, func(c parquet.Column) bool { return !c.IsIndex })...)
	names, levels := lists.Map(columns, func(c parquet.Column) string { return c.Name }), len(index)
	if levels == 1 && strings.HasPrefix(names[0], parquet.UnnamedIndex) {
		names[0] = "" // as pandas heads it in a CSV file
	}
	f := newFrame(b, names, rows)
	values := make([]float64, rows*len(columns))
	categories := make([]int, len(columns))
	for j, column := range columns {
		err := file.Read(column, func(i int, cell parquet.Cell) (err error) {
			values[j*rows+i], err = f.putParquetCell(i, j, cell, opts.Decimal)
			return err
		})
		if err != nil {
			return nil, fmt.Errorf("column %s: %w", phrase.Quote(column.Name), err)
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if column.IsCategory {
			numbers := lists.Filter(values[j*rows:][:rows], finite.Is)
			categories[j] = max(len(lists.SortedSet(numbers)), 1)
		}
	}
	parsed, err := f.denseFile(values, levels == 1 || levels > 1 && opts.Transpose)
	if err != nil {
		return nil, err
	}
	parsed.declareCategories(categories)
	parsed.CountsRows = file.CountsRows
	if levels > 1 {
		parsed.IndexHeadings = names[:levels]
	}
	return parsed, nil
}

// putParquetCell returns a cell's number, and keeps any text.
func (f *frame) putParquetCell(i, j int, cell parquet.Cell, mark byte) (float64, error) {
	switch {
	case !cell.Time.IsZero():
		cell.Text = dateText(cell.Time)
	case math.IsInf(cell.Number, 0):
		cell.Text = table.Label(cell.Number)
	case cell.Text == "":
		return cell.Number, nil
	}
	text, err := guess.WithPoint(strings.TrimSpace(cell.Text), mark, i+1)
	if err := cmp.Or(err, f.spend(int64(len(text)), 1)); err != nil {
		return 0, err
	}
	return f.putText(i, j, text)
}
