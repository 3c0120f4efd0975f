package roles

import (
	"strings"

	"github.com/ridgeless/ridgeless/internal/data/table"
)

// countTitles returns how many records stand above the table. A title is a comment, or begins
// with text and is either much shorter than the table's rows, or shorter and above a header.
func countTitles(records []record, profiles []profile, delimiter byte) int {
	width, _ := usualWidth(profiles)
	last := profiles[len(profiles)-1]
	for i, r := range records[:len(profiles)-1] {
		c := r.cursor(delimiter)
		line, next := profiles[i], profiles[i+1]
		// The last line that begins with # is the header itself if numbers follow it.
		isComment := strings.HasPrefix(r.text, "#") && (next.numbers == 0 || strings.HasPrefix(records[i+1].text, "#"))
		isAboveHeader := next.numbers == 0 && last.numbers > 0 && line.filled < last.extent
		isTitle := table.IsText(c.next()) && (isAboveHeader || line.isMuchShorterThan(last, width))
		if !isComment && !isTitle {
			return i
		}
	}
	return len(profiles) - 1
}

// isMuchShorterThan compares a line with a row of a table of some width. A header may be one field short.
func (p profile) isMuchShorterThan(row profile, width int) bool {
	if isPairOfLabels := row.extent == 2 && row.numbers == 0; isPairOfLabels {
		return p.extent == 1 && p.fields == 2
	}
	isCaption := p.extent <= 2 && p.numbers == 0 // which a spreadsheet pads with delimiters
	return p.filled < row.extent-1 && (p.fields < width-1 || isCaption)
}
