package datafile

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/finite"
)

// place tells a user where a cell is.
func (s *sheet) place(i, j int) string {
	if s.fromZero {
		return fmt.Sprintf("at [%d, %d]", i, j)
	}
	row, column := fmt.Sprintf("row %d", s.fileRow(i)+1), "column "+s.name(j)
	if s.names != nil {
		column = "column " + quote(s.names[j])
	}
	if s.line != nil {
		row = fmt.Sprintf("line %d", s.line(i, j))
	}
	if !s.transposed {
		return row + ", " + column
	}
	column = "column " + s.sampleName(i)
	if s.rowNames != nil {
		column = "column " + quote(s.rowNames[i])
	}
	if s.line == nil {
		row = fmt.Sprintf("row %d", j+1)
	}
	return row + ", " + column
}

// badCell explains why a cell's value is not finite.
func (s *sheet) badCell(i, j int, value float64) error {
	word := s.word(i, j, value)
	_, syntax := strconv.ParseFloat(strings.ReplaceAll(word, "_", " "), 64)
	_, digits := scanNumber(word, s.decimal)
	cause := quote(word) + " is not a number"
	switch {
	case i == 0 && s.hasSecondHeader():
		cause = secondHeader
	case word == "":
		cause = "the cell is empty"
	case math.IsNaN(value):
		cause = fmt.Sprintf("the value is missing (%s)", word)
	case digits == len(word), syntax == nil && strings.ContainsAny(word, "iI"):
		cause = quote(word) + " is not a finite number"
	case strings.Trim(word, "+-0123456789.,' \u00a0\u202f") == "" && strings.ContainsAny(word, ".,") && strings.ContainsAny(word, "0123456789"):
		cause += fmt.Sprintf(" with the decimal mark %q (--decimal)", string(s.decimal))
	case s.transposed && s.rowNames != nil && s.isTextRow(i):
		cause += "; if the column is no sample, drop it with --ignore"
	case s.holdsText(j):
		cause += "; if the column is no feature, name it with --id, --ignore, --group or --target"
	case !isSpoiltNumber(word):
		cause += "; if it marks a missing value, give it to --missing"
	}
	return badinput.Errorf("%s: %s: %s", s.path, s.place(i, j), cause)
}

const secondHeader = "the row below the header holds no number; the header must be a single row, so delete one, or drop the upper with --skip"

// hasSecondHeader reports whether the first row, such as one of units, lacks the numbers that
// the next has. Where that has only one, the first row is a sample with a bad cell.
func (s *sheet) hasSecondHeader() bool {
	if s.text == nil || s.names == nil || s.transposed || s.rows < 2 || s.fileRow(0) != 0 || !s.isTextRow(0) {
		return false
	}
	numbers := 0
	for j := range s.cols {
		if isNumber(s.text(1, j)) {
			numbers++
		}
	}
	return numbers > 1
}

// holdsText reports whether a column has no number at all.
func (s *sheet) holdsText(j int) bool {
	values, err := s.numbers(j)
	return err == nil && !slices.ContainsFunc(values, finite.Is)
}

// isTextRow reports whether a row of a text file has no number at all.
func (s *sheet) isTextRow(i int) bool {
	for j := range s.cols {
		if isNumber(s.text(i, j)) {
			return false
		}
	}
	return true
}

// quote shows a user's text on one short line.
func quote(text string) string {
	const most = 40
	if runes := []rune(text); len(runes) > most {
		text = string(runes[:most]) + "…"
	}
	return strconv.Quote(text)
}

// Abridge lists the first and last of some names, on one line.
func Abridge(names []string) string {
	return abridge(len(names), func(j int) string { return names[j] })
}

func abridge(count int, name func(int) string) string {
	const each = 3
	var shown []string
	for j := 0; j < count; j++ {
		if j == each && count > 2*each+1 {
			shown, j = append(shown, "…"), count-each
		}
		shown = append(shown, Printable(name(j)))
	}
	return strings.Join(shown, ", ")
}

// Printable returns a name as it is, or quoted if it would upset a line of a terminal.
func Printable(name string) string {
	if quoted := quote(name); name == "" || quoted[1:len(quoted)-1] != name {
		return quoted
	}
	return name
}
