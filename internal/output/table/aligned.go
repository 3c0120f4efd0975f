package table

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// InColumns lays out rows for people to read.
func InColumns(rows [][]string) string { return layOut(rows, 0) }

// Aligned lines up a header and its rows. It leaves out the columns that no row fills.
func Aligned(rows [][]string) string { return InColumns(filledColumns(rows)) }

// AlignedRight is like [Aligned], and suits a table that is mostly numbers.
func AlignedRight(rows [][]string) string { return layOut(filledColumns(rows), tabwriter.AlignRight) }

func filledColumns(rows [][]string) [][]string {
	filled := lists.Filter(lists.Positions(len(rows[0])), func(j int) bool {
		return slices.ContainsFunc(rows[1:], func(row []string) bool { return row[j] != "" })
	})
	return lists.Map(rows, func(row []string) []string { return lists.Pick(row, filled) })
}

func layOut(rows [][]string, flags uint) string {
	var text strings.Builder
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', flags)
	for _, row := range rows {
		fmt.Fprintln(columns, strings.Join(row, "\t")+"\t")
	}
	_ = columns.Flush() // a Builder does not fail
	trimmed := func(line string) string { return strings.TrimRight(line, " ") }
	return strings.Join(lists.Map(strings.Split(text.String(), "\n"), trimmed), "\n")
}
