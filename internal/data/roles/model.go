package roles

import (
	"fmt"
	"slices"

	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/internal/util/option"
	"github.com/ridgeless/ridgeless/internal/util/phrase"
)

// This file finds a model's features among the columns of new samples.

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

// noticeUncheckedAlleles tells if only one of a model and its new samples knows which alleles are counted.
func noticeUncheckedAlleles(l table.Layout, s *sheet) {
	switch {
	case l.Alleles != nil && s.Genotypes == nil:
		s.Noticef("it states no alleles, so its numbers are taken for copies of those that the model counts")
	case l.Alleles == nil && s.Genotypes != nil:
		s.Noticef("the model was not fitted to a PLINK file, so it is taken to count each variant's first allele")
	}
}

// locateVariants finds the model's variants among some columns of a PLINK file, by
// name and alleles, and has the file count the alleles that the model does.
func locateVariants(l table.Layout, s *sheet, free []int) ([]int, error) {
	g, byName := s.Genotypes, make(map[string][]int, len(free))
	for _, j := range free {
		byName[s.Names[j]] = append(byName[s.Names[j]], j)
	}
	var absent, others []string
	columns, swaps := make([]int, l.Count), 0
	for k, name := range l.Names {
		want, candidates := l.Alleles[k], byName[name]
		at := findVariant(g.Alleles, want, candidates)
		switch {
		case len(candidates) == 0:
			absent = append(absent, name)
		case at < 0:
			others = append(others, fmt.Sprintf("%s is %v, and %v in the model", phrase.Printable(name), g.Alleles[candidates[0]], want))
		default:
			j := candidates[at]
			columns[k], byName[name] = j, slices.Delete(candidates, at, at+1)
			if !want.Agree(g.Alleles[j]) {
				g.CountSecondAllele(j)
				swaps++
			}
		}
	}
	switch {
	case absent != nil:
		return nil, badinput.Errorf("%s lacks %d of the model's %d variants (%s)", s.Path, len(absent), l.Count, phrase.Abridge(absent))
	case others != nil:
		return nil, badinput.Errorf("%s has other alleles for %d of the model's %d variants (%s); if they are of the other strand, use plink --flip", s.Path, len(others), l.Count, others[0])
	case swaps > 0:
		s.Noticef("counted the second allele of %s, as the model does", phrase.Count(swaps, "variant"))
	}
	return columns, nil
}

// findVariant returns the position among some variants of one with these alleles in either order, or −1.
func findVariant(alleles []table.Alleles, want table.Alleles, variants []int) int {
	exact := slices.IndexFunc(variants, func(j int) bool { return alleles[j] == want || alleles[j] == want.Swapped() })
	if exact >= 0 {
		return exact
	}
	return slices.IndexFunc(variants, func(j int) bool { return want.Agree(alleles[j]) || want.Swapped().Agree(alleles[j]) })
}
