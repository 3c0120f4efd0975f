package memo

import (
	"regexp"
	"sync"
)

// Regexp returns a pattern that is compiled at its first use, and not at every start of the program.
func Regexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
