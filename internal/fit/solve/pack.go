package solve

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ridgeless/ridgeless/backend"
)

// packRows is how many rows of small folds share one block-diagonal system. Each
// system costs a few calls at every penalty.
const packRows = 64

// A batch is some folds that are worked on together. With no folds listed, each of
// its rows is held out alone.
type batch struct {
	rows  rowSet
	folds [][]int
	index int // among the batches
}

// mask returns 1 where two rows share a fold, and 0 elsewhere. It is empty for a single fold.
func (b batch) mask(s *backend.Scope) backend.Matrix {
	if len(b.folds) == 1 {
		return backend.Matrix{}
	}
	size, first := b.rows.count(), 0
	mask := make([]float64, size*size)
	for _, fold := range b.folds {
		for j := range fold {
			floats.AddConst(1, mask[(first+j)*size+first:][:len(fold)])
		}
		first += len(fold)
	}
	return s.FromValues(size, size, mask)
}

// isLarge reports whether the batch is one fold of tall data, most of which is out of the
// reach of a basis of this width. Its system then has the order of the basis.
func (b batch) isLarge(width int) bool { return len(b.folds) == 1 && b.rows.count() > 2*width }

// batches gathers neighbouring folds, in their order. With no folds it gives blocks
// of the n rows of a basis.
func batches(folds [][]int, b basis) (list []batch) {
	if folds == nil {
		for _, rows := range blocks(b.n, b.width) {
			list = append(list, batch{rows: rows})
		}
	}
	for _, fold := range folds {
		if len(list) == 0 || list[len(list)-1].rows.count()+len(fold) > packRows {
			list = append(list, batch{index: len(list)})
		}
		last := &list[len(list)-1]
		last.folds, last.rows.listed = append(last.folds, fold), slices.Concat(last.rows.listed, fold)
	}
	return list
}

// A pack is a batch in one stage. Where a leverage is near 1 it is turned, so that its blocks
// P_gg are diagonal. For rows that are held out alone, the matrices g × g are just their diagonals.
type pack struct {
	batch
	unturned backend.Matrix // B_g
	basis    backend.Matrix // B_g, turned
	slack    backend.Matrix // P_gg where it is diagonal, and so 1 − leverage
	outside  backend.Matrix // (P·y)_g

	squares backend.Matrix // of the entries of B_g, for rows alone

	// For folds.
	rotation backend.Matrix
	unfitted backend.Matrix // P_gg, in place of slack, where no leverage is near 1
	mask     backend.Matrix // 1 where two rows share a fold; empty for a single fold
	beyond   backend.Matrix // the part of y_g that a thin rotation leaves out, and no fit reaches
}

func (st *stage) pack(s *backend.Scope, b batch) *pack {
	f := &pack{batch: b, unturned: st.basis.rows(s, b.rows)}
	f.basis, f.slack = f.unturned, s.Zeros(b.rows.count(), 1)
	f.outside = st.outsideOf(s, b.rows, f.unturned)
	if b.folds != nil {
		f.turn(s, st)
		return f
	}
	f.squares = s.Hadamard(f.basis, f.basis)
	if !st.exact {
		s.Fill(f.slack, 1)
		s.Gemm(-1, f.squares, s.Full(f.basis.Cols, 1, 1), 1, f.slack)
		f.refineSlack(s, st, s.Values(f.slack), nil)
	}
	return f
}

// turn sets the rotation of a batch of folds, applies it, and finds P_gg.
func (f *pack) turn(s *backend.Scope, st *stage) {
	f.mask = f.batch.mask(s)
	rows, isThin := f.unturned, f.isLarge(f.unturned.Cols) && !st.exact
	if isThin {
		f.rotation, rows = thinned(s, rows)
		f.beyond = s.Sub(f.outside, s.Mul(f.rotation, s.Mul(f.rotation.T(), f.outside)))
	} else {
		f.rotation = s.Identity(rows.Rows)
	}
	var eigen eigenbasis
	switch {
	case st.exact:
	case st.doubtful[f.index]:
		eigen = st.eigenbasis(s, f.batch, rows)
		f.slack = s.Clone(s.FromVector(eigen.values))
		f.rotation = s.Mul(f.rotation, s.FromValues(rows.Rows, rows.Rows, eigen.vectors))
	default:
		f.unfitted = unfitted(s, rows, f.mask)
	}
	f.basis, f.outside = s.Mul(f.rotation.T(), f.unturned), s.Mul(f.rotation.T(), f.outside)
	if eigen.values == nil {
		return
	}
	rotation := eigen.vectors
	if isThin {
		rotation = s.Values(f.rotation)
	}
	f.refineSlack(s, st, eigen.values, rotation)
}

