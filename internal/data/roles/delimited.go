package roles

import (
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/util/parallel"
	"github.com/ridgeless/ridgeless/internal/util/phrase"
)

const fieldBytes = 64 // for a column's name and its upkeep

// A grid is a delimited file whose header and row names have been told from its data.
type grid struct {
	Dialect
	header     []string // nil if there is none
	headerLine int
	rows       []record
	width      int      // fields in a row
	lead       int      // 1 if the first field names the row, else 0
	id         string   // its heading
	missing    []string // the words that stand for a missing value, beside the usual ones
}

// parseDelimited reads CSV, TSV and columns set apart by spaces.
func parseDelimited(ctx context.Context, text string, r request) (*sheet, error) {
	held := recordsSize(text)
	if err := r.afford(held); err != nil {
		return nil, err
	}
	records, gaps, err := splitRecords(text, 1, r.Skip)
	if err != nil {
		return nil, err
	}
	return parseRecords(ctx, records, gaps, held, r)
}

// parseRecords reads a table whose rows take so many bytes, and had so many empty ones between them.
func parseRecords(ctx context.Context, records []record, gaps int, held int64, r request) (*sheet, error) {
	all, asked := records, r
	records, err := r.settle(records)
	if err != nil {
		return nil, err
	}
	profiles := profilesOf(probe(records), r.Delimiter)
	width, _ := usualWidth(profiles)
	held += fieldBytes * int64(width)
	if err := r.afford(held + 8*int64(width)*int64(len(records))); err != nil {
		return nil, err
	}
	s := newSheet(0, 0, nil)
	t, err := layOut(s, records, profiles, r)
	if err != nil {
		return nil, err
	}
	if gaps > 0 {
		s.Noticef("skipped %s", phrase.Count(gaps, "empty row"))
	}
	if r.Decimal == ',' {
		s.Noticef("read commas as decimal marks")
	}
	s.grid = t
	if t.header == nil && r.Header == HeaderDetect && r.transpose && r.joins {
		asked.Header = HeaderPresent
		s.withHeader = func() (*sheet, error) { return parseRecords(ctx, all, gaps, held, asked) }
	}
	return s, t.fill(ctx, s)
}

var splitByComma = regexp.MustCompile(`^-?\d+,\d+$`)

// layOut finds the table among the records, given the profiles of the first ones,
// and tells s what it assumed.
func layOut(s *sheet, records []record, profiles []profile, r request) (*grid, error) {
	if titles := countTitles(records, profiles, r.Delimiter); titles > 0 && r.Skip == 0 {
		s.Noticef("skipped %s above line %d as a title (%s)", phrase.Count(titles, "line"), records[titles].line, phrase.Quote(records[0].text))
		records, profiles = records[titles:], profiles[titles:]
	}
	t := &grid{Dialect: r.Dialect, rows: records, missing: slices.DeleteFunc(slices.Clone(r.missing), func(word string) bool { return !table.IsText(word) })}
	width, _ := usualWidth(profiles)
	for _, p := range profiles { // an empty column at the end is a stray delimiter
		t.width = max(t.width, min(p.extent, width))
	}
	first := records[0]
	first.text = strings.TrimPrefix(first.text, "# ") // NumPy's mark of a header
	top := profileOf(first, r.Delimiter)
	short := top.fields == t.width-1 && r.Header != HeaderAbsent && (top.numbers == 0 || r.Header == HeaderPresent || beginsWithWord(records[1:], r.Delimiter))
	headed, err := r.hasHeader(slices.Concat([]record{first}, records[1:]))
	switch {
	case err == nil || short:
	case r.transpose && r.joins:
		s.headerDoubt = err
	default:
		return nil, err
	}
	corner := "1"
	if headed || short {
		t.header, t.headerLine, t.rows = first.fields(r.Delimiter), first.line, records[1:]
		short = top.fields == t.width-1
		if short {
			t.header = slices.Insert(t.header, 0, "")
		}
		t.width, corner = max(t.width, top.extent), t.header[0]
		if len(t.header) < t.width {
			return nil, fmt.Errorf("line %d has %s, and the rows below it have %d; --skip drops lines above the header", first.line, phrase.Count(top.fields, "field"), t.width)
		}
	}
	switch {
	case len(t.rows) == 0:
		return nil, errors.New("the file has a header and no data")
	case t.width == 0:
		return nil, errors.New("every cell is empty")
	case short && t.width == 2 && !slices.ContainsFunc(t.rows, func(row record) bool { return !splitByComma.MatchString(row.text) }):
		return nil, fmt.Errorf("line %d: %q may be a row's name and a value, or one number; give --decimal , for the second, and name both columns for the first", t.rows[0].line, t.rows[0].text)
	case t.header == nil && r.Header == HeaderDetect && r.samples == 0 && !r.transpose:
		s.Noticef("no header found, so line %d is data (--header says otherwise)", first.line)
	case t.header != nil && r.Header == HeaderDetect && top.numbers == top.filled:
		s.Noticef("took the numbers on line %d for a header (--no-header says otherwise)", first.line)
	}
	if t.width > 1 && r.namesRows(corner, t.header != nil, t.rows) {
		t.lead = 1
		if t.header != nil {
			t.id = table.Normalize(corner)
		}
		if r.id == "" && (r.layout == nil || r.layout.ID == "") {
			s.Noticef("the first column holds row names, and is not used as data")
		}
	}
	return t, nil
}

