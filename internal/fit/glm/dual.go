package glm

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
)

// dual writes the weights as w = Xᵀ·a, and needs only K = X·Xᵀ. With the free columns F and
// their coefficients b, the scores are K·a + F·b.
//
// Let g and h be the slopes and the curvatures of the losses, and ε the penalty of b. At the minimum
// g + μ·a = 0 and μ·Fᵀ·a = ε·b. So Newton's step is that of weighted ridge:
//
//	(K + μ/h)·Δa + F·Δb = −(g + μ·a)/h,    μ·Fᵀ·(a + Δa) = ε·(b + Δb).
//
// Under [Multinomial] each class has such a system. They share one more unknown on the left, a
// shift of all the scores of each sample, which is such that Δa sums to 0 over the classes.
type dual struct {
	products, free backend.Matrix
}

func (d *dual) size() int { return d.free.Cols + d.products.Cols }

// split returns b and a.
func (d *dual) split(coefficients backend.Matrix) (b, a backend.Matrix) {
	return coefficients.RowRange(0, d.free.Cols), coefficients.RowRange(d.free.Cols, d.size())
}

func (d *dual) scores(s *backend.Scope, coefficients backend.Matrix) backend.Matrix {
	b, a := d.split(coefficients)
	return s.Add(s.Mul(d.products, a), s.Mul(d.free, b))
}

func (d *dual) part(s *backend.Scope, fitted, scored []int) space {
	return &dual{s.Submatrix(d.products, scored, fitted), s.PickRows(d.free, scored)}
}

// A ridgeSystem is the system of one score, factored.
type ridgeSystem struct {
	factor backend.Matrix // of K + μ/h, whose inverse is E
	spread backend.Matrix // E·F
	ofFree backend.Matrix // the factor of Fᵀ·E·F + ε/μ
}

func (d *dual) newSystem(s *backend.Scope, h backend.Matrix, p penalty) ridgeSystem {
	r := ridgeSystem{factor: s.Clone(d.products), spread: s.Clone(d.free)}
	s.AddScaled(r.factor.Diagonal(), p.mu, s.Reciprocal(h))
	s.CholeskyOrNaN(r.factor)
	s.CholeskySolve(r.factor, r.spread)
	r.ofFree = s.Mul(d.free.T(), r.spread)
	s.AddConstant(r.ofFree.Diagonal(), p.ofFree/p.mu)
	s.CholeskyOrNaN(r.ofFree)
	return r
}

// solve takes the right-hand side in a, and Fᵀ·a − ε·b/μ of the iterate in b. It overwrites them with Δa and Δb.
func (r ridgeSystem) solve(s *backend.Scope, b, a backend.Matrix) {
	s.Gemm(1, r.spread.T(), a, 1, b)
	s.CholeskySolve(r.ofFree, b)
	s.CholeskySolve(r.factor, a)
	s.Gemm(-1, r.spread, b, 1, a)
}

// inverse returns the matrix that takes a right-hand side to Δa.
func (r ridgeSystem) inverse(s *backend.Scope) backend.Matrix {
	inverse, along := s.Clone(r.factor), s.Clone(r.spread.T())
	s.CholeskyInverse(inverse)
	s.Trsm(backend.Lower, r.ofFree, along)
	s.Gemm(-1, along.T(), along, 1, inverse)
	return inverse
}

type dualHessian struct {
	*dual
	penalty
	h       curvatures
	onRows  backend.Matrix // h
	systems []ridgeSystem

	// Only for several classes:
	inverses []backend.Matrix // of the systems
	ofShifts backend.Matrix   // the factor of their sum
}

func (d *dual) factor(s *backend.Scope, h curvatures, p penalty) hessian {
	n := d.products.Rows
	f := &dualHessian{dual: d, penalty: p, h: h, onRows: s.FromValues(h.k, n, h.values).T()}
	for c := range h.k {
		f.systems = append(f.systems, d.newSystem(s, f.onRows.Col(c), p))
	}
	if h.k > 1 {
		f.ofShifts = s.Zeros(n, n)
		for c, system := range f.systems {
			f.inverses = append(f.inverses, system.inverse(s))
			s.AddScaled(f.ofShifts, 1, f.inverses[c])
		}
		s.CholeskyOrNaN(f.ofShifts)
	}
	return f
}

