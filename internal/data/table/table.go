// Package table holds cells and their names, and serves them to the estimators as a
// [Matrix]. It knows no file format, and gives no column a role.
package table

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/internal/util/option"
)

// A Table is rows and columns of cells, before any has a role. As a number, a
// missing cell is NaN and any other unusable one is infinite.
type Table struct {
	Path       string
	Rows, Cols int
	Transposed bool  // the rows are the file's columns
	FileRows   []int // the row of the file that each is; nil if none was dropped

	Names, RowNames []string // nil if there are none
	ID              string   // the heading of the column that RowNames came from
	FirstNumber     int      // the number of column 0, which stands in for its name

	Store   Store
	Held    int64                 // bytes of memory that the store takes
	Bound   int                   // see gram.Integral
	Text    func(i, j int) string // a cell as written; nil if the file holds only numbers
	Line    func(i, j int) int    // nil if the file has no lines
	Decimal byte

	Notices []option.Message // what was assumed or passed over
	Watches Watches

	scanned    bool // whether specials is known; a store in a file is spared the pass
	specials   Specials
	numberless []int // the result of TextColumns
	origins    []int // for each indicator that follows the columns in the store, the column of its levels
	failure    error
	fromZero   bool // messages name a cell by its indices, as in a Python array
}

// New returns a table of numbers without names.
func New(rows, cols int, values Store) *Table {
	return &Table{Rows: rows, Cols: cols, Store: values, FirstNumber: 1, Decimal: '.'}
}

// OfText returns a table of cells that are written with decimal points.
func OfText(rows, cols int, byRows bool, cells []string) *Table {
	t, layout := New(rows, cols, InMemory(rows, cols, byRows, ParseCells(cells))), panelOver(rows, cols, byRows, nil)
	t.Text = func(i, j int) string { return cells[layout.index(i, j)] }
	return t
}

// SetSpecials records what [SpecialsIn] has found in all the cells, which spares later checks a pass.
func (t *Table) SetSpecials(found Specials) { t.scanned, t.specials = true, found }

// Scanned reports whether SetSpecials was called, as it is for any table that is parsed into memory.
func (t *Table) Scanned() bool { return t.scanned }

// Noticef tells the user what was assumed about the file.
func (t *Table) Noticef(format string, args ...any) {
	t.Notices = append(t.Notices, option.Messagef(format, args...))
}

// Transpose exchanges rows and columns. The store must be an array.
func (t *Table) Transpose() {
	t.Rows, t.Cols = t.Cols, t.Rows
	t.Names, t.RowNames = t.RowNames, t.Names
	t.FirstNumber, t.Transposed = 1, !t.Transposed
	t.Store = t.Store.(Array).transposed()
	t.Text, t.Line = swapped(t.Text), swapped(t.Line)
}

func swapped[T any](at func(i, j int) T) func(i, j int) T {
	if at == nil {
		return nil
	}
	return func(i, j int) T { return at(j, i) }
}

// KeepRows drops all but some rows, which ascend and may repeat.
func (t *Table) KeepRows(rows []int) {
	if len(rows) == t.Rows && !lists.Repeats(rows) {
		return
	}
	t.Rows = len(rows)
	t.RowNames = lists.Pick(t.RowNames, rows)
	t.Store = rowSubset{t.Store, rows}
	t.Text, t.Line = inRows(t.Text, rows), inRows(t.Line, rows)
	t.numberless = nil
	if t.FileRows != nil {
		rows = lists.Pick(t.FileRows, rows)
	}
	t.FileRows = rows
}

func inRows[T any](at func(i, j int) T, rows []int) func(i, j int) T {
	if at == nil {
		return nil
	}
	return func(i, j int) T { return at(rows[i], j) }
}

func (t *Table) fileRow(i int) int {
	if t.FileRows == nil {
		return i
	}
	return t.FileRows[i]
}

// SampleName returns the heading of a transposed file's column, or else its number.
func (t *Table) SampleName(i int) string {
	switch {
	case t.RowNames != nil:
		return t.RowNames[i]
	case t.Names != nil:
		return strconv.Itoa(t.fileRow(i) + 2)
	}
	return strconv.Itoa(t.fileRow(i) + 1)
}

// Name returns the heading of column j, or else its number.
func (t *Table) Name(j int) string {
	if t.Names != nil {
		return t.Names[j]
	}
	return strconv.Itoa(j + t.FirstNumber)
}

