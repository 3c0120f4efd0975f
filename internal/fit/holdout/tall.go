package holdout

import (
	"math"
	"slices"
)

// fewestTallRows is the freedom below which least squares fits any target well by chance.
const fewestTallRows = 19

// freedom returns the dimensions that the rows have, with the copies of a row as one.
func (f *search) freedom(twins []int) int {
	if twins == nil {
		return f.Design.Freedom()
	}
	return f.Design.Freedom() - (f.n - distinct(twins))
}

// leastSquaresErrors returns each target's error under least squares on so many leading singular
// vectors, by generalised cross-validation, over that of the constant.
func (f *search) leastSquaresErrors(kept int, twins []int) []float64 {
	freedom, left := f.freedom(twins), f.unfitted(f.s, f.plain, kept)
	if twins != nil {
		f.s.AddScaled(left, -1, f.withinGroups(f.s, twins, left))
	}
	spare := freedom - kept
	errors := f.targetShares(left, spare)
	for k, share := range errors {
		errors[k] = math.Sqrt(share * float64(freedom) / float64(spare))
	}
	return errors
}

// fitsClosely reports whether least squares fits tall data as it would after covariates were
// regressed out. Those leave no trace in tall data, and a strong signal gives the same numbers.
func (f *search) fitsClosely(twins []int) bool {
	const mostRowsPerColumn, closeError = 3, 0.8
	freedom, rank := f.freedom(twins), f.rank()
	nearlySquare := rank < freedom && freedom < mostRowsPerColumn*rank
	if !nearlySquare || freedom < fewestTallRows || !f.isTall() {
		return false
	}
	errors := slices.Sorted(slices.Values(f.leastSquaresErrors(rank, twins)))
	return errors[(len(errors)-1)/2] < closeError // the median, since one of many targets fits by luck
}
