package roles

import (
	"cmp"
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

// A role is a column of any of the files that tells something else about the samples.
type role struct {
	holder *sheet
	column int
	levels bool
}

// sideRoles are all such columns. A role without a holder was not asked for.
type sideRoles struct {
	group, fold, weight role
	covariates          []role
}

// roleNames returns the columns that the options give such a role.
func (o Options) roleNames() []string {
	covariates := lists.Map(o.Covariates, func(name string) string { return strings.TrimSuffix(name, levelsSuffix) })
	return append([]string{o.Group, o.Fold, o.Weight}, covariates...)
}

// findRoles keeps the columns from being features or targets.
func (f files) findRoles(opts Options) (r sideRoles, err error) {
	for _, single := range []struct {
		role *role
		name string
		by   option.Option
	}{
		{&r.group, opts.Group, option.Group},
		{&r.fold, opts.Fold, option.Fold},
		{&r.weight, opts.Weight, option.SampleWeight},
	} {
		if single.name == "" {
			continue
		}
		single.role.holder = holderOf(f.all(), single.name)
		if single.role.column, err = single.role.holder.take(single.name, single.by); err != nil {
			return r, err
		}
	}
	for _, pattern := range opts.Covariates {
		found, err := f.findCovariates(pattern, opts.Layout)
		if err != nil {
			return r, err
		}
		r.covariates = append(r.covariates, found...)
	}
	r.covariates = lists.Distinct(r.covariates)
	return r, nil
}

// holderOf returns the first of some sheets that has a column, or else the very first.
// A later one's column of that name then has no other role.
func holderOf(sheets []*sheet, pattern string) (holder *sheet) {
	for _, s := range sheets {
		columns := s.Match(pattern, s.occurring)
		switch {
		case columns == nil:
		case holder == nil:
			holder = s
		case s.Names != nil && s.Cols > 1:
			s.use(columns...)
		}
	}
	return cmp.Or(holder, sheets[0])
}

// checkApart refuses a target that has another role as well, which would give it away.
func (r sideRoles) checkApart(f files, targets []int) error {
	labels := f.targets
	for _, other := range append(slices.Clip(r.covariates), r.weight) {
		if other.holder == nil {
			continue
		}
		isTarget := func(j int) bool {
			isCopy := other.holder == f.covariates && table.SameHeading(labels.Name(j), other.holder.Name(other.column))
			return isCopy || other.holder == labels && j == other.column
		}
		if slices.ContainsFunc(targets, isTarget) {
			return badinput.Errorf("%s: column %s is a target, and cannot be a covariate or a weight too", labels.Path, phrase.Printable(other.holder.Name(other.column)))
		}
	}
	return nil
}

// readRoles reads them, given the samples' rows in each sheet.
func (d *Data) readRoles(f files, r sideRoles, rowsIn selection, layout *table.Layout) (err error) {
	if holder := r.group.holder; holder != nil {
		if d.Groups, err = holder.groups(r.group.column, rowsIn[holder], "group"); err != nil {
			return err
		}
	}
	if holder := r.fold.holder; holder != nil {
		if d.Folds, err = holder.groups(r.fold.column, rowsIn[holder], "fold"); err != nil {
			return err
		}
	}
	if holder := r.weight.holder; holder != nil {
		if d.Weights, err = holder.weights(r.weight.column, rowsIn[holder]); err != nil {
			return err
		}
	}
	for _, c := range r.covariates {
		covariate, err := c.covariate(rowsIn[c.holder], layout)
		if err == nil && c.holder == f.covariates {
			err = f.checkCopy(covariate, rowsIn[f.samples])
		}
		if err != nil {
			return err
		}
		d.Covariates = append(d.Covariates, covariate)
	}
	return nil
}

// complete returns some rows of column j, as they are written and as numbers. None may be missing.
func (s *sheet) complete(j int, rows []int, what string) (cells []string, values []float64, err error) {
	all := s.Numbers(j)
	for _, i := range rows {
		cell := s.Cell(i, j, all[i])
		if s.codes.Matches(cell, all[i]) || math.IsNaN(all[i]) && !s.codes.Literal {
			return nil, nil, fmt.Errorf("%w; every sample needs its %s", s.BadCell(i, j, math.NaN()), what)
		}
		cells = append(cells, cell)
		values = append(values, all[i])
	}
	return cells, values, nil
}

func (s *sheet) weights(j int, rows []int) ([]float64, error) {
	cells, weights, err := s.complete(j, rows, "weight")
	for k, weight := range weights {
		if !finite.Is(weight) || weight < 0 {
			return nil, badinput.Errorf("%s: %s: a weight is a number that is not negative, and not %s", s.Path, s.Place(rows[k], j), phrase.Quote(cells[k]))
		}
	}
	return weights, err
}
