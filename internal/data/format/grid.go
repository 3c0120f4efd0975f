package format

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync/atomic"

	"github.com/ridgeless/ridgeless/internal/data/guess"
	"github.com/ridgeless/ridgeless/internal/data/record"
	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/internal/util/option"
	"github.com/ridgeless/ridgeless/internal/util/parallel"
	"github.com/ridgeless/ridgeless/internal/util/phrase"
)

// A grid is a delimited file whose header and row names have been told from its data.
type grid struct {
	Dialect
	header     []string // nil if there is none
	headerLine int
	rows       []record.Record
	width      int      // fields in a row
	lead       int      // 1 if the first field names the row, else 0
	id         string   // its heading
	missing    []string // the words that stand for a missing value, beside the usual ones
}

// fill gives a file the grid's names and values.
func (g *grid) fill(ctx context.Context, f *File) error {
	f.Rows, f.Cols = len(g.rows), g.width-g.lead
	f.FirstNumber, f.Decimal, f.ID = 1+g.lead, g.Decimal, g.id
	f.Text = g.cells()
	f.Line = func(i, _ int) int { return g.rows[i].Line }
	if g.header != nil {
		f.Names = lists.Map(g.header[g.lead:g.width], table.Normalize)
	}
	if g.lead == 1 {
		f.RowNames = make([]string, f.Rows)
	}
	values := make([]float64, f.Rows*f.Cols)
	f.Store, f.Held = table.InMemory(f.Rows, f.Cols, true, values), 8*int64(len(values))
	var found atomic.Uint32
	err := parallel.For(f.Rows, func(i int) error {
		c := g.rows[i].Cursor(g.Delimiter)
		if g.lead == 1 {
			f.RowNames[i] = table.Normalize(c.Next())
		}
		row := values[i*f.Cols : (i+1)*f.Cols]
		whole := c.Numbers(row, g.Decimal) == f.Cols
		for whole && !c.Done {
			whole = c.Next() == ""
		}
		if !whole {
			return g.ragged(g.rows[i])
		}
		if specials := table.SpecialsIn(row); specials != 0 { // while the row is in the cache
			found.Or(uint32(specials))
			g.markMissing(g.rows[i], row)
		}
		return ctx.Err()
	})
	f.SetSpecials(table.Specials(found.Load()))
	if err != nil || g.lead == 0 {
		return err
	}
	last := f.Rows - 1
	if err := guess.CheckLastRow(f.RowNames[last]); err != nil {
		return fmt.Errorf("line %d: %w", g.rows[last].Line, err)
	}
	return nil
}

// markMissing makes NaN of the cells that hold one of the file's own words for it.
func (g *grid) markMissing(r record.Record, values []float64) {
	if len(g.missing) == 0 {
		return
	}
	for j, cell := range r.Fields(g.Delimiter)[g.lead:][:len(values)] {
		if slices.Contains(g.missing, cell) {
			values[j] = math.NaN()
		}
	}
}

func (g *grid) ragged(row record.Record) error {
	others := option.Messagef("the other rows have %d", g.width)
	if g.header != nil {
		others = option.Messagef("the header on line %d calls for %d", g.headerLine, g.width)
	} else if row.Line == g.rows[0].Line {
		others = option.Messagef("%v%v", others, option.Advicef("; %v drops lines above the table", option.Skip))
	}
	return option.Errorf("line %d (%s) has %s, and %s", row.Line, phrase.Quote(row.Text), phrase.Count(record.ProfileOf(row, g.Delimiter).Fields, "field"), others)
}

// cells returns a function that finds a cell's text. It carries on from the last
// cell, so that reading along a row takes linear time.
func (g *grid) cells() func(i, j int) string {
	var c record.Cursor
	row, passed := -1, 0
	return func(i, j int) (cell string) {
		j += g.lead
		if i != row || j < passed {
			c, row, passed = g.rows[i].Cursor(g.Delimiter), i, 0
		}
		for ; passed <= j; passed++ {
			cell = c.Next()
		}
		return cell
	}
}
