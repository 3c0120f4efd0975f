package margin

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// ErrNotSeparable reports that no hyperplane has the two classes on its two
// sides, or none by a margin that rounding leaves visible.
var ErrNotSeparable = badinput.Errorf("the hard-margin SVM finds no solution: the classes are not separable, or only by a margin that rounding hides")

// A Margin is the solution of the hard-margin SVM.
type Margin struct {
	Coefficients []float64 // w = Xᵀ·Coefficients; 0 for a sample that is no support vector
	Bias         float64
}

// tolerance is how far a margin may fall short of 1, or stray from it at a support vector.
const tolerance = 1e-10

// softness is what the soft margin adds to the diagonal of Q.
const softness = 1e-3

// SVM minimises ‖w‖² subject to η_i·(⟨w, x_i⟩ + b) ≥ 1, exactly. The bias b is
// free or 0; a free one needs both labels.
func SVM(s *backend.Scope, k backend.Matrix, labels []float64, bias bool) (Margin, error) {
	t := s.Temp()
	defer t.Release()
	p := newDual(t, k, labels, bias)
	found, err := p.solve(t)
	if err := cmp.Or(t.Err(), err); err != nil {
		return Margin{}, err
	}
	return p.margin(found), nil
}

func (p *dual) solve(s *backend.Scope) (solution, error) {
	guess := p.guessSupport(s)
	found, _, ok := p.pivot(s, guess, 0)
	if !ok { // a soft margin needs no independence, and has nearly the same support
		_, support, _ := p.pivot(s, guess, softness)
		found, _, ok = p.pivot(s, support, 0)
	}
	if !ok {
		return nearestPoint(s, p)
	}
	return found, nil
}

func (p *dual) margin(found solution) Margin {
	coefficients := floats.MulTo(make([]float64, len(p.labels)), found.alpha, p.labels)
	floats.Scale(1/p.scale, coefficients)
	return Margin{coefficients, found.bias}
}

// dual is the problem min ½·αᵀ·Q·α − goalsᵀ·α over α ≥ 0, with Q = η·ηᵀ ∘ K/scale. A
// free bias adds the constraint ηᵀ·α = 0.
type dual struct {
	k      backend.Matrix
	labels []float64
	bias   bool
	scale  float64
	goals  []float64         // the least margin of each sample: 1, but in a refinement
	work   [2]backend.Matrix // as large as k

	factored factored // what work[0] holds
}

// factored names the block of Q that was factored last.
type factored struct {
	support []int
	soft    float64
}

type solution struct {
	alpha []float64
	bias  float64
	slack []float64 // each margin, less its goal
}

func newDual(s *backend.Scope, k backend.Matrix, labels []float64, bias bool) *dual {
	return &dual{
		k: k, labels: labels, bias: bias, scale: cmp.Or(s.AbsMax(k.Diagonal()), 1), goals: slices.Repeat([]float64{1}, len(labels)),
		work: [2]backend.Matrix{s.New(k.Rows, k.Cols), s.New(k.Rows, k.Cols)},
	}
}

// entries returns those of Q.
func (p *dual) entries(s *backend.Scope) []float64 {
	eta, q := s.FromVector(p.labels).Broadcast(p.k.Rows, p.k.Cols), p.work[0]
	p.factored = factored{}
	s.Map(backend.Product, 1/p.scale, p.k, 0, eta, q)
	s.Map(backend.Product, 1, q, 0, eta.T(), q)
	return s.Values(q)
}

func (p *dual) everyone() []int { return lists.Positions(len(p.labels)) }

