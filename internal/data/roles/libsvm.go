package roles

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/util/finite"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/internal/util/phrase"
)

// A LIBSVM line is a label, which a file of new samples may lack, and index:value pairs.
var libsvmStart = regexp.MustCompile(`^\s*([^\s:]+\s+)?(qid:\d+\s+)?\d+:[^\s:,;]+(\s+\d+:|\s*#|\s*$)`)

// isLIBSVM looks at the first line that is more than a comment or a label.
func isLIBSVM(text string) bool {
	for _, span := range lines(text) {
		line := strings.TrimSpace(text[span[0]:span[1]])
		if line != "" && line[0] != '#' && !finite.Is(table.ParseCell(line, '.')) {
			return libsvmStart.MatchString(line[:min(len(line), 1000)])
		}
	}
	return false
}

func parseLIBSVM(ctx context.Context, text string, r request) (*sheet, error) {
	if r.transpose {
		return nil, errors.New("a LIBSVM file has a sample on each line, so --transpose does not apply")
	}
	pairs := strings.Count(text, ":")
	if err := r.afford(recordsSize(text) + table.EntryBytes*int64(pairs)); err != nil {
		return nil, err
	}
	entries := make([]table.Entry, 0, pairs)
	var labels []record
	for number, span := range lines(text) {
		line, _, _ := strings.Cut(text[span[0]:span[1]], "#")
		if strings.TrimSpace(line) == "" {
			continue
		}
		label, grown, err := appendPairs(entries, line, int32(len(labels)))
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", number, err)
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		entries, labels = grown, append(labels, record{label, number})
	}
	if len(entries) == 0 {
		return nil, errors.New("no line has a feature")
	}
	slices.SortFunc(entries, func(a, b table.Entry) int { return cmp.Compare(a.Index, b.Index) })
	s, err := sparseSheet(len(labels), entries, r)
	if err != nil {
		return nil, err
	}
	s.Line = func(i, _ int) int { return labels[i].line }
	if r.layout == nil {
		s.labels = labelSheet(labels, s.Line)
	}
	return s, nil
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
	slices.SortFunc(own, func(a, b table.Entry) int { return cmp.Compare(a.Index, b.Index) })
	for k := 1; k < len(own); k++ {
		if own[k].Index == own[k-1].Index {
			return "", nil, fmt.Errorf("index %d comes twice", own[k].Index)
		}
	}
	return label, entries, nil
}

// sparseSheet sets the first index and the width, from the model if there is one.
func sparseSheet(rows int, entries []table.Entry, r request) (*sheet, error) {
	least, greatest := int(entries[0].Index), int(entries[len(entries)-1].Index)
	base := min(least, 1)
	cols := greatest - base + 1
	switch model := r.layout; {
	case model == nil:
	case !model.Sparse:
		cols = max(cols, model.Count)
	case least < model.FirstNumber:
		return nil, errors.New("it has an index 0, and the model was fitted to indices from 1")
	default:
		base, cols = model.FirstNumber, model.Width
	}
	s := newSheet(rows, cols, table.Sparse{Rows: rows, Base: base, Entries: entries})
	s.FirstNumber, s.sparse, s.Held = base, true, table.EntryBytes*int64(len(entries))
	occurring := occurringColumns(entries, base)
	switch model := r.layout; {
	case model == nil:
		s.leaveOutEmpty(occurring, r)
	case model.Sparse:
		s.occurring = slices.Sorted(slices.Values(model.Columns))
		s.noticeUnseen(occurring)
	case cols > max(model.Width, widestDense):
		return nil, fmt.Errorf("it has the index %d, and the model has %s", greatest, phrase.Count(model.Count, "feature"))
	}
	return s, nil
}

// widestDense is the width up to which empty columns cost too little to be left out.
const widestDense = 1 << 16

func (s *sheet) leaveOutEmpty(occurring []int, r request) {
	if s.Cols > widestDense && s.Cols > 2*len(occurring) && !r.emptyColumns {
		s.occurring = occurring
		s.Noticef("only %d of its %d columns have an entry, and the others are left out", len(occurring), s.Cols)
	}
}

func occurringColumns(entries []table.Entry, base int) (columns []int) {
	for k, e := range entries {
		if k == 0 || e.Index != entries[k-1].Index {
			columns = append(columns, int(e.Index)-base)
		}
	}
	return columns
}

// noticeUnseen tells of the columns of new samples that the model does not have.
func (s *sheet) noticeUnseen(columns []int) {
	if s.occurring == nil {
		if columns[len(columns)-1] >= s.Cols {
			s.Noticef("indices above %d did not occur in fitting, and get no weight", s.FirstNumber+s.Cols-1)
		}
		return
	}
	if unseen := lists.Without(columns, s.occurring); len(unseen) > 0 {
		s.Noticef("some indices are none of the model's, and get no weight: %s", phrase.AbridgeFunc(len(unseen), func(k int) string { return s.Name(unseen[k]) }))
	}
}

// labelSheet returns nil for a file without labels.
func labelSheet(labels []record, line func(i, j int) int) *sheet {
	if !slices.ContainsFunc(labels, func(label record) bool { return label.text != "" }) {
		return nil
	}
	values := make([]float64, len(labels))
	for i, label := range labels {
		values[i] = table.ParseCell(label.text, '.')
	}
	s := newSheet(len(labels), 1, table.InMemory(len(labels), 1, true, values))
	s.Text, s.Line = func(i, _ int) string { return labels[i].text }, line
	return s
}
