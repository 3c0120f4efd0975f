package roles

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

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
	s, labels := f.samples, f.targets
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
	if err := d.readRoles(f, others, rows, opts.Layout); err != nil {
		return err
	}
	s.dropCopiesOf(d.Targets, labels)
	err = d.groupRepeats(s, rows[s], opts)
	if isUngrouped := d.Groups == nil && d.Folds == nil && !opts.Independent; isUngrouped && columns != nil {
		d.GroupDoubt = f.checkRepeatedIDs(rows, opts)
	}
	s.keepSamples(rows[s])
	return err
}

// keepMeasured reads the targets in some columns, and keeps the rows that have any.
func (d *Data) keepMeasured(f files, columns []int, rows selection, opts Options) error {
	if len(columns) == 0 {
		return nil
	}
	labels := f.targets
	if labels.isPLINK && labels.Text != nil {
		for _, j := range columns {
			if err := labels.decodePhenotype(j, labels == f.samples.ownTargets, opts); err != nil {
				return err
			}
		}
	}
	measured, err := d.readTargets(labels, columns, rows[labels], opts)
	rows.keep(measured)
	return err
}

// namedTargets returns the columns asked for, and keeps them from the features.
func namedTargets(s *sheet, patterns []string) (columns []int, err error) {
	for _, pattern := range patterns {
		matches, err := s.takeAll(pattern, option.Target)
		if err != nil {
			return nil, err
		}
		columns = append(columns, matches...)
	}
	return lists.Distinct(columns), nil
}

