package labelled

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/estimators"
	"github.com/ridgeless/ridgeless/internal/fit/margin"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/finite"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/internal/util/phrase"
)

// codeWithGaps codes a target on the samples that have it. A sample of weight 0 lacks every target.
func codeWithGaps(t Target, weights []float64, classify bool, positive string) (coded, error) {
	name := phrase.Printable(t.Name)
	if hasGaps := finite.Not(floats.Sum(t.Values)) || slices.Contains(t.Labels, ""); !hasGaps && !slices.Contains(weights, 0) {
		c, err := code(t, classify, positive)
		c.weights = weights
		return c, err
	}
	var rows []int
	for i, weight := range weights {
		if t.Values != nil && math.IsInf(t.Values[i], 0) {
			return coded{}, badinput.Errorf("the target %s is %v in row %d", name, t.Values[i], i+1)
		}
		if weight > 0 && t.has(i) {
			rows = append(rows, i)
		}
	}
	if len(rows) == 0 {
		return coded{}, badinput.Errorf("no sample has the target %s", name)
	}
	t.Values, t.Labels = lists.Pick(t.Values, rows), lists.Pick(t.Labels, rows)
	c, err := code(t, classify, positive)
	if err != nil {
		return c, err
	}
	c.values = lists.Spread(c.values, rows, len(weights), math.NaN())
	c.weights = lists.Spread(lists.Pick(weights, rows), rows, len(weights), 0)
	return c, nil
}

// rows returns the target of some samples.
func (c coded) rows(rows []int) coded {
	c.whole, c.picked = new(c), rows
	c.values, c.weights, c.groups = lists.Pick(c.values, rows), lists.Pick(c.weights, rows), lists.Pick(c.groups, rows)
	return c
}

// measured returns the target of the samples that have it.
func (c coded) measured() coded {
	if !slices.Contains(c.weights, 0) {
		return c
	}
	return c.rows(c.measuredRows())
}

func (c coded) measuredRows() []int {
	rows := make([]int, 0, len(c.weights))
	for i, weight := range c.weights {
		if weight > 0 {
			rows = append(rows, i)
		}
	}
	return rows
}

// targetsByGaps returns the sets of targets that the same samples have.
func (p problem) targetsByGaps() [][]int {
	return lists.GroupBy(lists.Positions(len(p.targets)), func(k int) string {
		isGap := make([]byte, p.samples())
		for row, weight := range p.targets[k].weights {
			if weight == 0 {
				isGap[row] = 1
			}
		}
		return string(isGap)
	})
}

// mean returns the weighted mean of a value for each sample, passing over NaN.
func mean(values, weights []float64) float64 {
	var sum, total float64
	for i, value := range values {
		if !math.IsNaN(value) {
			sum, total = sum+weights[i]*value, total+weights[i]
		}
	}
	return sum / total
}

// classTotals returns the weight of each class that some sample has.
func (c coded) classTotals() map[float64]float64 {
	totals := map[float64]float64{}
	for i, class := range c.values {
		if c.weights[i] > 0 {
			totals[class] += c.weights[i]
		}
	}
	return totals
}

// balancedWeights returns the samples' weights, scaled so that all classes weigh the
// same and the total stays.
func (c coded) balancedWeights() []float64 {
	if c.Classes == nil {
		return c.weights
	}
	totals, weights := c.classTotals(), slices.Clone(c.weights)
	each := floats.Sum(weights) / float64(len(totals))
	for i, class := range c.values {
		if weights[i] > 0 {
			weights[i] *= each / totals[class]
		}
	}
	return weights
}

// fitWeights returns the weights that the target is fitted with.
func (c coded) fitWeights() []float64 {
	if c.balanced {
		return c.balancedWeights()
	}
	return c.weights
}

// sharesKept returns the weights of some rows, under which each class has the share that it has of all rows.
func (c coded) sharesKept(rows []int) []float64 {
	classes := make([]int, len(c.values))
	for i, class := range c.values {
		if c.weights[i] > 0 {
			classes[i] = int(class)
		}
	}
	return margin.KeepShares(classes, c.weights, rows)
}

// sampleWeights returns those of each column of the targets, or nil if all samples count alike.
//
// In a fold, a soft margin's classes keep the shares that they have of all samples. A low cost leaves the
// intercept to those shares, and any tilt of them is against the held-out samples.
func (p problem) sampleWeights(e estimators.Estimator) *mat.Dense {
	keepsShares := e.C != nil && !p.BalanceClasses && p.targets[0].whole != nil
	if !p.weighted && !p.BalanceClasses && !keepsShares {
		return nil
	}
	ofTargets := lists.Map(p.targets, coded.fitWeights)
	if keepsShares {
		ofTargets = lists.Map(p.targets, func(t coded) []float64 { return t.whole.sharesKept(t.picked) })
	}
	weights := mat.NewDense(p.samples(), countColumns(outputsOf(p.targets)), nil)
	for column, k := range p.ties() {
		weights.SetCol(column, ofTargets[k])
	}
	return weights
}
