package roles

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// This file handles samples that several columns name together: PLINK's FID and
// IID, or the levels of a pandas index.

// A level is one of those columns.
type level struct {
	heading string
	cells   []string
}

// level returns the column with a heading, wherever the sheet keeps it.
func (s *sheet) level(heading string) (_ level, found bool) {
	if k := slices.IndexFunc(s.index, func(l level) bool { return table.SameHeading(l.heading, heading) }); k >= 0 {
		return s.index[k], true
	}
	if s.RowNames != nil && !s.Transposed && table.SameHeading(s.ID, heading) {
		return level{heading, s.RowNames}, true
	}
	columns := s.Named(heading)
	if len(columns) != 1 {
		return level{}, false
	}
	return level{heading, s.Cells(columns[0])}, true
}

// levels returns the columns with some headings, or nil unless the sheet has them all.
func (s *sheet) levels(headings []string) (levels []level) {
	for _, heading := range headings {
		l, found := s.level(heading)
		if !found {
			return nil
		}
		levels = append(levels, l)
	}
	return levels
}

func headingsOf(levels []level) []string {
	return lists.Map(levels, func(l level) string { return l.heading })
}

// fullNames returns the cells of each row, with a separator between them.
func fullNames(levels []level, separator string) []string {
	names := slices.Clone(levels[0].cells)
	for _, l := range levels[1:] {
		for i, cell := range l.cells {
			names[i] += separator + cell
		}
	}
	return names
}

// setIndex names the samples by the levels of a pandas index.
func (s *sheet) setIndex(headings []string, opts Options) {
	s.index = s.levels(headings)
	s.setAside(headings, opts)
	if s.index != nil && !opts.asksForNames(s.ID) {
		s.ID, s.RowNames = strings.Join(headings, "_"), fullNames(s.index, "_")
	}
}

// setAside keeps the columns that describe a sample from being features or targets, unless they are asked for by name.
func (s *sheet) setAside(headings []string, opts Options) {
	wanted := opts.Features
	if opts.Layout != nil {
		wanted = opts.Layout.Names
	}
	for _, heading := range headings {
		for _, j := range s.Named(heading) {
			s.used[j] = s.used[j] || !slices.Contains(wanted, s.Name(j))
		}
	}
}

// asksForNames reports whether the user, or else the model, names the samples by the column with a heading.
func (opts Options) asksForNames(heading string) bool {
	id := opts.ID
	if opts.Layout != nil {
		id = cmp.Or(id, opts.Layout.ID)
	}
	return id != "" && table.SameHeading(id, heading)
}

// indexKeys returns a key of each file that is made of all the levels of an index, if both files have them.
func indexKeys(samples, other *sheet) (a, b *key) {
	headings := headingsOf(samples.index)
	if headings == nil {
		headings = headingsOf(other.index)
	}
	ofSamples, ofOther := samples.levels(headings), other.levels(headings)
	if ofSamples == nil || ofOther == nil {
		return nil, nil
	}
	keyOf := func(s *sheet, levels []level) *key {
		s.setAside(headings, Options{})
		cells := fullNames(levels, " ")
		return &key{sheet: s, column: ownNames, heading: strings.Join(headings, " and "), cells: cells, distinct: lists.AllDifferent(cells), isNames: true}
	}
	return keyOf(samples, ofSamples), keyOf(other, ofOther)
}
