package labelled

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/internal/util/option"
	"github.com/ridgeless/ridgeless/internal/util/phrase"
)

// An Output is a target as a model knows it. Numbers take one column of the
// weights. So do two classes, of which the second is +1 and the first −1. More
// classes take a column each, which sets that class against the rest.
type Output struct {
	Name    string   `json:"name"`
	Classes []string `json:"classes,omitempty"` // nil for numbers
}

// Columns returns how many columns of the weights the output takes.
func (o Output) Columns() int {
	if len(o.Classes) > 2 {
		return len(o.Classes)
	}
	return 1
}

func countColumns(outputs []Output) (count int) {
	for _, o := range outputs {
		count += o.Columns()
	}
	return count
}

// ColumnNames returns a name for each of its columns: its own, or one for each class.
func (o Output) ColumnNames() []string {
	if o.Columns() == 1 {
		return []string{o.Name}
	}
	return lists.Map(o.Classes, func(class string) string { return o.Name + "_" + class })
}

// decide returns the number, or the index of the class, that a sample's scores stand for.
func (o Output) decide(scores []float64) float64 {
	switch {
	case o.Classes == nil, math.IsNaN(scores[0]):
		return scores[0]
	case len(scores) > 1:
		return float64(floats.MaxIdx(scores))
	case scores[0] >= 0:
		return 1
	}
	return 0
}

// A coded target holds numbers, or the indices of classes.
type coded struct {
	Output
	values       []float64 // NaN in a gap
	weights      []float64 // of the samples; 0 in a gap
	respelled    []string  // labels that were taken for a class in other letter case
	balanced     bool      // it is fitted with weights under which all classes weigh the same
	groups       []int     // of the samples, for the calibration; nil if each stands alone
	onOuterFolds bool      // its held-out scores come from fits that were each tuned or scaled apart
	logOdds      bool      // its scores are those of logistic regression, and take no calibration

	// In a fold, the target that this one was cut from, and its rows there.
	whole  *coded
	picked []int
}

func outputsOf(targets []coded) []Output {
	return lists.Map(targets, func(t coded) Output { return t.Output })
}

// code turns a target without gaps into numbers. With a positive label, all others are one class.
func code(t Target, classify bool, positive string) (coded, error) {
	c, name := coded{Output: Output{Name: t.Name}, values: t.Values}, phrase.Printable(t.Name)
	labels := t.Labels
	if !slices.Contains(labels, positive) {
		positive = norm.NFC.String(positive) // as a file's labels are
	}
	if labels == nil {
		if !classify {
			return c, nil
		}
		labels = lists.Map(t.Values, table.Label)
		if value, err := strconv.ParseFloat(positive, 64); err == nil {
			positive = table.Label(value) // +1 and 1.0 both name the class 1
		}
	}
	if !t.Exact {
		usual, err := usualSpellings(labels)
		if err != nil {
			return c, badinput.Errorf("the target %s %w", name, err)
		}
		labels, c.respelled = usual.apply(labels)
		positive = cmp.Or(usual[strings.ToLower(positive)], positive)
	}
	c.Classes = slices.Sorted(maps.Keys(tally(labels)))
	if t.Labels == nil {
		slices.SortFunc(c.Classes, byValue)
	}
	const many = 10
	switch classes := c.Classes; {
	case len(classes) == 1:
		return c, badinput.Errorf("the target %s has only one class, %s", name, phrase.Printable(classes[0]))
	case positive != "" && !slices.Contains(classes, positive):
		return c, badinput.Errorf("%v %q is no label of the target %s, which has %s", option.Positive, positive, name, phrase.Abridge(classes))
	case positive != "" && len(classes) > 2:
		c.Classes = []string{"not " + positive, positive}
	case positive == classes[0] && positive != "":
		slices.Reverse(classes)
	case len(classes) > many && 3*len(classes) > 2*len(labels):
		return c, badinput.Errorf("the target %s has %d different values in %d samples, too many for classes", name, len(classes), len(labels))
	}
	index := make(map[string]float64, len(c.Classes))
	for k, class := range c.Classes {
		index[class] = float64(k)
	}
	c.values = lists.Map(labels, func(label string) float64 { return index[label] }) // one of the rest is not there, and so is 0
	return c, nil
}

