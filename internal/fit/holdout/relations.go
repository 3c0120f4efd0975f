package holdout

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/util/dense"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// leastGap is the ratio of singular values that sets relations apart from the rest.
const leastGap = 8

// relations returns the linear relations among the rows, beyond those between twins.
// It is empty if there are none.
func (f *search) relations(twins []int) backend.Matrix {
	for _, c := range f.cuts(leastGap) {
		if c.kept >= f.freedom(twins) || f.fadesOut(c) {
			continue
		}
		if found := f.gapRelations(c, twins); !found.Empty() {
			return found
		}
		if found := f.batchRelations(c, twins); !found.Empty() {
			return found
		}
	}
	return backend.Matrix{}
}

// gapRelations returns all the left singular vectors below a cut, if they are relations that give rows away.
func (f *search) gapRelations(c cut, twins []int) backend.Matrix {
	count, distinctRows := f.freedom(twins)-c.kept, f.n
	if twins != nil {
		distinctRows = distinct(twins)
	}
	if isOfLowRank := 2*count > distinctRows; isOfLowRank || c.kept == f.d {
		return backend.Matrix{}
	}
	found := f.below(c, twins, count)
	if f.leaks(c, found) && f.holdInEveryColumn(found) && !f.isOfColumns(c) {
		if c.kept == f.Spectrum.Rank() {
			f.refine(found)
		}
		return found
	}
	return backend.Matrix{}
}

// refine takes from exact relations what X still reaches of them, by a step of iterative
// refinement. Singular vectors can be off by more than a fit takes for rounding. A fold
// would then keep a trace of the columns that the relations explain, and interpolate that.
func (f *search) refine(relations backend.Matrix) {
	plain, err := f.Design.Spectrum(covariance.Identity)
	if err != nil || plain.Rank() != f.Spectrum.Rank() {
		return
	}
	t := f.s.Temp()
	defer t.Release()
	reached := t.Mul(plain.U.T(), f.Design.TimesGram(t, f.Design.Reduce(t, relations)))
	t.DivideBy(reached, t.FromVector(plain.Values))
	t.AddScaled(relations, -1, f.Design.Lift(t, t.Mul(plain.U, reached)))
}

// holdInEveryColumn tells relations from a gap that comes only from the sizes of the columns.
func (f *search) holdInEveryColumn(relations backend.Matrix) bool {
	t := f.s.Temp()
	defer t.Release()
	columns := f.sampledColumns(t)
	along := t.Mul(relations.T(), columns)
	return f.shareOfChance(t.Dot(along, along), relations.Cols, t.Dot(columns, columns)) < 1.0/(2*leastGap)
}

// inCanonicalBasis returns a basis of the same relations that, up to signs, only the content
// of the rows decides. A fit to some rows cannot tell all relations apart, and what it
// makes of those depends on their basis.
func (f *search) inCanonicalBasis(relations backend.Matrix) *mat.Dense {
	t, count := f.s.Temp(), relations.Cols
	defer t.Release()
	random := t.New(count, f.n)
	t.Draw(backend.Gaussian, 0, 0, 0, random)
	turn := t.Mul(relations.T(), t.PickColumns(random, Ranks(t, f.X)).T())
	t.QR(turn, t.New(count, count), true)
	return t.ToGonum(t.Mul(relations, turn))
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

// OnRows returns the structure of some rows, for a fit to those alone. The reach belongs
// to the series, so it stays as far as the rows allow.
func (st Structure) OnRows(rows []int) Structure {
	return Structure{
		Repeats:   lists.Pick(st.Repeats, rows),
		Relations: relationsOn(st.Relations, rows),
		Reach:     min(st.Reach, FeasibleReach(len(rows))),
	}
}

// relationsOn returns some rows of relations, which may be nil. A relation that lies wholly
// in the other rows is made exactly constant, so that no fit takes its rounding for a covariate.
func relationsOn(relations *mat.Dense, rows []int) *mat.Dense {
	const rounding = 1e-9
	picked := dense.PickRows(relations, rows)
	for j := 0; picked != nil && j < picked.RawMatrix().Cols; j++ {
		switch column := mat.Col(nil, j, picked); {
		case floats.Norm(column, math.Inf(1)) < rounding:
			picked.SetCol(j, make([]float64, len(rows)))
		case floats.Max(column)-floats.Min(column) < rounding:
			picked.SetCol(j, slices.Repeat(column[:1], len(rows)))
		}
	}
	return picked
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
