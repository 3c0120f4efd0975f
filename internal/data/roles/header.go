package roles

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/util/finite"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/internal/util/phrase"
)

// An answer is what a rule says to the question whether the first row is a header.
type answer int

const (
	undecided answer = iota // the next rule is asked
	yes
	no
	sayWhich // the file can be read in both ways, so the user must tell
)

// A firstRow is the row in question, with what the rules compare it to.
type firstRow struct {
	request
	cells []string
	rows  []record // all, from this one on

	// In the columns in which the next row has no text:
	words          int
	numbers, below []float64
}

// hasHeader tells whether the first of some rows names the columns. The first rule that answers decides.
func (r request) hasHeader(rows []record) (bool, error) {
	if r.Header == HeaderPresent || r.Header == HeaderAbsent {
		return r.Header == HeaderPresent, nil
	}
	f := r.firstRowOf(rows)
	for _, rule := range []func() answer{f.byKnownNames, f.byWords, f.byCountOfSamples, f.byNumbers} {
		switch rule() {
		case yes:
			return true, nil
		case no:
			return false, nil
		case sayWhich:
			return false, fmt.Errorf("line %d (%s) may be a header or data; say which with --header or --no-header", rows[0].line, phrase.Abridge(f.cells))
		}
	}
	return false, nil
}

func (r request) firstRowOf(rows []record) firstRow {
	f := firstRow{request: r, cells: rows[0].fields(r.Delimiter), rows: rows}
	var next []string
	if len(rows) > 1 {
		next = rows[1].fields(r.Delimiter)
	}
	for j, cell := range f.cells {
		value := table.ParseCell(cell, r.Decimal)
		switch {
		case j < len(next) && table.IsText(next[j]):
		case finite.Is(value):
			f.numbers = append(f.numbers, value)
			if j < len(next) {
				f.below = append(f.below, table.ParseCell(next[j], r.Decimal))
			}
		case table.IsWord(cell) && !slices.Contains(r.missing, cell):
			f.words++
		}
	}
	return f
}

// byKnownNames looks for the names of columns and of rows that the user, the model or the other file gave, and for the usual headings.
func (f firstRow) byKnownNames() answer {
	corner := f.cells[0]
	namesSample := corner != "" && len(f.cells) > 1 && len(f.rows) >= f.samples && slices.Contains(f.sampleNames, corner)
	switch {
	case namesSample, f.transpose && f.claims(corner):
		return no
	case !f.transpose && f.recognises(f.cells), f.beginsWithHeading(f.cells, f.rows[1:]):
		return yes
	}
	return undecided
}

// byWords takes a row for a header if it has words where the next has numbers, or has no number at all.
func (f firstRow) byWords() answer {
	isRemark := f.Header == HeaderIfText && len(f.cells) == 1 && slices.ContainsFunc(strings.Fields(f.cells[0]), table.IsNumber)
	switch {
	case f.words > 0 && isRemark: // such as "about 2.5", at the top of a vector
		return sayWhich
	case f.words > 0 && f.words >= len(f.numbers):
		return yes
	case len(f.numbers) > 0:
		return undecided
	case slices.ContainsFunc(f.cells, table.IsWord) && !f.repeatsLabel(f.rows):
		return yes
	}
	return no
}

// byCountOfSamples judges a row of numbers in a file of targets, which has a row for each sample unless it names them.
func (f firstRow) byCountOfSamples() answer {
	if f.samples == 0 || f.words > 0 {
		return undecided
	}
	hasSpareRow := len(f.rows) == f.samples+1
	if counts(f.numbers, 0) && len(f.rows) != f.samples || hasSpareRow && (f.countsColumns() || f.holdsClaimedNumber()) {
		return yes
	}
	return no
}

// manyValues in order are no accident.
const manyValues = 8

// byNumbers judges a row that is mostly numbers. It takes two signs to make it a header, and with one the user must tell.
func (f firstRow) byNumbers() answer {
	isMarked := f.words > 0 || f.cells[0] == "" // by a heading, or by the empty corner above an index
	isMany := len(f.numbers) >= manyValues && len(f.rows) > 1
	isUnlikeNextRow := f.isWhole() && mostlyFractions(f.below)
	isPandas := len(f.numbers) > 1 && counts(f.numbers, 0) && f.isWhole() && !integers(f.below)
	mayBeNames := f.mayBeNames()
	switch {
	case isPandas, f.countsColumns() && (isMarked || isMany || isUnlikeNextRow):
		return yes
	case isMarked && mayBeNames, f.holdsClaimedNumber() && (isUnlikeNextRow || f.claimsNoColumnsNumber()):
		return yes
	case f.words > 0, mayBeNames && f.Header == HeaderDetect:
		return sayWhich
	}
	return no
}

// countsColumns reports whether the numbers are those that pandas or R give to columns without names.
func (f firstRow) countsColumns() bool {
	return counts(f.numbers, 0) || len(f.numbers) > 1 && counts(f.numbers, 1)
}

// mayBeNames reports whether the numbers differ from those of the next row as names would.
func (f firstRow) mayBeNames() bool {
	const fewest = 3
	switch {
	case len(f.numbers) < fewest:
		return false
	case counts(f.numbers, 0), counts(f.numbers, 1) && !monotone(f.below), f.isWhole() && mostlyFractions(f.below):
		return true
	}
	isClaimed := !f.transpose && slices.ContainsFunc(f.cells, f.claims)
	return (len(f.numbers) >= manyValues || isClaimed && len(f.numbers) > fewest+1) && looksLikeNames(f.numbers, f.below)
}

// isWhole reports whether the cells all differ, and none of the numbers has a decimal mark.
func (f firstRow) isWhole() bool {
	return lists.AllDifferent(f.cells) && !slices.ContainsFunc(f.cells, func(cell string) bool { return strings.ContainsAny(cell, ".,") && table.IsNumber(cell) })
}

// holdsClaimedNumber reports whether the user asked for a column by one of the row's whole numbers.
func (f firstRow) holdsClaimedNumber() bool {
	return !f.transpose && f.isWhole() && slices.ContainsFunc(f.cells, f.claims)
}

// claimsNoColumnsNumber reports whether such a number lies beyond those of the columns, as a year does.
func (f firstRow) claimsNoColumnsNumber() bool {
	return slices.ContainsFunc(f.cells, func(cell string) bool {
		number, err := strconv.Atoi(cell)
		return f.claims(cell) && err == nil && (number < 1 || number > len(f.cells))
	})
}

func (r request) claims(name string) bool {
	return name != "" && slices.ContainsFunc(r.claimed, func(c string) bool { return strings.EqualFold(c, name) })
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
	if slices.ContainsFunc(row, func(field string) bool { return (r.claims(field) || field == r.id) && table.IsText(field) }) {
		return true
	}
	if r.layout == nil || r.layout.Names == nil {
		return false
	}
	_, absent := r.layout.Find(row)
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

// looksLikeNames tells many wavelengths, years or identifiers from the values beside them.
func looksLikeNames(values, beside []float64) bool {
	if len(beside) == 0 {
		return false
	}
	rises, falls := steps(values)
	isNearlySorted := 4*max(rises, falls) >= 3*(len(values)-1)              // as the wavelengths of two detectors that overlap are
	isAbove := slices.Sorted(slices.Values(values))[1] > slices.Max(beside) // but for one, which may head the target
	switch {
	case isNearlySorted && isAbove:
		return true
	case monotone(values):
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
