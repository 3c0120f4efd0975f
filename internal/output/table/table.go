// Package table writes CSV that programs read back exactly and that
// spreadsheets open safely.
package table

import (
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/ridgeless/ridgeless/internal/util/finite"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// A Writer writes rows. Its first error sticks, and Flush returns it.
type Writer struct {
	csv     *csv.Writer
	fields  []string
	leading int // of those fields: see Lead
	padTo   int // the decimals of the next finite number, unless it is 0
}

// MostDecimals is the most digits that [Number] puts after the point.
const MostDecimals = 20

// A Padded writer has a table pad its first finite number with zeros, to more than
// [MostDecimals] decimals. That marks the table, and changes no value.
type Padded struct {
	io.Writer
	Decimals int
}

// NewWriter starts a table with the given header.
func NewWriter(w io.Writer, header ...string) *Writer {
	t := &Writer{csv: csv.NewWriter(w)}
	if padded, ok := w.(Padded); ok {
		t.padTo = padded.Decimals
	}
	_ = t.csv.Write(lists.Map(header, Text))
	return t
}

// Row writes one row: a float64 as [Number] does, a string as [Text] does, nil
// as an empty field, and anything else as fmt prints it.
func (t *Writer) Row(values ...any) {
	t.Lead(values...)
	t.EndRow()
	t.Lead()
}

// Lead sets the first fields of the rows that follow, which are spelled only once.
func (t *Writer) Lead(values ...any) {
	t.fields = t.fields[:0]
	for _, value := range values {
		t.Add(value)
	}
	t.leading = len(t.fields)
}

// Add appends a field to the row.
func (t *Writer) Add(value any) {
	var field string
	switch value := value.(type) {
	case nil:
	case float64:
		t.AddNumber(value)
		return
	case string:
		field = Text(value)
	case int:
		field = strconv.Itoa(value)
	case int64:
		field = strconv.FormatInt(value, 10)
	default:
		field = Text(fmt.Sprint(value))
	}
	t.fields = append(t.fields, field)
}

// AddNumber is Add for a float64.
func (t *Writer) AddNumber(value float64) {
	field := Number(value)
	if t.padTo > 0 && finite.Is(value) {
		field, t.padTo = pad(field, t.padTo), 0
	}
	t.fields = append(t.fields, field)
}

// EndRow writes the row, and starts the next with the leading fields.
func (t *Writer) EndRow() {
	_ = t.csv.Write(t.fields)
	t.fields = t.fields[:t.leading]
}

func pad(number string, decimals int) string {
	mantissa, _, _ := strings.Cut(number, "e")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	return whole + "." + fraction + strings.Repeat("0", decimals-len(fraction)) + number[len(mantissa):]
}

// Flush ends the table.
func (t *Writer) Flush() error {
	t.csv.Flush()
	return t.csv.Error()
}

// Number returns the shortest text that reads back as x. NaN is empty, and the
// infinities are spelled as NumPy, pandas and R all read them.
func Number(x float64) string {
	switch size := math.Abs(x); {
	case math.IsNaN(x):
		return ""
	case math.IsInf(x, 1):
		return "inf"
	case math.IsInf(x, -1):
		return "-inf"
	case size == 0 || 1e-4 <= size && size < 1e15:
		return strconv.FormatFloat(x, 'f', -1, 64)
	}
	return strconv.FormatFloat(x, 'e', -1, 64)
}

// Text puts an apostrophe before text that a spreadsheet would run as a
// formula. A signed number is left alone, and so are signs without an operand,
// such as the labels + and +/-.
func Text(s string) string {
	start := strings.TrimLeft(s, " \t\r\n")
	if start == "" || !strings.ContainsRune("=+-@", rune(start[0])) {
		return s
	}
	if len(start) == 1 || strings.Trim(start, "+-/ ") == "" {
		return s
	}
	if _, err := strconv.ParseFloat(start, 64); err == nil {
		return s
	}
	return "'" + s
}
