package guess

import (
	"slices"
	"strings"

	"github.com/ridgeless/ridgeless/internal/data/record"
	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/internal/util/memo"
)

// Individuals is the set of the samples of a PLINK file, by their [IndividualName].
type Individuals map[string]bool

// IndividualName joins a FID and an IID, in the spelling of [LooseName].
func IndividualName(family, own string) string {
	return LooseName(table.Normalize(family)) + " " + LooseName(table.Normalize(own))
}

// IndividualOn returns the name in the first two fields of a line that has more.
func IndividualOn(line string) string {
	c := record.Record{Text: line}.Cursor(' ')
	family, own := c.Next(), c.Next()
	if c.Done {
		return ""
	}
	return IndividualName(family, own)
}

var paddedNumber = memo.Regexp(`^X?0*(\d+?)(\.0*)?$`)

// LooseName returns a name without what programs and people change in passing:
// case, the zeros of 007 and 7.0, and the X that R puts before a number.
func LooseName(name string) string {
	if strings.HasPrefix(name, "0") || strings.HasPrefix(name, "X") || strings.Contains(name, ".") {
		name = paddedNumber().ReplaceAllString(name, "$1")
	}
	return strings.ToLower(name)
}

// Match tells whether some names are those of the set. Numbers match by chance,
// so it is ambiguous unless they cover most of the names or of the set, and do not repeat.
func (set Individuals) Match(names []string) Answer {
	known := lists.Filter(names, func(name string) bool { return set[name] })
	if len(known) == 0 {
		return No
	}
	inBulk := 2*len(known) > min(len(names), len(set)) && lists.AllDifferent(known)
	if inBulk || slices.ContainsFunc(strings.Fields(known[0]), table.IsText) {
		return Yes
	}
	return Ambiguous
}
