package cuda

import (
	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/cuda/internal/kernels"
	"github.com/ridgeless/ridgeless/cuda/internal/toolkit"
)

// AddGramsMixed takes the products of several runs side by side in float32, and adds
// them to a Gram matrix in one pass over it.
func (s *stream) AddGramsMixed(a, b, weights backend.Matrix, grams []backend.Matrix) {
	backend.MustShape("AddGramsMixed", b, a.Rows, a.Cols)
	backend.MustShape("AddGramsMixed", weights, a.Cols, len(grams))
	for _, gram := range grams {
		backend.MustShape("AddGramsMixed", gram, a.Rows, a.Rows)
	}
	if !s.ready(a) {
		return
	}
	const scratchValues, mostRuns = 1 << 24, 16
	runs := min(max(scratchValues/(a.Rows*a.Rows), 1), mostRuns)
	add, width := s.addRuns, runs*backend.MixedRun
	if !s.gpu.usesFloat32() {
		add, width = s.addInDouble, mostRuns*backend.MixedRun
	}
	for k, gram := range grams {
		for j := 0; j < a.Cols; j += width {
			end := min(j+width, a.Cols)
			add(a.ColRange(j, end), b.ColRange(j, end), weights.Slice(j, end, k, k+1), gram)
		}
	}
}

// GemmMixed stays in float64.
func (s *stream) GemmMixed(alpha float64, a, b, c backend.Matrix) { s.Gemm(alpha, a, b, 0, c) }

// usesFloat32 reports whether float32 is faster on the card, and has not failed its check.
func (g *gpu) usesFloat32() bool { return g.card.Flops32 > g.card.Flops && !g.wrongInFloat32.Load() }

// addInDouble adds a·diag(weights)·bᵀ to gram, for a card that does not use float32.
func (s *stream) addInDouble(a, b, weights, gram backend.Matrix) {
	if a == b {
		s.AddGrams(a, weights, []backend.Matrix{gram})
		return
	}
	t := s.scratch()
	defer t.Release()
	s.Syrk(1, t.Hadamard(a, weights.T()), b, 1, gram)
}

// addRuns adds a·diag(weights)·bᵀ to gram, by way of a product in float32 for each run.
func (s *stream) addRuns(a, b, weights, gram backend.Matrix) {
	t := s.scratch()
	defer t.Release()
	left := s.narrow(t, a, weights)
	right := left
	if a != b {
		right = s.narrow(t, b, weights)
	}
	n, runs := a.Rows, ceilDiv(a.Cols, backend.MixedRun)
	products := t.Zeros(left.Rows, n*runs)
	for run := range runs {
		from, to := run*backend.MixedRun, min((run+1)*backend.MixedRun, a.Cols)
		x, y, product := left.ColRange(from, to), right.ColRange(from, to), products.ColRange(run*n, (run+1)*n)
		s.call(func() error { return s.lane.blas.Syrk32(s.operand32(x, n), s.operand32(y, n), s.operand32(product, n)) })
	}
	s.pace(entries(gram)*float64(a.Cols)*s.gpu.card.Flops/s.gpu.card.Flops32, 4*entries(a))
	s.launch(kernels.AddWidened, shapeFor(n, n, gram, products), runs, products, gram)
}

// narrow returns x·diag(√weights) in float32, with two rows in each of the result's.
func (s *stream) narrow(t *backend.Scope, x, weights backend.Matrix) backend.Matrix {
	const aligned = 4 // values in a column, for the wide loads of cuBLAS's fastest kernels
	pairs := t.New(ceilDiv(x.Rows, 2*aligned)*aligned, x.Cols)
	s.launch(kernels.NarrowPairs, shapeFor(pairs.Rows, pairs.Cols, pairs, x), x.Rows, x, t.Sqrt(weights), pairs)
	return pairs
}

// operand32 describes to cuBLAS the first rows of float32 in a column-major matrix of pairs.
func (s *stream) operand32(pairs backend.Matrix, rows int) toolkit.Matrix {
	return toolkit.Matrix{Address: s.address(pairs), Rows: rows, Cols: pairs.Cols, Stride: 2 * pairs.ColStride}
}
