package table

import (
	"path"
	"strings"

	"golang.org/x/text/unicode/norm"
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
