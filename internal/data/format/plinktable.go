package format

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/ridgeless/ridgeless/internal/data/guess"
	"github.com/ridgeless/ridgeless/internal/data/record"
	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/util/memo"
)

// This file reads PLINK's tables of text, which have a row for an individual: those of
// phenotypes and covariates, and .psam and .eigenvec files.
// A row begins with the IDs of a family and an individual, or with the second alone.

var plinkHeaderLine = memo.Regexp(`^[ \t]*(# ?)?(FID[ \t]+)?IID([ \t]|$)`)

// isPLINKTable reports whether a file that is joined to the samples is one with spaces or tabs between its fields.
func isPLINKTable(text string, opts Options) bool {
	if opts.Hints.Samples == 0 {
		return false
	}
	if plinkHeaderLine().MatchString(record.FirstLine(text, "##")) {
		return true
	}
	if opts.Hints.Individuals == nil {
		return false
	}
	var names []string
	for _, line := range record.Lines(text) {
		names = append(names, guess.IndividualOn(line.Text))
	}
	return opts.Hints.Individuals.Match(names) == guess.Yes
}

func parsePLINKTable(ctx context.Context, text string, opts Options) (*File, error) {
	b, err := splitText(text, opts)
	if err != nil {
		return nil, err
	}
	records := b.records
	isHeader := func(row record.Record) bool { return plinkHeaderLine().MatchString(row.Text) }
	header := slices.IndexFunc(records, isHeader)
	opts.Header = HeaderPresent
	if header >= 0 {
		records = records[header:]
	} else if records, opts.Header, err = opts.withoutPLINKHeader(records); err != nil {
		return nil, err
	}
	records[0].Text = strings.TrimLeft(records[0].Text, " \t")
	hasMark := false // which is set aside for now, so that the header is not taken for a comment
	if opts.Header == HeaderPresent {
		records[0].Text, hasMark = strings.CutPrefix(records[0].Text, "#")
	}
	opts.Delimiter = plinkDelimiter(records)
	first := records[0].Fields(opts.Delimiter)
	if len(first) < 2 {
		return nil, errors.New("it holds only the individuals' names")
	}
	opts.Hints.Columns = append(slices.Clip(opts.Hints.Columns), first[0], "1") // so that it stays a column, which may be the group
	b.records = records
	f, err := b.parse(ctx, opts)
	if err == nil && hasMark && f.Names != nil {
		f.Names[0] = "#" + f.Names[0]
	}
	return f, err
}

// withoutPLINKHeader drops the titles and comments of a table that only its individuals show
// to be PLINK's. It may still have a header of other words.
func (opts Options) withoutPLINKHeader(records []record.Record) ([]record.Record, Header, error) {
	isKnown := func(row record.Record) bool { return opts.Hints.Individuals[guess.IndividualOn(row.Text)] }
	first := slices.IndexFunc(records, isKnown)
	if first < 0 { // the line lay within quotes
		return nil, 0, errors.New("a quoted field runs over several lines, which PLINK's files do not allow")
	}
	delimiter := plinkDelimiter(records[first:])
	width := len(records[first].Fields(delimiter))
	isRow := func(row record.Record) bool {
		fields := row.Fields(delimiter)
		return isKnown(row) || len(fields) == width && fields[1] != "" && !strings.HasPrefix(row.Text, "# ")
	}
	records = records[slices.IndexFunc(records, isRow):]
	isValue := func(field string) bool { return !table.IsText(field) }
	if !isKnown(records[0]) && !slices.ContainsFunc(records[0].Fields(delimiter)[2:], isValue) {
		return records, HeaderPresent, nil
	}
	return records, HeaderAbsent, nil
}

// plinkDelimiter returns PLINK's, which is any run of spaces and tabs, unless tabs alone
// split every row alike. A cell may then be empty, or hold a space.
func plinkDelimiter(records []record.Record) byte {
	top := records[0].Fields('\t')
	isRagged := func(row record.Record) bool { return len(row.Fields('\t')) != len(top) }
	if len(top) < 2 || strings.Contains(top[0], " ") || slices.ContainsFunc(records, isRagged) {
		return ' '
	}
	if isID := table.SameHeading(top[0], "IID"); !isID && strings.Contains(top[1], " ") {
		return ' '
	}
	return '\t'
}
