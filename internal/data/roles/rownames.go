package roles

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// What heads an index: nothing, or the name that pandas gives to that when it reads it back.
var blankHeading = regexp.MustCompile(`^(Unnamed: \d+(\.\d+)*)?$`)

// namesRows tells whether the first column, headed by corner, holds the rows' names.
func (r request) namesRows(corner string, headed bool, rows []record) bool {
	switch {
	case headed && r.id != "" && strings.EqualFold(corner, r.id):
		return true
	case !r.transpose && (r.claims(corner) || r.id == corner && !headed):
		return false
	case headed && blankHeading.MatchString(corner), headed && r.transpose && (featuresHeading.MatchString(corner) || headsNames(corner)):
		return true
	case r.layout != nil && !r.transpose && slices.Contains(r.layout.Names, corner):
		return false
	}
	names, values, beside := make([]string, len(rows)), make([]float64, len(rows)), make([]float64, len(rows))
	words := 0
	for i, row := range rows {
		c := row.cursor(r.Delimiter)
		names[i] = c.next()
		values[i], beside[i] = table.ParseCell(names[i], r.Decimal), table.ParseCell(c.next(), r.Decimal)
		if table.IsWord(names[i]) {
			words++
		}
	}
	if r.transpose {
		return 2*words > len(rows) || r.layout != nil && r.layout.Positions(names) != nil || headed && len(rows) >= manyValues && looksLikeNames(values, beside)
	}
	return words == len(rows) && lists.AllDifferent(names) && (r.id == "" || r.samples > 0)
}

// isTotal reports whether a row's name marks it as a summary of the others.
func isTotal(name string) bool {
	return slices.Contains([]string{"total", "totals", "grand total", "sum", "mean", "average"}, strings.ToLower(strings.TrimSuffix(name, ":")))
}

func totalsRow(name string) error {
	return fmt.Errorf("the last row, %q, looks like a summary of the others; delete it, or rename it if it is a sample", name)
}