// defaultTargets returns the columns of a file of targets that have no other role, but for names and remarks.
func (s *sheet) defaultTargets() ([]int, error) {
	free := s.freeColumns()
	names := slices.Concat(s.leadingIndexes(free), s.identifiers(free))
	if len(free) == 1 && len(names) == 1 && lists.AllDifferent(s.Cells(free[0])) {
		return nil, badinput.Errorf("%s holds only names; if column %s is to be predicted, say so with %v", s.Path, phrase.Printable(s.Name(free[0])), option.Target)
	}
	remarks := lists.Filter(lists.Without(lists.Intersection(s.TextColumns(), free), names), func(j int) bool {
		classes := len(lists.Distinct(s.Cells(j)))
		return classes == 1 || classes == s.Rows && classes > 2
	})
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
	if labels == s || labels.Names == nil {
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
	var texts []int // the rows that hold text
	for _, i := range rows {
		switch {
		case s.Text == nil && !finite.Is(values[i]):
			return t, s.BadCell(i, j, values[i])
		case !finite.Is(values[i]), truths && table.IsTruthValue(s.Text(i, j)):
			texts = append(texts, i)
		}
	}
	if texts == nil && !s.isCategory(j) {
		t.Values = lists.Pick(values, rows)
		return t, nil
	}
	t.Labels = s.cellsIn(rows, j, values)
	if rows[len(rows)-1] == s.Rows-1 {
		if err := s.checkNoTotal([]int{j}); err != nil {
			return t, err
		}
	}
	mayBeNumbers := len(texts) < len(rows) || len(rows) > 2 && lists.AllDifferent(t.Labels)
	if mayBeNumbers && !s.isCategory(j) {
		t.Doubt = badinput.Errorf("%s: %s: %s is not a finite number; if the target holds labels, add %v, and if this marks a missing value, give it to %v",
			s.Path, s.Place(texts[0], j), phrase.Quote(s.Cell(texts[0], j, 0)), option.Classify, option.Missing)
		if s.HasSecondHeader() {
			t.Doubt = s.BadCell(0, j, values[0])
		}
	}
	return t, nil
}

// readTargets reads some columns in the given order of rows. It returns the samples that have any of them.
func (d *Data) readTargets(s *sheet, columns, order []int, opts Options) (samples []int, err error) {
	values, err := table.NewMatrix(s.Table, columns).Dense()
	if err != nil {
		return nil, err
	}
	if err := s.codes.RefuseOthers(s.Table, slices.DeleteFunc(slices.Clone(columns), s.isCategory)); err != nil {
		return nil, err
	}
	measured, hasAny := make([][]bool, len(columns)), make([]bool, len(order))
	for k, j := range columns {
		measured[k] = s.hasTarget(j, mat.Col(nil, k, values), order, opts.Positive)
		for sample, has := range measured[k] {
			hasAny[sample] = hasAny[sample] || has
		}
	}
	samples = lists.Where(hasAny)
	switch dropped := len(order) - len(samples); {
	case samples == nil:
		return nil, badinput.Errorf("%s: every sample lacks a target", s.Path)
	case dropped > 0:
		s.Noticef("left out %s whose target is missing", phrase.Count(dropped, "sample"))
	}
	for k, j := range columns {
		if !slices.Contains(measured[k], true) {
			return nil, badinput.Errorf("%s: every sample lacks the target %s", s.Path, phrase.Printable(s.Name(j)))
		}
		target, err := s.target(j, mat.Col(nil, k, values), lists.Pick(order, lists.Where(measured[k])))
		if err != nil {
			return nil, err
		}
		switch {
		case s.Names == nil && len(columns) == 1:
			target.Name = "y"
		case s.Names == nil:
			target.Name = "y" + s.Name(j)
		}
		places := lists.Where(lists.Pick(measured[k], samples))
		target.Values = lists.Spread(target.Values, places, len(samples), math.NaN())
		target.Labels = lists.Spread(target.Labels, places, len(samples), "")
		d.Targets = append(d.Targets, target)
	}
	return samples, nil
}

// hasTarget reports whether each of some rows has a value in column j, whose numbers are
// at hand. Among labels, a word such as NA may be a class.
func (s *sheet) hasTarget(j int, values []float64, rows []int, positive string) []bool {
	has, amongLabels := make([]bool, len(rows)), false
	var doubtful []int // the positions of words that mean a gap among numbers
	for k, i := range rows {
		value, cell := values[i], ""
		if !finite.Is(value) {
			cell = s.Cell(i, j, value)
		}
		has[k] = !slices.Contains(s.codes.Values, value) && (finite.Is(value) || cell != "" && !slices.Contains(s.codes.Texts, cell))
		if has[k] && math.IsNaN(value) {
			doubtful = append(doubtful, k)
		}
		amongLabels = amongLabels || has[k] && math.IsInf(value, 0) && s.Text != nil
	}
	if doubtful == nil {
		return has
	}
	labels := s.cellsIn(lists.Pick(rows, lists.Where(has)), j, values)
	amongLabels = amongLabels || slices.ContainsFunc(labels, table.IsTruthValue)
	isClass := map[string]bool{}
	for _, k := range doubtful {
		cell := s.Cell(rows[k], j, values[rows[k]])
		if _, settled := isClass[cell]; !settled && amongLabels {
			isClass[cell] = cell == positive || s.codes.Literal || isSecondClass(cell, labels)
			s.noticeDoubtful(cell, j, isClass[cell])
		}
		has[k] = isClass[cell]
	}
	return has
}

func (s *sheet) noticeDoubtful(cell string, j int, isClass bool) {
	if isClass {
		s.Noticef("took %s in column %s for a class (%v says otherwise)", cell, phrase.Printable(s.Name(j)), option.Missing.Set(cell))
	} else {
		s.Noticef("took %s in column %s for a missing value (%v makes it a class)", cell, phrase.Printable(s.Name(j)), option.Missing.Set(""))
	}
}

// isSecondClass reports whether a word such as NA must be a class, since one other would be left without it.
func isSecondClass(cell string, labels []string) bool {
	first := slices.Index(labels, cell)
	return len(lists.Distinct(labels)) == 2 && slices.Contains(labels[first+1:], cell)
}
