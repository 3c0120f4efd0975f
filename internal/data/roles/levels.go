package roles

import (
	"slices"
	"strings"

	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/internal/util/option"
	"github.com/ridgeless/ridgeless/internal/util/phrase"
)

// This file finds the columns whose levels become features.

// columnsOfLevels returns those of the free columns that some names or patterns pick, in ascending order.
func (s *sheet) columnsOfLevels(patterns []string) (columns []int, err error) {
	for _, pattern := range patterns {
		matches, err := s.match(pattern, option.Levels)
		if err != nil {
			return nil, err
		}
		free := lists.Filter(matches, func(j int) bool { return !s.used[j] })
		if free == nil {
			return nil, badinput.Errorf("%s: %s %q fits only columns that have another role, or are ignored", s.Path, option.Levels, pattern)
		}
		if s.Named(pattern) == nil {
			free = s.likelyLevels(free)
		}
		columns = append(columns, free...)
	}
	return lists.SortedSet(columns), nil
}

// likelyLevels returns the columns of text or categories among those that fit a pattern, so that "*"
// leaves measurements and the samples' names alone. If there are none, the numbers must be meant.
func (s *sheet) likelyLevels(columns []int) []int {
	text := lists.Intersection(columns, s.TextColumns())
	factors := s.Factors(text)
	text = lists.Filter(text, func(j int) bool {
		labels := factors[j].Labels
		return len(labels) < s.Rows && slices.ContainsFunc(labels, table.IsText)
	})
	if likely := append(text, lists.Filter(columns, s.isCategory)...); likely != nil {
		return likely
	}
	return lists.Without(columns, append(s.identifiers(columns), lists.Intersection(columns, s.TextColumns())...))
}

// modelsLevels returns those of a model's columns that hold levels, in ascending order.
func modelsLevels(model table.Layout, columns []int) (levels []int) {
	for k, source := range model.Sources {
		if source.Levels != nil {
			levels = append(levels, columns[k])
		}
	}
	slices.Sort(levels)
	return levels
}

// expandLevels puts indicators in place of some of the columns that X has.
func (d *Data) expandLevels(s *sheet, columns, levels []int, model *table.Layout) {
	byColumn, byPosition := s.Factors(levels), map[int]*table.Factor{}
	for k, j := range columns {
		if factor := byColumn[j]; factor != nil {
			byPosition[k] = factor
		}
	}
	if model != nil {
		d.X, d.Layout = d.X.WithLevels(d.Layout, byPosition, model.Sources)
		return
	}
	d.X, d.Layout = d.X.WithLevels(d.Layout, byPosition, nil)
	indicators := phrase.Count(d.Layout.Count-len(columns)+len(levels), "indicator")
	s.Noticef("made %s of the levels of %s", indicators, phrase.Abridge(lists.Map(levels, s.Name)))
	s.noticeCase(d.Layout.Sources, columns)
}

// noticeCase points out the first column with levels such as South and south. Those of genotypes, such as AA and Aa, are meant.
func (s *sheet) noticeCase(sources []table.Source, columns []int) {
	for k, source := range sources {
		for _, alike := range lists.GroupBy(source.Levels, strings.ToLower) {
			if len(alike) > 1 {
				s.Noticef("the levels %s of %s differ only in case, and are kept apart", phrase.Abridge(alike), phrase.Printable(s.Name(columns[k])))
				return
			}
		}
	}
}
