package format

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/ridgeless/ridgeless/internal/data/guess"
	"github.com/ridgeless/ridgeless/internal/data/record"
	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/internal/util/memo"
	"github.com/ridgeless/ridgeless/internal/util/option"
	"github.com/ridgeless/ridgeless/internal/util/phrase"
)

const fieldBytes = 64 // for a column's name and its upkeep

// A body is the records of a table, with any titles and header still among them.
type body struct {
	records   []record.Record
	emptyRows int   // that lay between them
	held      int64 // bytes that they take
}

// parseDelimited reads CSV, TSV and columns set apart by spaces.
func parseDelimited(ctx context.Context, text string, opts Options) (*File, error) {
	b, err := splitText(text, opts)
	if err != nil {
		return nil, err
	}
	return b.parse(ctx, opts)
}

func splitText(text string, opts Options) (b body, err error) {
	b.held = record.Size(text)
	if err := opts.afford(b.held); err != nil {
		return b, err
	}
	b.records, b.emptyRows, err = record.Split(text, 1, opts.Skip)
	return b, err
}

func (b body) parse(ctx context.Context, opts Options) (*File, error) {
	f, g, err := b.findGrid(opts)
	if err != nil {
		return nil, err
	}
	if opts.Provisional && g.header == nil && opts.Header == HeaderDetect {
		opts.Header = HeaderPresent
		f.Doubts.FirstRow = g.rows[0].Fields(g.Delimiter)
		f.Doubts.WithHeader = func() (*File, error) {
			headed, err := b.parse(ctx, opts)
			if err != nil {
				return nil, table.InFile(f.Path, err)
			}
			headed.attach(f.Path, f.Watches, f.Close, opts)
			return headed, nil
		}
	}
	return f, g.fill(ctx, f)
}

// findGrid settles the dialect, and tells the data from the titles, the header and the
// rows' names. The file has no cells yet, but has the notices of what was assumed.
func (b body) findGrid(opts Options) (*File, *grid, error) {
	records, err := opts.settle(b.records)
	if err != nil {
		return nil, nil, err
	}
	profiles := record.ProfilesOf(record.Head(records), opts.Delimiter)
	width, _ := guess.Width(profiles)
	if err := opts.afford(b.held + int64(width)*(fieldBytes+8*int64(len(records)))); err != nil {
		return nil, nil, err
	}
	f := newFile(0, 0, nil)
	if titles := guess.Titles(records, profiles, opts.Delimiter); titles > 0 && opts.Skip == 0 {
		f.Noticef("skipped %s above line %d as a title (%s)", phrase.Count(titles, "line"), records[titles].Line, phrase.Quote(records[0].Text))
		records, profiles = records[titles:], profiles[titles:]
		width, _ = guess.Width(profiles)
	}
	g := &grid{Dialect: opts.Dialect, rows: records}
	g.missing = lists.Filter(opts.Missing, table.IsText)
	for _, p := range profiles { // an empty column at the end is a stray delimiter
		g.width = max(g.width, min(p.Extent, width))
	}
	if err := g.findHeader(f, opts); err != nil {
		return nil, nil, err
	}
	if err := g.findRowNames(f, opts); err != nil {
		return nil, nil, err
	}
	if b.emptyRows > 0 {
		f.Noticef("skipped %s", phrase.Count(b.emptyRows, "empty row"))
	}
	if opts.Decimal == ',' {
		f.Noticef("read commas as decimal marks")
	}
	return f, g, nil
}

// settle fills in the delimiter and the decimal mark, and drops Excel's sep= line.
func (d *Dialect) settle(records []record.Record) (_ []record.Record, err error) {
	if len(records) > 0 {
		if named, ok := strings.CutPrefix(records[0].Text, "sep="); ok && len(named) == 1 {
			records, d.Delimiter = records[1:], cmp.Or(d.Delimiter, named[0])
		}
	}
	if len(records) == 0 {
		return nil, errors.New("the file is empty")
	}
	if d.Delimiter == 0 {
		if d.Delimiter, err = guess.Delimiter(record.Head(records)); err != nil {
			return nil, err
		}
	}
	hasQuote := func(r record.Record) bool { return strings.Contains(r.Text, `"`) }
	switch {
	case d.Decimal == 0:
		d.Decimal, err = guess.Decimal(records, d.Delimiter)
	case d.Decimal == ',' && d.Delimiter == ',' && !slices.ContainsFunc(record.Head(records), hasQuote):
		d.Delimiter = '\t' // the commas are taken, so it is a single column
	}
	return records, err
}

