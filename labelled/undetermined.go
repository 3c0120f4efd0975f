package labelled

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/util/dense"
)

// The samples that have a target may leave some of its covariates' weights open: that of a level at which it
// was never measured, or those of two covariates that never vary apart. A null vector is a change of the
// weights and the intercept that moves no fitted sample's score. A new sample whose score it does move has no
// prediction. One random null vector stands for all, since it moves every score that any of them moves.

// nullVectors has a row for each row of the covariates' weights and then one for the intercept, and a column
// for each target. It is nil where all weights are determined.
type nullVectors struct{ *mat.Dense }

func (p problem) nullVectors(intercept bool) nullVectors {
	if p.covariates == nil {
		return nullVectors{}
	}
	vectors := mat.NewDense(countRows(p.terms)+1, len(p.targets), nil)
	for _, alike := range p.targetsByGaps() {
		basis := solve.NewCovariateBasis(dense.PickRows(p.covariates, p.targets[alike[0]].measuredRows()), intercept)
		if basis.Rank() == fullRank(p.terms, intercept) {
			continue
		}
		for _, k := range alike {
			vectors.SetCol(k, basis.Null)
		}
	}
	if mat.Norm(vectors, 1) == 0 {
		return nullVectors{}
	}
	return nullVectors{vectors}
}

// fullRank returns the rank of covariates that determine every score. The levels of each
// add up to a constant, which counts once, and not at all beside an intercept.
func fullRank(terms []Term, intercept bool) (rank int) {
	hasConstant := intercept
	for _, t := range terms {
		rank += max(len(t.Levels), 1)
		if t.Levels != nil && hasConstant {
			rank--
		}
		hasConstant = hasConstant || t.Levels != nil
	}
	return rank
}

// erase sets to NaN the scores that the fit does not determine.
func (v nullVectors) erase(outputs []Output, scores, covariates *mat.Dense) {
	const rounding = 1e-6
	if v.Dense == nil {
		return
	}
	n, count := covariates.Dims()
	var moves mat.Dense
	moves.Mul(covariates, v.Slice(0, count, 0, len(outputs)))
	for k, own := range columnsOf(outputs, scores) {
		for i := range n {
			if math.Abs(moves.At(i, k)+v.At(count, k)) > rounding {
				floats.AddConst(math.NaN(), own.RawRowView(i))
			}
		}
	}
}
