package kernel

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/holdout"
)

// Twins returns a number for each sample that its near copies share, or nil if there are
// none. The table must be one of distances.
//
// With the samples in the order of their content, each is linked to the nearest one before it.
// Twins are what the links below a gap in their lengths join.
func (table *Table) Twins(s *backend.Scope) []int {
	count := len(table.distinct)
	lengths, nearest := slices.Repeat([]float64{math.Inf(1)}, count), make([]int, count)
	sum := 0.0
	for j, column := range table.columns(s) {
		sum += floats.Sum(column)
		for below, distance := range column {
			i := j + below
			if distance < lengths[i] && table.ranks[j] < table.ranks[i] {
				lengths[i], nearest[i] = distance, j
			}
			if distance < lengths[j] && table.ranks[i] < table.ranks[j] {
				lengths[j], nearest[j] = distance, i
			}
		}
	}
	longest, found := table.longestLinkOfTwins(slices.Sorted(slices.Values(lengths)), 2*sum/float64(count*count))
	if !found {
		return nil
	}
	twins := slices.Clone(table.position)
	for row := range twins {
		for lengths[twins[row]] <= longest {
			twins[row] = nearest[twins[row]]
		}
	}
	return holdout.Numbered(twins)
}

// longestLinkOfTwins returns the length below the last gap that sets twins apart, given the ascending
// lengths and a typical distance. A slight gap must have many samples below it, or else they are a few close relatives.
func (table *Table) longestLinkOfTwins(lengths []float64, typical float64) (longest float64, found bool) {
	const fewestSets, slightGap, plainGap, nearby = 16, 4, 1e4, 0.1
	n := len(table.position)
	for links := len(lengths) - fewestSets; links > 0; links-- {
		longest, copies := lengths[links-1], n-len(lengths)+links
		gap := lengths[links] / longest
		if longest < nearby*typical && (gap >= plainGap || gap >= slightGap && 10*copies >= n) {
			return longest, true
		}
	}
	return 0, table.HasCopies() && len(lengths) >= fewestSets
}
