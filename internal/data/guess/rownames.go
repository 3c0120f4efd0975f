package guess

import (
	"slices"
	"strings"

	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// A FirstColumn is the column that may hold the names of a file's rows.
type FirstColumn struct {
	Heading    string // its number, if the file has no header
	Headed     bool
	Rows       int
	Cells      func(row int) (own, beside string)
	Decimal    byte
	Transposed bool // each row is a feature
}

// NamesRows tells whether the first column holds the rows' names.
func NamesRows(c FirstColumn, hints Hints) Answer {
	switch {
	case c.Headed && hints.ID != "" && strings.EqualFold(c.Heading, hints.ID):
		return Yes
	case c.Transposed:
		return c.namesFeatures(hints)
	}
	return c.namesSamples(hints)
}

// namesSamples wants a blank heading, or words that all differ and have no other role.
func (c FirstColumn) namesSamples(hints Hints) Answer {
	isModelsFeature := hints.Model != nil && slices.Contains(hints.Model.Names, c.Heading)
	otherColumnIsID := hints.ID != "" && hints.Samples == 0
	switch {
	case hints.Mentions(c.Heading), !c.Headed && hints.ID == c.Heading:
		return No
	case c.Headed && IsBlank(c.Heading):
		return Yes
	case isModelsFeature, otherColumnIsID:
		return No
	}
	names := make([]string, c.Rows)
	for i := range names {
		if names[i], _ = c.Cells(i); !table.IsWord(names[i]) {
			return No
		}
	}
	if lists.AllDifferent(names) {
		return Yes
	}
	return No
}

// namesFeatures wants a heading of names, mostly words, or names that are known. Numbers that
// look like wavelengths or identifiers may as well be a sample by which the rows were sorted.
func (c FirstColumn) namesFeatures(hints Hints) Answer {
	switch {
	case hints.ID == NoID:
		return No
	case c.Headed && (IsBlank(c.Heading) || HeadsFeatures(c.Heading) || HeadsSamples(c.Heading)):
		return Yes
	}
	names := make([]string, c.Rows)
	values, beside := make([]float64, c.Rows), make([]float64, c.Rows)
	words, isKnown := 0, false
	for i := range names {
		own, next := c.Cells(i)
		names[i] = own
		values[i] = table.ParseCell(own, c.Decimal)
		beside[i] = table.ParseCell(next, c.Decimal)
		if table.IsWord(own) {
			words++
			isKnown = isKnown || hints.AsksFor(own)
		}
	}
	switch {
	case 2*words > c.Rows, isKnown, hints.Model != nil && hints.Model.Positions(names) != nil:
		return Yes
	case c.Headed && c.Rows >= manyValues && looksLikeNames(values, beside):
		return Ambiguous
	}
	return No
}
