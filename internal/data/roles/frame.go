package roles

import (
	"math"
	"slices"
	"strings"

	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/util/finite"
)

// A frame is a table whose format states its columns' names, so that no header need be found.
type frame struct {
	budget
	names []string
	rows  int
	words [][]string // by column, the cells that their numbers do not spell; nil for a column without any
}

func newFrame(b budget, names []string, rows int) *frame {
	for j, name := range names {
		names[j] = table.Normalize(strings.TrimSpace(name))
	}
	b.request = b.cellDialect()
	return &frame{budget: b, names: names, rows: rows, words: make([][]string, len(names))}
}

// putWord keeps the text of a cell, and returns its number.
func (f *frame) putWord(i, j int, word string) (float64, error) {
	const stringBytes = 16
	if f.words[j] == nil {
		if err := f.spend(int64(f.rows), stringBytes); err != nil {
			return 0, err
		}
		f.words[j] = make([]string, f.rows)
	}
	f.words[j][i] = word
	value := table.ParseCell(word, '.')
	if math.IsInf(value, 0) && slices.Contains(f.missing, word) {
		return math.NaN(), nil
	}
	return value, nil
}

// cells returns a function that spells each cell as a CSV file would have it.
func (f *frame) cells(number func(i, j int) float64) func(i, j int) string {
	return func(i, j int) string {
		if f.words[j] != nil && f.words[j][i] != "" {
			return f.words[j][i]
		}
		if value := number(i, j); !math.IsNaN(value) {
			return table.Label(value)
		}
		return ""
	}
}

// denseSheet takes the values by columns. The first column names the rows if it is the table's index, or would in a CSV file.
func (f *frame) denseSheet(values []float64, indexed bool) *sheet {
	cell := f.cells(func(i, j int) float64 { return values[j*f.rows+i] })
	lead := 0
	if len(f.names) > 1 && (indexed && !f.claims(f.names[0]) || f.namesRows(f.names[0], true, f.firstFields(cell))) {
		lead = 1
	}
	cols := len(f.names) - lead
	s := newSheet(f.rows, cols, table.InMemory(f.rows, cols, false, values[lead*f.rows:]))
	s.Names, s.FirstNumber, s.Held = f.names[lead:], 1+lead, 8*int64(len(values))
	s.Text = func(i, j int) string { return cell(i, j+lead) }
	s.SetSpecials(table.SpecialsIn(values[lead*f.rows:]))
	if lead == 1 {
		s.ID, s.RowNames = f.names[0], make([]string, f.rows)
		for i := range s.RowNames {
			s.RowNames[i] = table.Normalize(cell(i, 0))
		}
		if f.id == "" && (f.layout == nil || f.layout.ID == "") && !indexed {
			s.Noticef("the first column holds row names, and is not used as data")
		}
	}
	return s
}

// firstFields writes the first two columns as records, from which row names are judged.
func (f *frame) firstFields(cell func(i, j int) string) []record {
	records := make([]record, f.rows)
	for i := range records {
		records[i] = recordOf([]string{cell(i, 0), cell(i, 1)}, 0)
	}
	return records
}

// cellDialect is that of the records which are made from cells.
func (r request) cellDialect() request {
	r.Delimiter, r.Decimal = '\t', '.'
	return r
}

// recordOf joins cells in the cellDialect.
func recordOf(cells []string, line int) record {
	var text strings.Builder
	for j, cell := range cells {
		if j > 0 {
			text.WriteByte('\t')
		}
		if strings.ContainsAny(cell, "\t\"") {
			cell = `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
		}
		text.WriteString(cell)
	}
	return record{text.String(), line}
}

// withPoint rewrites a number that is stored as text with a decimal comma, and refuses one
// whose comma may as well separate thousands. Any other cell stays as it is.
func withPoint(cell string, mark byte, line int) (string, error) {
	if !strings.Contains(cell, ",") {
		return cell, nil
	}
	switch value := table.ParseCell(cell, ','); {
	case finite.Is(value) && mark == ',':
		return table.Label(value), nil
	case finite.Is(value) && mark == 0 && finite.Is(table.ParseCell(cell, '.')):
		return "", markUse{name: "comma", example: cell, line: line}.doubt()
	}
	return cell, nil
}
