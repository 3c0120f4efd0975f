package roles

import (
	"slices"

	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/finite"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// This file is about the columns that a format declares to hold categories, whose numbers are only names.

func (s *sheet) isCategory(j int) bool { return !s.Transposed && s.categories[j] > 0 }

// withoutCategories drops from some features the categories of more than two levels. With two, the numbers are an indicator.
func (s *sheet) withoutCategories(features []int) ([]int, error) {
	if len(s.categories) == 0 {
		return features, nil
	}
	const advice = "--covariate fits such a column by its levels, and --features by its numbers"
	dropped := slices.DeleteFunc(slices.Clone(features), func(j int) bool { return !s.isCategory(j) || s.categories[j] <= 2 })
	if len(dropped) == len(features) {
		return nil, badinput.Errorf("%s declares every feature to hold categories; %s", s.Path, advice)
	}
	s.noticeLeftOut(dropped, "of categories ("+advice+")")
	return lists.Without(features, dropped), nil
}

// declareCategories takes the number of levels of some columns of a frame, by their place in the file.
func (s *sheet) declareCategories(levels map[int]int) {
	s.categories = make(map[int]int, len(levels))
	for j, count := range levels {
		s.categories[j+1-s.FirstNumber] = count
	}
}

// countNumbers returns how many different numbers there are, and at least 1.
func countNumbers(values []float64) int {
	numbers := slices.DeleteFunc(slices.Clone(values), finite.Not)
	slices.Sort(numbers)
	return max(len(slices.Compact(numbers)), 1)
}
