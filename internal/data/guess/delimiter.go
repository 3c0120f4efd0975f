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
	firsts := make([]string, len(records))
	for i, r := range records {
		firsts[i] = r.First(' ')
	}
	if last.Numbers > 1 || last.Fields > 1 && lists.AllDifferent(firsts) {
		return ' '
	}
	return '\t'
}
