// Package l1 solves the problem of package glm with ρ > 0.
//
// It follows a path of falling penalties. It solves a few of them on a small working set of
// columns, for all folds side by side, and then checks all other columns in one matrix
// product. A solution counts only once it meets the optimality conditions in every column.
package l1

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/glm"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
)

// A Problem is all that its targets share.
type Problem struct {
	X       gram.Source
	Free    *mat.Dense // may be nil
	Weights []float64  // of the samples; nil if they count alike
	Loss    glm.Loss
	Ratio   float64 // ρ

	Folds []glm.Fold // for [Solver.HeldOut]
	// Deviations, unless nil, has what each fold divides each column by. One with 0 is left out.
	Deviations [][]float64
}

// A Solver is a [Problem] whose columns have been read. It numbers them with the free ones first.
type Solver struct {
	Problem
	n, d  int
	free  backend.Matrix
	sizes []float64 // the root mean square of each column
}

// Prepare reads the columns. It keeps dense ones in s if they and a few panels fit in a quarter
// of the memory, since the solver makes many passes over them.
func (p Problem) Prepare(s *backend.Scope) *Solver {
	v := &Solver{Problem: p}
	v.n, v.d = p.X.Dims()
	const panels = 2
	held := backend.Bytes(float64(v.n)*float64(v.d)) + gram.PanelCost(v.n, v.d, panels*float64(v.n)).Memory
	if !gram.IsSparse(p.X) && held <= s.Device().Memory/4 {
		v.X = gram.Resident(gram.Whole(s, p.X))
	}
	v.free = s.FromValues(v.n, 0, nil)
	if p.Free != nil {
		v.free = s.FromGonum(p.Free)
	}
	v.sizes = slices.Concat(gram.ColumnSquares(s, gram.Resident(v.free)), gram.ColumnSquares(s, v.X))
	for j, squares := range v.sizes {
		v.sizes[j] = math.Sqrt(squares / float64(v.n))
	}
	return v
}

// A Solution is that of one score.
type Solution struct {
	Columns []int // of X, where the weight is not 0
	Weights []float64
	Free    []float64 // the weights of the free columns
}

// The breaches of the optimality conditions that are allowed, as shares of λ·ρ.
const (
	finalTolerance   = 1e-12
	heldOutTolerance = 1e-4
	passingTolerance = 1e-1 // on the way to a smaller penalty
)

// roundingOfWeights is the error of a weight, as a multiple of that of its gradient.
const roundingOfWeights = 100

// ErrNotOptimal says that the solver gave up.
var ErrNotOptimal = badinput.Errorf("the solver did not meet the optimality conditions of the L1 penalty: standardize the columns, or raise the penalty")

// A Path has the solutions of one target on all the samples.
type Path struct{ path *path }

// Path returns that of a target, as [glm.Targets] has it. The path lasts as long as s.
func (v *Solver) Path(s *backend.Scope, y *mat.Dense) (Path, error) {
	p := v.newPath(s, v.newFit(y, glm.Fold{}, nil))
	return Path{p}, p.start()
}

// Top returns the least λ at which all weights are 0. Under an elastic net whose targets have large
// units it is less: the λ at which the ridge part alone leaves a tenth of a degree of freedom.
func (p Path) Top() float64 { return p.path.top }

// At returns the solution of each score at each λ, which may come in any order. At λ = 0
// the loss must be squared and ρ = 1, and it gives the least-squares fit of least ‖w‖₁.
func (p Path) At(lambdas []float64) (map[float64][]Solution, error) {
	found := map[float64][]Solution{}
	err := p.path.visitAll(lambdas, finalTolerance, func(at checkpoint) bool {
		found[at.lambda] = p.path.solutions(at.fits[0])
		return true
	})
	return found, err
}

// solutions sorts a fit's coefficients by their scores. It drops those that only rounding keeps from 0.
func (p *path) solutions(f state) []Solution {
	scores := p.fits[0].k
	solution, free := make([]Solution, scores), p.free.Cols
	for k := range solution {
		solution[k].Free = make([]float64, free)
	}
	for _, c := range f.support {
		switch own := &solution[c.score]; {
		case c.column < free:
			own.Free[c.column] = c.value
		case math.Abs(c.value)*p.sizes[c.column] > roundingOfWeights*f.rounding:
			own.Columns, own.Weights = append(own.Columns, c.column-free), append(own.Weights, c.value)
		}
	}
	if scores > 1 { // only the differences between classes count
		sums := make([]float64, free)
		for _, own := range solution {
			floats.Add(sums, own.Free)
		}
		for _, own := range solution {
			floats.AddScaled(own.Free, -1/float64(scores), sums)
		}
	}
	return solution
}