// Named returns the columns of that name; failing any, those of that name in another case.
func (t *Table) Named(name string) []int {
	if t.Names == nil {
		number, err := strconv.Atoi(name)
		if j := number - t.FirstNumber; err == nil && 0 <= j && j < t.Cols {
			return []int{j}
		}
		return nil
	}
	name = Normalize(strings.TrimSpace(name))
	var exact, similar []int
	for j, candidate := range t.Names {
		if candidate == name {
			exact = append(exact, j)
		} else if SameHeading(candidate, name) {
			similar = append(similar, j)
		}
	}
	if exact != nil {
		return exact
	}
	return similar
}

// Numbers returns column j. If the file can no longer be read, [Table.Err] says so.
func (t *Table) Numbers(j int) []float64 { return t.read(0, t.Rows, j, j+1) }

// Row returns the numbers of row i, and fails as [Table.Numbers] does.
func (t *Table) Row(i int) []float64 { return t.read(i, i+1, 0, t.Cols) }

func (t *Table) read(i0, i1, j0, j1 int) []float64 {
	p, err := NewMatrix(t, nil).stored(i0, i1, j0, j1)
	t.failure = cmp.Or(t.failure, err)
	return p.values
}

// Err returns the first failure to read a row or a column.
func (t *Table) Err() error { return t.failure }

// Cells returns column j as it is written.
func (t *Table) Cells(j int) []string {
	values := t.Numbers(j)
	return lists.Generate(t.Rows, func(i int) string { return t.Cell(i, j, values[i]) })
}

// Cell returns a cell as it is written. Its number serves where the file has no text.
func (t *Table) Cell(i, j int, value float64) string {
	if t.Text == nil {
		return Label(value)
	}
	return Normalize(t.Text(i, j))
}

// MayHoldText is false if every cell is known to be a finite number.
func (t *Table) MayHoldText() bool { return t.Text != nil && (!t.scanned || t.specials&notFinite != 0) }

// TextColumns returns the columns that hold no number.
func (t *Table) TextColumns() []int {
	if t.numberless != nil || !t.MayHoldText() {
		return t.numberless
	}
	cell := func(j, i int) string { return t.Text(i, j) }
	t.numberless = []int{}
	if !t.Transposed {
		t.numberless = WithoutNumbers(lists.Positions(t.Cols), t.Rows, cell)
		return t.numberless
	}
	for j := range t.Cols { // each is a line of the file
		t.numberless = append(t.numberless, WithoutNumbers([]int{j}, t.Rows, cell)...)
	}
	return t.numberless
}

// WithoutNumbers keeps those of a file's columns in which no cell is a number, nor
// meant for one. It goes line by line, as the text is quickest to read.
func WithoutNumbers(columns []int, lines int, cell func(column, line int) string) []int {
	for line := 0; line < lines && len(columns) > 0; line++ {
		columns = slices.DeleteFunc(columns, func(column int) bool {
			text := cell(column, line)
			return IsNumber(text) || IsMalformedNumber(text)
		})
	}
	return columns
}

// Normalize copies a name or a label, so that the file's text can be freed. An accent
// comes out the same whether it was typed with its letter or after it.
func Normalize(text string) string { return strings.Clone(norm.NFC.String(text)) }

// SameHeading ignores letter case, and the # that may begin a header.
func SameHeading(a, b string) bool {
	return strings.EqualFold(strings.TrimPrefix(a, "#"), strings.TrimPrefix(b, "#"))
}

// MatchesPattern reports whether a name fits a shell pattern.
func MatchesPattern(pattern, name string) bool {
	plain := func(text string) string { return strings.ReplaceAll(text, "/", "\x00") } // to path.Match a slash is special
	ok, _ := path.Match(plain(pattern), plain(name))
	return ok
}

// Match returns the columns that a name picks, or else those among some (nil for all) that
// a shell pattern does. A name comes first, since it may hold a pattern's characters.
func (t *Table) Match(pattern string, among []int) []int {
	columns := t.Named(pattern)
	if len(columns) > 0 || !strings.ContainsAny(pattern, "*?[") {
		return columns
	}
	if among == nil {
		among = lists.Positions(t.Cols)
	}
	return lists.Filter(among, func(j int) bool { return MatchesPattern(pattern, t.Name(j)) })
}
