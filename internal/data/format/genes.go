package format

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ridgeless/ridgeless/internal/data/guess"
	"github.com/ridgeless/ridgeless/internal/data/record"
	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/util/memo"
	"github.com/ridgeless/ridgeless/internal/util/option"
	"github.com/ridgeless/ridgeless/internal/util/phrase"
)

// A series matrix of the Gene Expression Omnibus is lines about the study, and then a table between two marks.
const (
	seriesBegin = "!series_matrix_table_begin"
	seriesEnd   = "!series_matrix_table_end"
)

func isSeriesMatrix(text string, opts Options) bool {
	isPlainTable := opts.Skip > 0 && !strings.Contains(text, seriesEnd) // the user has cut it out
	return hasPrefixInAnyCase(strings.TrimPrefix(record.FirstLine(text, ""), `"`), "!Series_") && !isPlainTable
}

func parseSeriesMatrix(ctx context.Context, text string, opts Options) (*File, error) {
	if err := opts.afford(record.Size(text)); err != nil {
		return nil, err
	}
	var records []record.Record
	inTable := false
	for _, line := range record.Lines(text) {
		switch content := strings.Trim(line.Text, "\" \t,;"); {
		case content == seriesBegin:
			inTable = true
		case content == seriesEnd && inTable && len(records) < 2:
			return nil, errors.New("the series matrix has an empty table, as most of sequencing studies do; the values are in the study's supplementary files")
		case content == seriesEnd && inTable:
			return parseGeneTable(ctx, records, record.Size(text), opts)
		case content != "" && inTable:
			records = append(records, line)
		}
	}
	return nil, errors.New("the series matrix is cut short: it has no table between " + seriesBegin + " and " + seriesEnd)
}

// parseGeneTable reads a header of samples, and rows that each begin with a feature's name.
func parseGeneTable(ctx context.Context, records []record.Record, held int64, opts Options) (f *File, err error) {
	if opts.Delimiter == 0 {
		if opts.Delimiter, err = guess.Delimiter(record.Head(records)); err != nil {
			return nil, err
		}
	}
	hasComma := func(row record.Record) bool { return strings.Contains(row.Text, ",") }
	if opts.Decimal == 0 && !slices.ContainsFunc(record.Head(records), hasComma) {
		opts.Decimal = '.' // as the formats ask, unless a spreadsheet has saved the file again
	}
	opts.Header, opts.Skip = HeaderPresent, records[0].Line-1
	opts.Hints.ID = records[0].First(opts.Delimiter)
	f, err = body{records: records, held: held}.parse(ctx, opts)
	if err == nil && !opts.Transpose {
		f.Noticef("its rows are taken for the samples; if they are genes, use %v", option.Transpose)
	}
	return f, err
}

// A GCT file begins with its version, and then the counts of genes and samples. Version 1.3
// adds those of the columns about each gene, and of the rows about each sample.
var gctStart = memo.Regexp(`^\s*"?#1\.[23]"?[ \t]*[\r\n]+"?(\d+)"?[ \t]+"?(\d+)"?(?:[ \t]+"?(\d+)"?[ \t]+"?(\d+))?`)

func isGCT(text string, opts Options) bool { return opts.Skip == 0 && gctStart().MatchString(text) }

type gctShape struct{ genes, samples, aboutGenes, aboutSamples int }

func gctShapeOf(text string) (gctShape, error) {
	shape := gctShape{aboutGenes: 1} // Description
	counts := gctStart().FindStringSubmatch(text)[1:]
	for k, count := range []*int{&shape.genes, &shape.samples, &shape.aboutGenes, &shape.aboutSamples} {
		if counts[k] == "" {
			break
		}
		value, err := strconv.Atoi(counts[k])
		if err != nil || value > len(text) {
			return shape, fmt.Errorf("the GCT file is cut short or damaged: line 2 has the count %s", phrase.Quote(counts[k]))
		}
		*count = value
	}
	if shape.genes == 0 || shape.samples == 0 {
		return shape, errors.New("the GCT file has no values")
	}
	return shape, nil
}

func parseGCT(ctx context.Context, text string, opts Options) (*File, error) {
	shape, err := gctShapeOf(text)
	if err != nil {
		return nil, err
	}
	held := record.Size(text) + int64(len(text)) // the rows are copied
	if err := opts.afford(held); err != nil {
		return nil, err
	}
	const header = 3 // after the version and the counts
	var records, annotations []record.Record
	var unused []string
	seen := 0
	for _, row := range record.Lines(text) {
		if strings.TrimSpace(row.Text) == "" {
			continue
		}
		seen++
		row.Text = withoutAnnotations(row.Text, shape.aboutGenes)
		switch {
		case seen < header:
		case seen == header || seen > header+shape.aboutSamples:
			records = append(records, row)
		default:
			if cells := annotationCells(row.Text); opts.Transpose && opts.Hints.AsksFor(cells[0]) {
				annotations = append(annotations, record.Join(cells, row.Line))
			} else {
				unused = append(unused, cells[0])
			}
		}
	}
	if genes := max(len(records)-1, 0); genes != shape.genes {
		return nil, option.Errorf("line 2 calls for %s, and there are %d: the file is cut short, or has been edited%v", phrase.Count(shape.genes, "row"), genes,
			option.Advicef("; %v reads it as a plain table", option.Skip.Set("2")))
	}
	if samples := record.ProfileOf(records[0], '\t').Extent - 1; samples != shape.samples {
		return nil, fmt.Errorf("line 2 calls for %s, and line %d names %d", phrase.Count(shape.samples, "sample"), records[0].Line, max(samples, 0))
	}
	opts.Delimiter = '\t'
	f, err := parseGeneTable(ctx, slices.Insert(records, 1, annotations...), held, opts)
	if err == nil && unused != nil {
		f.Unread = unused
		f.Noticef("left out %s about the samples: %s", phrase.Count(len(unused), "row"), phrase.Abridge(unused))
	}
	return f, err
}

// annotationCells splits a row about the samples. The format's own tools write na or -666 for a missing annotation.
func annotationCells(row string) []string {
	cells := strings.Split(row, "\t")
	for k, cell := range cells {
		cells[k] = strings.Trim(cell, `" `)
		if cells[k] == "na" || table.ParseCell(cells[k], '.') == -666 {
			cells[k] = ""
		}
	}
	return cells
}

// withoutAnnotations drops so many fields after the first. They are free text, whose quotes need not pair up.
func withoutAnnotations(line string, count int) string {
	name, values, _ := strings.Cut(line, "\t")
	for ; count > 0 && values != ""; count-- {
		_, values, _ = strings.Cut(values, "\t")
	}
	return name + "\t" + values
}