func (f *dualHessian) direction(s *backend.Scope, coefficients, slopes backend.Matrix) (step, scores, penalized backend.Matrix) {
	b, a := f.split(coefficients)
	step = s.New(f.size(), f.h.k)
	stepOfB, stepOfA := f.split(step)
	s.Copy(stepOfA, s.Div(s.Combine(backend.Linear, -1, slopes, -f.mu, a), f.onRows))
	s.Copy(stepOfB, s.Combine(backend.Linear, 1, s.Mul(f.free.T(), a), -f.ofFree/f.mu, b))
	for c, system := range f.systems {
		system.solve(s, stepOfB.Col(c), stepOfA.Col(c))
	}
	if f.h.k > 1 {
		f.addShifts(s, step)
	}
	penalized = s.Scaled(f.ofFree, step)
	_, ofA := f.split(penalized)
	scores = s.Mul(f.products, stepOfA)
	s.CopyScaled(ofA, f.mu, scores)
	s.Gemm(1, f.free, stepOfB, 1, scores)
	return step, scores, penalized
}

// addShifts turns the steps of the classes' own systems into the step of all.
func (f *dualHessian) addShifts(s *backend.Scope, step backend.Matrix) {
	stepOfB, stepOfA := f.split(step)
	shifts := s.ColumnSums(stepOfA.T()).T()
	s.CholeskySolve(f.ofShifts, shifts)
	for c, system := range f.systems {
		ofB := s.Mul(system.spread.T(), shifts)
		s.CholeskySolve(system.ofFree, ofB)
		s.AddScaled(stepOfB.Col(c), -1, ofB)
		s.Gemm(-1, f.inverses[c], shifts, 1, stepOfA.Col(c))
	}
	// Only ε holds the sum of b over the classes at 0, and rounding would overcome it.
	s.AddScaled(step, -1/float64(f.h.k), s.ColumnSums(step.T()).T())
}

// leaveOut uses ridge's formula. If Q takes the right-hand sides to Δa, the scores of the rows G
// move by (Q_GG)⁻¹·g/μ − g/h.
func (f *dualHessian) leaveOut(s *backend.Scope, slopes []float64, folds []Fold, record func(Fold, []float64)) {
	k := f.h.k
	eachBlock(folds, k, f.blocksOfInverse(s, folds), func(fold Fold, block *mat.Dense, moves []float64) {
		for at, row := range fold.Out {
			floats.ScaleTo(moves[at*k:(at+1)*k], 1/f.mu, slopes[row*k:(row+1)*k])
			if k > 1 { // a shift of all scores is free, so one class can stand still
				pin(block, moves, at*k+floats.MaxIdx(f.h.of(row)))
			}
		}
		solveGraded(block, moves)
		for at, row := range fold.Out {
			for c, curvature := range f.h.of(row) {
				moves[at*k+c] -= slopes[row*k+c] / curvature
			}
		}
		record(fold, moves)
	})
}

// blocksOfInverse returns the blocks of Q. For the classes a and b, that is [a = b]·E_a − E_a·(Σ E)⁻¹·E_b.
func (f *dualHessian) blocksOfInverse(s *backend.Scope, folds []Fold) (entries [][]float64) {
	identity := s.Identity(f.products.Rows)
	if f.h.k == 1 {
		return [][]float64{blocks(s, identity, f.systems[0].inverse(s), folds)}
	}
	var halves []backend.Matrix
	for a, inverse := range f.inverses {
		halves = append(halves, s.Clone(inverse))
		s.Trsm(backend.Lower, f.ofShifts, halves[a])
		for b := range a + 1 {
			between := blocks(s, halves[a], halves[b], folds)
			floats.Scale(-1, between)
			if a == b {
				floats.Add(between, blocks(s, identity, inverse, folds))
			}
			entries = append(entries, between)
		}
	}
	return entries
}

// pin makes one unknown of a system 0.
func pin(system *mat.Dense, side []float64, unknown int) {
	for other := range side {
		system.Set(unknown, other, 0)
		system.Set(other, unknown, 0)
	}
	system.Set(unknown, unknown, 1)
	side[unknown] = 0
}

// solveGraded is solveInPlace for a symmetric system whose unknowns differ in size, which would mislead the choice of pivots.
func solveGraded(system *mat.Dense, side []float64) {
	scales := make([]float64, len(side))
	for i := range scales {
		scales[i] = 1 / math.Sqrt(math.Abs(system.At(i, i)))
	}
	system.Apply(func(i, j int, entry float64) float64 { return scales[i] * entry * scales[j] }, system)
	floats.Mul(side, scales)
	solveInPlace(system, side)
	floats.Mul(side, scales)
}
