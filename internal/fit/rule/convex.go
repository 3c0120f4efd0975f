package rule

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/glm"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
)

// A ConvexPath is the path over λ of a solver that is [Solver.Convex].
type ConvexPath interface {
	Path
	// Loss returns that of one sample, given its targets, its scores, and a list of its weight alone.
	Loss(y, scores, weight []float64) float64
	// HeldOut calls judge for each value in turn, with the scores of each row when its fold of
	// [Samples.Folds] is left out, and NaN where no fold scores it. It stops when the judge
	// says so, and may stop earlier, after the first value.
	HeldOut(s *backend.Scope, values []float64, judge glm.Judge) error
}

// FreeColumns returns [Samples.Free], or else the intercept's column. It is nil if there is neither.
func (samples Samples) FreeColumns() *mat.Dense {
	if samples.Free != nil {
		return samples.Free
	}
	return solve.FreeBasis(len(samples.Y[0]), nil, samples.Intercept)
}

// Solution returns the one with some rows of weights, and a column of free for each of them,
// which has the weights of the free columns. It is nil if there are none.
func (samples Samples) Solution(weights gram.Source, free *mat.Dense) Solution {
	found := Solution{Weights: weights}
	if free == nil {
		return found
	}
	count, points := free.Dims()
	first := 0
	if samples.Intercept {
		found.Biases, first = mat.Row(nil, 0, free), 1
		floats.Scale(1/math.Sqrt(float64(len(samples.Y[0]))), found.Biases)
	}
	if first < count {
		found.OfCovariates = free.Slice(first, count, 0, points).(*mat.Dense)
	}
	return found
}

// byRows returns some targets as a solver takes them, with a column for each.
func byRows(y ...[]float64) *mat.Dense {
	return mat.DenseCopyOf(mat.NewDense(len(y), len(y[0]), slices.Concat(y...)).T())
}

// Adjusted returns a path whose held-out scores are changed in place before they are judged.
func Adjusted(path ConvexPath, adjust func(scores *mat.Dense)) ConvexPath {
	return adjustedPath{path, adjust}
}

type adjustedPath struct {
	ConvexPath
	adjust func(scores *mat.Dense)
}

func (p adjustedPath) HeldOut(s *backend.Scope, values []float64, judge glm.Judge) error {
	return p.ConvexPath.HeldOut(s, values, func(scores *mat.Dense) ([]float64, bool) {
		p.adjust(scores)
		return judge(scores)
	})
}

// plusOffsets returns a judge of scores that have been fitted to the targets less an offset for each.
func plusOffsets(offsets []float64, judge glm.Judge) glm.Judge {
	return func(scores *mat.Dense) ([]float64, bool) {
		for row := range scores.RawMatrix().Rows {
			floats.Add(scores.RawRowView(row), offsets)
		}
		return judge(scores)
	}
}

// A Tuning is what leaving rows out tells of some values of λ.
type Tuning struct {
	// At each value that was tried, Losses has the mean held-out loss, and Squares the mean
	// squared difference between the targets and their held-out scores.
	Losses, Squares []float64
	Best            int
	Scores          *mat.Dense // held out, at the best value
	// Nested has each fold's scores at the value that is best in the other folds. Unlike
	// Scores they gain nothing from the choice, and they take no further fits.
	Nested *mat.Dense
}

// Tune tries values from the simplest fit on. It stops once the held-out loss has clearly risen,
// or where that of labels is so small that a smaller λ would only make the odds more extreme.
func (samples Samples) Tune(s *backend.Scope, path ConvexPath, kind TargetKind, values []float64) (tuning Tuning, err error) {
	const risen, saturated, rounding = 1.25, 1e-3, 1e-6 // the last is a share of the gain so far
	leastOfOthers := slices.Repeat([]float64{math.Inf(1)}, len(samples.Folds))
	err = path.HeldOut(s, values, func(scores *mat.Dense) ([]float64, bool) {
		ofRows, ofFolds, squares := samples.losses(path, scores)
		loss := floats.Sum(ofFolds)
		tuning.Losses, tuning.Squares = append(tuning.Losses, loss), append(tuning.Squares, squares)
		first, least := tuning.Losses[0], tuning.Losses[tuning.Best]
		if tuning.Scores == nil || least-loss > rounding*(first-least) {
			tuning.Best, tuning.Scores = len(tuning.Losses)-1, scores
		}
		if tuning.Nested == nil {
			tuning.Nested = mat.DenseCopyOf(scores)
		}
		for at, fold := range samples.Folds {
			if ofOthers := loss - ofFolds[at]; ofOthers < (1-rounding)*leastOfOthers[at] {
				leastOfOthers[at] = ofOthers
				for _, row := range fold.Scored {
					tuning.Nested.SetRow(row, scores.RawRowView(row))
				}
			}
		}
		isSaturated := kind == Labels && loss < saturated*first
		return ofRows, loss <= risen*least && !isSaturated
	})
	return tuning, err
}

// losses returns the weighted loss of each row that has scores, each fold's part of their mean, and
// the weighted mean of the squared error.
func (samples Samples) losses(path ConvexPath, scores *mat.Dense) (ofRows, ofFolds []float64, squares float64) {
	ofRows, ofFolds = make([]float64, 0, len(samples.Y[0])), make([]float64, len(samples.Folds))
	y, weight, total := make([]float64, len(samples.Y)), []float64{1}, 0.0
	for at, fold := range samples.Folds {
		for _, row := range fold.Scored {
			own := scores.RawRowView(row)
			if math.IsNaN(own[0]) {
				continue
			}
			if samples.Weights != nil {
				weight[0] = samples.Weights[row]
			}
			for k, target := range samples.Y {
				y[k] = target[row]
				squares += weight[0] * (y[k] - own[k]) * (y[k] - own[k])
			}
			loss := path.Loss(y, own, weight)
			ofRows = append(ofRows, loss)
			ofFolds[at] += loss
			total += weight[0]
		}
	}
	floats.Scale(1/total, ofFolds)
	return ofRows, ofFolds, squares / total / float64(len(y))
}
