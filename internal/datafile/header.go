package datafile

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ridgeless/ridgeless/internal/finite"
)

// countTitles returns how many records stand above the table: comments, and
// lines of text that are much shorter than its rows or have a header below them.
func countTitles(records []record, profiles []profile, delimiter byte) int {
	width, _ := usualWidth(profiles)
	last := profiles[len(profiles)-1]
	for i, r := range records[:len(profiles)-1] {
		c := r.cursor(delimiter)
		first, p, next := c.next(), profiles[i], profiles[i+1]
		headerBelow := next.numbers == 0 && last.numbers > 0
		comment := strings.HasPrefix(r.text, "#") && (next.numbers == 0 || strings.HasPrefix(records[i+1].text, "#"))
		short := p.filled < last.extent-1 && (p.fields < width-1 || p.extent <= 2 && p.numbers == 0) ||
			p.extent == 1 && p.fields == 2 && last.extent == 2 && last.numbers == 0
		if !comment && !(isText(first) && (short || headerBelow && p.filled < last.extent)) {
			return i
		}
	}
	return len(profiles) - 1
}

// hasHeader tells whether the first of some rows names the columns.
func (r request) hasHeader(rows []record) (bool, error) {
	if r.Header == HeaderPresent || r.Header == HeaderAbsent {
		return r.Header == HeaderPresent, nil
	}
	first, second := rows[0].fields(r.Delimiter), rows[min(1, len(rows)-1)].fields(r.Delimiter)
	if r.transpose && r.claims(first[0]) || first[0] != "" && slices.Contains(r.sampleNames, first[0]) && len(rows) >= r.samples && len(first) > 1 {
		return false, nil
	}
	if !r.transpose && r.recognises(first) || r.beginsWithHeading(first, rows[1:]) {
		return true, nil
	}

	// Compare the row with the one below, in the columns where that has a number.
	var above, below []float64
	words := 0
	for j, field := range first {
		if j < len(second) && len(rows) > 1 && isText(second[j]) {
			continue
		}
		if value := parseCell(field, r.Decimal); finite.Is(value) {
			above = append(above, value)
			if j < len(second) {
				below = append(below, parseCell(second[j], r.Decimal))
			}
		} else if isWord(field) {
			words++
		}
	}
	const long = 8 // so many sorted values are no accident
	counting, cornerless := counts(above, 0), first[0] == ""
	fromOne := len(above) > 1 && counts(above, 1)
	unmarked := !strings.ContainsAny(strings.Join(first, ""), ".,")
	namesAColumn := !r.transpose && distinct(first) && unmarked && slices.ContainsFunc(first, r.claims)
	doubt := fmt.Errorf("line %d (%s) may be a header or data; say which with --header or --no-header", rows[0].line, Abridge(first))
	switch {
	case r.Header == HeaderIfText && len(first) == 1 && words == 1 && slices.ContainsFunc(strings.Fields(first[0]), isNumber):
		return false, doubt
	case words > 0 && (words >= len(above) || len(above) > 2 && monotone(above)):
		return true, nil
	case len(above) == 0:
		return !r.repeatsLabel(rows) && slices.ContainsFunc(first, isWord), nil
	case r.samples > 0 && words == 0:
		return counting && len(rows) != r.samples || (fromOne || namesAColumn) && len(rows) == r.samples+1, nil
	case namesAColumn && r.claimsBeyond(first), r.claimsOneBesideNames(first, below), (namesAColumn || fromOne && r.Header == HeaderDetect) && unmarked && mostlyFractions(below):
		return true, nil
	case counting && len(above) >= long, fromOne && len(above) >= long && r.Header == HeaderDetect, cornerless && (counting || len(above) >= long && monotone(above)):
		return true, nil
	case r.Header == HeaderIfText && words == 0:
		return false, nil
	case counting && len(above) > 1 && !integers(below) && unmarked:
		return true, nil
	case words > 0, counting && len(above) > 2, fromOne && (cornerless || len(above) > 3 && !monotone(below)),
		len(above) >= long && looksLikeNames(above, below):
		return false, doubt
	}
	return false, nil
}

func (r request) claims(name string) bool {
	return name != "" && slices.ContainsFunc(r.claimed, func(c string) bool { return strings.EqualFold(c, name) })
}

// claimsBeyond reports whether the user named a field of a row by a number that is no column's.
func (r request) claimsBeyond(row []string) bool {
	return slices.ContainsFunc(row, func(field string) bool {
		number, err := strconv.Atoi(field)
		return r.claims(field) && err == nil && (number < 1 || number > len(row))
	})
}

// claimsOneBesideNames reports whether the user named a field of a row whose others are wavelengths or the like.
func (r request) claimsOneBesideNames(row []string, below []float64) bool {
	const fewest = 4
	others := parseCells(slices.DeleteFunc(slices.Clone(row), func(field string) bool { return r.claims(field) || !isNumber(field) }))
	return !r.transpose && slices.ContainsFunc(row, r.claims) && len(others) >= fewest && len(below) > 0 &&
		monotone(others) && slices.Min(others) > slices.Max(below)
}

var featuresHeading = regexp.MustCompile(`(?i)^(name|(gene|probe|feature|transcript|protein|marker|snp)s?[ ._-]?(id|name|symbol)?|id_ref|entrez|wavelength|wavenumber)$`)