// beginsWithWord reports whether the first of some rows does, as below R's header of numbers.
func beginsWithWord(rows []record, delimiter byte) bool {
	if len(rows) == 0 {
		return false
	}
	c := rows[0].cursor(delimiter)
	return table.IsWord(c.next())
}

// fill gives a sheet the table's names and values.
func (t *grid) fill(ctx context.Context, s *sheet) error {
	s.Rows, s.Cols = len(t.rows), t.width-t.lead
	s.FirstNumber, s.Decimal, s.ID = 1+t.lead, t.Decimal, t.id
	s.Text, s.Line = t.cells(), func(i, _ int) int { return t.rows[i].line }
	if t.header != nil {
		for _, name := range t.header[t.lead:t.width] {
			s.Names = append(s.Names, table.Normalize(name))
		}
	}
	if t.lead == 1 {
		s.RowNames = make([]string, s.Rows)
	}
	values := make([]float64, s.Rows*s.Cols)
	s.Store, s.Held = table.InMemory(s.Rows, s.Cols, true, values), 8*int64(len(values))
	var found atomic.Uint32
	err := parallel.For(s.Rows, func(i int) error {
		c := t.rows[i].cursor(t.Delimiter)
		if t.lead == 1 {
			s.RowNames[i] = table.Normalize(c.next())
		}
		row := values[i*s.Cols : (i+1)*s.Cols]
		whole := c.numbers(row, t.Decimal) == s.Cols
		for whole && !c.done {
			whole = c.next() == ""
		}
		if !whole {
			return t.ragged(t.rows[i])
		}
		if odd := table.SpecialsIn(row); odd != 0 { // while the row is in the cache
			found.Or(uint32(odd))
			t.markMissing(t.rows[i], row)
		}
		return ctx.Err()
	})
	s.SetSpecials(table.Specials(found.Load()))
	if last := s.Rows - 1; err == nil && t.lead == 1 && isTotal(s.RowNames[last]) {
		return fmt.Errorf("line %d: %w", t.rows[last].line, totalsRow(s.RowNames[last]))
	}
	return err
}

// markMissing makes NaN of the cells that hold one of the file's own words for it.
func (t *grid) markMissing(r record, values []float64) {
	if len(t.missing) == 0 {
		return
	}
	for j, cell := range r.fields(t.Delimiter)[t.lead:][:len(values)] {
		if slices.Contains(t.missing, cell) {
			values[j] = math.NaN()
		}
	}
}

func (t *grid) ragged(row record) error {
	others := fmt.Sprint("the other rows have ", t.width)
	if t.header != nil {
		others = fmt.Sprintf("the header on line %d calls for %d", t.headerLine, t.width)
	} else if row.line == t.rows[0].line {
		others += "; --skip drops lines above the table"
	}
	return fmt.Errorf("line %d (%s) has %s, and %s", row.line, phrase.Quote(row.text), phrase.Count(profileOf(row, t.Delimiter).fields, "field"), others)
}

// cells returns a function that finds a cell's text. It carries on from the last
// cell, so that reading along a row takes linear time.
func (t *grid) cells() func(i, j int) string {
	var c cursor
	row, passed := -1, 0
	return func(i, j int) (cell string) {
		j += t.lead
		if i != row || j < passed {
			c, row, passed = t.rows[i].cursor(t.Delimiter), i, 0
		}
		for ; passed <= j; passed++ {
			cell = c.next()
		}
		return cell
	}
}
