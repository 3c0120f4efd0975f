package roles

import (
	"slices"
	"strings"

	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/internal/util/option"
)

func (d *Data) takeFeatures(s *sheet, opts Options) error {
	columns, err := chosenColumns(s, opts)
	if err != nil {
		return err
	}
	if opts.Layout != nil {
		columns, err = locate(*opts.Layout, s, columns)
		s.readLetters(columns, opts.Missing)
	} else {
		s.readLetters(lists.Without(columns, s.identifiers(columns)), opts.Missing)
		columns, err = s.dropStrays(columns, opts.Features != nil)
	}
	if err != nil {
		return err
	}
	firstColumn := columns[0]
	if len(columns) == s.Cols && slices.IsSorted(columns) {
		columns = nil
	}
	codes := table.NewMissingCodes(opts.Missing, s.Decimal)
	d.X = codes.Matrix(s.Table, columns, opts.Layout)
	if s.Genotypes != nil { // two bits hold no other code
		d.X.SkipCodeSearch()
	}
	d.Layout = layoutOf(s, columns)
	d.Layout.Missing = codes.Remembered()
	if opts.Layout == nil {
		s.noticeCounter(firstColumn)
	}
	return nil
}

// chosenColumns returns the columns that the options leave for features, in ascending order.
func chosenColumns(s *sheet, opts Options) ([]int, error) {
	for _, pattern := range opts.Ignore {
		ignored, err := s.match(pattern, option.Ignore)
		if err != nil && (s.ID == "" || !strings.EqualFold(pattern, s.ID)) { // the rows' names are no feature anyway
			return nil, err
		}
		for _, j := range ignored {
			s.used[j] = true
		}
	}
	var kept []int
	for _, pattern := range opts.Features {
		matches, err := s.match(pattern, option.Features)
		if err != nil {
			return nil, err
		}
		kept = append(kept, matches...)
	}
	columns := s.freeColumns()
	if kept != nil {
		slices.Sort(kept)
		columns = lists.Intersection(columns, kept)
	}
	if len(columns) == 0 {
		return nil, badinput.Errorf("%s: no column is left for the features", s.Path)
	}
	return columns, nil
}