// beginsWithHeading reports whether a row begins as only a header does, whatever numbers follow.
func (r request) beginsWithHeading(row []string, below []record) bool {
	corner := row[0]
	isModelsID := r.layout != nil && r.layout.ID != "" && r.layout.ID == corner
	if len(row) < 2 || !isModelsID && !headsNames(corner) && !featuresHeading.MatchString(corner) {
		return false
	}
	return !slices.ContainsFunc(below, func(other record) bool { // else it is a label, such as "patient"
		c := other.cursor(r.Delimiter)
		return c.next() == corner
	})
}

// recognises reports whether a row holds names that the user or the model gave.
func (r request) recognises(row []string) bool {
	if slices.ContainsFunc(row, func(field string) bool { return (r.claims(field) || field == r.id) && isText(field) }) {
		return true
	}
	if r.layout == nil || r.layout.Names == nil {
		return false
	}
	_, absent := r.layout.find(row)
	return absent == nil
}

// repeatsLabel reports whether a file of labels has one row for each sample, the
// first with a label that comes again.
func (r request) repeatsLabel(rows []record) bool {
	label := func(row record) string {
		fields := row.fields(r.Delimiter)
		return fields[len(fields)-1]
	}
	return len(rows) == r.samples && slices.ContainsFunc(rows[1:], func(row record) bool { return label(row) == label(rows[0]) })
}

// Digits with the trimmings of a spreadsheet, or one of its errors.
var spoilt = regexp.MustCompile(`^[-+−($€£ ]*\p{Nd}[\p{Nd}.,．\p{Zs}]*[-%)€]?$|^#[A-Z/0]+[!?]$`)

var dottedDate = regexp.MustCompile(`^\d\d?\.\d\d?\.\d{2,4}$`)

// isSpoiltNumber reports whether a cell is a value that cannot be used, and no name.
func isSpoiltNumber(cell string) bool {
	if dottedDate.MatchString(cell) {
		return false
	}
	value, _ := strconv.ParseFloat(cell, 64)
	return value != 0 && !math.IsNaN(value) || spoilt.MatchString(cell)
}

func isWord(cell string) bool { return isText(cell) && !isSpoiltNumber(cell) }

// looksLikeNames tells wavelengths, years or identifiers from the values beside them.
func looksLikeNames(values, beside []float64) bool {
	if len(beside) == 0 {
		return false
	}
	rises, falls := steps(values)
	if 4*max(rises, falls) >= 3*(len(values)-1) && slices.Min(values) > slices.Max(beside) { // as of two detectors that overlap
		return true
	}
	if monotone(values) {
		return !monotone(beside)
	}
	return integers(values) && !integers(beside) && len(slices.Compact(slices.Sorted(slices.Values(values)))) == len(values)
}

// monotone reports whether values only rise or only fall. Some may repeat, as rounded wavelengths do.
func monotone(values []float64) bool {
	rises, falls := steps(values)
	return min(rises, falls) == 0 && 2*max(rises, falls) >= len(values)-1
}

func steps(values []float64) (rises, falls int) {
	for i := 1; i < len(values); i++ {
		switch {
		case values[i] > values[i-1]:
			rises++
		case values[i] < values[i-1]:
			falls++
		}
	}
	return rises, falls
}

func mostlyFractions(values []float64) bool {
	fractions := 0
	for _, value := range values {
		if finite.Is(value) && value != math.Trunc(value) {
			fractions++
		}
	}
	return fractions > 1 && 3*fractions > 2*len(values)
}

func integers(values []float64) bool {
	return !slices.ContainsFunc(values, func(value float64) bool { return finite.Is(value) && value != math.Trunc(value) })
}

// counts reports whether the values are from, from + 1, and so on.
func counts(values []float64, from int) bool {
	for i, value := range values {
		if value != float64(from+i) {
			return false
		}
	}
	return true
}

// What heads an index: nothing, or the name that pandas gives to that when it reads it back.
var blankHeading = regexp.MustCompile(`^(Unnamed: \d+(\.\d+)*)?$`)

// namesRows tells whether the first column, headed by corner, holds the rows' names.
func (r request) namesRows(corner string, headed bool, rows []record) bool {
	switch {
	case headed && r.id != "" && strings.EqualFold(corner, r.id):
		return true
	case !r.transpose && (r.claims(corner) || r.id == corner && !headed):
		return false
	case headed && blankHeading.MatchString(corner), headed && r.transpose && (featuresHeading.MatchString(corner) || headsNames(corner)):
		return true
	case r.layout != nil && !r.transpose && slices.Contains(r.layout.Names, corner):
		return false
	}
	names, values, beside := make([]string, len(rows)), make([]float64, len(rows)), make([]float64, len(rows))
	words := 0
	for i, row := range rows {
		c := row.cursor(r.Delimiter)
		names[i] = c.next()
		values[i], beside[i] = parseCell(names[i], r.Decimal), parseCell(c.next(), r.Decimal)
		if isWord(names[i]) {
			words++
		}
	}
	if r.transpose {
		return 2*words > len(rows) || r.layout != nil && r.layout.among(names) != nil || headed && len(rows) >= 8 && looksLikeNames(values, beside)
	}
	return words == len(rows) && distinct(names) && (r.id == "" || r.samples > 0)
}

// isTotal reports whether a row's name marks it as a summary of the others.
func isTotal(name string) bool {
	return slices.Contains([]string{"total", "totals", "grand total", "sum", "mean", "average"}, strings.ToLower(strings.TrimSuffix(name, ":")))
}

func totalsRow(name string) error {
	return fmt.Errorf("the last row, %q, looks like a summary of the others; delete it, or rename it if it is a sample", name)
}
