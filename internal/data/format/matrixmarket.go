package format

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/ridgeless/ridgeless/internal/data/record"
	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/util/phrase"
)

// isMatrixMarket also takes a banner with one percent sign, which is what printf makes of two.
func isMatrixMarket(text string, opts Options) bool {
	banner := record.FirstLine(text, "")
	return opts.Skip == 0 && (hasPrefixInAnyCase(banner, "%%MatrixMarket") || hasPrefixInAnyCase(banner, "%MatrixMarket"))
}

// A marketMatrix is a Matrix Market file as far as it has been read.
type marketMatrix struct {
	budget
	coordinate bool    // each entry has its place; else they come column by column
	pattern    bool    // each entry is 1
	mirror     float64 // 1 if the matrix is symmetric, −1 if it is skew-symmetric, else 0

	rows, cols   int
	stated, seen int // entries
	i, j         int // the next place of an array

	entries []table.Entry // of a matrix of coordinates
	values  []float64     // of an array, by columns
}

func parseMatrixMarket(ctx context.Context, text string, opts Options) (*File, error) {
	m := &marketMatrix{budget: budget{opts, int64(len(text))}}
	if err := m.readBanner(record.FirstLine(text, "")); err != nil {
		return nil, err
	}
	var fields []string
	err := record.EachLine(ctx, text, func(line record.Record) error {
		fields = slices.AppendSeq(fields[:0], strings.FieldsSeq(line.Text[:min(len(line.Text), longestMarketLine)]))
		switch {
		case len(fields) == 0 || fields[0][0] == '%':
			return nil
		case len(line.Text) > longestMarketLine:
			return fmt.Errorf("it has over %d characters, which is the limit", longestMarketLine)
		case m.rows == 0:
			return m.readSize(fields, len(text))
		}
		return m.readEntry(fields)
	})
	if err != nil {
		return nil, err
	}
	if m.rows == 0 || m.seen < m.stated {
		return nil, fmt.Errorf("the file is cut short: it has %d of its %d entries", m.seen, m.stated)
	}
	if m.coordinate {
		return sparseFile(m.rows, m.cols, m.entries, opts)
	}
	return newDenseFile(m.rows, m.cols, false, m.values), nil
}

const longestMarketLine = 1024

func (m *marketMatrix) readBanner(line string) error {
	words := strings.Fields(strings.ToLower(line[:min(len(line), longestMarketLine)]))
	unknown := errors.New("the first line is not %%MatrixMarket matrix coordinate|array real|integer|pattern general|symmetric|skew-symmetric")
	if len(words) != 5 || words[1] != "matrix" || words[2] != "coordinate" && words[2] != "array" {
		return unknown
	}
	m.coordinate, m.pattern = words[2] == "coordinate", words[3] == "pattern"
	switch words[3] {
	case "real", "float", "double", "integer", "unsigned-integer", "pattern":
	case "complex":
		return errors.New("the matrix holds complex numbers; save its real and imaginary parts as separate columns")
	default:
		return unknown
	}
	mirror, known := map[string]float64{"general": 0, "symmetric": 1, "hermitian": 1, "skew-symmetric": -1}[words[4]]
	if !known || m.pattern && !m.coordinate {
		return unknown
	}
	m.mirror = mirror
	return nil
}

func (m *marketMatrix) readSize(fields []string, fileSize int) error {
	counts, form := []*int{&m.rows, &m.cols}, "ROWS COLUMNS"
	if m.coordinate {
		counts, form = append(counts, &m.stated), form+" ENTRIES"
	}
	for k, field := range fields {
		count, err := strconv.ParseUint(field, 10, 62)
		if err != nil || len(fields) != len(counts) {
			return fmt.Errorf("%s is not %s", phrase.Quote(strings.Join(fields, " ")), form)
		}
		*counts[k] = int(count)
	}
	if err := m.checkSparseShape(m.rows, m.cols, 0); err != nil {
		return err
	}
	if m.mirror != 0 && m.rows != m.cols {
		return fmt.Errorf("a matrix of %d × %d cannot be symmetric", m.rows, m.cols)
	}
	if !m.coordinate {
		m.stated, m.i = m.rows*m.cols, m.firstRow(0)
		if m.mirror != 0 {
			m.stated = m.rows * (m.rows + int(m.mirror)) / 2
		}
	}
	if m.stated > fileSize/2 {
		return fmt.Errorf("the file is cut short: it is too small for %d entries", m.stated)
	}
	return m.makeRoom()
}

func (m *marketMatrix) makeRoom() error {
	count := m.stated
	if m.mirror != 0 {
		count = 2*count + m.rows
	}
	if err := m.spend(int64(count), table.EntryBytes); err != nil {
		return err
	}
	if m.coordinate {
		m.entries = make([]table.Entry, 0, count)
	} else {
		m.values = make([]float64, m.rows*m.cols)
	}
	return nil
}

// firstRow returns where column j of an array begins: of one with a symmetry, only a triangle is written.
func (m *marketMatrix) firstRow(j int) int {
	switch m.mirror {
	case 1:
		return j
	case -1:
		return j + 1
	}
	return 0
}

func (m *marketMatrix) readEntry(fields []string) error {
	m.seen++
	if m.seen > m.stated {
		return fmt.Errorf("there are more entries than the %d that the file states", m.stated)
	}
	i, j, rest, err := m.place(fields)
	if err != nil {
		return err
	}
	value := 1.0
	switch {
	case m.pattern && len(rest) == 0:
	case m.pattern || len(rest) != 1:
		return fmt.Errorf("%s is not an entry of the kind that the first line states", phrase.Quote(strings.Join(fields, " ")))
	default:
		value = table.ParseCell(rest[0], '.')
		if math.IsInf(value, 0) || strings.Contains(rest[0], ",") {
			return fmt.Errorf("%s is not a finite number", phrase.Quote(rest[0]))
		}
	}
	m.set(i, j, value)
	if m.mirror != 0 && i != j {
		m.set(j, i, m.mirror*value)
	}
	return nil
}

// place returns that of an entry, from 0, and the fields that follow it.
func (m *marketMatrix) place(fields []string) (i, j int, rest []string, err error) {
	if !m.coordinate {
		i, j = m.i, m.j
		m.i++
		if m.i == m.rows {
			m.i, m.j = m.firstRow(j+1), j+1
		}
		return i, j, fields, nil
	}
	if len(fields) >= 2 { // else, as after an error, they are 0
		i, _ = strconv.Atoi(fields[0])
		j, _ = strconv.Atoi(fields[1])
	}
	if i < 1 || i > m.rows || j < 1 || j > m.cols {
		return 0, 0, nil, fmt.Errorf("%s does not begin with a row from 1 to %d and a column from 1 to %d", phrase.Quote(strings.Join(fields, " ")), m.rows, m.cols)
	}
	return i - 1, j - 1, fields[2:], nil
}

func (m *marketMatrix) set(i, j int, value float64) {
	if m.coordinate {
		m.entries = append(m.entries, table.Entry{Row: int32(i), Index: int32(j), Value: value})
	} else {
		m.values[j*m.rows+i] = value
	}
}
