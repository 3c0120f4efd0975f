package glm

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// primal writes the scores as A·c, where A has the free columns and then the left singular vectors
// of X. The coefficient of a vector with the eigenvalue e has the penalty μ/e. As A is
// orthonormal, neither the units of the columns nor a dependence among them costs any digits.
type primal struct {
	rows     backend.Matrix // Aᵀ
	spectrum *solve.Spectrum
}

func (p *primal) size() int { return p.rows.Rows }

func (p *primal) scores(s *backend.Scope, coefficients backend.Matrix) backend.Matrix {
	return s.Mul(p.rows.T(), coefficients)
}

func (p *primal) part(s *backend.Scope, _, scored []int) space {
	return &primal{s.PickColumns(p.rows, scored), p.spectrum}
}

// The unknowns of a primalHessian are the coefficients of the first score, then those of the second, and so on.
type primalHessian struct {
	*primal
	h              curvatures
	penalties      backend.Matrix // of the coefficients of one score
	matrix, factor backend.Matrix
}

func (p *primal) factor(s *backend.Scope, h curvatures, of penalty) hessian {
	m := p.size()
	penalties := slices.Repeat([]float64{of.ofFree}, m-p.spectrum.Rank())
	for _, eigenvalue := range p.spectrum.Values {
		penalties = append(penalties, max(of.mu/eigenvalue, of.ofFree))
	}
	f := &primalHessian{primal: p, h: h, penalties: s.FromVector(penalties)}
	f.matrix = ofLosses(s, p.rows, h)
	ofShift := 0.0 // of all the scores of a sample, which no loss sees and no step should make
	if h.k > 1 {
		ofShift = h.mean()
	}
	for a := range h.k {
		s.AddScaled(blockOf(f.matrix, m, a, a).Diagonal(), 1, f.penalties)
		for b := range a + 1 {
			s.AddConstant(blockOf(f.matrix, m, a, b).Diagonal(), ofShift)
		}
	}
	f.factor = s.Clone(f.matrix)
	s.CholeskyOrNaN(f.factor)
	return f
}

// blockOf returns one of the m × m blocks of a matrix.
func blockOf(matrix backend.Matrix, m, a, b int) backend.Matrix {
	return matrix.Slice(a*m, (a+1)*m, b*m, (b+1)*m)
}

// ofLosses returns the lower triangle of the Hessian of some samples' losses, given their columns of Aᵀ.
func ofLosses(s *backend.Scope, rows backend.Matrix, h curvatures) backend.Matrix {
	t := s.Temp()
	defer t.Release()
	m, n := rows.Rows, rows.Cols
	matrix, weights := s.Zeros(m*h.k, m*h.k), make([]float64, 0, n*h.k*(h.k+1)/2)
	var grams, negative []backend.Matrix
	for a := range h.k {
		for b := range a + 1 {
			for row := range n {
				weights = append(weights, math.Abs(h.entry(row, a, b)))
			}
			if grams = append(grams, blockOf(matrix, m, a, b)); a != b {
				negative = append(negative, blockOf(matrix, m, a, b))
			}
		}
	}
	t.AddGrams(rows, t.FromValues(n, len(grams), weights), grams)
	for _, block := range negative {
		t.Mirror(block)
		t.Scale(block, -1)
	}
	return matrix
}

// solveStacked overwrites new coefficients, a column for each score, with their product by the inverse of a factored Hessian.
func solveStacked(s *backend.Scope, factor, coefficients backend.Matrix) {
	s.CholeskySolve(factor, backend.ColumnMajor(coefficients.Buffer, factor.Rows, 1))
}

func (f *primalHessian) direction(s *backend.Scope, coefficients, slopes backend.Matrix) (step, scores, penalized backend.Matrix) {
	step = s.Hadamard(coefficients, f.penalties)
	s.Gemm(-1, f.rows, slopes, -1, step)
	solveStacked(s, f.factor, step)
	return step, f.scores(s, step), s.Hadamard(step, f.penalties)
}

// leaveOut solves a system of the order of the fold where that is small, and else one of the order of the Hessian.
func (f *primalHessian) leaveOut(s *backend.Scope, slopes []float64, folds []Fold, record func(Fold, []float64)) {
	largestSmall := 16 + f.size()/4 // since the host is slower than the backend
	isLarge := func(fold Fold) bool { return len(fold.Out) > largestSmall }
	f.leaveOutLarge(s, slopes, lists.Filter(folds, isLarge), record)
	if small := lists.Filter(folds, func(fold Fold) bool { return !isLarge(fold) }); small != nil {
		f.leaveOutSmall(s, slopes, small, record)
	}
}

// leaveOutLarge takes each fold's part from the Hessian.
func (f *primalHessian) leaveOutLarge(s *backend.Scope, slopes []float64, folds []Fold, record func(Fold, []float64)) {
	k, t := f.h.k, s.Temp()
	var moves []backend.Matrix
	for _, fold := range folds {
		rows := t.PickColumns(f.rows, fold.Out)
		factor := t.Sub(f.matrix, ofLosses(t, rows, curvatures{pickRows(f.h.values, k, fold.Out), k}))
		t.CholeskyOrNaN(factor)
		step := t.Mul(rows, t.FromValues(k, rows.Cols, pickRows(slopes, k, fold.Out)).T())
		solveStacked(t, factor, step)
		moves = append(moves, s.Mul(step.T(), rows))
		t.Release()
	}
	for at, fold := range folds {
		record(fold, s.Values(moves[at]))
	}
}

// pickRows returns some rows of k values each.
func pickRows(values []float64, k int, rows []int) (picked []float64) {
	for _, row := range rows {
		picked = append(picked, values[row*k:(row+1)*k]...)
	}
	return picked
}

// blocksOfLeverage returns the blocks of A·Hessian⁻¹·Aᵀ.
func (f *primalHessian) blocksOfLeverage(s *backend.Scope, folds []Fold) (entries [][]float64) {
	product := s.Clone(f.rows)
	if f.h.k == 1 { // which takes half the work
		s.Trsm(backend.Lower, f.factor, product)
		return [][]float64{blocks(s, product, product, folds)}
	}
	inverse := s.Clone(f.factor)
	s.CholeskyInverse(inverse)
	for a := range f.h.k {
		for b := range a + 1 {
			s.Gemm(1, blockOf(inverse, f.size(), a, b), f.rows, 0, product)
			entries = append(entries, blocks(s, f.rows, product, folds))
		}
	}
	return entries
}

// leaveOutSmall uses Woodbury's identity. Let M be the fold's block of A·Hessian⁻¹·Aᵀ, and g and H the
// derivatives of its losses. Its scores move by (I − M·H)⁻¹·M·g.
func (f *primalHessian) leaveOutSmall(s *backend.Scope, slopes []float64, folds []Fold, record func(Fold, []float64)) {
	k := f.h.k
	eachBlock(folds, k, f.blocksOfLeverage(s, folds), func(fold Fold, block *mat.Dense, moves []float64) {
		for i := range moves {
			line := block.RawRowView(i)
			for at, row := range fold.Out {
				own := line[at*k : (at+1)*k]
				for c, entry := range own {
					moves[i] += entry * slopes[row*k+c]
				}
				f.h.multiply(row, -1, own)
			}
			line[i]++
		}
		solveInPlace(block, moves)
		record(fold, moves)
	})
}
