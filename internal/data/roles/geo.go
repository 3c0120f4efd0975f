package roles

import (
	"context"
	"errors"
	"slices"
	"strings"
)

// A series matrix of the Gene Expression Omnibus is lines about the study, and then a table between two marks.
const (
	seriesBegin = "!series_matrix_table_begin"
	seriesEnd   = "!series_matrix_table_end"
)

func isSeriesMatrix(text string, r request) bool {
	isPlainTable := r.Skip > 0 && !strings.Contains(text, seriesEnd) // the user has cut it out
	return hasPrefixInAnyCase(strings.TrimPrefix(firstLine(text, ""), `"`), "!Series_") && !isPlainTable
}

func parseSeriesMatrix(ctx context.Context, text string, r request) (*sheet, error) {
	if err := r.afford(recordsSize(text)); err != nil {
		return nil, err
	}
	var records []record
	inTable := false
	for number, span := range lines(text) {
		line := text[span[0]:span[1]]
		switch content := strings.Trim(line, "\" \t,;"); {
		case content == seriesBegin:
			inTable = true
		case content == seriesEnd && inTable && len(records) < 2:
			return nil, errors.New("the series matrix has an empty table, as most of sequencing studies do; the values are in the study's supplementary files")
		case content == seriesEnd && inTable:
			return parseGeneTable(ctx, records, recordsSize(text), r)
		case content != "" && inTable:
			records = append(records, record{line, number})
		}
	}
	return nil, errors.New("the series matrix is cut short: it has no table between " + seriesBegin + " and " + seriesEnd)
}

// parseGeneTable reads a header of samples, and rows that each begin with a feature's name.
func parseGeneTable(ctx context.Context, records []record, held int64, r request) (*sheet, error) {
	if r.Delimiter == 0 {
		r.Delimiter = findDelimiter(probe(records))
	}
	hasComma := func(row record) bool { return strings.Contains(row.text, ",") }
	if r.Decimal == 0 && !slices.ContainsFunc(probe(records), hasComma) {
		r.Decimal = '.' // as the formats ask, unless a spreadsheet has saved the file again
	}
	corner := records[0].cursor(r.Delimiter)
	r.Header, r.Skip, r.id = HeaderPresent, records[0].line-1, corner.next()
	s, err := parseRecords(ctx, records, 0, held, r)
	if err == nil && !r.transpose {
		s.Noticef("its rows are taken for the samples; if they are genes, use --transpose")
	}
	return s, err
}
