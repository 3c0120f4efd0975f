package structure

import (
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/lists"
)

// centredBatches returns the relations of tall data whose columns, and one of whose targets,
// have the same mean in each of some batches of rows. It returns nil if it finds none.
func (f *search) centredBatches() *mat.Dense {
	const firstSeeds, mostSeeds = 16, 256
	free := f.n - f.Design.Freedom()
	if free > 1 { // beside covariates, a batch's mean is no longer that of all
		return nil
	}
	var batches [][]int
	rest := lists.Positions(f.n)
	for seeds, before := firstSeeds, -1; len(batches) > before && len(rest) > 0; seeds = mostSeeds {
		before = len(batches)
		for _, rows := range f.batchesOf(rest[:min(seeds, len(rest))]) {
			others := slices.DeleteFunc(slices.Clone(rest), func(row int) bool { return slices.Contains(rows, row) })
			if len(others)+len(rows) == len(rest) {
				batches, rest = append(batches, rows), others
			}
		}
	}
	if len(rest) == 0 && free == 1 { // the intercept stands for the last
		batches = batches[:len(batches)-1]
	}
	if len(batches) == 0 {
		return nil
	}
	basis := f.Design.LessFree(f.s, f.indicators(f.s, batches))
	f.s.QR(basis, f.s.New(basis.Cols, basis.Cols), true)
	if !(f.leastShare(f.s.Mul(basis.T(), f.plain), basis.Cols) < obeyed) {
		return nil
	}
	return f.s.ToGonum(basis)
}

// batchesOf returns the batches that it reaches from some rows. A batch's indicator lies in
// the null space and is its own square, so to square and project in turn is drawn to it.
func (f *search) batchesOf(seeds []int) (batches [][]int) {
	const rounds, inNullSpace = 12, 1e-3
	t := f.s.Temp()
	defer t.Release()
	v := f.unfitted(t, f.indicators(t, slices.Collect(slices.Chunk(seeds, 1))))
	for range rounds {
		u := t.Temp()
		u.DivideBy(v, u.Columns(backend.AbsMax, v, v))
		u.Copy(v, f.unfitted(u, u.Hadamard(v, v)))
		u.Release()
	}
	var guesses [][]int
	for column := range slices.Chunk(t.Values(v), f.n) {
		half := floats.Max(column) / 2
		guesses = append(guesses, slices.DeleteFunc(lists.Positions(f.n), func(row int) bool { return !(column[row] > half) }))
	}
	for k, seen := range t.Values(t.ColumnSquares(f.coordinates(t, f.indicators(t, guesses))).T()) {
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
