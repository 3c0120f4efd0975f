package roles

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/internal/util/phrase"
)

// A sheet is a file's table, with what its format tells and the roles that its columns have so far.
type sheet struct {
	*table.Table

	categories map[int]int // the number of levels of each column that the format declares to hold categories
	unread     []string    // the rows about the samples that a GCT file has beside its features

	namedByUser bool
	index       []level                // the columns that name the samples together; nil if one does
	countsRows  bool                   // the file says that its index is 0, 1, 2 and so on, and stores none
	annotations []string               // the headings of a transposed file that are no samples, where its format tells
	headerDoubt error                  // stands unless the file of targets lists the first row of the file
	withHeader  func() (*sheet, error) // reads a transposed file again, if its first row was taken for data
	sparse      bool                   // a LIBSVM file
	labels      *sheet                 // its first field
	occurring   []int                  // its columns that have an entry; nil if all columns count

	genotypes *genotypes // of a .bed file
	isPLINK   bool       // so that PLINK's IDs and codes apply

	used  map[int]bool // columns that are no features
	close func() error

	grid *grid       // how the rows of a text are written
	rest *partReader // those that are still to be read; nil if there are none
}

// keepSamples drops all but some rows, and the index that covered them all.
func (s *sheet) keepSamples(rows []int) {
	if len(rows) != s.Rows || lists.Repeats(rows) {
		s.index, s.countsRows = nil, false
		s.KeepRows(rows)
	}
}

func newSheet(rows, cols int, values table.Store) *sheet {
	return &sheet{Table: table.New(rows, cols, values), used: map[int]bool{}}
}

func (s *sheet) allColumns() []int {
	if s.occurring != nil {
		return slices.Clone(s.occurring)
	}
	return lists.Positions(s.Cols)
}

// freeColumns returns those that have no role yet.
func (s *sheet) freeColumns() []int {
	return slices.DeleteFunc(s.allColumns(), func(j int) bool { return s.used[j] })
}

// take returns the one column of that name, and keeps it from the features.
func (s *sheet) take(name, flag string) (int, error) {
	columns := s.Named(name)
	switch {
	case len(columns) == 0:
		return 0, s.noSuchColumn(name, flag)
	case len(columns) > 1:
		return 0, badinput.Errorf("%s: %s %q fits %d columns; rename all but one", s.Path, flag, name, len(columns))
	}
	s.used[columns[0]] = true
	return columns[0], nil
}

func (s *sheet) noSuchColumn(name, flag string) error {
	hint := "there are " + phrase.Abridge(s.Names)
	switch {
	case slices.Contains(s.unread, name) && !s.Transposed:
		hint = "a row about the samples has that name, so try --transpose"
	case s.unread != nil:
		hint += ", and the annotations " + phrase.Abridge(s.unread)
	case slices.Contains(s.RowNames, name) && s.Transposed:
		hint = "a sample has that name, so leave out --transpose"
	case slices.Contains(s.RowNames, name):
		hint = "a row has that name, so try --transpose"
	case strings.Contains(name, ",") && !slices.Contains([]string{"--id", "--group", "--fold", "--sample-weight"}, flag):
		hint = "repeat " + flag + " for each of several"
	case s.Names == nil:
		hint = fmt.Sprintf("they have no names, so give a number from %d to %d", s.FirstNumber, s.FirstNumber+s.Cols-1)
	}
	return badinput.Errorf("%s: %s %q fits no column; %s", s.Path, flag, name, hint)
}

// nameRows takes the rows' names from a column.
func (s *sheet) nameRows(column string) error {
	if s.RowNames != nil && table.SameHeading(s.ID, column) {
		s.namedByUser = true
		return nil
	}
	j, err := s.take(column, "--id")
	if err != nil {
		return err
	}
	words, err := s.Cells(j)
	if err != nil {
		return err
	}
	s.setRowNames(j, words)
	s.namedByUser = true
	return s.checkNoTotal([]int{j})
}

func (s *sheet) setRowNames(j int, words []string) {
	s.RowNames = words
	if s.Names != nil {
		s.ID = s.Names[j]
	}
}
