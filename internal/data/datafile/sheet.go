package datafile

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// A sheet is a file's rows and columns, before they have roles. As a number, a
// missing cell is NaN and any other unusable one is infinite.
type sheet struct {
	path       string
	rows, cols int
	store      store
	held       int64                 // bytes of memory that the store takes
	bound      int                   // see gram.Integral
	text       func(i, j int) string // a cell as written; nil if the file holds only numbers
	line       func(i, j int) int    // nil if the file has no lines

	fileRows []int // the row of the file that each is; nil if none was dropped

	scanned    bool // whether oddities has been found, which a store in a file is spared
	oddities   oddities
	numberless []int // what textColumns has found

	categories map[int]int // the number of levels of each column that the format declares to hold categories
	unread     []string    // the rows about the samples that a GCT file has beside its features
	fromZero   bool        // it is a Python program's array, whose cells are named by their indices

	names, rowNames []string // nil if there are none
	id              string   // the name of the column that rowNames came from
	namedByUser     bool
	index           []level                // the columns that name the samples together; nil if one does
	countsRows      bool                   // the file says that its index is 0, 1, 2 and so on, and stores none
	annotations     []string               // the headings of a transposed file that are no samples, where its format tells
	headerDoubt     error                  // stands unless the file of targets lists the first row of the file
	withHeader      func() (*sheet, error) // reads a transposed file again, if its first row was taken for data
	firstNumber     int                    // the number of column 0, which stands in for its name
	transposed      bool
	decimal         byte
	sparse          bool   // a LIBSVM file
	labels          *sheet // its first field
	occurring       []int  // its columns that have an entry; nil if all columns count

	genotypes *genotypes // of a .bed file
	isPLINK   bool       // so that PLINK's IDs and codes apply

	used    map[int]bool // columns that are no features
	notices []string
	close   func() error
	watches watches

	table *table      // how the rows of a text are written
	rest  *partReader // those that are still to be read; nil if there are none
}

func newSheet(rows, cols int, values store) *sheet {
	return &sheet{rows: rows, cols: cols, store: values, firstNumber: 1, decimal: '.', used: map[int]bool{}}
}

func (s *sheet) notice(format string, args ...any) {
	if s.path != "" {
		format, args = "%s: "+format, append([]any{s.path}, args...)
	}
	s.notices = append(s.notices, fmt.Sprintf(format, args...))
}

// transpose exchanges rows and columns. The store must be an array.
func (s *sheet) transpose() {
	s.rows, s.cols = s.cols, s.rows
	s.names, s.rowNames = s.rowNames, s.names
	s.firstNumber, s.transposed = 1, !s.transposed
	s.store = s.store.(array).transposed()
	s.text, s.line = swapped(s.text), swapped(s.line)
}

func swapped[T any](at func(i, j int) T) func(i, j int) T {
	if at == nil {
		return nil
	}
	return func(i, j int) T { return at(j, i) }
}

// keepRows drops all but some rows, which ascend and may repeat.
func (s *sheet) keepRows(rows []int) {
	if len(rows) == s.rows && !repeats(rows) {
		return
	}
	s.rows, s.rowNames, s.store = len(rows), lists.Pick(s.rowNames, rows), someRows{s.store, rows}
	s.text, s.line = inRows(s.text, rows), inRows(s.line, rows)
	s.numberless, s.index, s.countsRows = nil, nil, false
	if s.fileRows != nil {
		rows = lists.Pick(s.fileRows, rows)
	}
	s.fileRows = rows
}

func inRows[T any](at func(i, j int) T, rows []int) func(i, j int) T {
	if at == nil {
		return nil
	}
	return func(i, j int) T { return at(rows[i], j) }
}

func (s *sheet) fileRow(i int) int {
	if s.fileRows == nil {
		return i
	}
	return s.fileRows[i]
}

func (s *sheet) allColumns() []int {
	if s.occurring != nil {
		return slices.Clone(s.occurring)
	}
	return lists.Positions(s.cols)
}

// freeColumns returns those that have no role yet.
func (s *sheet) freeColumns() []int {
	return slices.DeleteFunc(s.allColumns(), func(j int) bool { return s.used[j] })
}

