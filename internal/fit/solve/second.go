package solve

import "github.com/ridgeless/ridgeless/backend"

// A secondStage interpolates what a first stage leaves. It returns its part of a batch of the first.
type secondStage func(s *backend.Scope, first *pack) *secondPack

// A secondPack is a batch in a second stage. Its R is that of a penalty that tends
// to 0, up to a factor, and B₁ is the basis of the first stage.
type secondPack struct {
	*pack
	system   backend.Matrix // R_gg, factored
	ofY      backend.Matrix // (R·y)_g
	coupling backend.Matrix // (R·B₁)_g
}

// after returns the stage as the second after first.
func (st *stage) after(s *backend.Scope, first *stage) secondStage {
	overlap, free := s.Zeros(st.along.Rows, first.along.Rows), st.design.free.count() // Bᵀ·R·B₁
	s.Gemm(1, st.U.T(), first.U, 0, overlap.Slice(free, overlap.Rows, free, overlap.Cols))
	left := st.left(s, 0)
	s.MultiplyBy(overlap, left)
	return func(t *backend.Scope, first *pack) *secondPack {
		f := &secondPack{pack: st.pack(t, first.batch)}
		f.system = f.systems(t, left)(t, 0)
		f.ofY = t.Add(t.Mul(f.basis, t.Hadamard(st.along, left)), f.outside)
		f.coupling = t.Mul(f.basis, overlap)
		return f
	}
}

// FitsAnyTarget reports whether the inverse leaves no residual of any target on the samples.
func (v *Inverse) FitsAnyTarget() bool { return v.mu == 0 && v.B.Rows == v.design.Freedom() }

// ThenInterpolate adds a second stage, which needs no spectrum: the inverse is its R.
// It must be of the same design, and [Inverse.FitsAnyTarget] must hold.
func (v *Validation) ThenInterpolate(s *backend.Scope, inverse *Inverse) {
	design := v.first.design
	r := design.LiftSymmetric(s, inverse.B)
	basis := v.first.basis.rows(s, rowSet{end: design.samples})
	v.second = func(t *backend.Scope, first *pack) *secondPack {
		rows := first.rows.of(t, r)
		f := &secondPack{pack: &pack{batch: first.batch, mask: first.mask}, ofY: t.Mul(rows, v.first.y), coupling: t.Mul(rows, basis)}
		block := f.rows.of(t, rows.T())
		if f.folds == nil {
			f.system = block.Diagonal()
			return f
		}
		f.system, f.rotation = t.Clone(block), t.Identity(block.Rows)
		if !f.mask.Empty() {
			t.MultiplyBy(f.system, f.mask)
		}
		t.CholeskyOrNaN(f.system)
		return f
	}
}

// residuals returns a function that takes the held-out residuals of the first stage at some
// penalties, side by side from number k on, and overwrites them with those of both stages.
func (f *secondPack) residuals(s *backend.Scope, first *pack, along backend.Matrix, sh shares) func(t *backend.Scope, k int, held backend.Matrix) {
	// Without the fold, the first stage has the coordinates (1 − left) ∘ (B₁ᵀ·y − B₁_gᵀ·held).
	fixed := s.Sub(f.ofY, s.Mul(f.coupling, along))
	ofLeft := sh.products(s, f.coupling, along)
	ofHeld := f.timesHeld(s, first.unturned, s.Sub(s.Full(sh.left.Rows, sh.left.Cols, 1), sh.left))
	return func(t *backend.Scope, k int, held backend.Matrix) {
		targets, u := along.Cols, t.Temp()
		products := ofLeft(t, k, k+held.Cols/targets)
		for j := 0; j < held.Cols; j += targets {
			b, residuals := products.ColRange(j, j+targets), held.ColRange(j, j+targets)
			u.AddScaled(b, 1, fixed)
			u.AddScaled(b, 1, ofHeld(u, k+j/targets, residuals))
			u.Copy(residuals, f.solve(u, f.system, b))
			u.Release()
		}
	}
}

// timesHeld returns a function that gives coupling·diag(column k of fitted)·B₁_gᵀ·held, fold by fold.
func (f *secondPack) timesHeld(s *backend.Scope, basis, fitted backend.Matrix) func(t *backend.Scope, k int, held backend.Matrix) backend.Matrix {
	if f.folds == nil {
		diagonals := s.Mul(s.Hadamard(f.coupling, basis), fitted)
		return func(t *backend.Scope, k int, held backend.Matrix) backend.Matrix {
			return t.Hadamard(held, diagonals.Col(k))
		}
	}
	return func(t *backend.Scope, k int, held backend.Matrix) backend.Matrix {
		if f.mask.Empty() {
			return t.Mul(f.coupling, t.Hadamard(t.Mul(basis.T(), held), fitted.Col(k)))
		}
		withinFolds := t.Hadamard(t.Mul(t.Hadamard(f.coupling, fitted.Col(k).T()), basis.T()), f.mask)
		return t.Mul(withinFolds, held)
	}
}
