package format

import (
	"math"
	"slices"
	"strings"

	"github.com/ridgeless/ridgeless/internal/data/guess"
	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// A frame is a table whose format states its columns' names, so that no header need be found.
type frame struct {
	budget
	names []string
	rows  int
	texts [][]string // by column, the cells that their numbers do not spell; nil for a column without any
}

func newFrame(b budget, names []string, rows int) *frame {
	for j, name := range names {
		names[j] = table.Normalize(strings.TrimSpace(name))
	}
	return &frame{budget: b, names: names, rows: rows, texts: make([][]string, len(names))}
}

// putText keeps the text of a cell, and returns its number.
func (f *frame) putText(i, j int, text string) (float64, error) {
	const stringBytes = 16
	if f.texts[j] == nil {
		if err := f.spend(int64(f.rows), stringBytes); err != nil {
			return 0, err
		}
		f.texts[j] = make([]string, f.rows)
	}
	f.texts[j][i] = text
	value := table.ParseCell(text, '.')
	if math.IsInf(value, 0) && slices.Contains(f.Missing, text) {
		return math.NaN(), nil
	}
	return value, nil
}

// cells returns a function that spells each cell as a CSV file would have it.
func (f *frame) cells(number func(i, j int) float64) func(i, j int) string {
	return func(i, j int) string {
		if f.texts[j] != nil && f.texts[j][i] != "" {
			return f.texts[j][i]
		}
		if value := number(i, j); !math.IsNaN(value) {
			return table.Label(value)
		}
		return ""
	}
}

// denseFile takes the values by columns. The first column names the rows if it is the table's index, or would in a CSV file.
func (f *frame) denseFile(values []float64, indexed bool) (file *File, err error) {
	cell := f.cells(func(i, j int) float64 { return values[j*f.rows+i] })
	file = newFile(f.rows, 0, nil)
	isNames := len(f.names) > 1 && indexed && !f.Hints.Mentions(f.names[0])
	if len(f.names) > 1 && !isNames {
		firstTwo := func(i int) (own, beside string) { return cell(i, 0), cell(i, 1) }
		isNames, err = file.namesRows(guess.FirstColumn{Heading: f.names[0], Headed: true, Rows: f.rows, Decimal: '.', Cells: firstTwo}, f.Options)
		if err != nil {
			return nil, err
		}
	}
	lead := 0
	if isNames {
		lead = 1
		file.ID = f.names[0]
		file.RowNames = lists.Generate(f.rows, func(i int) string { return table.Normalize(cell(i, 0)) })
	}
	file.Names, file.Cols, file.FirstNumber = f.names[lead:], len(f.names)-lead, 1+lead
	file.Store = table.InMemory(f.rows, file.Cols, false, values[lead*f.rows:])
	file.Held = 8 * int64(len(values))
	file.Text = func(i, j int) string { return cell(i, j+lead) }
	file.SetSpecials(table.SpecialsIn(values[lead*f.rows:]))
	return file, nil
}

// declareCategories takes the number of levels of each column of a frame, which is 0 unless it holds categories.
func (f *File) declareCategories(levels []int) { f.Categories = levels[f.FirstNumber-1:] }
