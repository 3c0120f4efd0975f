package roles

import (
	"slices"
	"strings"

	"github.com/ridgeless/ridgeless/internal/data/guess"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// links pair the samples with the rows of another file: samples[k] has the row rows[k].
// The samples ascend. One that has no row is absent, and one that has several repeats.
type links struct{ samples, rows []int }

// oneEach returns the links under which every sample has one row.
func oneEach(rows []int) links { return links{lists.Positions(len(rows)), rows} }

func (l links) equal(other links) bool {
	return slices.Equal(l.samples, other.samples) && slices.Equal(l.rows, other.rows)
}

// linkByName gives each sample all the rows of its name. If a name repeats in both
// lists, nothing says which row is whose: that name is returned, and no links.
func linkByName(samples, rows []string) (l links, ambiguous string) {
	if slices.Equal(samples, rows) {
		return oneEach(lists.Positions(len(rows))), ""
	}
	spell := spellingFor(samples, rows)
	rowsOf := make(map[string][]int, len(rows))
	for i, name := range rows {
		if name = spell(name); name != "" {
			rowsOf[name] = append(rowsOf[name], i)
		}
	}
	seen := make(map[string]bool, len(samples))
	for sample, written := range samples {
		name := spell(written)
		if seen[name] && len(rowsOf[name]) > 1 {
			return links{}, written
		}
		seen[name] = true
		for _, row := range rowsOf[name] {
			l.samples, l.rows = append(l.samples, sample), append(l.rows, row)
		}
	}
	return l, ""
}

// spellingFor takes names as they are written if that finds every sample, or if the
// loose spelling would make two names of one file the same.
func spellingFor(samples, rows []string) func(string) string {
	loose := func(name string) string { return strings.Join(lists.Map(strings.Fields(name), guess.LooseName), " ") }
	merges := func(names []string) bool { return !lists.AllDifferent(lists.Map(lists.Distinct(names), loose)) }
	if lookUpAs(samples, rows, strings.TrimSpace).absent == nil || merges(samples) || merges(rows) {
		return strings.TrimSpace
	}
	return loose
}

// A selection has, for each sample that is read, its row in each of the sheets.
type selection map[*sheet][]int

// keep reduces the selection to some of its positions, which may repeat.
func (rows selection) keep(positions []int) {
	for s, own := range rows {
		rows[s] = lists.Pick(own, positions)
	}
}

// add joins another file to a selection of the samples of s. It reports false if a sample
// has several rows both there and in the selection, since nothing says which belong together.
func (rows selection) add(s, other *sheet, l links) bool {
	samples := rows[s]
	var positions, own []int
	for k, sample := range samples {
		first, _ := slices.BinarySearch(l.samples, sample)
		end, _ := slices.BinarySearch(l.samples, sample+1)
		if end-first > 1 && k > 0 && samples[k-1] == sample {
			return false
		}
		for _, row := range l.rows[first:end] {
			positions, own = append(positions, k), append(own, row)
		}
	}
	rows.keep(positions)
	rows[other] = own
	return true
}
