package roles

import (
	"fmt"
	"iter"
	"strings"

	"github.com/ridgeless/ridgeless/internal/data/table"
)

// A record is one row of a delimited file. Quotes may carry it over several lines.
type record struct {
	text string
	line int // where it begins, from 1
}

// recordsSize returns the bytes that a text takes together with its records.
func recordsSize(text string) int64 {
	const recordBytes = 64 // with its name and their upkeep
	return int64(len(text)) + recordBytes*int64(max(strings.Count(text, "\n"), strings.Count(text, "\r")))
}

// lines yields each line's number and the offsets of its text. LF, CRLF and CR all end one.
func lines(text string) iter.Seq2[int, [2]int] {
	return func(yield func(int, [2]int) bool) {
		feed := -1 // the next LF, kept so that a file without any is searched once
		for start, number := 0, 1; start < len(text); number++ {
			if feed < start {
				feed = start + indexOrEnd(text[start:], '\n')
			}
			end := start + indexOrEnd(text[start:feed], '\r')
			if !yield(number, [2]int{start, end}) {
				return
			}
			start = end + 1
			if start == feed {
				start++
			}
		}
	}
}

func indexOrEnd(s string, c byte) int {
	if at := strings.IndexByte(s, c); at >= 0 {
		return at
	}
	return len(s)
}

// splitRecords returns the records after the first skip lines, without the empty
// ones, and the number of empty ones that lie between others. The text begins at firstLine.
func splitRecords(text string, firstLine, skip int) (records []record, gaps int, err error) {
	var start, first, pending int
	open := false
	for number, span := range lines(text) {
		if number <= skip {
			continue
		}
		if !open {
			start, first = span[0], firstLine+number-1
		}
		open = endsInQuotes(text[span[0]:span[1]], open)
		if open {
			continue
		}
		if row := text[start:span[1]]; strings.TrimLeft(row, " \t,;") != "" {
			records = append(records, record{row, first})
			gaps, pending = gaps+pending, 0
		} else if len(records) > 0 {
			pending++
		}
	}
	if open {
		return nil, 0, fmt.Errorf("line %d: a quote is never closed", first)
	}
	return records, gaps, nil
}

// endsInQuotes follows a line's quotes. One opens only where a field can begin, so that 5" is plain text.
func endsInQuotes(line string, open bool) bool {
	for i := indexOrEnd(line, '"'); i < len(line); i += 1 + indexOrEnd(line[i+1:], '"') {
		switch {
		case !open:
			open = i == 0 || strings.IndexByte(",;\t| ", line[i-1]) >= 0
		case i+1 < len(line) && line[i+1] == '"':
			i++
		default:
			open = false
		}
	}
	return open
}

// A cursor walks over the fields of a record.
type cursor struct {
	rest      string
	delimiter byte // a space stands for any run of spaces and tabs
	done      bool
}

func (r record) cursor(delimiter byte) cursor {
	if delimiter == ' ' {
		return cursor{rest: strings.Trim(r.text, " \t"), delimiter: ' '}
	}
	return cursor{rest: r.text, delimiter: delimiter}
}

func (r record) fields(delimiter byte) []string {
	var fields []string
	for c := r.cursor(delimiter); !c.done; {
		fields = append(fields, c.next())
	}
	return fields
}

// next returns a field without its quotes and the space around it.
func (c *cursor) next() string {
	rest, quoted := strings.TrimLeft(c.rest, " "), ""
	if strings.HasPrefix(rest, `"`) {
		end := 1 + indexOrEnd(rest[1:], '"')
		for strings.HasPrefix(rest[end:], `""`) {
			end += 2 + indexOrEnd(rest[end+2:], '"')
		}
		quoted, rest = strings.ReplaceAll(rest[1:end], `""`, `"`), rest[min(end+1, len(rest)):]
	}
	end := indexOrEnd(rest, c.delimiter)
	if c.delimiter == ' ' {
		end = indexOrEnd(rest[:end], '\t')
	}
	c.rest, c.done = rest[min(end+1, len(rest)):], end == len(rest)
	if c.delimiter == ' ' {
		c.rest = strings.TrimLeft(c.rest, " \t")
	}
	return strings.TrimSpace(quoted + rest[:end])
}

// numbers reads fields into dst as parseCell does, and returns how many there were.
func (c *cursor) numbers(dst []float64, mark byte) int {
	for j := 0; j < len(dst); j++ {
		if c.done {
			return j
		}
		j += c.plainNumbers(dst[j:], mark)
		if j < len(dst) {
			dst[j] = table.ParseCell(c.next(), mark)
		}
	}
	return len(dst)
}

// plainNumbers is numbers for as long as a bare number and a delimiter follow.
func (c *cursor) plainNumbers(dst []float64, mark byte) (count int) {
	rest, delimiter := c.rest, c.delimiter
	for ; count < len(dst); count++ {
		if len(rest) > 1 && rest[1] == delimiter && rest[0]-'0' <= 9 { // a genotype or an indicator
			dst[count], rest = float64(rest[0]-'0'), rest[2:]
			continue
		}
		value, length := table.ScanNumber(rest, mark)
		if length == 0 || length == len(rest) || rest[length] != delimiter {
			break
		}
		dst[count], rest = value, rest[length+1:]
	}
	c.rest = rest
	return count
}
