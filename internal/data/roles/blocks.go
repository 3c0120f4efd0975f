package roles

import (
	"context"
	"slices"

	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/util/option"
)

// A Block is some samples that follow one another.
type Block struct {
	X          *table.Matrix
	RowNames   []string
	Covariates []Covariate
	Notices    []option.Message // that no earlier block, nor the Data, had
}

// EachBlock visits all samples of the file in order, at most so many at a time. It
// takes the place of any other use of X.
func (d *Data) EachBlock(ctx context.Context, rows int, visit func(Block) error) error {
	told := slices.Clone(d.Notices)
	for part := d; ; {
		before := len(told)
		for _, notice := range part.Notices {
			told = appendNew(told, notice)
		}
		if err := part.eachBlock(rows, told[before:], visit); err != nil || d.rest == nil {
			return err
		}
		file, err := d.rest.Next(ctx)
		if file == nil {
			return err
		}
		part = new(Data)
		if err := part.assign(ctx, file, d.options); err != nil {
			return err
		}
	}
}

func (d *Data) eachBlock(rows int, notices []option.Message, visit func(Block) error) error {
	n, _ := d.X.Dims()
	for first := 0; first < n; first += rows {
		end := min(first+rows, n)
		block := Block{X: d.X.Slice(first, end), Notices: notices}
		if d.RowNames != nil {
			block.RowNames = d.RowNames[first:end]
		}
		for _, c := range d.Covariates {
			block.Covariates = append(block.Covariates, c.rows(first, end))
		}
		if err := visit(block); err != nil {
			return err
		}
		notices = nil
	}
	return nil
}
