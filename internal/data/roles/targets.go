package roles

import (
	"cmp"
	"slices"

	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/finite"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/internal/util/option"
	"github.com/ridgeless/ridgeless/internal/util/phrase"
)

// A Target is a column to predict, with NaN or the empty label where it is missing.
type Target struct {
	Name   string
	Values []float64 // nil if any cell is text
	Labels []string  // the cells, if Values is nil
	// Doubt is set if the text looks like numbers gone wrong. It explains the first bad cell.
	Doubt error
}

// takeTargets reads the targets and the other roles. It leaves in the samples' sheet
// one row for each row of targets, and so drops the samples that have none.
func (d *Data) takeTargets(f files, opts Options) error {
	s, labels := f.samples, f.labels
	columns, err := namedTargets(labels, opts.Targets)
	if err != nil {
		return err
	}
	others, err := f.findRoles(opts)
	if err := cmp.Or(err, others.checkApart(f, columns)); err != nil {
		return err
	}
	rows, err := f.join(columns, others.covariates, opts)
	if err != nil {
		return err
	}
	if f.covariates != nil && opts.Layout == nil {
		if others.covariates, err = f.completeCovariates(others.covariates, columns); err != nil {
			return err
		}
	}
	if columns == nil && labels != s && !opts.NoTargets {
		if columns, err = labels.defaultTargets(); err != nil {
			return err
		}
	}
	if err := f.dropWithoutCovariates(others.covariates, rows, opts); err != nil {
		return err
	}
	if err := d.keepMeasured(f, columns, rows, opts); err != nil {
		return err
	}
	if err := d.readRoles(f, others, rows, opts); err != nil {
		return err
	}
	if labels != s {
		s.dropCopiesOf(d.Targets, labels)
	}
	d.groupRepeats(s, rows[s], opts)
	if columns != nil && d.Groups == nil && d.Folds == nil && !opts.Independent {
		d.GroupDoubt = f.checkRepeatedIDs(rows, opts)
	}
	s.keepSamples(rows[s])
	return nil
}

// keepMeasured reads the targets in some columns, and keeps the rows that have any.
func (d *Data) keepMeasured(f files, columns []int, rows selection, opts Options) error {
	if len(columns) == 0 {
		return nil
	}
	labels := f.labels
	for _, j := range columns {
		if labels.isPLINK && labels.Text != nil {
			if err := labels.decodePhenotype(j, labels == f.samples.labels, opts); err != nil {
				return err
			}
		}
	}
	measured, err := d.readTargets(labels, columns, rows[labels], opts)
	rows.keep(measured)
	return err
}

// namedTargets returns the columns asked for, and keeps them from the features.
func namedTargets(s *sheet, patterns []string) ([]int, error) {
	var columns []int
	for _, pattern := range patterns {
		if len(s.Named(pattern)) > 1 {
			_, err := s.take(pattern, option.Target)
			return nil, err
		}
		matches, err := s.match(pattern, option.Target)
		if err != nil {
			return nil, err
		}
		for _, j := range matches {
			columns, s.used[j] = append(columns, j), true
		}
	}
	return lists.Distinct(columns), nil
}

// defaultTargets returns the columns of a file of targets that have no other role, but for names and remarks.
func (s *sheet) defaultTargets() ([]int, error) {
	free := s.freeColumns()
	names := slices.Concat(s.leadingIndexes(free), s.identifiers(free))
	if len(free) == 1 && len(names) == 1 {
		if words, err := s.Cells(free[0]); err != nil || lists.AllDifferent(words) {
			return nil, cmp.Or(err, badinput.Errorf("%s holds only names; if column %s is to be predicted, say so with %v", s.Path, phrase.Printable(s.Name(free[0])), option.Target))
		}
	}
	var remarks []int
	for _, j := range lists.Without(lists.Intersection(s.TextColumns(), free), names) {
		words, err := s.Cells(j)
		if err != nil {
			return nil, err
		}
		classes := len(lists.Distinct(words))
		if classes == 1 || classes == len(words) && classes > 2 {
			remarks = append(remarks, j)
		}
	}
	targets := lists.Without(free, slices.Concat(names, remarks))
	if len(targets) == 0 {
		return free, nil // their own checks say more
	}
	s.noticeLeftOut(names, "of identifiers")
	s.noticeLeftOut(remarks, "with neither numbers nor classes")
	return targets, nil
}

// dropCopiesOf keeps from the features the columns that are named as targets are.
func (s *sheet) dropCopiesOf(targets []Target, labels *sheet) {
	if labels.Names == nil {
		return
	}
	isTarget := map[string]bool{}
	for _, target := range targets {
		isTarget[target.Name] = table.IsText(target.Name)
	}
	for j, name := range s.Names {
		if isTarget[name] && !s.used[j] {
			s.used[j] = true
			s.Noticef("column %s has the name of a target, and is not used as a feature", phrase.Quote(name))
		}
	}
}

// target returns some rows of column j, whose numbers are at hand.
func (s *sheet) target(j int, values []float64, rows []int) (Target, error) {
	t := Target{Name: s.Name(j)}
	truths := table.IsTruthValue(s.Cell(rows[0], j, 0))
	var words []int // the rows that hold text
	for _, i := range rows {
		switch {
		case s.Text == nil && !finite.Is(values[i]):
			return t, s.BadCell(i, j, values[i])
		case !finite.Is(values[i]), truths && table.IsTruthValue(s.Text(i, j)):
			words = append(words, i)
		}
	}
	if words == nil && !s.isCategory(j) {
		t.Values = lists.Pick(values, rows)
		return t, nil
	}
	for _, i := range rows {
		t.Labels = append(t.Labels, s.Cell(i, j, values[i]))
	}
	last := len(rows) - 1
	if rows[last] == s.Rows-1 {
		if err := s.checkNoTotal([]int{j}); err != nil {
			return t, err
		}
	}
	mayBeNumbers := len(words) < len(rows) || len(rows) > 2 && lists.AllDifferent(t.Labels)
	if mayBeNumbers && !s.isCategory(j) {
		t.Doubt = badinput.Errorf("%s: %s: %s is not a finite number; if the target holds labels, add %v, and if this marks a missing value, give it to %v",
			s.Path, s.Place(words[0], j), phrase.Quote(s.Cell(words[0], j, 0)), option.Classify, option.Missing)
		if s.HasSecondHeader() {
			t.Doubt = s.BadCell(0, j, values[0])
		}
	}
	return t, nil
}

func targetNames(s *sheet, targets []Target) (names []string) {
	for _, target := range targets {
		if s.Names != nil {
			names = append(names, target.Name)
		}
	}
	return names
}
