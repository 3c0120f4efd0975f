package table

import (
	"path"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// Normalize copies a name or a label, so that the file's text can be freed. An accent
// comes out the same whether it was typed with its letter or after it.
func Normalize(text string) string { return strings.Clone(norm.NFC.String(text)) }

// SameHeading ignores letter case, and the # that may begin a header.
func SameHeading(a, b string) bool {
	return strings.EqualFold(strings.TrimPrefix(a, "#"), strings.TrimPrefix(b, "#"))
}

// MatchesPattern reports whether a name fits a shell pattern.
func MatchesPattern(pattern, name string) bool {
	plain := func(text string) string { return strings.ReplaceAll(text, "/", "\x00") } // to path.Match a slash is special
	ok, _ := path.Match(plain(pattern), plain(name))
	return ok
}

// Match returns the columns that a name picks, or else those among some (nil for all) that
// a shell pattern does. A name comes first, since it may hold a pattern's characters.
func (t *Table) Match(pattern string, among []int) []int {
	columns := t.Named(pattern)
	if len(columns) > 0 || !strings.ContainsAny(pattern, "*?[") {
		return columns
	}
	if among == nil {
		among = lists.Positions(t.Cols)
	}
	for _, j := range among {
		if MatchesPattern(pattern, t.Name(j)) {
			columns = append(columns, j)
		}
	}
	return columns
}
