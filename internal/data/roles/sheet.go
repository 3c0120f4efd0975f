package roles

import (
	"slices"
	"strings"

	"github.com/ridgeless/ridgeless/internal/data/format"
	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/internal/util/option"
	"github.com/ridgeless/ridgeless/internal/util/phrase"
)

// A sheet is a file whose columns are getting their roles.
type sheet struct {
	*format.File

	codes       table.MissingCodes // those of Options.Missing, read with the file's decimal mark
	used        map[int]bool       // the columns that are no features
	occurring   []int              // the columns of a sparse matrix that count; nil if all do
	index       []level            // the columns that name the samples together; nil if one does
	namedByUser bool               // the rows' names come from the column that the user gave
	isPLINK     bool               // PLINK's IDs and codes apply
	ignored     []string           // the patterns of Options.Ignore that are left for the features
	ownTargets  *sheet             // the column that the format keeps for a target; or nil
}

// keepSamples drops all but some rows, and the index that covered them all.
func (s *sheet) keepSamples(rows []int) {
	if len(rows) != s.Rows || lists.Repeats(rows) {
		s.index, s.CountsRows = nil, false
		s.KeepRows(rows)
	}
}

// newSheet gives the roles that a file's format defines.
func newSheet(f *format.File, opts Options) *sheet {
	s := &sheet{File: f, codes: table.NewMissingCodes(opts.Missing, f.Decimal), used: map[int]bool{}}
	if f.IndexHeadings != nil && !f.Transposed {
		s.setIndex(f.IndexHeadings, opts)
	}
	if g := f.Genotypes; g != nil {
		s.isPLINK, s.index = true, []level{{"FID", g.FIDs}, {"IID", g.IIDs}}
		s.nameIndividuals()
		if !slices.Equal(s.RowNames, g.IIDs) {
			s.Noticef("individual IDs repeat, so the samples are named FID_IID")
		}
	}
	switch {
	case opts.Layout != nil:
	case s.isPLINK:
		s.ownTargets = s.phenotypeSheet(f.Labels)
	default:
		s.ownTargets = s.labelSheet(f.Labels, f.Line)
	}
	f.Labels = nil
	return s
}

// labelSheet makes a sheet of one column of a file. It returns nil if all the cells are empty.
func (s *sheet) labelSheet(cells []string, line func(i, j int) int) *sheet {
	if lists.All(cells, func(cell string) bool { return cell == "" }) {
		return nil
	}
	t := table.OfText(len(cells), 1, true, cells)
	t.Path, t.Line = s.Path, line
	return &sheet{File: &format.File{Table: t}, codes: table.NewMissingCodes(s.codes.Texts, t.Decimal), used: map[int]bool{}}
}

// freeColumns returns those that have no role yet.
func (s *sheet) freeColumns() []int {
	columns := slices.Clone(s.occurring)
	if columns == nil {
		columns = lists.Positions(s.Cols)
	}
	return slices.DeleteFunc(columns, func(j int) bool { return s.used[j] })
}

// use keeps some columns from the features.
func (s *sheet) use(columns ...int) {
	for _, j := range columns {
		s.used[j] = true
	}
}

// take returns the one column of that name, and keeps it from the features.
func (s *sheet) take(name string, by option.Option) (int, error) {
	columns := s.Named(name)
	switch {
	case len(columns) == 0:
		return 0, s.noSuchColumn(name, by)
	case len(columns) > 1:
		return 0, badinput.Errorf("%s: %s %q fits %d columns; rename all but one", s.Path, by, name, len(columns))
	}
	s.used[columns[0]] = true
	return columns[0], nil
}

func (s *sheet) noSuchColumn(name string, by option.Option) error {
	takesOne := slices.Contains([]option.Option{option.ID, option.Group, option.Fold, option.SampleWeight}, by)
	hint := option.Messagef("there are %s", phrase.Abridge(s.Names))
	switch {
	case slices.Contains(s.Unread, name) && !s.Transposed:
		hint = option.Messagef("a row about the samples has that name, so try %v", option.Transpose)
	case s.Unread != nil:
		hint = option.Messagef("%v, and the annotations %s", hint, phrase.Abridge(s.Unread))
	case slices.Contains(s.RowNames, name) && s.Transposed:
		hint = option.Messagef("a sample has that name, so leave out %v", option.Transpose)
	case slices.Contains(s.RowNames, name):
		hint = option.Messagef("a row has that name, so try %v", option.Transpose)
	case strings.Contains(name, ",") && !takesOne:
		hint = option.Messagef("repeat %v for each of several", by)
	case s.Names == nil:
		hint = option.Messagef("they have no names, so give a number from %d to %d", s.FirstNumber, s.FirstNumber+s.Cols-1)
	}
	return badinput.Errorf("%s: %s %q fits no column; %s", s.Path, by, name, hint)
}

// nameRows takes the rows' names from the column that the user or the model gave.
func (s *sheet) nameRows(column string) error {
	if s.RowNames != nil && table.SameHeading(s.ID, column) {
		s.namedByUser = true
		return nil
	}
	j, err := s.take(column, option.ID)
	if err != nil {
		return err
	}
	s.nameRowsBy(j)
	s.namedByUser = true
	return s.checkNoTotal([]int{j})
}

// nameRowsBy takes the rows' names from column j.
func (s *sheet) nameRowsBy(j int) {
	s.RowNames = s.Cells(j)
	if s.Names != nil {
		s.ID = s.Names[j]
	}
}

// takeAll returns the one column of a name, or else all that fit a pattern, and keeps them from the features.
func (s *sheet) takeAll(pattern string, by option.Option) ([]int, error) {
	if s.Named(pattern) != nil {
		j, err := s.take(pattern, by)
		return []int{j}, err
	}
	columns, err := s.match(pattern, by)
	s.use(columns...)
	return columns, err
}

// match returns the columns that an option picks by a name or a shell pattern. There must be some.
func (s *sheet) match(pattern string, by option.Option) ([]int, error) {
	columns := s.Match(pattern, s.occurring)
	if columns == nil {
		return nil, s.noSuchColumn(pattern, by)
	}
	return columns, nil
}

func (s *sheet) has(pattern string) bool { return s.Match(pattern, s.occurring) != nil }

func (s *sheet) isCategory(j int) bool {
	return !s.Transposed && j < len(s.Categories) && s.Categories[j] > 0
}

// cellsIn returns some rows of column j as they are written, given all its numbers.
func (s *sheet) cellsIn(rows []int, j int, values []float64) []string {
	return lists.Map(rows, func(i int) string { return s.Cell(i, j, values[i]) })
}