// sampleName returns the heading of a transposed file's column, or else its number.
func (s *sheet) sampleName(i int) string {
	switch {
	case s.rowNames != nil:
		return s.rowNames[i]
	case s.names != nil:
		return strconv.Itoa(s.fileRow(i) + 2)
	}
	return strconv.Itoa(s.fileRow(i) + 1)
}

func (s *sheet) name(j int) string {
	if s.names != nil {
		return s.names[j]
	}
	return strconv.Itoa(j + s.firstNumber)
}

// named returns the columns of that name; failing any, those of that name in another case.
func (s *sheet) named(name string) []int {
	if s.names == nil {
		if number, err := strconv.Atoi(name); err == nil && number >= s.firstNumber && number-s.firstNumber < s.cols {
			return []int{number - s.firstNumber}
		}
		return nil
	}
	name = kept(strings.TrimSpace(name))
	var exact, similar []int
	for j, candidate := range s.names {
		if candidate == name {
			exact = append(exact, j)
		} else if sameHeading(candidate, name) {
			similar = append(similar, j)
		}
	}
	if exact != nil {
		return exact
	}
	return similar
}

// take returns the one column of that name, and keeps it from the features.
func (s *sheet) take(name, flag string) (int, error) {
	columns := s.named(name)
	switch {
	case len(columns) == 0:
		return 0, s.noSuchColumn(name, flag)
	case len(columns) > 1:
		return 0, badinput.Errorf("%s: %s %q fits %d columns; rename all but one", s.path, flag, name, len(columns))
	}
	s.used[columns[0]] = true
	return columns[0], nil
}

func (s *sheet) noSuchColumn(name, flag string) error {
	hint := "there are " + Abridge(s.names)
	switch {
	case slices.Contains(s.unread, name) && !s.transposed:
		hint = "a row about the samples has that name, so try --transpose"
	case s.unread != nil:
		hint += ", and the annotations " + Abridge(s.unread)
	case slices.Contains(s.rowNames, name) && s.transposed:
		hint = "a sample has that name, so leave out --transpose"
	case slices.Contains(s.rowNames, name):
		hint = "a row has that name, so try --transpose"
	case strings.Contains(name, ",") && !slices.Contains([]string{"--id", "--group", "--fold", "--sample-weight"}, flag):
		hint = "repeat " + flag + " for each of several"
	case s.names == nil:
		hint = fmt.Sprintf("they have no names, so give a number from %d to %d", s.firstNumber, s.firstNumber+s.cols-1)
	}
	return badinput.Errorf("%s: %s %q fits no column; %s", s.path, flag, name, hint)
}

// nameRows takes the rows' names from a column.
func (s *sheet) nameRows(column string) error {
	if s.rowNames != nil && sameHeading(s.id, column) {
		s.namedByUser = true
		return nil
	}
	j, err := s.take(column, "--id")
	if err != nil {
		return err
	}
	words, err := s.words(j)
	if err != nil {
		return err
	}
	s.setRowNames(j, words)
	s.namedByUser = true
	return s.checkNoTotal([]int{j})
}

func (s *sheet) setRowNames(j int, words []string) {
	s.rowNames = words
	if s.names != nil {
		s.id = s.names[j]
	}
}

// numbers returns a column.
func (s *sheet) numbers(j int) ([]float64, error) {
	column, err := newMatrix(s, nil).panel(j, j+1)
	return column.values, err
}

// words returns a column as it is written.
func (s *sheet) words(j int) ([]string, error) {
	values, err := s.numbers(j)
	if err != nil {
		return nil, err
	}
	words := make([]string, s.rows)
	for i, value := range values {
		words[i] = s.word(i, j, value)
	}
	return words, nil
}

func (s *sheet) word(i, j int, value float64) string {
	if s.text == nil {
		return Label(value)
	}
	return kept(s.text(i, j))
}

// kept copies a name or a label, so that the file's text can be freed. An accent
// comes out the same whether it was typed with its letter or after it.
func kept(text string) string { return strings.Clone(norm.NFC.String(text)) }
