package format

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/ridgeless/ridgeless/internal/data/guess"
	"github.com/ridgeless/ridgeless/internal/data/record"
	"github.com/ridgeless/ridgeless/internal/util/option"
)

// A series matrix of the Gene Expression Omnibus is lines about the study, and then a table between two marks.
const (
	seriesBegin = "!series_matrix_table_begin"
	seriesEnd   = "!series_matrix_table_end"
)

func isSeriesMatrix(text string, r Options) bool {
	isPlainTable := r.Skip > 0 && !strings.Contains(text, seriesEnd) // the user has cut it out
	return hasPrefixInAnyCase(strings.TrimPrefix(record.FirstLine(text, ""), `"`), "!Series_") && !isPlainTable
}

func parseSeriesMatrix(ctx context.Context, text string, r Options) (*File, error) {
	if err := r.afford(record.Size(text)); err != nil {
		return nil, err
	}
	var records []record.Record
	inTable := false
	for number, span := range record.Lines(text) {
		line := text[span[0]:span[1]]
		switch content := strings.Trim(line, "\" \t,;"); {
		case content == seriesBegin:
			inTable = true
		case content == seriesEnd && inTable && len(records) < 2:
			return nil, errors.New("the series matrix has an empty table, as most of sequencing studies do; the values are in the study's supplementary files")
		case content == seriesEnd && inTable:
			return parseGeneTable(ctx, records, record.Size(text), r)
		case content != "" && inTable:
			records = append(records, record.Record{Text: line, Line: number})
		}
	}
	return nil, errors.New("the series matrix is cut short: it has no table between " + seriesBegin + " and " + seriesEnd)
}

// parseGeneTable reads a header of samples, and rows that each begin with a feature's name.
func parseGeneTable(ctx context.Context, records []record.Record, held int64, r Options) (f *File, err error) {
	if r.Delimiter == 0 {
		if r.Delimiter, err = guess.Delimiter(record.Head(records)); err != nil {
			return nil, err
		}
	}
	hasComma := func(row record.Record) bool { return strings.Contains(row.Text, ",") }
	if r.Decimal == 0 && !slices.ContainsFunc(record.Head(records), hasComma) {
		r.Decimal = '.' // as the formats ask, unless a spreadsheet has saved the file again
	}
	r.Header, r.Skip = HeaderPresent, records[0].Line-1
	r.Hints.ID = records[0].First(r.Delimiter)
	f, err = body{records: records, held: held}.parse(ctx, r)
	if err == nil && !r.Transpose {
		f.Noticef("its rows are taken for the samples; if they are genes, use %v", option.Transpose)
	}
	return f, err
}