// pivot is block principal pivoting (Júdice and Pires, 1994). From a guess at the
// support, it exchanges all the samples that prove the guess wrong, and returns the
// last guess too. That takes a few factorisations, but it can cycle and needs
// independent samples, so it may give up.
func (p *dual) pivot(s *backend.Scope, support []int, soft float64) (solution, []int, bool) {
	const patience = 6 // rounds without a new least number of wrong samples
	for fewest, stalled := math.MaxInt, 0; stalled < patience; stalled++ {
		guess, ok := p.solveOn(s, support, soft)
		if !ok {
			break
		}
		wrong, was := 0, support
		support = nil
		for i, alpha := range guess.alpha {
			_, in := slices.BinarySearch(was, i)
			belongs := in && alpha >= 0 || !in && guess.slack[i] < -tolerance
			if belongs {
				support = append(support, i)
			}
			if belongs != in {
				wrong++
			}
		}
		if wrong == 0 {
			return guess, support, true
		}
		if wrong < fewest {
			fewest, stalled = wrong, -1
		}
	}
	return solution{}, support, false
}

// solveOn puts the samples of the support exactly on the margin, whatever the
// signs of α. It fails where they are not independent.
func (p *dual) solveOn(s *backend.Scope, support []int, soft float64) (solution, bool) {
	t, n, size := s.Temp(), len(p.labels), len(support)
	defer t.Release()
	factor, ok := p.factor(t, support, soft)
	if !ok {
		return solution{}, false
	}
	// It solves for η∘α, which takes K as it is.
	sides := t.Full(size, 2, 1)
	t.Gather(t.FromVector(floats.MulTo(make([]float64, n), p.labels, p.goals)).T(), support, sides.Col(0).T())
	if !p.bias {
		sides = sides.Col(0)
	}
	t.CholeskySolve(factor, sides)
	solved := t.Values(sides)
	guess, signed := solution{alpha: make([]float64, n)}, make([]float64, n)
	if p.bias {
		guess.bias = floats.Sum(solved[:size]) / floats.Sum(solved[size:])
		floats.AddScaled(solved[:size], -guess.bias, solved[size:])
	}
	for k, i := range support {
		signed[i] = solved[k]
	}
	floats.MulTo(guess.alpha, signed, p.labels)
	guess.slack = t.Values(t.Mul(p.k, t.FromVector(signed)))
	for i, product := range guess.slack {
		guess.slack[i] = p.labels[i]*(product/p.scale+guess.bias) + soft*guess.alpha[i] - p.goals[i]
	}
	// With dependent samples α is vast, and a zero slack is luck.
	return guess, !slices.ContainsFunc(support, func(i int) bool {
		return !(math.Abs(guess.slack[i]) <= 1e-6 && math.Abs(signed[i]) < 1/leastSquaredDistance)
	})
}

// factor returns the Cholesky factor of the support's block of K/scale + soft·I. It holds
// NaN if that is singular.
func (p *dual) factor(s *backend.Scope, support []int, soft float64) (factor backend.Matrix, ok bool) {
	size := len(support)
	factor = backend.ColumnMajor(p.work[0].Buffer, size, size)
	if size == 0 || slices.Equal(support, p.factored.support) && soft == p.factored.soft {
		return factor, size > 0
	}
	// A constant added to K changes nothing where η∘α sums to 0, and makes centred data definite.
	shift := 0.0
	if p.bias {
		shift = 1 / float64(len(p.labels))
	}
	p.factored = factored{}
	s.Map(backend.Linear, 1/p.scale, p.block(s, support), shift, s.Full(1, 1, 1).Broadcast(size, size), factor)
	s.AddConstant(factor.Diagonal(), soft)
	s.CholeskyOrNaN(factor)
	p.factored = factored{support, soft}
	return factor, true
}

// block returns the support's rows and columns of K.
func (p *dual) block(s *backend.Scope, support []int) backend.Matrix {
	size := len(support)
	if size == p.k.Rows {
		return p.k
	}
	columns, block := p.work[1].ColRange(0, size), backend.ColumnMajor(p.work[0].Buffer, size, size)
	s.Gather(p.k, support, columns)
	s.Gather(columns.T(), support, block.T())
	return block
}
