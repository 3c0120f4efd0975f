package roles

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/ridgeless/ridgeless/internal/data/guess"
	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/internal/util/phrase"
)

// mostKeys bounds the columns that are searched for names. A wider file is a matrix of numbers.
const mostKeys = 100

// ownNames stands for a sheet's row names where a column's number is expected.
const ownNames = -1

// A key is a column that may tell which sample a row is about.
type key struct {
	sheet   *sheet
	column  int
	heading string // empty if there is none
	cells   []string

	distinct     bool
	fractional   bool // measurements, which can show an order but are no names
	isNames      bool // by its place, its heading or its text, whatever the other file holds
	isRowNumbers bool // of the rows, as pandas and R write them
	isTarget     bool
}

// hasRowNumbers reports whether the rows' names are only an index.
func (s *sheet) hasRowNumbers() bool {
	return s.RowNames != nil && s.isIndexHeading(s.ID) && !slices.ContainsFunc(s.RowNames, table.IsText)
}

func (s *sheet) isIndexHeading(heading string) bool {
	return s.Names != nil && !s.Transposed && guess.IsBlank(heading)
}

// keys returns the row names of a sheet and some of its columns. A column that the user named is the only key.
func (s *sheet) keys(columns []int) []*key {
	var keys []*key
	if s.RowNames != nil {
		keys = append(keys, &key{
			sheet: s, column: ownNames, heading: s.ID, cells: s.RowNames,
			distinct: lists.AllDifferent(s.RowNames), isNames: true, isRowNumbers: s.hasRowNumbers() && !s.namedByUser,
		})
	}
	if s.namedByUser || s.Sparse {
		return keys
	}
	columns = lists.Distinct(columns)
	for _, j := range columns[:min(len(columns), 2*mostKeys)] {
		values := s.Numbers(j)
		if !s.isBare() || !areFractional(values) { // measurements without a heading match nothing, and take long to spell
			keys = append(keys, s.key(j, values))
		}
	}
	return keys
}

// countingKey returns the index that a sheet states without storing it, or nil.
func (s *sheet) countingKey() *key {
	if !s.CountsRows || s.Transposed || s.namedByUser {
		return nil
	}
	return &key{sheet: s, column: ownNames, cells: lists.Generate(s.Rows, strconv.Itoa), distinct: true, isNames: true, isRowNumbers: true}
}

func hasText(values []float64) bool {
	return slices.ContainsFunc(values, func(value float64) bool { return math.IsInf(value, 0) })
}

func areFractional(values []float64) bool { return !hasText(values) && !guess.AreWhole(values) }

func (s *sheet) key(j int, values []float64) *key {
	k := &key{sheet: s, column: j, cells: make([]string, s.Rows)}
	if s.Names != nil {
		k.heading = s.Names[j]
	}
	for i, value := range values {
		if math.Abs(value) < 1<<53 { // exact, and quicker than finding the text
			k.cells[i] = table.Label(value)
		} else {
			k.cells[i] = s.Cell(i, j, value)
		}
	}
	k.distinct = lists.AllDifferent(k.cells)
	k.fractional = areFractional(values)
	k.isRowNumbers = s.isIndexHeading(k.heading) && !hasText(values) && !k.fractional
	isIdentifier := !k.fractional && guess.HeadsSamples(k.heading)
	k.isNames = k.isRowNumbers || isIdentifier || k.distinct && slices.Contains(s.TextColumns(), j)
	return k
}

func (k *key) name() string { return phrase.Printable(k.sheet.Name(k.column)) }

// setAside keeps the key's column from being data, and reports whether it was data until now.
func (k *key) setAside() bool {
	if k.column == ownNames || k.sheet.used[k.column] {
		return false
	}
	k.sheet.used[k.column] = true
	return true
}

// String says where the key is, for a message.
func (k *key) String() string {
	switch {
	case k.column == ownNames && k.sheet.Transposed:
		return "the header of " + k.sheet.Path
	case k.isRowNumbers:
		return "the row numbers of " + k.sheet.Path
	case k.column == ownNames && k.heading == "":
		return "the row names of " + k.sheet.Path
	case k.column == ownNames && strings.Contains(k.heading, " and "):
		return "the columns " + k.heading + " of " + k.sheet.Path
	case k.column == ownNames:
		return "column " + phrase.Printable(k.heading) + " of " + k.sheet.Path
	}
	return "column " + k.name() + " of " + k.sheet.Path
}

// sharesHeading passes over the headings that programs make up: none, and numbers.
func (k *key) sharesHeading(other *key) bool {
	return table.IsText(k.heading) && !guess.IsBlank(k.heading) && table.SameHeading(k.heading, other.heading)
}

// leadsItsFile reports whether the key is a first column of whole numbers, so
// many and so different that they may be names.
func (k *key) leadsItsFile() bool { return k.column == 0 && k.mayBeNames() }

func (k *key) mayBeNames() bool {
	const fewest = 5
	return k.distinct && !k.fractional && len(k.cells) >= fewest
}

func (k *key) countsInOrder() bool { return guess.Enumerates(table.ParseCells(k.cells)) }

// isRanking reports whether the cells count, in any order.
func (k *key) isRanking() bool { return guess.IsRanking(table.ParseCells(k.cells)) }

// listsMostOf reports whether the key names the cells of a row, but for a few headings and misspellings.
func (k *key) listsMostOf(row []string) bool {
	const fewest = 3
	numbers := lists.Filter(row, table.IsNumber)
	absent := lookUp(numbers, k.cells).absent
	return k.distinct && !k.fractional && lists.AllDifferent(numbers) && len(numbers) >= fewest && 4*len(absent) < len(numbers)
}

// numberIn returns the 101 of S101 or 101_a, and a name without digits as it is.
func numberIn(name string) string {
	return guess.LooseName(cmp.Or(strings.TrimFunc(name, func(r rune) bool { return r < '0' || r > '9' }), name))
}

// A lookup is the outcome of finding each of some names among others.
type lookup struct {
	rows   []int    // for each name
	absent []string // the names without a row
	twice  string   // a name that is sought and has two rows
	clash  bool     // whether there is one
}

func (l lookup) found() bool { return l.absent == nil && !l.clash }

// lookUp takes the names as they are written or, if that leaves some without a row, loosely.
func lookUp(names, among []string) lookup {
	exact := lookUpAs(names, among, strings.TrimSpace)
	if exact.absent == nil {
		return exact
	}
	return lookUpAs(names, among, guess.LooseName)
}

func lookUpAs(names, among []string, spell func(string) string) (l lookup) {
	const ambiguous = -1
	rowOf := make(map[string]int, len(among))
	for i, name := range among {
		name = spell(name)
		if _, seen := rowOf[name]; seen {
			i = ambiguous
		}
		rowOf[name] = i
	}
	for _, name := range names {
		row, found := rowOf[spell(name)]
		switch {
		case !found:
			l.absent = append(l.absent, name)
		case row == ambiguous:
			l.twice, l.clash = name, true
		}
		l.rows = append(l.rows, row)
	}
	return l
}
