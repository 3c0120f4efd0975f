package solve

import "github.com/ridgeless/ridgeless/backend"

// A secondPack is a batch in a stage that interpolates what a first stage leaves.
type secondPack struct {
	*pack
	system   backend.Matrix // R_gg, factored
	ofY      backend.Matrix // (R·y)_g
	coupling backend.Matrix // (R·B₁)_g
	first    backend.Matrix // B₁_g
	both     backend.Matrix // the product of those two entry by entry, for rows alone
}

// overlap returns Bᵀ·R·B₁ for the interpolation R of this stage, and the basis B₁ of the first.
func (st *stage) overlap(s *backend.Scope, first *stage) backend.Matrix {
	overlap, free := s.Zeros(st.along.Rows, first.along.Rows), st.design.free.count()
	s.Gemm(1, st.U.T(), first.U, 0, overlap.Slice(free, overlap.Rows, free, overlap.Cols))
	s.MultiplyBy(overlap, st.left(s, 0))
	return overlap
}

func (st *stage) secondPack(s *backend.Scope, first *pack, overlap backend.Matrix) *secondPack {
	f, left := &secondPack{pack: st.pack(s, first.batch), first: first.unturned}, st.left(s, 0)
	f.system = f.systems(s, left)(s, 0)
	f.ofY = s.Add(s.Mul(f.basis, s.Hadamard(st.along, left)), f.outside)
	f.coupling = s.Mul(f.basis, overlap)
	if f.folds == nil {
		f.both = s.Hadamard(f.coupling, f.first)
	}
	return f
}

// after returns the held-out residual of both stages. Without the fold, the first has
// the coordinates fitted ∘ (B₁ᵀ·y − B₁_gᵀ·held), where held is its own held-out residual.
func (f *secondPack) after(s *backend.Scope, fitted, along, held backend.Matrix) backend.Matrix {
	b := s.Clone(f.ofY)
	switch {
	case f.folds == nil:
		s.AddScaled(b, 1, s.Hadamard(held, s.Mul(f.both, fitted)))
	case f.mask.Empty():
		s.Gemm(1, f.coupling, s.Hadamard(s.Mul(f.first.T(), held), fitted), 1, b)
	default:
		withinFolds := s.Hadamard(s.Mul(s.Hadamard(f.coupling, fitted.T()), f.first.T()), f.mask)
		s.Gemm(1, withinFolds, held, 1, b)
	}
	s.Gemm(-1, f.coupling, s.Hadamard(along, fitted), 1, b)
	return f.solve(s, f.system, b)
}
