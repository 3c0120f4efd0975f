package labelled

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// spellings give, for a label in lower case, the way that it is most often written.
type spellings map[string]string

// usualSpellings takes Tumour, tumour and TUMOUR for one class. It refuses labels
// whose case may be their meaning, as in the genotypes AA, Aa and aa.
func usualSpellings(labels []string) (spellings, error) {
	counts, usual := tally(labels), spellings{}
	for _, label := range slices.Sorted(maps.Keys(counts)) {
		lower := strings.ToLower(label)
		other, seen := usual[lower]
		if seen && !(isPlainlyCased(label) && isPlainlyCased(other)) {
			return nil, fmt.Errorf("has the labels %q and %q, which differ only in case; spell them alike if they are one class, and rename one if they are two", other, label)
		}
		if !seen || counts[label] > counts[other] {
			usual[lower] = label
		}
	}
	return usual, nil
}

// apply returns the labels as they are usually spelled, and the spellings that it replaced.
func (s spellings) apply(labels []string) (usual, replaced []string) {
	usual = make([]string, len(labels))
	for i, label := range labels {
		usual[i] = s[strings.ToLower(label)]
		if usual[i] != label {
			replaced = append(replaced, label)
		}
	}
	return usual, lists.Distinct(replaced)
}

// isPlainlyCased reports whether a label is made of words, and not of one letter,
// with each word in capitals or with none after its first letter.
func isPlainlyCased(label string) bool {
	words := strings.FieldsFunc(label, func(r rune) bool { return !unicode.IsLetter(r) })
	for _, word := range words {
		_, initial := utf8.DecodeRuneInString(word)
		if word != strings.ToUpper(word) && word[initial:] != strings.ToLower(word[initial:]) {
			return false
		}
	}
	letters := []rune(strings.ToLower(strings.Join(words, "")))
	return len(lists.Distinct(letters)) > 1
}
