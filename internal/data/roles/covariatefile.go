package roles

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/internal/util/option"
	"github.com/ridgeless/ridgeless/internal/util/phrase"
)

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
		if f.labels.Names != nil {
			columns = lists.Without(columns, file.Named(f.labels.Name(j)))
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
	for _, r := range named {
		if inFile(r) {
			f.dropCopiesOfCovariate(file.Name(r.column))
		}
	}
	return named, nil
}

func (f files) dropCopiesOfCovariate(name string) {
	for _, s := range lists.Distinct([]*sheet{f.samples, f.labels}) {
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
	words, err := s.Cells(copies[0])
	if err != nil {
		return err
	}
	for k, i := range rows {
		if !strings.EqualFold(levelName(words[i], s.Decimal), c.Words[k]) {
			return badinput.Errorf("%s: %s is %s, and the covariate of that name in %s is %s; rename one of the two columns",
				s.Path, s.Place(i, copies[0]), phrase.Quote(words[i]), f.covariates.Path, phrase.Quote(c.Words[k]))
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
		if err := s.decodeCovariate(c.column, opts); err != nil {
			return err
		}
		values, err := s.Numbers(c.column)
		if err != nil {
			return err
		}
		codes := table.NewMissingCodes(opts.Missing, s.Decimal)
		has := make([]bool, len(rows[s]))
		for k, i := range rows[s] {
			has[k] = !math.IsNaN(values[i]) && !codes.Matches(s.Cell(i, c.column, values[i]), values[i])
		}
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
