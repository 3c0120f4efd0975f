package layout

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	testSelection = regexp.MustCompile(`go test .*-(?:run|skip) '?([A-Z][\w|]*)'?((?: \./\S+)+)`)
	testFunction  = regexp.MustCompile(`(?m)^func (Test\w+)`)
)

// matches returns the matches of an expression in the files that a glob names.
func matches(t *testing.T, expression *regexp.Regexp, glob string) (found [][]string) {
	t.Helper()
	paths, _ := filepath.Glob(glob)
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		found = append(found, expression.FindAllStringSubmatch(string(text), -1)...)
	}
	return found
}

// go test passes where -run selects nothing, so a renamed test would drop out unseen.
func TestMakefilesSelectTestsThatExist(t *testing.T) {
	selections := matches(t, testSelection, root+"/mk/*.mk")
	if len(selections) == 0 {
		t.Fatal("found no selection of tests")
	}
	for _, selection := range selections {
		words, packages := strings.Split(selection[1], "|"), strings.Fields(selection[2])
		var tests [][]string
		for _, p := range list(t, packages...) {
			tests = append(tests, matches(t, testFunction, p.Dir+"/*_test.go")...)
		}
		for _, word := range words {
			if !slices.ContainsFunc(tests, func(test []string) bool { return strings.Contains(test[1], word) }) {
				t.Errorf("%s names no test of %v", word, packages)
			}
		}
	}
}
