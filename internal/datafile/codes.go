package datafile

import (
	"math"
	"slices"
	"strings"

	"github.com/ridgeless/ridgeless/internal/finite"
	"github.com/ridgeless/ridgeless/internal/lists"
)

// usualCodes are the numbers that instruments and statistics programs write for a missing value.
var usualCodes = []float64{
	-9, -99, -999, -9999, -99999, -999999, -99.9, -999.9, -9999.9, -99.99, -999.99, -999.25,
	99, 999, 9999, 99999, 999999, 999.9, 9999.9,
}

// oddities has bit k set for usualCodes[k], and one more for a value that is not finite.
type oddities uint32

const notFinite oddities = 1 << 31

// odditiesOf runs over every number that is read, so it is quick on those that are neither.
func odditiesOf(values []float64) (found oddities) {
	for _, value := range values {
		size := math.Abs(value)
		switch {
		case size < 9:
		case size < 1e6:
			if whole := int32(size); whole == 9 || whole%100 == 99 {
				found |= codesAmong(value)
			}
		case !finite.Is(value):
			found |= notFinite
		}
	}
	return found
}

func codesAmong(value float64) oddities {
	if k := slices.Index(usualCodes, value); k >= 0 {
		return 1 << k
	}
	return 0
}

// missingCodes are what a file writes for a missing value, beside the usual words.
type missingCodes struct {
	words   []string
	values  []float64 // of the words that are numbers, so that -9 stands for -9.0 too
	literal bool      // no code is guessed, and NA may be a label
}

func newMissingCodes(words []string, decimal byte) missingCodes {
	var codes missingCodes
	for _, word := range words {
		word = strings.TrimSpace(word)
		codes.words = append(codes.words, word)
		codes.literal = codes.literal || word == ""
		value := parseCell(word, decimal)
		if !finite.Is(value) {
			value = parseCell(word, '.')
		}
		if finite.Is(value) {
			codes.values = append(codes.values, value)
		}
	}
	return codes
}

func (c missingCodes) matches(word string, value float64) bool {
	return slices.Contains(c.words, word) || slices.Contains(c.values, value)
}

// withGuesses adds the usual codes that plainly stand apart in some columns of s,
// and tells of those that only may. Nil stands for all columns.
func (c missingCodes) withGuesses(s *sheet, columns []int) (missingCodes, error) {
	const wide = 100 // in more columns, some value stands apart by chance
	if c.literal || s.sparse || s.scanned && s.oddities&^notFinite == 0 {
		return c, nil
	}
	x := s.sample(columns)
	present := s.oddities
	if !s.scanned {
		present |= odditiesOf(x.mustPanel(0, x.d).values)
	}
	c.words, c.values = slices.Clone(c.words), slices.Clone(c.values)
	for k, code := range usualCodes {
		if present&(1<<k) == 0 || slices.Contains(c.values, code) {
			continue
		}
		crowded := x.holdsValueNear(code)
		if crowded && (x.d > wide || code == 99) {
			continue
		}
		j, how := x.mostApart(code, c.values)
		name, column := Label(code), Printable(s.name(x.column(j)))
		switch {
		case how == farApart && !crowded:
			s.notice("took %s for a missing value, since it stands apart from the rest of column %s (--missing %s says so; --missing '' keeps it as a number)", name, column, name)
			c.words, c.values = append(c.words, name), append(c.values, code)
		case how != among:
			s.notice("%s stands apart from the rest of column %s, and is used as a number; if it marks a missing value, give --missing %s", name, column, name)
		}
	}
	return c, x.Err()
}

// sample returns some columns, or only their first corner if they are still in the file.
func (s *sheet) sample(columns []int) *Matrix {
	const mostRows, mostValues = 1 << 16, 1 << 19
	if s.scanned {
		return newMatrix(s, columns)
	}
	corner := *s
	if s.rows > mostRows {
		corner.keepRows(lists.Positions(mostRows))
	}
	x := newMatrix(&corner, columns)
	x.d = min(x.d, mostValues/x.n)
	return x
}

// holdsValueNear reports whether ordinary values reach as far as a code.
func (m *Matrix) holdsValueNear(code float64) bool {
	for _, value := range m.values() {
		if math.Abs(value-code) < 0.15*math.Abs(code) && codesAmong(value) == 0 {
			return true
		}
	}
	return false
}

// A distance says how a code lies to the other values of a column.
type distance int

const (
	among distance = iota
	apart
	farApart
)

// mostApart returns the column in which a code is the most out of place. The known codes count as missing.
func (m *Matrix) mostApart(code float64, known []float64) (column int, how distance) {
	spreads := make([]spread, m.d)
	for j, value := range m.values() {
		switch {
		case value == code:
			spreads[j].codes++
		case finite.Is(value) && !(math.Abs(value) >= 9 && codesAmong(value) != 0) && !slices.Contains(known, value):
			spreads[j].add(value)
		}
	}
	for j, s := range spreads {
		if here := s.distanceOf(code); here > how {
			column, how = j, here
		}
	}
	return column, how
}

// A spread sums up the ordinary values of a column, and counts a code in it.
type spread struct {
	least, greatest float64
	count, codes    int
}

func (s *spread) add(value float64) {
	if s.count == 0 {
		s.least, s.greatest = value, value
	}
	s.least, s.greatest = min(s.least, value), max(s.greatest, value)
	s.count++
}

// distanceOf asks more of a positive code, since real values often have a long upper tail.
func (s spread) distanceOf(code float64) distance {
	const fewest = 4
	width := s.greatest - s.least
	onlyNegative := code < 0 && s.least >= 0
	switch {
	case s.codes == 0 || s.count < fewest || width == 0:
		return among
	case code > 0 && code > s.greatest+10*width, code < 0 && code < s.least-2*width, onlyNegative && s.codes > 1:
		return farApart
	case onlyNegative, code >= 999 && code > s.greatest+2*width:
		return apart
	}
	return among
}

// masked is a store in which some values are missing.
type masked struct {
	store
	codes []float64
}

func (m masked) copyTo(dst panel, i0, j0 int) error {
	err := m.store.copyTo(dst, i0, j0)
	for _, run := range dst.runs() {
		for at, value := range run {
			if slices.Contains(m.codes, value) {
				run[at] = math.NaN()
			}
		}
	}
	return err
}

// mask makes the codes that are numbers missing. The reader of a text has seen to the words.
func (s *sheet) mask(codes missingCodes) {
	if codes.values != nil {
		s.store = masked{s.store, codes.values}
		s.oddities |= notFinite
	}
}
