package labelled

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

// A Sparsity tells which features an L1 penalty has kept.
type Sparsity struct {
	Nonzeros int `json:"nonzeros"` // weights, over all classes
	// Largest has the few features that move the scores most: their weight times their standard deviation is largest.
	Largest []Weight `json:"largest"`
}

// A Weight is that of one feature. With more than two classes it is the largest of theirs, and names its class.
type Weight struct {
	Feature string  `json:"feature"`
	Class   string  `json:"class,omitempty"`
	Value   float64 `json:"weight"`
}

// addSparsity tells of each target's weights, which must be those of a linear model.
func (p problem) addSparsity(report *Report, f fitted) {
	for k, weights := range columnsOf(outputsOf(p.targets), f.model.RawWeights()) {
		report.Targets[k].Sparsity = p.sparsity(weights, report.Targets[k].Classes, f.spreads.Deviations)
	}
}

func (p problem) sparsity(weights *mat.Dense, classes []string, deviations []float64) *Sparsity {
	const mostNamed = 5
	type term struct {
		feature, class int
		size           float64
	}
	s := &Sparsity{Largest: []Weight{}}
	var terms []term
	for j, deviation := range deviations {
		row, largest := weights.RawRowView(j), 0
		for class, weight := range row {
			if weight != 0 {
				s.Nonzeros++
			}
			if math.Abs(weight) > math.Abs(row[largest]) {
				largest = class
			}
		}
		if row[largest] != 0 {
			terms = append(terms, term{j, largest, math.Abs(row[largest]) * deviation})
		}
	}
	slices.SortStableFunc(terms, func(a, b term) int { return cmp.Compare(b.size, a.size) })
	for _, t := range terms[:min(len(terms), mostNamed)] {
		weight := Weight{Feature: p.names.Name(t.feature), Value: weights.At(t.feature, t.class)}
		if len(classes) > 2 {
			weight.Class = classes[t.class]
		}
		s.Largest = append(s.Largest, weight)
	}
	return s
}
