package table

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/finite"
	"github.com/ridgeless/ridgeless/internal/util/option"
	"github.com/ridgeless/ridgeless/internal/util/phrase"
)

// Place tells a user where a cell is.
func (t *Table) Place(i, j int) string {
	j = t.origin(j)
	if t.fromZero {
		return fmt.Sprintf("at [%d, %d]", i, j)
	}
	row, column, isHeaded := t.fileRow(i), t.Name(j), t.Names != nil
	if t.Transposed {
		row, column, isHeaded = j, t.SampleName(i), t.RowNames != nil
	}
	if isHeaded {
		column = phrase.Quote(column)
	}
	if t.Line != nil {
		return fmt.Sprintf("line %d, column %s", t.Line(i, j), column)
	}
	return fmt.Sprintf("row %d, column %s", row+1, column)
}

// BadCell explains why a cell's value is not finite.
func (t *Table) BadCell(i, j int, value float64) error {
	j = t.origin(j)
	where := t.Path + ": " + t.Place(i, j)
	cell := t.Cell(i, j, value)
	_, syntax := strconv.ParseFloat(strings.ReplaceAll(cell, "_", " "), 64)
	_, digits := ScanNumber(cell, t.Decimal)
	spellsInfinity := syntax == nil && strings.ContainsAny(cell, "iI")
	switch {
	case i == 0 && t.HasSecondHeader():
		return badinput.Errorf("%s: %v", where, SecondHeader)
	case cell == "":
		return badinput.Errorf("%s: the cell is empty", where)
	case math.IsNaN(value):
		return badinput.Errorf("%s: the value is missing (%s)", where, cell)
	case digits == len(cell), spellsInfinity:
		return badinput.Errorf("%s: %s is not a finite number", where, phrase.Quote(cell))
	}
	return badinput.Errorf("%s: %s is not a number%v", where, phrase.Quote(cell), t.adviceOnText(i, j, cell))
}

// adviceOnText says how a cell that is no number may be meant.
func (t *Table) adviceOnText(i, j int, cell string) option.Message {
	onlyDigitsAndMarks := strings.Trim(cell, "+-0123456789.,' \u00a0\u202f") == ""
	switch {
	case onlyDigitsAndMarks && strings.ContainsAny(cell, ".,") && strings.ContainsAny(cell, "0123456789"):
		return option.Messagef(" with the decimal mark %q%v", string(t.Decimal),
			option.Advicef(" (%v)", option.Decimal))
	case t.Transposed && t.RowNames != nil && t.numbersInRow(i) == 0:
		return option.Advicef("; if the column is no sample, drop it with %v", option.Ignore)
	case !slices.ContainsFunc(t.Numbers(j), finite.Is):
		return option.Advicef("; if the column is no feature, name it with %v, %v, %v or %v, and if it holds levels, with %v", option.ID, option.Ignore, option.Group, option.Target, option.Levels)
	case !IsMalformedNumber(cell) && t.Transposed && t.RowNames != nil:
		return option.Advicef("; if it marks a missing value, give it to %v, and if the column is no sample, drop it with %v", option.Missing, option.Ignore)
	case !IsMalformedNumber(cell):
		return option.Advicef("; if it marks a missing value, give it to %v", option.Missing)
	}
	return option.Message{}
}

// SecondHeader is the message for a table of which [Table.HasSecondHeader] holds.
var SecondHeader = option.Messagef("the row below the header holds no number; the header must be a single row, so delete one%v",
	option.Advicef(", or drop the upper with %v", option.Skip))

// HasSecondHeader reports whether the first row, such as one of units, lacks the numbers that
// the next has. Where that has only one, the first row is a sample with a bad cell.
func (t *Table) HasSecondHeader() bool {
	followsHeader := t.Text != nil && t.Names != nil && !t.Transposed && t.Rows > 1 && t.fileRow(0) == 0
	return followsHeader && t.numbersInRow(0) == 0 && t.numbersInRow(1) > 1
}

// numbersInRow counts those in a row of a text file.
func (t *Table) numbersInRow(i int) (count int) {
	for j := range t.Cols {
		if IsNumber(t.Text(i, j)) {
			count++
		}
	}
	return count
}

// InFile puts a file's name before an error, and marks it as bad input.
func InFile(path string, err error) error {
	if errors.Is(err, context.Canceled) {
		return err
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	return badinput.Errorf("%s: %w", path, err)
}
