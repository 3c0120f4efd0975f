// Package guess holds the rules that infer what a file does not state: its delimiter, its
// decimal mark, its header, and which columns are names. Every rule is a pure function. A
// question gets an [Answer], and a choice among several gets an error where it is ambiguous.
package guess

import (
	"slices"
	"strings"

	"github.com/ridgeless/ridgeless/internal/data/table"
)

// An Answer is what a rule says to a question about a file.
type Answer int

// The answers.
const (
	undecided Answer = iota // only between rules: the next one is asked
	Yes
	No
	Ambiguous // the file can be read in both ways, so the user must be asked or told
)

// NoID, as the ID of a transposed file, says that its first column is a sample like the others.
const NoID = "none"

// Hints are what is known of a file before it is read.
type Hints struct {
	ID      string        // the heading that the user gave for the samples' names
	Columns []string      // the other headings or patterns that the user or the model gave, but for those of features
	Model   *table.Layout // of the model that the samples are for; nil in fitting

	// Of the samples that the file accompanies, as one of targets does. All are zero for the samples' own file.
	Samples     int
	SampleNames []string
	Individuals Individuals
}

// Mentions reports whether a heading is one of the Columns, in any case.
func (h Hints) Mentions(heading string) bool {
	return heading != "" && slices.ContainsFunc(h.Columns, func(name string) bool { return strings.EqualFold(name, heading) })
}

// AsksFor reports whether a column is wanted, by name or by pattern, as other than a feature.
func (h Hints) AsksFor(heading string) bool {
	fitsPattern := slices.ContainsFunc(h.Columns, func(pattern string) bool { return table.MatchesPattern(pattern, heading) })
	return heading != "" && (strings.EqualFold(heading, h.ID) || h.isModelsID(heading) || fitsPattern || h.Mentions(heading))
}

// ExpectsNames reports whether the user or the model has said which column names the samples.
func (h Hints) ExpectsNames() bool { return h.ID != "" || h.Model != nil && h.Model.ID != "" }

func (h Hints) isModelsID(heading string) bool {
	return h.Model != nil && heading != "" && heading == h.Model.ID
}

// ExpectsFeatures reports whether the samples are for a model of so many features.
func (h Hints) ExpectsFeatures(count int) bool { return h.Model != nil && h.Model.Count == count }
