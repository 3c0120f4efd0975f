package guess

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ridgeless/ridgeless/internal/data/record"
	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/internal/util/option"
)

// Width returns the commonest number of fields, and how many records have
// it. Records of numbers weigh more, since titles may outnumber them.
func Width(profiles []record.Profile) (width, count int) {
	const weightOfNumbers = 11
	weights, counts := map[int]int{}, map[int]int{}
	for _, p := range profiles {
		weight := 1
		if 2*p.Numbers > p.Filled {
			weight = weightOfNumbers
		}
		counts[p.Fields]++
		weights[p.Fields] += weight
		if cmp.Or(weights[p.Fields]-weights[width], p.Fields-width) > 0 {
			width = p.Fields
		}
	}
	return width, counts[width]
}

// Delimiter returns the delimiter that splits the most records alike. Of two that do equally
// well, it returns the one that leaves more of the text in numbers. Failing that, it is ambiguous.
func Delimiter(records []record.Record) (byte, error) {
	var best []byte
	most := 1
	for _, delimiter := range []byte("\t;,|") {
		if !slices.ContainsFunc(records, func(r record.Record) bool { return strings.IndexByte(r.Text, delimiter) >= 0 }) {
			continue
		}
		switch width, count := Width(record.ProfilesOf(records, delimiter)); {
		case width > 1 && count > most:
			best, most = []byte{delimiter}, count
		case width > 1 && count == most:
			best = append(best, delimiter)
		}
	}
	if best == nil {
		return spaceOrNone(records), nil
	}
	compare := func(a, b byte) int { return bytesInNumbers(records, b) - bytesInNumbers(records, a) }
	slices.SortStableFunc(best, compare)
	if len(best) > 1 && compare(best[0], best[1]) == 0 {
		return 0, option.Errorf("%q and %q both split the lines evenly%v", best[0], best[1],
			option.Advicef("; put the cells that hold the other in quotes, or say which with %v", option.Delimiter))
	}
	return best[0], nil
}

func bytesInNumbers(records []record.Record, delimiter byte) (count int) {
	for _, r := range records {
		for _, field := range r.Fields(delimiter) {
			if table.IsNumber(field) {
				count += len(field)
			}
		}
	}
	return count
}

// spaceOrNone returns a space if spaces separate numbers, or names from values. If they only
// separate the words of a label, the file is a single column, and a tab serves.
func spaceOrNone(records []record.Record) byte {
	last := record.ProfileOf(records[len(records)-1], ' ')
	firsts := lists.Map(records, func(r record.Record) string { return r.First(' ') })
	if last.Numbers > 1 || last.Fields > 1 && lists.AllDifferent(firsts) {
		return ' '
	}
	return '\t'
}

// Titles returns how many records stand above the table. A title is a comment, or begins
// with text and is either much shorter than the table's rows, or shorter and above a header.
func Titles(records []record.Record, profiles []record.Profile, delimiter byte) int {
	width, _ := Width(profiles)
	last := profiles[len(profiles)-1]
	for i, r := range records[:len(profiles)-1] {
		line, next := profiles[i], profiles[i+1]
		// The last line that begins with # is the header itself if numbers follow it.
		isComment := strings.HasPrefix(r.Text, "#") && (next.Numbers == 0 || strings.HasPrefix(records[i+1].Text, "#"))
		isAboveHeader := next.Numbers == 0 && last.Numbers > 0 && line.Filled < last.Extent
		isTitle := table.IsText(r.First(delimiter)) && (isAboveHeader || isMuchShorter(line, last, width))
		if !isComment && !isTitle {
			return i
		}
	}
	return len(profiles) - 1
}

// isMuchShorter compares a line with a row of a table of some width. A header may be one field short.
func isMuchShorter(line, row record.Profile, width int) bool {
	if isPairOfLabels := row.Extent == 2 && row.Numbers == 0; isPairOfLabels {
		return line.Extent == 1 && line.Fields == 2
	}
	isCaption := line.Extent <= 2 && line.Numbers == 0 // which a spreadsheet pads with delimiters
	return line.Filled < row.Extent-1 && (line.Fields < width-1 || isCaption)
}
