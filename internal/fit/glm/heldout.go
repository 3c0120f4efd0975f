package glm

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/util/dense"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// A Fold is rows that are left out of a fit together. Both lists ascend.
type Fold struct {
	Out    []int
	Scored []int // those of them whose errors count
}

// FewFolds is how many are drawn where each takes a refit.
const FewFolds = 10

// A Judge takes the held-out scores at one penalty of a path, and may change them. It returns the
// weighted loss of each row that has scores, and whether the path should go on.
type Judge func(scores *mat.Dense) (losses []float64, more bool)

// OneStep returns the scores of each row when its fold is left out, by one step of Newton's method
// from the fit to all rows. They are NaN for a row that no fold scores. The step keeps the penalty μ.
func (p *Path) OneStep(s *backend.Scope, mu float64, folds []Fold, accuracy Accuracy) (*mat.Dense, error) {
	k, scores := p.targets.width(), p.unknownScores()
	t := s.Temp()
	defer t.Release()
	it, h, err := p.minimum(t, p.features.positive(mu), accuracy)
	if err != nil {
		return nil, err
	}
	if h == nil || accuracy == Exact {
		t.Release()
		h = it.factor(t)
	}
	h.leaveOut(t, it.slopes, folds, func(fold Fold, moves []float64) {
		for _, row := range fold.Scored {
			at, _ := slices.BinarySearch(fold.Out, row)
			move := moves[at*k : (at+1)*k]
			if k > 1 { // the scores of classes sum to 0
				floats.AddConst(-stat.Mean(move, nil), move)
			}
			floats.AddTo(scores.RawRowView(row), it.scores[row*k:(row+1)*k], move)
		}
	})
	return scores, t.Err()
}

// Refit is [Path.OneStep] by a real fit for each fold. A path must be given the same folds each time.
func (p *Path) Refit(s *backend.Scope, mu float64, folds []Fold, accuracy Accuracy) (*mat.Dense, error) {
	mu = p.features.positive(mu)
	k, scores, t := p.targets.width(), p.unknownScores(), s.Temp()
	defer t.Release()
	whole, err := p.features.spaceFor(mu, k)
	if err != nil {
		return nil, err
	}
	for at, fold := range folds {
		if at == len(p.refits) {
			p.refits = append(p.refits, p.without(fold.Out))
		}
		it, _, err := p.refits[at].minimum(t, mu, accuracy)
		if err != nil {
			return nil, err
		}
		heldOut := it.scoresIn(t, whole.part(t, p.refits[at].rows, fold.Scored))
		for i, row := range fold.Scored {
			scores.SetRow(row, heldOut[i*k:(i+1)*k])
		}
		t.Release()
	}
	return scores, nil
}

// without returns the path of all rows but some.
func (p *Path) without(out []int) *Path {
	rows := lists.Without(lists.Positions(p.features.N), out)
	targets := Targets{p.targets.Loss, dense.PickRows(p.targets.Y, rows), lists.Pick(p.targets.Weights, rows)}
	return &Path{features: p.features, targets: targets, rows: rows}
}

func (p *Path) unknownScores() *mat.Dense {
	n, k := p.targets.Y.Dims()
	return mat.NewDense(n, k, slices.Repeat([]float64{math.NaN()}, n*k))
}

// positive returns μ, or for 0 a penalty that is too small to matter. It makes a fold that does not
// determine the weights take the least.
func (f *Features) positive(mu float64) float64 {
	const ofLeastEigenvalue = 1e-6
	if mu > 0 {
		return mu
	}
	spectrum, err := f.spectrum()
	if err != nil || spectrum.Rank() == 0 { // the fit reports any failure
		return 0
	}
	return ofLeastEigenvalue * slices.Min(spectrum.Values)
}

// blocks returns the entries of leftᵀ·right between the rows of each fold: fold by fold, and column by column.
func blocks(s *backend.Scope, left, right backend.Matrix, folds []Fold) []float64 {
	t := s.Temp()
	defer t.Release()
	count := 0
	for _, fold := range folds {
		count += len(fold.Out) * len(fold.Out)
	}
	if count == len(folds) { // all are single rows
		diagonal, entries := t.Values(t.Columns(backend.Dot, left, right).T()), make([]float64, count)
		for at, fold := range folds {
			entries[at] = diagonal[fold.Out[0]]
		}
		return entries
	}
	entries, u := t.New(count, 1), t.Temp()
	next := entries
	for _, fold := range folds {
		size := len(fold.Out)
		next.Rows, next.Cols, next.ColStride = size, size, size
		u.Gemm(1, u.PickColumns(left, fold.Out).T(), u.PickColumns(right, fold.Out), 0, next)
		next.Offset += size * size
		u.Release()
	}
	return t.Values(entries)
}

// eachBlock calls visit with each fold's block of a symmetric matrix, and with a vector of zeros. Both go by
// the fold's rows, and within a row by its k scores. entries has the [blocks] of each pair of scores a ≥ b.
func eachBlock(folds []Fold, k int, entries [][]float64, visit func(fold Fold, block *mat.Dense, vector []float64)) {
	var block mat.Dense
	var vector []float64
	first := 0
	for _, fold := range folds {
		size, pair := len(fold.Out), 0
		block.Reset()
		block.ReuseAs(size*k, size*k)
		for a := range k {
			for b := range a + 1 {
				for at, entry := range entries[pair][first : first+size*size] {
					i, j := at%size*k+a, at/size*k+b
					block.Set(i, j, entry)
					block.Set(j, i, entry)
				}
				pair++
			}
		}
		first += size * size
		vector = append(vector[:0], make([]float64, size*k)...)
		visit(fold, &block, vector)
	}
}

// solveInPlace overwrites side with the solution of a system, and the system with its factors.
func solveInPlace(system *mat.Dense, side []float64) {
	if len(side) == 1 {
		side[0] /= system.At(0, 0)
		return
	}
	pivots := make([]int, len(side))
	lapack64.Getrf(system.RawMatrix(), pivots)
	lapack64.Getrs(blas.NoTrans, system.RawMatrix(), blas64.General{Rows: len(side), Cols: 1, Stride: 1, Data: side}, pivots)
}
