package roles

import (
	"slices"

	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/internal/util/option"
	"github.com/ridgeless/ridgeless/internal/util/phrase"
)

func layoutOf(s *sheet, columns []int) table.Layout {
	l := table.Layout{Count: s.Cols, Names: s.Names, ID: s.ID, Width: s.Cols, Columns: columns, FirstNumber: s.FirstNumber, Sparse: s.Sparse}
	if s.Transposed && !slices.Contains(s.Names, s.ID) {
		l.ID = "" // it headed the features' names
	}
	if s.Genotypes != nil {
		l.Alleles = s.Genotypes.Alleles
	}
	if columns != nil {
		l.Count, l.Names, l.Alleles = len(columns), lists.Pick(s.Names, columns), lists.Pick(l.Alleles, columns)
	}
	return l
}

// locate returns the columns of s that hold the layout's features: by name if
// both have names, else by position among the free columns.
func locate(l table.Layout, s *sheet, free []int) ([]int, error) {
	if l.Sparse && s.Sparse && l.Columns != nil {
		return l.Columns, nil
	}
	if l.Alleles != nil && s.Genotypes != nil {
		return locateVariants(l, s, free)
	}
	noticeUncheckedAlleles(l, s)
	here := layoutOf(s, free)
	if l.Names != nil && s.Names != nil {
		columns, absent := l.Find(here.Names)
		if absent != nil {
			var hint option.Message
			if _, absent := l.Find(s.RowNames); absent == nil {
				hint = option.Messagef("; its rows have those names, so try %v", option.Transpose)
			}
			return nil, badinput.Errorf("%s lacks %d of the model's %d features (%s)%s", s.Path, len(absent), l.Count, phrase.Abridge(absent), hint)
		}
		return lists.Pick(free, columns), nil
	}
	if l.Names != nil {
		s.Noticef("the columns have no names, so they are taken in the order of the model's")
	}
	text := lists.Intersection(s.TextColumns(), free)
	switch {
	case here.Count == l.Count:
		return free, nil
	case s.Cols == l.Width && l.Columns != nil:
		return l.Columns, nil
	case here.Count-len(text) == l.Count:
		s.noticeLeftOut(text, "without any number")
		return lists.Without(free, text), nil
	}
	var hint option.Message
	if s.Rows == l.Count || s.Rows == l.Width {
		hint = option.Messagef("; if the features are in rows, use %v", option.Transpose)
	} else if here.Count > l.Count {
		hint = option.Messagef("; %v drops a column", option.Ignore)
	}
	return nil, badinput.Errorf("%s is %d × %d, and the model has %s%s", s.Path, s.Rows, here.Count, phrase.Count(l.Count, "feature"), hint)
}
