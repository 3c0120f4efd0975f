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

// levelsSuffix follows the name of a covariate whose numbers only name levels.
const levelsSuffix = ":levels"

// CovariateName returns what asks for a covariate in [Options].
func CovariateName(name string, levels bool) string {
	if levels {
		return name + levelsSuffix
	}
	return name
}

// A role is a column of any of the files that tells something else about the samples.
type role struct {
	holder *sheet
	column int
	levels bool
}

// roles are all such columns. A role without a holder was not asked for.
type roles struct {
	group, fold, weight role
	covariates          []role
}

// roleNames returns the columns that the options give such a role.
func (o Options) roleNames() []string {
	names := []string{o.Group, o.Fold, o.Weight}
	for _, name := range o.Covariates {
		names = append(names, strings.TrimSuffix(name, levelsSuffix))
	}
	return names
}

// findRoles keeps the columns from being features or targets.
func (f files) findRoles(opts Options) (r roles, err error) {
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
			for _, twin := range columns {
				s.used[twin] = true
			}
		}
	}
	return cmp.Or(holder, sheets[0])
}

// findCovariates returns the columns that a pattern picks. With a model's layout it is a name.
func (f files) findCovariates(pattern string, layout *table.Layout) (found []role, err error) {
	pattern, levels := strings.CutSuffix(pattern, levelsSuffix)
	s, holder := f.samples, f.covariates
	if holder == nil || layout != nil || !holder.has(pattern) {
		holder = holderOf(f.all(), pattern)
	}
	columns, err := holder.match(pattern, option.Covariate)
	switch {
	case err != nil && f.covariates != nil && layout == nil:
		return nil, f.covariates.noSuchColumn(pattern, option.Covariate)
	case err != nil && f.covariates != nil:
		return nil, badinput.Errorf("neither %s nor %s has the model's covariate %s", s.Path, f.covariates.Path, phrase.Printable(pattern))
	case layout != nil && err != nil:
		return nil, badinput.Errorf("%s lacks the model's covariate %s; if it is in another file, give that to %v", s.Path, phrase.Printable(pattern), option.CovariateFile)
	case layout != nil && holder.Names == nil && holder.Cols != layout.Width:
		return nil, badinput.Errorf("%s has %d columns without names, and needs the %d of the fitted file for the covariate in column %s to be found", holder.Path, holder.Cols, layout.Width, pattern)
	case len(holder.Named(pattern)) > 1:
		_, err = holder.take(pattern, option.Covariate)
		return nil, err
	}
	for _, j := range columns {
		found, holder.used[j] = append(found, role{holder, j, levels}), true
	}
	return found, err
}

// checkApart refuses a target that has another role as well, which would give it away.
func (r roles) checkApart(f files, targets []int) error {
	labels := f.labels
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
func (d *Data) readRoles(f files, r roles, rowsIn selection, opts Options) (err error) {
	if holder := r.group.holder; holder != nil {
		if d.Groups, err = holder.groups(r.group.column, rowsIn[holder], opts, "group"); err != nil {
			return err
		}
	}
	if holder := r.fold.holder; holder != nil {
		if d.Folds, err = holder.groups(r.fold.column, rowsIn[holder], opts, "fold"); err != nil {
			return err
		}
	}
	if holder := r.weight.holder; holder != nil {
		if d.Weights, err = holder.weights(r.weight.column, rowsIn[holder], opts); err != nil {
			return err
		}
	}
	for _, c := range r.covariates {
		covariate, err := c.covariate(rowsIn[c.holder], opts)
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
func (s *sheet) complete(j int, rows []int, codes table.MissingCodes, what string) (words []string, values []float64, err error) {
	all, err := s.Numbers(j)
	if err != nil {
		return nil, nil, err
	}
	for _, i := range rows {
		word := s.Cell(i, j, all[i])
		if codes.Matches(word, all[i]) || math.IsNaN(all[i]) && !codes.Literal {
			return nil, nil, fmt.Errorf("%w; every sample needs its %s", s.BadCell(i, j, math.NaN()), what)
		}
		words, values = append(words, word), append(values, all[i])
	}
	return words, values, nil
}

// levelName spells a number in its shortest form, so that 1.0 is the level 1. One with too many digits for a float64 stays as it is.
func levelName(cell string, mark byte) string {
	if value := table.ParseCell(cell, mark); math.Abs(value) < 1<<53 {
		return table.Label(value)
	}
	return cell
}

// groups returns some rows of column j. Groups that differ only as P1 and p1 do, or 1 and
// 1.0, are one, since to leave too much out together is safe.
func (s *sheet) groups(j int, rows []int, opts Options, what string) ([]string, error) {
	words, _, err := s.complete(j, rows, table.NewMissingCodes(opts.Missing, s.Decimal), what)
	if err != nil {
		return nil, err
	}
	groups, firstSpelling := make([]string, len(rows)), map[string]string{}
	for k, word := range words {
		same := strings.ToLower(levelName(word, s.Decimal))
		groups[k] = cmp.Or(firstSpelling[same], word)
		firstSpelling[same] = groups[k]
	}
	if len(firstSpelling) < len(lists.Distinct(words)) {
		s.Noticef("%ss that differ only in letter case, or in the spelling of a number, count as one", what)
	}
	return groups, nil
}

func (s *sheet) weights(j int, rows []int, opts Options) ([]float64, error) {
	words, weights, err := s.complete(j, rows, table.NewMissingCodes(opts.Missing, s.Decimal), "weight")
	for k, weight := range weights {
		if !finite.Is(weight) || weight < 0 {
			return nil, badinput.Errorf("%s: %s: a weight is a number that is not negative, and not %s", s.Path, s.Place(rows[k], j), phrase.Quote(words[k]))
		}
	}
	return weights, err
}

func (r role) covariate(rows []int, opts Options) (c Covariate, err error) {
	s, j := r.holder, r.column
	c.Name, c.Levels = s.Name(j), r.levels || s.isCategory(j)
	codes := table.NewMissingCodes(opts.Missing, s.Decimal)
	if !c.Levels && opts.Layout == nil {
		if err := codes.RefuseOthers(s.Table, []int{j}); err != nil {
			return c, err
		}
	}
	if c.Words, c.Values, err = s.complete(j, rows, codes, "covariates"); err != nil {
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

// rows returns the covariate of the samples [first, end).
func (c Covariate) rows(first, end int) Covariate {
	c.Words = c.Words[first:end]
	if c.Values != nil {
		c.Values = c.Values[first:end]
	}
	return c
}
