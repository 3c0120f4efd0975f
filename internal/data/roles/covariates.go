package roles

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/finite"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/internal/util/option"
	"github.com/ridgeless/ridgeless/internal/util/phrase"
)

// A Covariate is a column with no value missing, to be fitted beside the features.
type Covariate struct {
	Name   string
	Words  []string  // the cells, with a number in its shortest spelling
	Values []float64 // nil if any cell is text
	// NoNumber explains the first cell of text. Doubt says that most others are numbers.
	NoNumber error
	Doubt    bool
	Levels   bool // the user has said that its numbers only name levels
}

// rows returns the covariate of the samples [first, end).
func (c Covariate) rows(first, end int) Covariate {
	c.Words = c.Words[first:end]
	if c.Values != nil {
		c.Values = c.Values[first:end]
	}
	return c
}

// levelsSuffix follows the name of a covariate whose numbers only name levels.
const levelsSuffix = ":levels"

// CovariateName returns what asks for a covariate in [Options].
func CovariateName(name string, levels bool) string {
	if levels {
		return name + levelsSuffix
	}
	return name
}

// findCovariates returns the columns that a pattern picks. With a model's layout it is a name.
func (f files) findCovariates(pattern string, layout *table.Layout) ([]role, error) {
	pattern, levels := strings.CutSuffix(pattern, levelsSuffix)
	holder := f.covariates
	if holder == nil || layout != nil || !holder.has(pattern) {
		holder = holderOf(f.all(), pattern)
	}
	switch isAbsent, name := !holder.has(pattern), phrase.Printable(pattern); {
	case layout == nil && isAbsent:
		return nil, cmp.Or(f.covariates, holder).noSuchColumn(pattern, option.Covariate)
	case isAbsent && f.covariates != nil:
		return nil, badinput.Errorf("neither %s nor %s has the model's covariate %s", f.samples.Path, f.covariates.Path, name)
	case isAbsent:
		return nil, badinput.Errorf("%s lacks the model's covariate %s; if it is in another file, give that to %v", f.samples.Path, name, option.CovariateFile)
	case layout != nil && holder.Names == nil && holder.Cols != layout.Width:
		return nil, badinput.Errorf("%s has %d columns without names, and needs the %d of the fitted file for the covariate in column %s to be found", holder.Path, holder.Cols, layout.Width, pattern)
	}
	columns, err := holder.takeAll(pattern, option.Covariate)
	return lists.Map(columns, func(j int) role { return role{holder, j, levels} }), err
}

func (r role) covariate(rows []int, layout *table.Layout) (c Covariate, err error) {
	s, j := r.holder, r.column
	c = Covariate{Name: s.Name(j), Levels: r.levels || s.isCategory(j)}
	searchesCodes := layout == nil || layout.Range != table.Range{} // as the fit did
	if !c.Levels && searchesCodes {
		if err := s.codes.RefuseOthers(s.Table, []int{j}); err != nil {
			return c, err
		}
	}
	if c.Words, c.Values, err = s.complete(j, rows, "covariates"); err != nil {
		return c, err
	}
	numbers := 0
	for k, value := range c.Values {
		switch {
		case math.Abs(value) < 1<<53:
			c.Words[k] = table.Label(value) // 1.0 is the level 1
			numbers++
		case finite.Is(value):
			numbers++
		case c.NoNumber == nil:
			c.NoNumber = badinput.Errorf("%s: %s: the covariate's %s is not a finite number", s.Path, s.Place(rows[k], j), phrase.Quote(c.Words[k]))
		}
	}
	if c.NoNumber != nil {
		c.Values, c.Doubt = nil, 2*numbers > len(rows)
	}
	return c, nil
}

