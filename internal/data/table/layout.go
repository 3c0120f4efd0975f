package table

import (
	"slices"
	"strconv"
	"strings"

	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/internal/util/phrase"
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

	// Sources is nil unless some features are indicators of levels. It then lists the columns that
	// the features were made from, in their order, and Columns and Alleles are of those.
	Sources []Source `json:"sources,omitempty"`

	Alleles []Alleles `json:"alleles,omitempty"` // of each feature, if the file was PLINK's

	Missing []string `json:"missing,omitempty"` // the file's own codes for a missing value, as in Options
	Range   Range    `json:"range,omitzero"`    // of the fitted values, if they were searched for other codes
}

// Valid reports whether the fields agree, which those from a file may not.
func (l Layout) Valid() bool {
	made := 0
	for _, source := range l.Sources {
		made += max(len(source.Levels), 1)
		if source.Levels != nil && len(source.Levels) == 0 {
			return false
		}
	}
	if l.Sources != nil && (made != l.Count || len(l.Names) != l.Count) {
		return false
	}
	return l.OfSources().columnsAgree()
}

func (l Layout) columnsAgree() bool {
	outside := func(j int) bool { return j < 0 || j >= l.Width }
	columnsFit := len(l.Columns) == l.Count && !slices.ContainsFunc(l.Columns, outside)
	if l.Columns == nil {
		columnsFit = l.Width == l.Count
	}
	switch {
	case l.Count < 1, !columnsFit:
		return false
	case l.Names != nil && len(l.Names) != l.Count:
		return false
	case l.Alleles != nil && (l.Names == nil || len(l.Alleles) != l.Count):
		return false
	case l.Sparse && l.Width > MaxIndex+1:
		return false
	}
	return 0 <= l.FirstNumber && l.FirstNumber <= 2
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
	find := func(holds func(name string) bool) []int {
		return lists.Filter(lists.Positions(l.Count), func(j int) bool { return holds(l.Name(j)) })
	}
	named := func(wanted string) []int { return find(func(name string) bool { return name == wanted }) }
	if features := named(pattern); features != nil {
		return features
	}
	if features := find(func(name string) bool { return MatchesPattern(pattern, name) }); features != nil {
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
		return "columns " + phrase.AbridgeFunc(l.Count, l.Name)
	}
	return phrase.Abridge(l.Names)
}

// Find returns the position of each feature among some names, and the features that
// are absent. Equal names pair up in order, and case counts only where it has to.
func (l Layout) Find(names []string) (columns []int, absent []string) {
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

// Positions returns the position of each feature among some names, or nil unless all are there.
func (l Layout) Positions(names []string) []int {
	positions, absent := l.Find(names)
	if absent != nil {
		return nil
	}
	return positions
}

// Alleles are the two forms of a variant. Its feature counts the copies of the first.
type Alleles [2]string

func (a Alleles) String() string { return phrase.Printable(a[0]) + "/" + phrase.Printable(a[1]) }

// Swapped returns the alleles in the other order.
func (a Alleles) Swapped() Alleles { return Alleles{a[1], a[0]} }

// Agree reports whether the alleles are the same. It allows for PLINK's 0 or point in place of an allele that no sample has.
func (a Alleles) Agree(b Alleles) bool {
	unknown := func(allele string) bool { return allele == "0" || allele == "." }
	same := func(k int) bool { return a[k] == b[k] || unknown(a[k]) || unknown(b[k]) }
	return same(0) && same(1)
}
