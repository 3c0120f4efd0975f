package labelled

import (
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/ridgeless/ridgeless/internal/util/dense"
)

// An assessment is a target beside its held-out scores, for the samples that have both.
type assessment struct {
	coded
	scores *mat.Dense
}

// assess takes the target's own columns of held-out scores, which are NaN for a sample
// without any. It reports whether some sample has them.
func (c coded) assess(scores *mat.Dense) (assessment, bool) {
	rows := slices.DeleteFunc(c.measuredRows(), func(row int) bool { return floats.HasNaN(scores.RawRowView(row)) })
	if len(rows) == 0 {
		return assessment{}, false
	}
	return assessment{c.rows(rows), dense.PickRows(scores, rows)}, true
}

// agreement returns R² and the correlation of a target of numbers. Each is nil where
// it would divide by 0.
func (a assessment) agreement() (r2, correlation *float64) {
	if a.Classes != nil || slices.Min(a.values) == slices.Max(a.values) {
		return nil, nil
	}
	predicted, shares := mat.Col(nil, 0, a.scores), a.unitWeights()
	r2 = ifNumber(1 - stat.Mean(a.losses(predicted), shares)/stat.PopVariance(a.values, shares))
	const rounding = 1e-14
	if slices.Max(predicted)-slices.Min(predicted) <= rounding*floats.Norm(a.values, math.Inf(1)) {
		return r2, nil
	}
	return r2, ifNumber(min(max(stat.Correlation(predicted, a.values, shares), -1), 1))
}

// unitWeights returns the samples' weights with a mean of 1.
func (c coded) unitWeights() []float64 {
	return floats.ScaleTo(make([]float64, len(c.weights)), 1/stat.Mean(c.weights, nil), c.weights)
}

// auc returns the chance that a sample of the second of two classes scores above one of
// the first, with a tie for half. It is nil for any other target.
func (a assessment) auc() *float64 {
	if len(a.Classes) != 2 {
		return nil
	}
	ofScore := map[float64][2]float64{} // the weight of each class
	for i, class := range a.values {
		weights := ofScore[a.scores.At(i, 0)]
		weights[int(class)] += a.weights[i]
		ofScore[a.scores.At(i, 0)] = weights
	}
	var negatives, positives, inOrder float64
	for _, score := range slices.Sorted(maps.Keys(ofScore)) {
		here := ofScore[score]
		inOrder += here[1] * (negatives + here[0]/2)
		negatives, positives = negatives+here[0], positives+here[1]
	}
	return ifNumber(inOrder / (negatives * positives))
}

// columnsOf returns each target's own columns of m.
func columnsOf(outputs []Output, m *mat.Dense) (own []*mat.Dense) {
	first := 0
	for _, o := range outputs {
		own = append(own, m.Slice(0, m.RawMatrix().Rows, first, first+o.Columns()).(*mat.Dense))
		first += o.Columns()
	}
	return own
}
