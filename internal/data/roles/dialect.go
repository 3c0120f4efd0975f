package roles

import (
	"errors"
	"slices"
	"strings"

	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/internal/util/parallel"
)

// A Dialect settles how a delimited file is written. What is left at zero is
// found from the file, which is refused where it could be read in two ways.
type Dialect struct {
	Header    Header
	Skip      int    // lines to drop from the top
	Delimiter byte   // a space stands for any run of spaces and tabs
	Decimal   byte   // '.' or ','
	Encoding  string // of text without a byte-order mark; UTF-8 by default
}

// Header says whether the first row names the columns.
type Header int

// The ways to tell.
const (
	HeaderDetect Header = iota
	HeaderPresent
	HeaderAbsent
	HeaderIfText // as HeaderDetect, but in doubt a row of numbers is data
)

const mostProbed = 200

// probe returns the first records, from which the dialect is judged.
func probe(records []record) []record {
	const fewest, enoughBytes = 6, 1 << 16
	count, size := 0, 0
	for ; count < min(len(records), mostProbed) && (count < fewest || size < enoughBytes); count++ {
		size += len(records[count].text)
	}
	return records[:count]
}

// A profile counts the fields of a record.
type profile struct {
	fields  int
	extent  int // up to the last that is not empty
	filled  int
	numbers int
}

func profileOf(r record, delimiter byte) profile {
	var p profile
	for c := r.cursor(delimiter); !c.done; {
		field := c.next()
		p.fields++
		if field != "" {
			p.extent = p.fields
			p.filled++
		}
		if table.IsNumber(field) {
			p.numbers++
		}
	}
	return p
}

func profilesOf(records []record, delimiter byte) []profile {
	profiles := make([]profile, len(records))
	_ = parallel.For(len(records), func(i int) error {
		profiles[i] = profileOf(records[i], delimiter)
		return nil
	})
	return profiles
}

// usualWidth returns the commonest number of fields, and how many records have
// it. Records of numbers weigh more, since titles may outnumber them.
func usualWidth(profiles []profile) (width, count int) {
	weights, counts := map[int]int{}, map[int]int{}
	for _, p := range profiles {
		counts[p.fields]++
		weights[p.fields]++
		if 2*p.numbers > p.filled {
			weights[p.fields] += 10
		}
		if weights[p.fields] > weights[width] || weights[p.fields] == weights[width] && p.fields > width {
			width = p.fields
		}
	}
	return width, counts[width]
}

// findDelimiter returns the delimiter that splits the most records alike. The
// comma loses a tie, since it may be a decimal mark.
func findDelimiter(records []record) byte {
	best, most := byte(0), 0
	for _, delimiter := range []byte("\t;,|") {
		if !slices.ContainsFunc(records, func(r record) bool { return strings.IndexByte(r.text, delimiter) >= 0 }) {
			continue
		}
		if width, count := usualWidth(profilesOf(records, delimiter)); width > 1 && count > most {
			best, most = delimiter, count
		}
	}
	if best != 0 {
		return best
	}
	// Spaces separate numbers, or names from values, but not the words of a label.
	last, firsts := profileOf(records[len(records)-1], ' '), make([]string, len(records))
	for i, r := range records {
		c := r.cursor(' ')
		firsts[i] = c.next()
	}
	if last.fields > 1 && (last.numbers > 1 || lists.AllDifferent(firsts)) {
		return ' '
	}
	return '\t' // a single column
}

// settle fills in the delimiter and the decimal mark, and drops Excel's sep= line.
func (d *Dialect) settle(records []record) ([]record, error) {
	if len(records) > 0 {
		if named, ok := strings.CutPrefix(records[0].text, "sep="); ok && len(named) == 1 {
			records = records[1:]
			if d.Delimiter == 0 {
				d.Delimiter = named[0]
			}
		}
	}
	if len(records) == 0 {
		return nil, errors.New("the file is empty")
	}
	if d.Delimiter == 0 {
		d.Delimiter = findDelimiter(probe(records))
	}
	if d.Decimal == 0 {
		var err error
		d.Decimal, err = findDecimal(records, d.Delimiter)
		return records, err
	}
	if d.Decimal == ',' && d.Delimiter == ',' && !slices.ContainsFunc(probe(records), func(r record) bool { return strings.Contains(r.text, `"`) }) {
		d.Delimiter = '\t' // the commas are taken, so it is a single column
	}
	return records, nil
}
