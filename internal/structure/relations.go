package structure

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
)

// leastGap is the ratio of singular values that sets relations apart from the rest.
const leastGap = 8

// relations returns the linear relations among the rows, beyond those between twins,
// or nil if there are none. They are the left singular vectors below a gap.
func (f *search) relations(twins []int) *mat.Dense {
	copies := 0
	if twins != nil {
		copies = f.n - distinct(twins)
	}
	for _, c := range f.cuts(leastGap) {
		count := f.freedom(twins) - c.kept
		// With more than half the rows in relations, X is simply of low rank.
		if count < 1 || 2*count > f.n-copies || c.kept == f.d || f.fadesOut(c) {
			continue
		}
		found := f.below(c, twins, count)
		if f.leaks(c, found) && f.reachesInto(found) < 1.0/(2*leastGap) && !f.isOfColumns(c) {
			return f.s.ToGonum(found)
		}
	}
	return f.batchRelations(twins)
}

// fadesOut reports whether the spectrum sinks into rounding before a cut, as that of smooth curves does.
func (f *search) fadesOut(c cut) bool {
	values := f.Spectrum.Values
	return values[c.kept-1] < 1e-12*values[c.kept/2]
}

// below returns an orthonormal basis of what a cut leaves out, less the differences of twins.
func (f *search) below(c cut, twins []int, count int) backend.Matrix {
	t := f.s.Temp()
	defer t.Release()
	projector, kept := f.Design.LessFree(t, t.Identity(f.n)), f.Design.Lift(t, f.Spectrum.U.ColRange(0, c.kept))
	t.Gemm(-1, kept, kept.T(), 1, projector)
	if twins != nil {
		t.AddScaled(projector, -1, f.withinGroups(t, twins, t.Identity(f.n)))
	}
	_ = t.Eigh(projector, t.New(f.n, 1)) // what is not finite passes no test
	return f.s.Clone(projector.ColRange(f.n-count, f.n))
}

// obeyed is the share, of what chance would put there, below which a target has no part in a relation.
const obeyed = 1e-3

// leaks reports whether some relations would decide a held-out error. They do where a
// target obeys them. A few plain ones in wide data do in any case, since the error of
// an interpolator would then rest on that few numbers.
func (f *search) leaks(c cut, relations backend.Matrix) bool {
	const plainGap = 100
	share := f.leastShare(f.s.Mul(relations.T(), f.plain), relations.Cols)
	wide, few := 5*f.d >= 6*f.n, 4*relations.Cols <= f.n // near d = n small singular values come by chance
	switch {
	case c.gap < plainGap:
		return wide && share < 1e-2
	case wide && few:
		return true
	}
	return share < obeyed
}

// Restore turns the held-out residuals e of some rows, from a fit with the relations as
// covariates, into those of a model of y that has no such columns. Leaving rows out
// makes a covariate's fit lean against them, and that is taken back out: a model without
// weights then gets the constant's residuals.
func Restore(relations *mat.Dense, intercept bool, rows []int, y mat.Vector, e []float64) {
	n, count := relations.Dims()
	ofE, ofY := make([]float64, count), mat.NewVecDense(count, nil)
	ofY.MulVec(relations.T(), y)
	for k, row := range rows {
		floats.AddScaled(ofE, e[k], relations.RawRowView(row))
	}
	floats.Sub(ofE, ofY.RawVector().Data)
	excess := make([]float64, len(rows))
	for k, row := range rows {
		excess[k] = floats.Dot(ofE, relations.RawRowView(row))
	}
	if intercept {
		floats.AddConst(floats.Sum(excess)/float64(n-len(rows)), excess)
	}
	floats.Sub(e, excess)
}
