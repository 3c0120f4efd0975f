// Package ranges writes sets of whole numbers briefly.
package ranges

import (
	"strconv"
	"strings"
)

// Format returns ascending numbers as in "0-3,7", which Slurm reads too.
func Format(numbers []int) string {
	var runs []string
	for start, end := 0, 0; start < len(numbers); start = end {
		for end = start + 1; end < len(numbers) && numbers[end] == numbers[end-1]+1; {
			end++
		}
		run := strconv.Itoa(numbers[start])
		if end-start > 1 {
			run += "-" + strconv.Itoa(numbers[end-1])
		}
		runs = append(runs, run)
	}
	return strings.Join(runs, ",")
}
