package guess

import (
	"strings"

	"github.com/ridgeless/ridgeless/internal/data/record"
	"github.com/ridgeless/ridgeless/internal/data/table"
)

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
