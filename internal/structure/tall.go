package structure

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
)

// tallRelations is relations for tall data. That has a null space by its
// shape alone, in which relations hide without a gap. They matter where they make up
// much of it, since least squares then leaves next to nothing of any target.
// freedom counts the copies of a row as one.
func (f *search) tallRelations(twins []int, freedom int) *mat.Dense {
	const fewestRows, mostRowsPerColumn, nearConstant = 19, 4, 2
	rank := f.Spectrum.Rank()
	spare := freedom - rank
	if spare < 1 || freedom < fewestRows || freedom >= mostRowsPerColumn*rank || !f.isTall() {
		return nil
	}
	left := f.unfitted(f.s, f.plain)
	if twins != nil {
		f.s.AddScaled(left, -1, f.withinGroups(twins, left))
	}
	// By generalised cross-validation, this is least squares' squared error over the constant's.
	if f.leastShare(left, spare)*float64(freedom)/float64(spare) > nearConstant {
		return nil
	}
	if found := f.centredBatches(); found != nil {
		return found
	}
	if f.fitsNoise(left, freedom) {
		return f.s.ToGonum(f.below(cut{kept: rank}, twins, spare))
	}
	return nil
}

// fitsNoise reports whether least squares fits a target well that is plainly noise, given
// what it leaves of each.
func (f *search) fitsNoise(left backend.Matrix, freedom int) bool {
	t := f.s.Temp()
	defer t.Release()
	y, leftOver := f.coordinates(t, f.plain), t.Values(t.ColumnSquares(left).T())
	partsOf := func(along backend.Matrix) (targets []parts) {
		for squares := range slices.Chunk(t.Values(t.Hadamard(along, along)), y.Rows) {
			targets = append(targets, parts{squares, leftOver[len(targets)], freedom - y.Rows})
		}
		return targets
	}
	// Noise is level in any basis, so the one at hand spares most data another.
	if !slices.ContainsFunc(partsOf(y), parts.mayBeNoise) {
		return false
	}

	x, _ := f.unitColumns(t, y.Rows)
	vectors, singular := t.Clone(x), t.New(x.Rows, 1)
	if t.SVD(vectors, singular) != nil {
		return false
	}
	columns := newCorrelations(t.ToGonum(t.Mul(x.T(), x)), t.Values(t.Hadamard(singular, singular)), freedom)
	products, ofInnovations := t.ToGonum(t.Mul(x.T(), y)), columns.ofInnovations()
	along := t.Mul(vectors.T(), y)
	weights := t.ToGonum(t.Mul(x.T(), t.Mul(vectors, t.Div(along, t.FromVector(columns.values)))))
	for k, target := range partsOf(along) {
		if !target.mayBeNoise() || areOfOneSize(mat.Col(nil, k, weights)) || columns.differencesExplain(mat.Col(nil, k, products), target.whole()) {
			continue
		}
		// Evidence is a logarithm of odds. It must be high, since a false alarm spoils a good fit.
		// Where the columns tell the same story, it need only not speak for a signal.
		high, enough := 4+math.Log(float64(y.Cols)), -2.0
		if !columns.varyIn(target.dimensions()) {
			enough = high
		}
		if target.evidenceOfNoise(columns.values) > high && target.evidenceOfNoise(ofInnovations) > enough {
			return true
		}
	}
	return false
}
