package settings

import (
	"fmt"
	"strings"

	"github.com/ridgeless/ridgeless/internal/fit/keys"
)

// Suggest returns the end of a message that names the candidate nearest to a
// mistyped word, or nothing if none is near. A dotted key also matches by its
// last part, as when it stands in the wrong table.
func Suggest(word string, candidates []string) string {
	const longest = 100
	if len(word) > longest {
		return ""
	}
	word = strings.ToLower(word)
	best, least := "", float64(len(word))/2+1
	for _, candidate := range candidates {
		far := min(float64(distance(word, candidate)), 2*float64(distance(keys.LastPart(word), keys.LastPart(candidate)))+0.5)
		if far < least {
			best, least = candidate, far
		}
	}
	if best == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", best)
}

// distance counts the insertions, deletions, changes and swaps of neighbours
// that turn a into b.
func distance(a, b string) int {
	edits := make([][]int, len(a)+1)
	for i := range edits {
		edits[i] = make([]int, len(b)+1)
		for j := range edits[i] {
			switch {
			case i == 0 || j == 0:
				edits[i][j] = i + j
			case a[i-1] == b[j-1]:
				edits[i][j] = edits[i-1][j-1]
			default:
				edits[i][j] = 1 + min(edits[i-1][j], edits[i][j-1], edits[i-1][j-1])
				if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
					edits[i][j] = min(edits[i][j], 1+edits[i-2][j-2])
				}
			}
		}
	}
	return edits[len(a)][len(b)]
}
