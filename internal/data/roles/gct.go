package roles

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/util/phrase"
)

// A GCT file begins with its version, and then the counts of genes and samples. Version 1.3
// adds those of the columns about each gene, and of the rows about each sample.
var gctStart = regexp.MustCompile(`^\s*"?#1\.[23]"?[ \t]*[\r\n]+"?(\d+)"?[ \t]+"?(\d+)"?(?:[ \t]+"?(\d+)"?[ \t]+"?(\d+))?`)

func isGCT(text string, r request) bool { return r.Skip == 0 && gctStart.MatchString(text) }

type gctShape struct{ genes, samples, aboutGenes, aboutSamples int }

func gctShapeOf(text string) (gctShape, error) {
	shape := gctShape{aboutGenes: 1} // Description
	counts := gctStart.FindStringSubmatch(text)[1:]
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

func parseGCT(ctx context.Context, text string, r request) (*sheet, error) {
	shape, err := gctShapeOf(text)
	if err != nil {
		return nil, err
	}
	held := recordsSize(text) + int64(len(text)) // the rows are copied
	if err := r.afford(held); err != nil {
		return nil, err
	}
	const header = 3 // after the version and the counts
	var records, annotations []record
	var unused []string
	seen := 0
	for number, span := range lines(text) {
		line := text[span[0]:span[1]]
		if strings.TrimSpace(line) == "" {
			continue
		}
		seen++
		row := record{withoutAnnotations(line, shape.aboutGenes), number}
		switch {
		case seen < header:
		case seen == header || seen > header+shape.aboutSamples:
			records = append(records, row)
		default:
			if cells := annotationCells(row.text); r.transpose && r.givesRoleTo(cells[0]) {
				annotations = append(annotations, recordOf(cells, number))
			} else {
				unused = append(unused, cells[0])
			}
		}
	}
	if genes := max(len(records)-1, 0); genes != shape.genes {
		return nil, fmt.Errorf("line 2 calls for %s, and there are %d: the file is cut short, or has been edited; --skip 2 reads it as a plain table", phrase.Count(shape.genes, "row"), genes)
	}
	if samples := profileOf(records[0], '\t').extent - 1; samples != shape.samples {
		return nil, fmt.Errorf("line 2 calls for %s, and line %d names %d", phrase.Count(shape.samples, "sample"), records[0].line, max(samples, 0))
	}
	r.Delimiter = '\t'
	s, err := parseGeneTable(ctx, slices.Insert(records, 1, annotations...), held, r)
	if err == nil && unused != nil {
		s.unread = unused
		s.Noticef("left out %s about the samples: %s", phrase.Count(len(unused), "row"), phrase.Abridge(unused))
	}
	return s, err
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

// givesRoleTo reports whether the user or the model asks for a column, by name or by pattern, as other than a feature.
func (r request) givesRoleTo(name string) bool {
	namesSamples := strings.EqualFold(name, r.id) || r.layout != nil && name == r.layout.ID
	fitsPattern := slices.ContainsFunc(r.claimed, func(pattern string) bool { return table.MatchesPattern(pattern, name) })
	return name != "" && (namesSamples || fitsPattern || r.claims(name))
}

// withoutAnnotations drops so many fields after the first. They are free text, whose quotes need not pair up.
func withoutAnnotations(line string, count int) string {
	name, values, _ := strings.Cut(line, "\t")
	for ; count > 0 && values != ""; count-- {
		_, values, _ = strings.Cut(values, "\t")
	}
	return name + "\t" + values
}