// findHeader takes the first row off the data, if it is a header.
func (g *grid) findHeader(f *File, opts Options) error {
	first := g.rows[0]
	first.Text = strings.TrimPrefix(first.Text, "# ") // NumPy's mark of a header
	answer := opts.hasHeader(slices.Concat([]record.Record{first}, g.rows[1:]), g.width)
	switch {
	case answer == guess.Yes:
		top := record.ProfileOf(first, g.Delimiter)
		if opts.Header == HeaderDetect && top.Numbers == top.Filled {
			f.Noticef("took the numbers on line %d for a header (%v says otherwise)", first.Line, option.NoHeader)
		}
		return g.setHeader(first, top)
	case answer == guess.Ambiguous:
		f.Doubts.Header = option.Errorf("line %d (%s) may be a header or data%v", first.Line, phrase.Abridge(first.Fields(g.Delimiter)),
			option.Advicef("; say which with %v or %v", option.Header, option.NoHeader))
		if !opts.Provisional {
			return f.Doubts.Header
		}
	case opts.Header == HeaderDetect && opts.Hints.Samples == 0 && !opts.Transpose:
		f.Noticef("no header found, so line %d is data (%v says otherwise)", first.Line, option.Header)
	}
	return nil
}

func (opts Options) hasHeader(rows []record.Record, width int) guess.Answer {
	switch opts.Header {
	case HeaderPresent:
		return guess.Yes
	case HeaderAbsent:
		return guess.No
	}
	return guess.HasHeader(guess.Text{
		Rows: rows, Width: width, Delimiter: opts.Delimiter, Decimal: opts.Decimal,
		Missing: opts.Missing, Transposed: opts.Transpose, OnlyNumbers: opts.Header == HeaderIfText,
	}, opts.Hints)
}

var splitByComma = memo.Regexp(`^-?\d+,\d+$`)

// setHeader takes a header, which may have no field above the rows' names.
func (g *grid) setHeader(header record.Record, p record.Profile) error {
	g.header = header.Fields(g.Delimiter)
	g.headerLine, g.rows = header.Line, g.rows[1:]
	isShort := p.Fields == g.width-1
	if isShort {
		g.header = slices.Insert(g.header, 0, "")
	}
	g.width = max(g.width, p.Extent)
	mayBeNumber := func(row record.Record) bool { return splitByComma().MatchString(row.Text) }
	switch {
	case len(g.header) < g.width:
		return option.Errorf("line %d has %s, and the rows below it have %d%v", header.Line, phrase.Count(p.Fields, "field"), g.width,
			option.Advicef("; %v drops lines above the header", option.Skip))
	case len(g.rows) == 0:
		return errors.New("the file has a header and no data")
	case isShort && g.width == 2 && lists.All(g.rows, mayBeNumber):
		return option.Errorf("line %d: %q may be a row's name and a value, or one number%v", g.rows[0].Line, g.rows[0].Text,
			option.Advicef("; give %v for the second, and name both columns for the first", option.Decimal.Set(",")))
	}
	return nil
}

// findRowNames takes the first column off the data, if it names the rows.
func (g *grid) findRowNames(f *File, opts Options) error {
	switch g.width {
	case 0:
		return errors.New("every cell is empty")
	case 1:
		return nil
	}
	column := guess.FirstColumn{Heading: "1", Rows: len(g.rows), Decimal: g.Decimal, Cells: func(i int) (own, beside string) {
		c := g.rows[i].Cursor(g.Delimiter)
		return c.Next(), c.Next()
	}}
	if g.header != nil {
		column.Heading, column.Headed = g.header[0], true
	}
	isNames, err := f.namesRows(column, opts)
	if isNames {
		g.lead = 1
		if column.Headed {
			g.id = table.Normalize(column.Heading)
		}
	}
	return err
}

// namesRows reports whether the first column names the rows, and tells the user so.
func (f *File) namesRows(column guess.FirstColumn, opts Options) (bool, error) {
	column.Transposed = opts.Transpose
	switch guess.NamesRows(column, opts.Hints) {
	case guess.No:
		return false, nil
	case guess.Ambiguous:
		heading := phrase.Printable(column.Heading)
		f.Doubts.Names = option.Errorf("the numbers in column %s may name the features, or be a sample; if they are names, give %v, and if they are a sample, give %v",
			heading, option.ID.Set(heading), option.ID.Set(guess.NoID))
		if !opts.Provisional {
			return false, f.Doubts.Names
		}
	}
	if !opts.Hints.ExpectsNames() {
		f.Noticef("the first column holds row names, and is not used as data")
	}
	return true, nil
}
