package datafile

import (
	"slices"
	"strconv"
	"strings"

	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// A Layout says where the features lay in a file, so that they can be found in
// another. Model files hold it under these JSON names, which must not change.
type Layout struct {
	Count int      `json:"count"`
	Names []string `json:"names,omitempty"` // nil if the file has none

	ID      string   `json:"id_column,omitempty"`      // the column that named the samples
	Targets []string `json:"target_columns,omitempty"` // the columns that held the targets, where they have names

	Width       int   `json:"file_width"`             // the file's columns, features or not
	Columns     []int `json:"file_columns,omitempty"` // those of the features, from 0; nil if they are all
	FirstNumber int   `json:"first_number"`           // what the file calls column 0
	Sparse      bool  `json:"libsvm,omitempty"`

	Alleles []Alleles `json:"alleles,omitempty"` // of each feature, if the file was PLINK's

	Missing []string `json:"missing,omitempty"` // the file's own codes for a missing value, as in Options
	Range   Range    `json:"range,omitzero"`    // of the fitted values, if they were searched for other codes
}

// Valid reports whether the fields agree, which those from a file may not.
func (l Layout) Valid() bool {
	outside := func(j int) bool { return j < 0 || j >= l.Width }
	return l.Count > 0 && (l.Names == nil || len(l.Names) == l.Count) && (!l.Sparse || l.Width <= maxIndex+1) && 0 <= l.FirstNumber && l.FirstNumber <= 2 &&
		(l.Alleles == nil || len(l.Alleles) == len(l.Names) && l.Names != nil) &&
		(l.Columns == nil && l.Width == l.Count || len(l.Columns) == l.Count && !slices.ContainsFunc(l.Columns, outside))
}

func layoutOf(s *sheet, columns []int) Layout {
	l := Layout{Count: s.cols, Names: s.names, ID: s.id, Width: s.cols, Columns: columns, FirstNumber: s.firstNumber, Sparse: s.sparse}
	if s.transposed && !slices.Contains(s.names, s.id) {
		l.ID = "" // it headed the features' names
	}
	if s.genotypes != nil {
		l.Alleles = s.genotypes.alleles
	}
	if columns != nil {
		l.Count, l.Names, l.Alleles = len(columns), lists.Pick(s.names, columns), lists.Pick(l.Alleles, columns)
	}
	return l
}

// Name returns the name of feature j, or else the number of its column.
func (l Layout) Name(j int) string {
	switch {
	case l.Names != nil:
		return l.Names[j]
	case l.Columns != nil:
		j = l.Columns[j]
	}
	return strconv.Itoa(j + l.FirstNumber)
}

// Match returns the features of a name, or else those that fit a shell pattern, or else
// those of a range FIRST:LAST.
func (l Layout) Match(pattern string) []int {
	find := func(holds func(name string) bool) (features []int) {
		for j := range l.Count {
			if holds(l.Name(j)) {
				features = append(features, j)
			}
		}
		return features
	}
	named := func(wanted string) []int { return find(func(name string) bool { return name == wanted }) }
	if features := named(pattern); features != nil {
		return features
	}
	if features := find(func(name string) bool { return fits(pattern, name) }); features != nil {
		return features
	}
	from, to, _ := strings.Cut(pattern, ":")
	first, last := named(from), named(to)
	if first == nil || last == nil || first[0] > last[0] {
		return nil
	}
	return lists.Range(first[0], last[0]+1)
}

// String lists the first and last features.
func (l Layout) String() string {
	if l.Names == nil {
		return "columns " + abridge(l.Count, l.Name)
	}
	return Abridge(l.Names)
}

// locate returns the columns of s that hold the layout's features: by name if
// both have names, else by position among the free columns.
func (l Layout) locate(s *sheet, free []int) ([]int, error) {
	if l.Sparse && s.sparse && l.Columns != nil {
		return l.Columns, nil
	}
	if l.Alleles != nil && s.genotypes != nil {
		return l.locateVariants(s, free)
	}
	l.noticeUncheckedAlleles(s)
	here := layoutOf(s, free)
	if l.Names != nil && s.names != nil {
		columns, absent := l.find(here.Names)
		if absent != nil {
			hint := ""
			if _, absent := l.find(s.rowNames); absent == nil {
				hint = "; its rows have those names, so try --transpose"
			}
			return nil, badinput.Errorf("%s lacks %d of the model's %d features (%s)%s", s.path, len(absent), l.Count, Abridge(absent), hint)
		}
		return lists.Pick(free, columns), nil
	}
	if l.Names != nil {
		s.notice("the columns have no names, so they are taken in the order of the model's")
	}
	text := intersection(s.textColumns(), free)
	switch {
	case here.Count == l.Count:
		return free, nil
	case s.cols == l.Width && l.Columns != nil:
		return l.Columns, nil
	case here.Count-len(text) == l.Count:
		s.noticeLeftOut(text, "without any number")
		return without(free, text), nil
	}
	hint := ""
	if s.rows == l.Count || s.rows == l.Width {
		hint = "; if the features are in rows, use --transpose"
	} else if here.Count > l.Count {
		hint = "; --ignore drops a column"
	}
	return nil, badinput.Errorf("%s is %d × %d, and the model has %s%s", s.path, s.rows, here.Count, Count(l.Count, "feature"), hint)
}

// find returns the position of each feature among some names, and the features that
// are absent. Equal names pair up in order, and case counts only where it has to.
func (l Layout) find(names []string) (columns []int, absent []string) {
	for _, key := range []func(string) string{strings.TrimSpace, strings.ToLower} {
		positions := make(map[string][]int, len(names))
		for j, name := range names {
			positions[key(name)] = append(positions[key(name)], j)
		}
		columns, absent = nil, nil
		for _, name := range l.Names {
			if left := positions[key(name)]; len(left) > 0 {
				columns, positions[key(name)] = append(columns, left[0]), left[1:]
			} else {
				absent = append(absent, name)
			}
		}
		if absent == nil {
			break
		}
	}
	return columns, absent
}