// refineSlack takes ‖P·z‖² in place of 1 − leverage where that difference has lost
// its digits. It tells a leverage of 1 from that of a gross outlier. It takes the host's
// copies of the slack and, for folds, of the rotation.
func (f *pack) refineSlack(s *backend.Scope, st *stage, slacks, rotation []float64) {
	t := s.Temp()
	defer t.Release()
	var doubtful []int
	for k, slack := range slacks {
		if slack < doubt {
			doubtful = append(doubtful, k)
		}
	}
	if doubtful == nil {
		return
	}
	image := st.project(t, f.axes(t, st.basis.n, doubtful, rotation))
	overRounding := t.ColumnSquares(image)
	t.AddConstant(overRounding, -st.rounding)
	t.MultiplyBy(image, t.Combine(backend.Step, 1, overRounding, 0, overRounding))
	slack, outside := t.ColumnSquares(image).T(), t.Mul(image.T(), st.outside())
	for j, k := range doubtful {
		t.Copy(f.slack.Row(k), slack.Row(j))
		t.Copy(f.outside.Row(k), outside.Row(j))
	}
}

// axes returns some of the turned rows, as vectors on all n samples.
func (f *pack) axes(s *backend.Scope, n int, which []int, rotation []float64) backend.Matrix {
	values := make([]float64, n*len(which))
	if f.folds == nil {
		for j, k := range which {
			values[j*n+f.rows.row(k)] = 1
		}
		return s.FromValues(n, len(which), values)
	}
	size := f.rows.count()
	for j, k := range which {
		for position, share := range rotation[k*size : (k+1)*size] {
			values[j*n+f.rows.row(position)] += share
		}
	}
	return s.FromValues(n, len(which), values)
}

// systems returns a function that gives R_gg, factored, for each column of the shares that a fit leaves.
func (f *pack) systems(s *backend.Scope, left backend.Matrix) func(t *backend.Scope, column int) backend.Matrix {
	if f.folds == nil {
		diagonals := f.diagonals(s, left)
		return func(_ *backend.Scope, column int) backend.Matrix { return diagonals.Col(column) }
	}
	return func(t *backend.Scope, column int) backend.Matrix {
		block := t.Zeros(f.basis.Rows, f.basis.Rows)
		t.Syrk(1, t.Hadamard(f.basis, left.Col(column).T()), f.basis, 0, block)
		if !f.mask.Empty() {
			t.MultiplyBy(block, f.mask)
		}
		if f.unfitted.Empty() {
			t.AddScaled(block.Diagonal(), 1, f.slack)
		} else {
			t.AddScaled(block, 1, f.unfitted)
		}
		t.CholeskyOrNaN(block)
		return block
	}
}

// diagonals returns R_gg for rows that are held out alone, in a column for each of the shares.
func (f *pack) diagonals(s *backend.Scope, left backend.Matrix) backend.Matrix {
	return s.Add(s.Mul(f.squares, left), f.slack)
}

// solve returns the held-out residuals R_gg⁻¹·b, on the rows themselves. It overwrites b.
func (f *pack) solve(s *backend.Scope, system, b backend.Matrix) backend.Matrix {
	if f.folds == nil {
		s.DivideBy(b, system)
		return b
	}
	s.CholeskySolve(system, b)
	residuals := s.Mul(f.rotation, b)
	if !f.beyond.Empty() {
		s.AddScaled(residuals, 1, f.beyond)
	}
	return residuals
}
