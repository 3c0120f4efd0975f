package format

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/ridgeless/ridgeless/internal/data/record"
	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/util/finite"
	"github.com/ridgeless/ridgeless/internal/util/memo"
	"github.com/ridgeless/ridgeless/internal/util/option"
	"github.com/ridgeless/ridgeless/internal/util/phrase"
)

// A LIBSVM line is a label, which a file of new samples may lack, and index:value pairs.
var libsvmStart = memo.Regexp(`^\s*([^\s:]+\s+)?(qid:\d+\s+)?\d+:[^\s:,;]+(\s+\d+:|\s*#|\s*$)`)

// isLIBSVM looks at the first line that is more than a comment or a label.
func isLIBSVM(text string, _ Options) bool {
	for _, r := range record.Lines(text) {
		line := strings.TrimSpace(r.Text)
		if line != "" && line[0] != '#' && !finite.Is(table.ParseCell(line, '.')) {
			return libsvmStart().MatchString(line[:min(len(line), 1000)])
		}
	}
	return false
}

func parseLIBSVM(ctx context.Context, text string, opts Options) (*File, error) {
	if opts.Transpose {
		return nil, option.Errorf("a LIBSVM file has a sample on each line, so %v does not apply", option.Transpose)
	}
	pairs := strings.Count(text, ":")
	if err := opts.afford(record.Size(text) + table.EntryBytes*int64(pairs)); err != nil {
		return nil, err
	}
	entries := make([]table.Entry, 0, pairs)
	var labels []string
	var lineNumbers []int
	err := record.EachLine(ctx, text, func(line record.Record) (err error) {
		content, _, _ := strings.Cut(line.Text, "#")
		if strings.TrimSpace(content) == "" {
			return nil
		}
		var label string
		label, entries, err = appendPairs(entries, content, int32(len(labels)))
		labels, lineNumbers = append(labels, label), append(lineNumbers, line.Line)
		return err
	})
	if err != nil {
		return nil, err
	}
	if len(entries) == 0 {
		return nil, errors.New("no line has a feature")
	}
	slices.SortFunc(entries, byColumn)
	base := min(int(entries[0].Index), 1)
	cols := int(entries[len(entries)-1].Index) - base + 1
	f := newSparseFile(cols, table.Sparse{Rows: len(labels), Base: base, Entries: entries})
	f.FirstNumber, f.Labels = base, labels
	f.Sparse, f.OpenEnded = true, true
	f.Line = func(i, _ int) int { return lineNumbers[i] }
	return f, nil
}

// appendPairs reads one line.
func appendPairs(entries []table.Entry, line string, row int32) (label string, grown []table.Entry, err error) {
	first := len(entries)
	for field := range strings.FieldsSeq(line) {
		name, number, isPair := strings.Cut(field, ":")
		if !isPair && label == "" && len(entries) == first {
			label = field
			if strings.Contains(label, ",") {
				return "", nil, fmt.Errorf("%s is several labels, and a sample can have only one", phrase.Quote(label))
			}
			continue
		}
		if name == "qid" {
			continue
		}
		index, err := strconv.ParseUint(name, 10, 31)
		if !isPair || err != nil || index > table.MaxIndex {
			return "", nil, fmt.Errorf("%s is not index:value with an index from 0 to %d", phrase.Quote(field), table.MaxIndex)
		}
		value := table.ParseCell(number, '.')
		if math.IsInf(value, 0) || number == "" {
			return "", nil, fmt.Errorf("column %d: %s is not a finite number", index, phrase.Quote(number))
		}
		entries = append(entries, table.Entry{Row: row, Index: int32(index), Value: value})
	}
	own := entries[first:]
	slices.SortFunc(own, byColumn)
	for k := 1; k < len(own); k++ {
		if own[k].Index == own[k-1].Index {
			return "", nil, fmt.Errorf("index %d comes twice", own[k].Index)
		}
	}
	return label, entries, nil
}

func byColumn(a, b table.Entry) int { return cmp.Compare(a.Index, b.Index) }
