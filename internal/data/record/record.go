// Package record splits delimited text into records, and a record into fields.
package record

import (
	"context"
	"fmt"
	"iter"
	"strings"

	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/internal/util/parallel"
)

// A Record is one row of a delimited file. Quotes may carry it over several lines.
type Record struct {
	Text string
	Line int // where it begins, from 1
}

// Size returns the bytes that a text takes together with its records.
func Size(text string) int64 {
	const recordBytes = 64 // with its name and their upkeep
	return int64(len(text)) + recordBytes*int64(max(strings.Count(text, "\n"), strings.Count(text, "\r")))
}

// Lines yields each line, after its offset in the text. LF, CRLF and CR all end one.
func Lines(text string) iter.Seq2[int, Record] {
	return func(yield func(int, Record) bool) {
		feed := -1 // the next LF, kept so that a file without any is searched once
		for start, number := 0, 1; start < len(text); number++ {
			if feed < start {
				feed = start + indexOrEnd(text[start:], '\n')
			}
			end := start + indexOrEnd(text[start:feed], '\r')
			if !yield(start, Record{text[start:end], number}) {
				return
			}
			start = end + 1
			if start == feed {
				start++
			}
		}
	}
}

// EachLine visits the lines that are not blank, and puts the line's number before an error.
func EachLine(ctx context.Context, text string, visit func(Record) error) error {
	for _, line := range Lines(text) {
		if strings.TrimSpace(line.Text) == "" {
			continue
		}
		if err := visit(line); err != nil {
			return fmt.Errorf("line %d: %w", line.Line, err)
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}

func indexOrEnd(s string, c byte) int {
	if at := strings.IndexByte(s, c); at >= 0 {
		return at
	}
	return len(s)
}

// Split returns the records after the first skip lines, without the empty
// ones, and the number of empty ones that lie between others. The text begins at firstLine.
func Split(text string, firstLine, skip int) (records []Record, gaps int, err error) {
	var start, first, pending int
	open := false
	for offset, line := range Lines(text) {
		if line.Line <= skip {
			continue
		}
		if !open {
			start, first = offset, firstLine+line.Line-1
		}
		open = endsInQuotes(line.Text, open)
		if open {
			continue
		}
		if row := text[start : offset+len(line.Text)]; strings.TrimLeft(row, " \t,;") != "" {
			records = append(records, Record{row, first})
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

// A Cursor walks over the fields of a record.
type Cursor struct {
	rest      string
	delimiter byte // a space stands for any run of spaces and tabs
	Done      bool // the last field has been read
}

// Cursor returns one that stands before the first field.
func (r Record) Cursor(delimiter byte) Cursor {
	if delimiter == ' ' {
		return Cursor{rest: strings.Trim(r.Text, " \t"), delimiter: ' '}
	}
	return Cursor{rest: r.Text, delimiter: delimiter}
}

// First returns the first field.
func (r Record) First(delimiter byte) string {
	c := r.Cursor(delimiter)
	return c.Next()
}

// Fields returns all the fields.
func (r Record) Fields(delimiter byte) []string {
	var fields []string
	for c := r.Cursor(delimiter); !c.Done; {
		fields = append(fields, c.Next())
	}
	return fields
}

// Next returns a field without its quotes and the space around it.
func (c *Cursor) Next() string {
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
	c.rest, c.Done = rest[min(end+1, len(rest)):], end == len(rest)
	if c.delimiter == ' ' {
		c.rest = strings.TrimLeft(c.rest, " \t")
	}
	return strings.TrimSpace(quoted + rest[:end])
}

// Numbers reads fields into dst as [table.ParseCell] does, and returns how many there were.
func (c *Cursor) Numbers(dst []float64, mark byte) int {
	for j := 0; j < len(dst); j++ {
		if c.Done {
			return j
		}
		j += c.plainNumbers(dst[j:], mark)
		if j < len(dst) {
			dst[j] = table.ParseCell(c.Next(), mark)
		}
	}
	return len(dst)
}

// plainNumbers is the fast path: it reads fields for as long as each is a bare number before a delimiter.
func (c *Cursor) plainNumbers(dst []float64, mark byte) (count int) {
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

// LastStart returns the offset of a text's last record, and the number of lines before it.
func LastStart(text string) (offset, linesBefore int) {
	open := false
	for start, line := range Lines(text) {
		if !open {
			offset, linesBefore = start, line.Line-1
		}
		open = endsInQuotes(line.Text, open)
	}
	return offset, linesBefore
}

// Join joins cells with tabs, and quotes them where needed.
func Join(cells []string, line int) Record {
	fields := lists.Map(cells, func(cell string) string {
		if strings.ContainsAny(cell, "\t\"") {
			return `"` + strings.ReplaceAll(cell, `"`, `""`) + `"`
		}
		return cell
	})
	return Record{strings.Join(fields, "\t"), line}
}

// FirstLine returns the first line that is neither empty nor begins with the mark of a comment.
func FirstLine(text, comment string) string {
	for _, r := range Lines(text) {
		line := strings.TrimSpace(r.Text)
		if line != "" && (comment == "" || !strings.HasPrefix(line, comment)) {
			return line
		}
	}
	return ""
}

// HeadRecords is the most records that [Head] returns.
const HeadRecords = 200

// Head returns the first records, which suffice to show how a file is written.
func Head(records []Record) []Record {
	const fewest, enoughBytes = 6, 1 << 16
	count, size := 0, 0
	for ; count < min(len(records), HeadRecords) && (count < fewest || size < enoughBytes); count++ {
		size += len(records[count].Text)
	}
	return records[:count]
}

// A Profile counts the fields of a record.
type Profile struct {
	Fields  int
	Extent  int // up to the last that is not empty
	Filled  int
	Numbers int
}

// ProfileOf counts the fields that a delimiter gives.
func ProfileOf(r Record, delimiter byte) Profile {
	var p Profile
	for c := r.Cursor(delimiter); !c.Done; {
		field := c.Next()
		p.Fields++
		if field != "" {
			p.Extent = p.Fields
			p.Filled++
		}
		if table.IsNumber(field) {
			p.Numbers++
		}
	}
	return p
}

// ProfilesOf returns the profile of each record.
func ProfilesOf(records []Record, delimiter byte) []Profile {
	profiles := make([]Profile, len(records))
	_ = parallel.For(len(records), func(i int) error {
		profiles[i] = ProfileOf(records[i], delimiter)
		return nil
	})
	return profiles
}
