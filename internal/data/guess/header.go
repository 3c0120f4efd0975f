package guess

import (
	"slices"
	"strconv"
	"strings"

	"github.com/ridgeless/ridgeless/internal/data/record"
	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/util/finite"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// A Text is the rows of a delimited table, and how their cells are written.
type Text struct {
	Rows        []record.Record
	Width       int // the usual number of fields
	Delimiter   byte
	Decimal     byte
	Missing     []string // the user's codes for a missing value
	Transposed  bool     // each row is a feature
	OnlyNumbers bool     // it is a matrix or a vector, so in doubt a row of numbers is data
}

// A firstRow is the row in question, with what the rules compare it to.
type firstRow struct {
	Text
	Hints
	cells []string

	// In the columns in which the next row has no text:
	words          int
	numbers, below []float64
}

// HasHeader tells whether the first row names the columns. The first rule that answers decides.
func HasHeader(text Text, hints Hints) Answer {
	f := firstRowOf(text, hints)
	for _, rule := range []func() Answer{f.byWidth, f.byKnownNames, f.byWords, f.byCountOfSamples} {
		if answer := rule(); answer != undecided {
			return answer
		}
	}
	return f.byNumbers()
}

func firstRowOf(text Text, hints Hints) firstRow {
	f := firstRow{Text: text, Hints: hints, cells: text.Rows[0].Fields(text.Delimiter)}
	var next []string
	if len(f.Rows) > 1 {
		next = f.Rows[1].Fields(f.Delimiter)
	}
	for j, cell := range f.cells {
		value := table.ParseCell(cell, f.Decimal)
		switch {
		case j < len(next) && table.IsText(next[j]):
		case finite.Is(value):
			f.numbers = append(f.numbers, value)
			if j < len(next) {
				f.below = append(f.below, table.ParseCell(next[j], f.Decimal))
			}
		case table.IsWord(cell) && !slices.Contains(f.Missing, cell):
			f.words++
		}
	}
	return f
}

// byWidth knows R's header, which has no field above the rows' names.
func (f firstRow) byWidth() Answer {
	if len(f.cells) != f.Width-1 {
		return undecided
	}
	isAboveNames := len(f.Rows) > 1 && table.IsWord(f.Rows[1].First(f.Delimiter))
	if isAboveNames || !slices.ContainsFunc(f.cells, table.IsNumber) {
		return Yes
	}
	return undecided
}

// byKnownNames looks for the names of columns and of rows that the user, the model or the other file gave, and for the usual headings.
func (f firstRow) byKnownNames() Answer {
	corner := f.cells[0]
	namesSample := corner != "" && len(f.cells) > 1 && len(f.Rows) >= f.Samples && slices.Contains(f.SampleNames, corner)
	switch {
	case namesSample, f.Transposed && f.Mentions(corner):
		return No
	case !f.Transposed && f.holdsKnownNames(), f.beginsWithHeading():
		return Yes
	}
	return undecided
}

// byWords takes a row for a header if it has words where the next has numbers, or has no number at all.
func (f firstRow) byWords() Answer {
	isRemark := f.OnlyNumbers && len(f.cells) == 1 && slices.ContainsFunc(strings.Fields(f.cells[0]), table.IsNumber)
	switch {
	case f.words > 0 && isRemark: // such as "about 2.5", at the top of a vector
		return Ambiguous
	case f.words > 0 && f.words >= len(f.numbers):
		return Yes
	case len(f.numbers) > 0:
		return undecided
	case slices.ContainsFunc(f.cells, table.IsWord) && !f.repeatsLabel():
		return Yes
	}
	return No
}

// byCountOfSamples takes a row of numbers in a file of targets, which has a row for each sample unless it names them.
func (f firstRow) byCountOfSamples() Answer {
	if f.Samples == 0 || f.words > 0 {
		return undecided
	}
	hasSpareRow := len(f.Rows) == f.Samples+1
	isPandas := counts(f.numbers, 0) && len(f.Rows) != f.Samples
	if isPandas || hasSpareRow && (f.countsColumns() || f.holdsMentionedNumber()) {
		return Yes
	}
	return No
}

// byNumbers takes a row that is mostly numbers. It takes two signs to make it a header, and with one the user must tell.
func (f firstRow) byNumbers() Answer {
	isMarked := f.words > 0 || f.cells[0] == "" // by a heading, or by the empty corner above an index
	isMany := len(f.numbers) >= manyValues && len(f.Rows) > 1
	isUnlikeNextRow := f.isWhole() && mostlyFractions(f.below)
	isPandas := len(f.numbers) > 1 && counts(f.numbers, 0) && f.isWhole() && !AreWhole(f.below)
	mayBeNames := f.mayBeNames()
	switch {
	case isPandas, f.countsColumns() && (isMarked || isMany || isUnlikeNextRow):
		return Yes
	case isMarked && mayBeNames, f.holdsMentionedNumber() && (isUnlikeNextRow || f.mentionsNoColumnsNumber()):
		return Yes
	case f.words > 0, mayBeNames && !f.OnlyNumbers:
		return Ambiguous
	}
	return No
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
	isClaimed := !f.Transposed && slices.ContainsFunc(f.cells, f.Mentions)
	return (len(f.numbers) >= manyValues || isClaimed && len(f.numbers) > fewest+1) && looksLikeNames(f.numbers, f.below)
}

// isWhole reports whether the cells all differ, and none of the numbers has a decimal mark.
func (f firstRow) isWhole() bool {
	return lists.AllDifferent(f.cells) && !slices.ContainsFunc(f.cells, func(cell string) bool { return strings.ContainsAny(cell, ".,") && table.IsNumber(cell) })
}

// holdsMentionedNumber reports whether the user asked for a column by one of the row's whole numbers.
func (f firstRow) holdsMentionedNumber() bool {
	return !f.Transposed && f.isWhole() && slices.ContainsFunc(f.cells, f.Mentions)
}

// mentionsNoColumnsNumber reports whether such a number lies beyond those of the columns, as a year does.
func (f firstRow) mentionsNoColumnsNumber() bool {
	return slices.ContainsFunc(f.cells, func(cell string) bool {
		number, err := strconv.Atoi(cell)
		return f.Mentions(cell) && err == nil && (number < 1 || number > len(f.cells))
	})
}

// beginsWithHeading reports whether the row begins as only a header does, whatever numbers follow.
func (f firstRow) beginsWithHeading() bool {
	corner := f.cells[0]
	isHeading := f.isModelsID(corner) || HeadsSamples(corner) || HeadsFeatures(corner)
	repeatsCorner := func(row record.Record) bool { return row.First(f.Delimiter) == corner } // then it is a label, such as "patient"
	return len(f.cells) > 1 && isHeading && !slices.ContainsFunc(f.Rows[1:], repeatsCorner)
}

// holdsKnownNames reports whether the row holds names that the user or the model gave.
func (f firstRow) holdsKnownNames() bool {
	isKnown := func(cell string) bool { return (f.Mentions(cell) || cell == f.ID) && table.IsText(cell) }
	return slices.ContainsFunc(f.cells, isKnown) || f.Model != nil && f.Model.Positions(f.cells) != nil
}

// repeatsLabel reports whether a file of labels has one row for each sample, the
// first with a label that comes again.
func (f firstRow) repeatsLabel() bool {
	sameLabel := func(row record.Record) bool {
		fields := row.Fields(f.Delimiter)
		return fields[len(fields)-1] == f.cells[len(f.cells)-1]
	}
	return len(f.Rows) == f.Samples && slices.ContainsFunc(f.Rows[1:], sameLabel)
}
