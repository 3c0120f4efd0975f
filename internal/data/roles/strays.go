package roles

import (
	"slices"

	"github.com/ridgeless/ridgeless/internal/data/guess"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/internal/util/option"
	"github.com/ridgeless/ridgeless/internal/util/phrase"
)

// This file finds the columns that are no features. Each is left out with a notice. One that
// may be a feature stays, with a notice of the option that drops it.

// dropStrays returns those of some columns that are features, with those of levels, and lets one
// of the others name the samples. If the user chose the columns, only text is dropped.
func (s *sheet) dropStrays(columns, levels []int, chosen bool) ([]int, error) {
	var indexes, names, counters []int
	text := lists.Intersection(s.TextColumns(), columns)
	if !chosen {
		indexes = s.leadingIndexes(columns)
		counters = s.alignersTotals(columns)
		names = lists.Without(s.identifiers(columns), text)
	}
	features := lists.Without(columns, slices.Concat(text, indexes, names, counters))
	if len(features)+len(levels) == 0 {
		return columns, nil // the check of the cells says more
	}
	for _, j := range indexes {
		s.Noticef("column %d has no name of its own, and is not used as data", j+s.FirstNumber)
	}
	if err := s.checkNoTotal(slices.Concat(names, text)); err != nil {
		return nil, err
	}
	naming := s.nameRowsByOneOf(slices.Concat(names, text))
	s.noticeLeftOut(lists.Without(names, naming), "of identifiers")
	if dropped := lists.Without(text, slices.Concat(naming, indexes)); len(dropped) > 0 {
		s.Noticef("%v%v", s.leftOut(dropped, "without any number"), option.Advicef("; %v makes features of text", option.Levels))
	}
	s.noticeLeftOut(counters, "of an aligner's totals")
	features = lists.SortedSet(append(features, levels...))
	if chosen {
		return features, nil
	}
	return s.withoutCategories(features, levels)
}

func (s *sheet) noticeLeftOut(columns []int, why string, args ...any) {
	if len(columns) > 0 {
		s.Noticef("%v", s.leftOut(columns, why, args...))
	}
}

func (s *sheet) leftOut(columns []int, why string, args ...any) option.Message {
	thing := "column"
	if s.Transposed {
		thing = "row"
	}
	return option.Messagef("left out %s %s: %s", phrase.Count(len(columns), thing), option.Messagef(why, args...), phrase.Abridge(lists.Map(columns, s.Name)))
}

// leadingIndexes returns the unheaded columns that follow the rows' names, of which
// pandas adds one each time that it reads and saves a table.
func (s *sheet) leadingIndexes(columns []int) (indexes []int) {
	for j := 0; j < len(s.Names)-1 && !s.Transposed && guess.IsBlank(s.Names[j]); j++ {
		indexes = append(indexes, j)
	}
	return lists.Intersection(indexes, columns)
}

// alignersTotals returns the columns that surely count the reads of no gene.
func (s *sheet) alignersTotals(columns []int) []int {
	totals, answer := guess.AlignersTotals(s.Names, columns)
	if answer == guess.Ambiguous {
		s.Noticef("%s is used as a feature; if it is an aligner's total, drop it with %v", s.Name(totals[0]), option.Ignore)
		return nil
	}
	return totals
}

// identifiers returns the columns that are headed as names are, and hold no fractions.
func (s *sheet) identifiers(columns []int) []int {
	return lists.Filter(columns, func(j int) bool {
		return s.Names != nil && guess.HeadsSamples(s.Names[j]) && guess.AreWhole(s.Numbers(j))
	})
}

// nameRowsByOneOf names samples that have at most numbers by the first column that
// tells them all apart. It returns that column, if there is one.
func (s *sheet) nameRowsByOneOf(columns []int) []int {
	if s.RowNames != nil && !s.hasRowNumbers() {
		return nil
	}
	for _, j := range columns[:min(len(columns), mostKeys)] {
		if cells := s.Cells(j); lists.AllDifferent(cells) && !slices.Contains(cells, "") {
			s.nameRowsBy(j)
			s.Noticef("column %s names the samples, and is not used as a feature", phrase.Printable(s.Name(j)))
			return []int{j}
		}
	}
	return nil
}

// checkNoTotal refuses a last row that one of some columns calls a summary.
func (s *sheet) checkNoTotal(columns []int) error {
	if s.Transposed || s.Text == nil {
		return nil
	}
	last := s.Rows - 1
	for _, j := range columns {
		cell := s.Text(last, j)
		if total := guess.CheckLastRow(cell); total != nil && slices.Index(s.Cells(j), cell) == last {
			return badinput.Errorf("%s: %s: %w", s.Path, s.Place(last, j), total)
		}
	}
	return nil
}

// noticeCounter points out a feature that may only number the samples.
func (s *sheet) noticeCounter(j int) {
	if s.Cols > 2 && guess.MayNumberRows(s.Numbers(j)) {
		s.Noticef("column %s seems to number the samples, and is used as a feature; if it is none, name it with %v", phrase.Printable(s.Name(j)), option.ID)
	}
}

// withoutCategories drops from some features the categories of more than two levels. With two, the numbers are an indicator.
func (s *sheet) withoutCategories(features, levels []int) ([]int, error) {
	advice := option.Messagef("%v or %v fits such a column by its levels, and %v by its numbers", option.Levels, option.Covariate, option.Features)
	dropped := lists.Filter(lists.Without(features, levels), func(j int) bool { return s.isCategory(j) && s.Categories[j] > 2 })
	if len(dropped) == len(features) {
		return nil, badinput.Errorf("%s declares every feature to hold categories; %s", s.Path, advice)
	}
	s.noticeLeftOut(dropped, "of categories (%v)", advice)
	return lists.Without(features, dropped), nil
}
