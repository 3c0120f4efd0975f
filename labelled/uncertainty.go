package labelled

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/internal/fit/holdout"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/option"
	"github.com/ridgeless/ridgeless/internal/util/phrase"
)

// A calibration is what a target's held-out scores say about new ones. It is empty
// where there were none.
type calibration struct {
	// Count is the length of errors, the ascending sizes of held-out residuals.
	Count  int `json:"errors,omitempty"`
	errors []float64
	// OfGroups says that there is one error for each group of samples.
	OfGroups bool `json:"of_groups,omitempty"`
	// The odds of a column's class are exp(slope·score + offset).
	Slopes  []float64 `json:"slopes,omitempty"`
	Offsets []float64 `json:"offsets,omitempty"`
	// Decides says that those odds choose the label. Otherwise the scores do.
	Decides bool `json:"decides,omitempty"`
	// Softmax says that the classes' probabilities are in proportion to exp(score), and not to those of their odds.
	Softmax bool `json:"softmax,omitempty"`
}

// mostErrors bounds what a model keeps. It resolves a level to four digits.
const mostErrors = 9999

func (a assessment) calibrate() calibration {
	if a.Classes != nil {
		return a.calibrateClasses()
	}
	sizes := make([]float64, len(a.values))
	for i, value := range a.values {
		sizes[i] = math.Abs(value - a.scores.At(i, 0))
	}
	if a.groups != nil {
		sizes = oneForEachGroup(sizes, holdout.Numbered(a.groups))
	}
	slices.Sort(sizes)
	c := calibration{Count: min(len(sizes), mostErrors), OfGroups: len(sizes) < len(a.values)}
	c.errors = make([]float64, c.Count)
	for k := range c.errors {
		c.errors[k] = sizes[rankAt(float64(k+1)/float64(c.Count+1), len(sizes))-1]
	}
	return c
}

// oneForEachGroup returns the quantiles of the sizes at (k − ½)/G, where each of the G groups weighs the same. A new
// group is like the fitted groups, and not like their rows, so an interval has only G errors to go by. The
// quantiles stand for one random row of each group, whether the groups' errors overlap or lie apart.
func oneForEachGroup(sizes []float64, groups []int) (quantiles []float64) {
	const rounding = 1e-9
	members, order := tally(groups), make([]int, len(sizes))
	floats.Argsort(sizes, order)
	below := 0.0 // in groups
	for k, row := range order {
		below += 1 / float64(members[groups[row]])
		if below > float64(len(quantiles))+0.5+rounding {
			quantiles = append(quantiles, sizes[k])
		}
	}
	return quantiles
}

// rankAt returns ⌈(count + 1)·level⌉, whatever the rounding of a level such as 0.9.
func rankAt(level float64, count int) int {
	return max(int(math.Ceil(float64(count+1)*level*(1-1e-12))), 1)
}

// HalfWidths returns, for each output, how far a new sample's value lies from its
// prediction at most, with the probability level. It is NaN for an output of classes.
func (m *Model) HalfWidths(level float64) ([]float64, error) {
	if !(0 < level && level < 1) {
		return nil, badinput.Errorf("the level of an interval lies between 0 and 1, as 0.9 does, and is not %v", level)
	}
	widths := slices.Repeat([]float64{math.NaN()}, len(m.outputs))
	for k, o := range m.outputs {
		switch c := m.calibrations[k]; {
		case o.Classes != nil:
		case c.Count == 0:
			return nil, lacksCalibration(o, "intervals")
		case rankAt(level, c.Count) > c.Count && c.OfGroups:
			return nil, badinput.Errorf("the held-out errors of the target %s come from %d groups, or sets of repeated rows, which allow a level of %d/%d at most, and not %v",
				phrase.Printable(o.Name), c.Count, c.Count, c.Count+1, level)
		case rankAt(level, c.Count) > c.Count:
			return nil, badinput.Errorf("the model has %d held-out errors of the target %s, which allow a level of %d/%d at most, and not %v",
				c.Count, phrase.Printable(o.Name), c.Count, c.Count+1, level)
		default:
			widths[k] = c.errors[rankAt(level, c.Count)-1]
		}
	}
	return widths, nil
}

// Intervals returns the ends of intervals that hold the true values with the probability level, with a row for each
// sample and a column for each output. They are NaN for an output of classes, and for a sample that is [Predictions.Outside].
func (m *Model) Intervals(p *Predictions, level float64) (low, high *mat.Dense, err error) {
	widths, err := m.HalfWidths(level)
	if err != nil {
		return nil, nil, err
	}
	n, _ := p.Scores.Dims()
	low, high = mat.NewDense(n, len(widths), nil), mat.NewDense(n, len(widths), nil)
	for k, own := range columnsOf(m.outputs, p.Scores) {
		for i := range n {
			score := own.At(i, 0)
			if _, outside := slices.BinarySearch(p.Outside, i); outside {
				score = math.NaN()
			}
			low.Set(i, k, score-widths[k])
			high.Set(i, k, score+widths[k])
		}
	}
	return low, high, nil
}

func lacksCalibration(o Output, what string) error {
	return badinput.Errorf("the model has no held-out errors of the target %s, which %s come from: fit it again without %v, or with a few folds from %v if the leave-one-out error was skipped",
		phrase.Printable(o.Name), what, option.Quick, option.Fold)
}
