package datafile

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

	"github.com/ridgeless/ridgeless/internal/util/finite"
)

// maxIndex is above the width of the public data sets, and keeps a stray index from asking for gigabytes of weights.
const maxIndex = 100_000_000

// A LIBSVM line is a label, which a file of new samples may lack, and index:value pairs.
var libsvmStart = regexp.MustCompile(`^\s*([^\s:]+\s+)?(qid:\d+\s+)?\d+:[^\s:,;]+(\s+\d+:|\s*#|\s*$)`)

// isLIBSVM looks at the first line that is more than a comment or a label.
func isLIBSVM(text string) bool {
	for _, span := range lines(text) {
		line := strings.TrimSpace(text[span[0]:span[1]])
		if line != "" && line[0] != '#' && !finite.Is(parseCell(line, '.')) {
			return libsvmStart.MatchString(line[:min(len(line), 1000)])
		}
	}
	return false
}

const entryBytes = 16

type entry struct {
	row, index int32
	value      float64
}

// A sparse store holds the entries that are written, ordered by index.
type sparse struct {
	rows    int
	base    int // the index of column 0
	entries []entry
}

func (s sparse) shape() (int, bool) { return s.rows, false }

func (s sparse) copyTo(dst panel, i0, j0 int) error {
	clear(dst.values)
	first := j0 + s.base
	at, _ := slices.BinarySearchFunc(s.entries, first, func(e entry, index int) int { return cmp.Compare(int(e.index), index) })
	for _, e := range s.entries[at:] {
		j := int(e.index) - first
		if j >= dst.cols {
			break
		}
		if i := int(e.row) - i0; 0 <= i && i < dst.rows {
			dst.values[j*dst.stride+i] = e.value
		}
	}
	return nil
}

func parseLIBSVM(ctx context.Context, text string, r request) (*sheet, error) {
	if r.transpose {
		return nil, errors.New("a LIBSVM file has a sample on each line, so --transpose does not apply")
	}
	pairs := strings.Count(text, ":")
	if err := r.afford(recordsSize(text) + entryBytes*int64(pairs)); err != nil {
		return nil, err
	}
	entries := make([]entry, 0, pairs)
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
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.index, b.index) })
	s, err := sparseSheet(len(labels), entries, r)
	if err != nil {
		return nil, err
	}
	s.line = func(i, _ int) int { return labels[i].line }
	if r.layout == nil {
		s.labels = labelSheet(labels, s.line)
	}
	return s, nil
}

// appendPairs reads one line.
func appendPairs(entries []entry, line string, row int32) (label string, grown []entry, err error) {
	first := len(entries)
	for field := range strings.FieldsSeq(line) {
		name, number, isPair := strings.Cut(field, ":")
		if !isPair && label == "" && len(entries) == first {
			label = field
			if strings.Contains(label, ",") {
				return "", nil, fmt.Errorf("%s is several labels, and a sample can have only one", quote(label))
			}
			continue
		}
		if name == "qid" {
			continue
		}
		index, err := strconv.ParseUint(name, 10, 31)
		if !isPair || err != nil || index > maxIndex {
			return "", nil, fmt.Errorf("%s is not index:value with an index from 0 to %d", quote(field), maxIndex)
		}
		value := parseCell(number, '.')
		if math.IsInf(value, 0) || number == "" {
			return "", nil, fmt.Errorf("column %d: %s is not a finite number", index, quote(number))
		}
		entries = append(entries, entry{row, int32(index), value})
	}
	own := entries[first:]
	slices.SortFunc(own, func(a, b entry) int { return cmp.Compare(a.index, b.index) })
	for k := 1; k < len(own); k++ {
		if own[k].index == own[k-1].index {
			return "", nil, fmt.Errorf("index %d comes twice", own[k].index)
		}
	}
	return label, entries, nil
}

// sparseSheet sets the first index and the width, from the model if there is one.
func sparseSheet(rows int, entries []entry, r request) (*sheet, error) {
	least, greatest := int(entries[0].index), int(entries[len(entries)-1].index)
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
	s := newSheet(rows, cols, sparse{rows, base, entries})
	s.firstNumber, s.sparse, s.held = base, true, entryBytes*int64(len(entries))
	occurring := occurringColumns(entries, base)
	switch model := r.layout; {
	case model == nil:
		s.leaveOutEmpty(occurring, r)
	case model.Sparse:
		s.occurring = slices.Sorted(slices.Values(model.Columns))
		s.noticeUnseen(occurring)
	case cols > max(model.Width, widestDense):
		return nil, fmt.Errorf("it has the index %d, and the model has %s", greatest, Count(model.Count, "feature"))
	}
	return s, nil
}

// widestDense is the width up to which empty columns cost too little to be left out.
const widestDense = 1 << 16

func (s *sheet) leaveOutEmpty(occurring []int, r request) {
	if s.cols > widestDense && s.cols > 2*len(occurring) && !r.emptyColumns {
		s.occurring = occurring
		s.notice("only %d of its %d columns have an entry, and the others are left out", len(occurring), s.cols)
	}
}

func occurringColumns(entries []entry, base int) (columns []int) {
	for k, e := range entries {
		if k == 0 || e.index != entries[k-1].index {
			columns = append(columns, int(e.index)-base)
		}
	}
	return columns
}

// noticeUnseen tells of the columns of new samples that the model does not have.
func (s *sheet) noticeUnseen(columns []int) {
	if s.occurring == nil {
		if columns[len(columns)-1] >= s.cols {
			s.notice("indices above %d did not occur in fitting, and get no weight", s.firstNumber+s.cols-1)
		}
		return
	}
	if unseen := without(columns, s.occurring); len(unseen) > 0 {
		s.notice("some indices are none of the model's, and get no weight: %s", abridge(len(unseen), func(k int) string { return s.name(unseen[k]) }))
	}
}

// labelSheet returns nil for a file without labels.
func labelSheet(labels []record, line func(i, j int) int) *sheet {
	if !slices.ContainsFunc(labels, func(label record) bool { return label.text != "" }) {
		return nil
	}
	values := make([]float64, len(labels))
	for i, label := range labels {
		values[i] = parseCell(label.text, '.')
	}
	s := newSheet(len(labels), 1, resident(len(labels), 1, true, values))
	s.text, s.line = func(i, _ int) string { return labels[i].text }, line
	return s
}