func byValue(a, b string) int {
	x, _ := strconv.ParseFloat(a, 64)
	y, _ := strconv.ParseFloat(b, 64)
	return cmp.Compare(x, y)
}

func tally[T comparable](values []T) map[T]int {
	counts := map[T]int{}
	for _, value := range values {
		counts[value]++
	}
	return counts
}

func hasTwoValues(values []float64) bool {
	other := slices.IndexFunc(values, func(value float64) bool { return value != values[0] })
	return other > 0 && !slices.ContainsFunc(values, func(value float64) bool { return value != values[0] && value != values[other] })
}

// classesAbsentFrom returns the classes whose index is not among some values.
func (o Output) classesAbsentFrom(values []float64) (absent []string) {
	for k, class := range o.Classes {
		if !slices.Contains(values, float64(k)) {
			absent = append(absent, class)
		}
	}
	return absent
}

// notices returns what looks like a mistake in the target.
func (c coded) notices(spelling option.Spelling) (notices []string) {
	name := phrase.Printable(c.Name)
	if c.Classes == nil {
		if len(c.values) >= 8 && hasTwoValues(c.values) {
			return []string{spelling.Sprintf("the target %s has only two values, and is fitted as a number; %v makes them labels", name, option.Classify)}
		}
		return nil
	}
	var alone []string
	counts, spellings := tally(c.values), map[string]string{}
	for k, class := range c.Classes {
		if counts[float64(k)] == 1 {
			alone = append(alone, class)
		}
		key := strings.ToLower(strings.Join(strings.Fields(class), ""))
		if other, seen := spellings[key]; seen {
			notices = append(notices, fmt.Sprintf("the target %s has both %q and %q, which count as different classes", name, other, class))
		}
		spellings[key] = class
	}
	if c.respelled != nil {
		notices = append(notices, fmt.Sprintf("the target %s has classes in more than one letter case; counted %s with the usual spelling", name, phrase.Abridge(c.respelled)))
	}
	if alone != nil {
		notices = append(notices, fmt.Sprintf("the target %s has only one sample of %s", name, phrase.Abridge(alone)))
	}
	return notices
}

// targetMatrix returns the columns that an estimator is fitted to.
func targetMatrix(targets ...coded) *mat.Dense {
	y, column := mat.NewDense(len(targets[0].values), countColumns(outputsOf(targets)), nil), 0
	for _, t := range targets {
		if t.Classes == nil {
			y.SetCol(column, t.values)
			column++
			continue
		}
		for class := len(t.Classes) - t.Columns(); class < len(t.Classes); class++ {
			for i, value := range t.values {
				sign := -1.0
				if math.IsNaN(value) {
					sign = value
				} else if int(value) == class {
					sign = 1
				}
				y.Set(i, column, sign)
			}
			column++
		}
	}
	return y
}

// decisions returns what each row of the output's own scores stands for.
func (o Output) decisions(c calibration, scores *mat.Dense) []float64 {
	scores = c.deciding(scores)
	return lists.Generate(scores.RawMatrix().Rows, func(i int) float64 { return o.decide(scores.RawRowView(i)) })
}

// losses returns each sample's squared error, or 1 for a wrong class and 0 for the right
// one. It is NaN in a gap.
func (c coded) losses(decided []float64) []float64 {
	losses := make([]float64, len(decided))
	for i, value := range c.values {
		miss := decided[i] - value
		if c.Classes == nil || math.IsNaN(miss) {
			losses[i] = miss * miss
		} else if miss != 0 {
			losses[i] = 1
		}
	}
	return losses
}

// balancedError returns the mean of the classes' own error rates.
func (c coded) balancedError(losses []float64) float64 {
	return mean(losses, c.balancedWeights())
}