// openCovariates opens Options.CovariateFile. Columns without names get those that PLINK 2
// gives them, since a number could as well mean a column of the other files.
func openCovariates(ctx context.Context, s *sheet, opts Options) (*sheet, error) {
	file, err := openBeside(ctx, s, opts.CovariateFile, option.CovariateFile, opts)
	if err != nil || file.Names != nil {
		return file, err
	}
	names, first := make([]string, file.Cols), 0
	if file.index != nil { // the FID may have become the rows' names
		first = len(file.index) + 1 - file.FirstNumber
		copy(names, headingsOf(file.index[len(file.index)-first:]))
	}
	for j := first; j < file.Cols; j++ {
		names[j] = fmt.Sprint("COVAR", j-first+1)
	}
	file.Names = names
	return file, nil
}

// completeCovariates returns the covariates that the user named and, unless one is in the file of
// covariates, all the columns of that file. No other file's column of the same name keeps another role.
func (f files) completeCovariates(named []role, targets []int) ([]role, error) {
	file := f.covariates
	columns := file.freeColumns()
	names := slices.Concat(file.leadingIndexes(columns), file.identifiers(columns))
	file.noticeLeftOut(names, "of identifiers")
	columns = lists.Without(columns, names)
	for _, j := range targets { // the same file may hold both
		if f.targets.Names != nil {
			columns = lists.Without(columns, file.Named(f.targets.Name(j)))
		}
	}
	inFile := func(r role) bool { return r.holder == file }
	if slices.ContainsFunc(named, inFile) {
		file.noticeLeftOut(columns, "that %v does not name", option.Covariate)
		columns = nil
	} else if len(columns) == 0 {
		return nil, badinput.Errorf("%s has no column for a covariate; %v takes one that is headed as names are", file.Path, option.Covariate)
	}
	for _, j := range columns {
		named = append(named, role{holder: file, column: j})
	}
	for _, r := range lists.Filter(named, inFile) {
		f.dropCopiesOfCovariate(file.Name(r.column))
	}
	return named, nil
}

func (f files) dropCopiesOfCovariate(name string) {
	for _, s := range lists.Distinct([]*sheet{f.samples, f.targets}) {
		if s.Names == nil {
			continue
		}
		for _, j := range s.Named(name) {
			if !s.used[j] && s.Path != f.covariates.Path {
				s.Noticef("column %s has the name of a covariate in %s, and is not used", phrase.Printable(s.Name(j)), f.covariates.Path)
			}
			s.used[j] = true
		}
	}
}

// checkCopy refuses a covariate that the samples' own file holds with other values, since predict would read those.
func (f files) checkCopy(c Covariate, rows []int) error {
	s := f.samples
	copies := s.Named(c.Name)
	if s.Names == nil || len(copies) == 0 {
		return nil
	}
	cells := s.Cells(copies[0])
	for k, i := range rows {
		if !strings.EqualFold(table.LevelName(cells[i], s.Decimal), c.Words[k]) {
			return badinput.Errorf("%s: %s is %s, and the covariate of that name in %s is %s; rename one of the two columns",
				s.Path, s.Place(i, copies[0]), phrase.Quote(cells[i]), f.covariates.Path, phrase.Quote(c.Words[k]))
		}
	}
	return nil
}

// dropWithoutCovariates leaves out the samples that lack a covariate in one of PLINK's files, as PLINK does.
func (f files) dropWithoutCovariates(covariates []role, rows selection, opts Options) error {
	for _, c := range covariates {
		s := c.holder
		if !s.isPLINK || s.Text == nil {
			continue
		}
		s.decodeCovariate(c.column, opts)
		values := s.Numbers(c.column)
		has := lists.Map(rows[s], func(i int) bool {
			return !math.IsNaN(values[i]) && !s.codes.Matches(s.Cell(i, c.column, values[i]), values[i])
		})
		complete, name := lists.Where(has), phrase.Printable(s.Name(c.column))
		if complete == nil {
			return badinput.Errorf("%s: no sample is left that has the covariate %s", s.Path, name)
		}
		if dropped := len(has) - len(complete); dropped > 0 {
			s.Noticef("left out %s whose covariate %s is missing", phrase.Count(dropped, "sample"), name)
			rows.keep(complete)
		}
	}
	return nil
}
