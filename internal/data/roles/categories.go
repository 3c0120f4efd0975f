package roles

import (
	"slices"

	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/internal/util/option"
)

// This file is about the columns that a format declares to hold categories, whose numbers are only names.

func (s *sheet) isCategory(j int) bool { return !s.Transposed && s.Categories[j] > 0 }

// withoutCategories drops from some features the categories of more than two levels. With two, the numbers are an indicator.
func (s *sheet) withoutCategories(features []int) ([]int, error) {
	if len(s.Categories) == 0 {
		return features, nil
	}
	advice := option.Messagef("%v fits such a column by its levels, and %v by its numbers", option.Covariate, option.Features)
	dropped := slices.DeleteFunc(slices.Clone(features), func(j int) bool { return !s.isCategory(j) || s.Categories[j] <= 2 })
	if len(dropped) == len(features) {
		return nil, badinput.Errorf("%s declares every feature to hold categories; %s", s.Path, advice)
	}
	s.noticeLeftOut(dropped, "of categories (%v)", advice)
	return lists.Without(features, dropped), nil
}
