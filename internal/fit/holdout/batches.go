package holdout

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// batchRelations returns the relations below a cut that say that some batches of rows have the
// same mean in every column. It is empty if it finds none. Such batches are told from X
// of low rank even where they take up half the rows' dimensions, as pairs do.
func (f *search) batchRelations(c cut, twins []int) backend.Matrix {
	const mostRowsPerColumn, fewestBatches, nearConstant = 4, 4, math.Sqrt2
	if f.freedom(twins) >= mostRowsPerColumn*c.kept {
		return backend.Matrix{}
	}
	// The blocks of a balanced design have equal means too, so in tall data a target must share them.
	tall := f.isTall()
	switch {
	case tall && (f.WithoutCovariates != nil || f.freedom(twins) < fewestTallRows || slices.Min(f.leastSquaresErrors(c.kept, twins)) > nearConstant):
		return backend.Matrix{}
	case f.WithoutCovariates != nil:
		return f.relationsWithoutCovariates(twins)
	}
	batches := f.centredBatches(c)
	if tall && batches != nil && f.targetIsCentred(batches) {
		return f.basisOf(batches)
	}
	// A few sets of rows may sum to nearly 0 by chance, but not so many that they explain the gap.
	if explainGap := len(batches) >= fewestBatches && 2*len(batches) > f.freedom(twins)-c.kept; explainGap && !tall {
		if basis := f.basisOf(batches); f.holdInEveryColumn(basis) {
			return basis
		}
	}
	return backend.Matrix{}
}

// relationsWithoutCovariates looks at the columns as given, since taking the covariates
// from them has moved the batches' means.
func (f *search) relationsWithoutCovariates(twins []int) backend.Matrix {
	data := f.Data
	data.Design, data.WithoutCovariates = f.WithoutCovariates(), nil
	var err error
	if data.Spectrum, err = data.Design.Spectrum(covariance.Identity); err != nil {
		return backend.Matrix{}
	}
	return newSearch(f.s, data).relations(twins)
}

// centredBatches returns disjoint sets of rows whose indicators lie beyond a cut.
func (f *search) centredBatches(c cut) (batches [][]int) {
	const firstSeeds, mostSeeds = 16, 256
	ranks, rest := Ranks(f.s, f.X), lists.Positions(f.n)
	slices.SortFunc(rest, func(a, b int) int { return ranks[a] - ranks[b] })
	for seeds, before := firstSeeds, -1; len(batches) > before && len(rest) > 0; seeds = mostSeeds {
		before = len(batches)
		for _, rows := range f.batchesOf(rest[:min(seeds, len(rest))], c) {
			others := slices.DeleteFunc(slices.Clone(rest), func(row int) bool { return slices.Contains(rows, row) })
			if len(others)+len(rows) == len(rest) {
				batches, rest = append(batches, rows), others
			}
		}
	}
	return batches
}

// basisOf returns orthonormal columns that span the indicators of batches, beside any intercept.
func (f *search) basisOf(batches [][]int) backend.Matrix {
	if hasIntercept := f.Design.Freedom() < f.n; hasIntercept && len(slices.Concat(batches...)) == f.n {
		batches = batches[1:] // the intercept stands for one
	}
	basis := f.Design.LessFree(f.s, f.indicators(f.s, batches))
	f.s.QR(basis, f.s.New(basis.Cols, basis.Cols), true)
	return basis
}

// targetIsCentred reports whether some target has the same mean in most batches. The others
// may have lost a sample.
func (f *search) targetIsCentred(batches [][]int) bool {
	const most = 0.75
	for target := range slices.Chunk(f.s.Values(f.plain), f.n) {
		means := make([]float64, len(batches))
		for k, rows := range batches {
			means[k] = stat.Mean(lists.Pick(target, rows), nil)
		}
		usual, variance := 0.0, floats.Dot(target, target)/float64(f.Design.Freedom())
		if len(batches) > 1 {
			usual = slices.Sorted(slices.Values(means))[len(means)/2]
		}
		agreeing := 0.0
		for k, rows := range batches {
			if byChance := variance / float64(len(rows)); math.Pow(means[k]-usual, 2) < obeyed*byChance {
				agreeing++
			}
		}
		if agreeing >= most*float64(len(batches)) {
			return true
		}
	}
	return false
}

// batchesOf returns the batches that it reaches from some rows. A batch's indicator lies beyond
// the cut and is its own square, so to square and project in turn is drawn to it.
func (f *search) batchesOf(seeds []int, c cut) (batches [][]int) {
	const rounds = 12
	inNullSpace := max(1e-3, 1/(c.gap*c.gap)) // what rounding of the data leaves of an indicator
	t := f.s.Temp()
	defer t.Release()
	v := f.unfitted(t, f.indicators(t, slices.Collect(slices.Chunk(seeds, 1))), c.kept)
	for range rounds {
		u := t.Temp()
		u.DivideBy(v, u.Columns(backend.AbsMax, v, v))
		u.Copy(v, f.unfitted(u, u.Hadamard(v, v), c.kept))
		u.Release()
	}
	var guesses [][]int
	for column := range slices.Chunk(t.Values(v), f.n) {
		half := floats.Max(column) / 2
		guesses = append(guesses, slices.DeleteFunc(lists.Positions(f.n), func(row int) bool { return !(column[row] > half) }))
	}
	for k, seen := range t.Values(t.ColumnSquares(f.coordinates(t, f.indicators(t, guesses), c.kept)).T()) {
		if size := len(guesses[k]); size > 1 && size < f.n && seen < inNullSpace*float64(size) {
			batches = append(batches, guesses[k])
		}
	}
	return batches
}

// indicators returns a column for each set of rows, with 1 in those.
func (f *search) indicators(s *backend.Scope, sets [][]int) backend.Matrix {
	values := make([]float64, f.n*len(sets))
	for k, rows := range sets {
		for _, row := range rows {
			values[k*f.n+row] = 1
		}
	}
	return s.FromValues(f.n, len(sets), values)
}
