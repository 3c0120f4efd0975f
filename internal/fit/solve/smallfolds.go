package solve

import (
	"slices"

	"github.com/ridgeless/ridgeless/backend"
)

// smallFolds are many folds of a few rows each, such as pairs. A factorisation of each
// R_gg would be all overhead, so every step of Cholesky's is taken for all the folds and all
// the penalties at once: each entry of R_gg is a matrix, with a row for each fold and
// a column for each penalty. A fold with fewer rows than the largest is padded with zero rows.
type smallFolds struct {
	rows    rowSet
	members [][]int            // for each place in a fold, the position among the rows of each fold's member there
	present []backend.Matrix   // for each place, 1 for each fold that has such a member, and else 0
	places  []int              // of each row, among the members of all places in turn
	factor  [][]backend.Matrix // the entries of the lower triangle L, with L·Lᵀ = R_gg
}

// leadingSmallFolds returns the folds of as many leading batches as suit [smallFolds], and how many those are.
func (v *Validation) leadingSmallFolds(batches []batch) (folds [][]int, count int) {
	const largest, mostWork, mostEntries = 8, 256, 2048
	if v.second != nil || batches[0].folds == nil {
		return nil, 0
	}
	size := 0
	for _, b := range batches {
		size = max(size, largestSize(b.folds))
		suits := size <= largest && size*size*v.first.y.Cols <= mostWork // with many targets, a pack's triangular solves win
		nearLeverageOne := !v.first.exact && v.first.doubtful[b.index]
		if !suits || nearLeverageOne || size*(len(folds)+len(b.folds)) > mostEntries {
			break
		}
		folds, count = append(folds, b.folds...), count+1
	}
	return folds, count
}

func largestSize(folds [][]int) (size int) {
	for _, fold := range folds {
		size = max(size, len(fold))
	}
	return size
}

func newSmallFolds(s *backend.Scope, folds [][]int) *smallFolds {
	f := &smallFolds{rows: rowSet{listed: slices.Concat(folds...)}}
	f.places = make([]int, f.rows.count())
	for place := range largestSize(folds) {
		members, present, first := make([]int, len(folds)), make([]float64, len(folds)), 0
		for k, fold := range folds {
			members[k] = first
			if place < len(fold) {
				members[k], present[k], f.places[first+place] = first+place, 1, place*len(folds)+k
			}
			first += len(fold)
		}
		f.members, f.present = append(f.members, members), append(f.present, s.FromVector(present))
	}
	return f
}

// at returns the rows of m that belong to each fold's member at a place, with zeros where there is none.
func (f *smallFolds) at(s *backend.Scope, m backend.Matrix, place int) backend.Matrix {
	picked := rowSet{listed: f.members[place]}.of(s, m)
	s.MultiplyBy(picked, f.present[place])
	return picked
}

// factorize sets the factor, from the folds' rows B_g of the basis and the shares that each penalty leaves.
// R_gg is B_g·diag(left)·B_gᵀ if the data can fit any target, and else I − B_g·diag(1 − left)·B_gᵀ.
func (f *smallFolds) factorize(s *backend.Scope, basis, left backend.Matrix, exact bool) {
	t := s.Temp()
	defer t.Release()
	weights := t.Clone(left)
	if !exact {
		t.AddConstant(weights, -1)
	}
	var rows []backend.Matrix
	for i := range f.members {
		rows, f.factor = append(rows, f.at(t, basis, i)), append(f.factor, nil)
		for j := range i + 1 {
			u := s.Temp()
			entry := s.Mul(u.Hadamard(rows[i], rows[j]), weights)
			f.factor[i] = append(f.factor[i], entry)
			for k := range j {
				u.AddScaled(entry, -1, u.Hadamard(f.factor[i][k], f.factor[j][k]))
			}
			if j < i {
				u.DivideBy(entry, f.factor[j][j])
			} else {
				identity := u.Full(entry.Rows, 1, 1)
				if exact { // only the padding needs it
					identity = u.Sub(identity, f.present[i])
				}
				root := u.Sqrt(u.Add(entry, identity))
				u.Copy(entry, u.Hadamard(root, u.Div(root, root))) // NaN where the pivot is not positive
			}
			u.Release()
		}
	}
}

// solve returns R_gg⁻¹·b for the rows of all folds. Column j of b belongs to the penalty penalties[j].
func (f *smallFolds) solve(s *backend.Scope, b backend.Matrix, penalties []int) backend.Matrix {
	t := s.Temp()
	defer t.Release()
	size, folds := len(f.members), len(f.members[0])
	all, entry := t.New(size*folds, b.Cols), t.New(folds, b.Cols)
	unknown := func(i int) backend.Matrix { return all.RowRange(i*folds, (i+1)*folds) }
	factor := func(i, j int) backend.Matrix { // which lasts until the next call
		t.Gather(f.factor[i][j], penalties, entry)
		return entry
	}
	eliminate := func(i, known int, coefficient backend.Matrix) {
		t.MultiplyBy(coefficient, unknown(known))
		t.AddScaled(unknown(i), -1, coefficient)
	}
	for i := range size {
		t.Copy(unknown(i), f.at(t, b, i))
		for j := range i {
			eliminate(i, j, factor(i, j))
		}
		t.DivideBy(unknown(i), factor(i, i))
	}
	for i := size - 1; i >= 0; i-- {
		for j := i + 1; j < size; j++ {
			eliminate(i, j, factor(j, i))
		}
		t.DivideBy(unknown(i), factor(i, i))
	}
	return rowSet{listed: f.places}.of(s, all)
}

// eachOfSmallFolds visits the residuals of some folds, which start at a position, and returns how many rows they have.
func (v *Validation) eachOfSmallFolds(s *backend.Scope, folds [][]int, position int, sh shares, visit visitor) int {
	st, t := v.first, s.Temp()
	defer t.Release()
	f, targets, atOnce := newSmallFolds(t, folds), st.y.Cols, v.penaltiesAtOnce()
	basis := st.basis.rows(t, f.rows)
	f.factorize(t, basis, sh.left, st.exact)
	products, outside := sh.products(t, basis, st.along), st.outsideOf(t, f.rows, basis)
	for first := 0; first < sh.left.Cols && s.Err() == nil; first += atOnce {
		u, end := s.Temp(), min(first+atOnce, sh.left.Cols)
		b := products(u, first, end)
		u.AddScaled(stacked(b, targets), 1, stacked(outside, targets))
		penalties := make([]int, b.Cols)
		for j := range penalties {
			penalties[j] = first + j/targets
		}
		visit(u, first, position, f.solve(u, b, penalties))
		u.Release()
	}
	return f.rows.count()
}
