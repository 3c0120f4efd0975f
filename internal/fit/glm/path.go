package glm

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// Columns are X as Newton's method reads it. It calls each function only where it must.
type Columns struct {
	N, D int
	Free *mat.Dense // orthonormal; nil if there are none

	InnerProducts func() backend.Matrix              // X·Xᵀ
	Combine       func(c backend.Matrix) gram.Source // cᵀ·X
	Design        func() *solve.Design
}

// Features are columns with the spaces that have been made of them, which all their paths share.
type Features struct {
	Columns
	dual      func() *dual
	primal    func() (*primal, error)
	spectrum  func() (*solve.Spectrum, error)
	leastDual func() float64 // the μ below which the rounding of X·Xᵀ shows in the scores
}

// NewFeatures returns the features of some columns, which keep their matrices in s.
func NewFeatures(s *backend.Scope, x Columns) *Features {
	const safeShare = 1e-7 // of the largest inner product
	free := s.New(x.N, 0)
	if x.Free != nil {
		free = s.FromGonum(x.Free)
	}
	f, design := &Features{Columns: x}, sync.OnceValue(x.Design)
	f.dual = sync.OnceValue(func() *dual { return &dual{x.InnerProducts(), s.Clone(free)} })
	f.leastDual = sync.OnceValue(func() float64 { return safeShare * s.AbsMax(f.dual().products.Diagonal()) })
	f.spectrum = sync.OnceValues(func() (*solve.Spectrum, error) { return design().Spectrum(covariance.Identity) })
	f.primal = sync.OnceValues(func() (*primal, error) {
		spectrum, err := f.spectrum()
		if err != nil {
			return nil, err
		}
		t := s.Temp()
		defer t.Release()
		rows := s.New(free.Cols+spectrum.Rank(), x.N)
		t.Copy(rows.RowRange(0, free.Cols), free.T())
		t.Copy(rows.RowRange(free.Cols, rows.Rows), design().Lift(t, spectrum.U).T())
		return &primal{rows, spectrum}, nil
	})
	return f
}

// Grid returns the values of μ that are worth trying for a loss of curvature 1, descending.
// Each takes a fit, so they are every other one of ridge's, and start lower.
func (f *Features) Grid() (grid []float64) {
	const nearlyConstant = 4 // of ridge's largest values
	spectrum, err := f.spectrum()
	if err != nil || spectrum.Rank() == 0 { // the fit reports any failure
		return []float64{1}
	}
	ofRidge := spectrum.Grid()
	for at := len(ofRidge) - 1 - nearlyConstant; at > 0; at -= 2 { // the first is 0
		grid = append(grid, ofRidge[at])
	}
	if least := slices.Min(grid); f.N > f.D { // many samples, or little noise, call for next to no penalty
		grid = append(grid, least/1e2, least/1e4)
	}
	return grid
}

// factorFlops returns those of one Hessian in each space, for n × d data and k scores of a sample.
func factorFlops(n, d, k int) (ofDual, ofPrimal float64) {
	rows, order, scores := float64(n), float64(min(n, d)), float64(k)
	ofDual = rows * rows * rows / 3
	if k > 1 {
		ofDual *= 3*scores + 1
	}
	return ofDual, scores*(scores+1)/2*rows*order*order + math.Pow(scores*order, 3)/3
}

// Cost returns the work of a fit at one penalty, with its held-out scores. The fit has k scores for each sample.
func Cost(n, d, k int) backend.Cost {
	const hessians, steps, callsOfAStep = 4, 8, 25
	ofDual, ofPrimal := factorFlops(n, d, k)
	rows, order, scores := float64(n), float64(min(n, d)), float64(k)
	cost := backend.Cost{Flops: hessians * min(ofDual, ofPrimal), Steps: steps * callsOfAStep * scores}
	if ofDual < ofPrimal {
		cost.Memory, cost.Order = backend.Bytes((3*scores+2)*rows*rows), n
	} else {
		cost.Memory, cost.Order = backend.Bytes(rows*(2*order+scores*scores)+3*scores*scores*order*order), min(n, d)*k
	}
	return cost
}

// spaceFor returns the cheaper space, of those that are accurate at a penalty.
func (f *Features) spaceFor(mu float64, k int) (space, error) {
	if ofDual, ofPrimal := factorFlops(f.N, f.D, k); ofDual < ofPrimal && mu > 0 && mu >= f.leastDual() {
		return f.dual(), nil
	}
	return f.primal()
}

// Targets are what one fit predicts.
type Targets struct {
	Loss    Loss
	Y       *mat.Dense // a row for each sample, as the loss takes it; not a slice of a wider matrix
	Weights []float64  // of the samples, with a mean of about 1; nil weighs them alike
}

// width returns the number of scores that a sample has.
func (t Targets) width() int { return t.Y.RawMatrix().Cols }

// A Path has the fits to some targets at any penalties, without an L1 part. Each fit starts from
// those before it, and so is quickest where the penalties descend.
type Path struct {
	features *Features
	targets  Targets
	rows     []int   // those that have the targets, or nil for all
	fits     []Fit   // by ascending μ
	refits   []*Path // one without each fold
}

// A Fit is the minimum at one penalty.
type Fit struct {
	// Separated says that the objective has no minimum, since some samples can be told from the other classes at
	// no cost. The weights that do so are arbitrary and large, and the others are those of the limit.
	Separated bool

	space        space
	mu           float64
	accuracy     Accuracy
	coefficients []float64
}

// Path returns that of some targets.
func (f *Features) Path(targets Targets) *Path {
	if targets.Weights == nil {
		targets.Weights = slices.Repeat([]float64{1}, f.N)
	}
	return &Path{features: f, targets: targets}
}

// At returns the fit with the penalty μ.
func (p *Path) At(s *backend.Scope, mu float64) (Fit, error) {
	t := s.Temp()
	it, _, err := p.minimum(t, mu, Exact)
	t.Release()
	if err != nil {
		return Fit{}, err
	}
	ofClasses := p.targets.Loss == Logistic{} || p.targets.Loss == Multinomial{}
	if ofClasses && mu > 0 && it.losesPenalty() {
		return Fit{}, ErrTinyPenalty
	}
	_, isDual := it.space.(*dual)
	mayLackPenalty := !isDual || p.features.Free != nil
	return Fit{ofClasses && mayLackPenalty && it.separated(s), it.space, mu, Exact, it.coefficients}, nil
}

// minimum returns the iterate there. The Hessian is one from near it, which s holds, or nil if the fit was known.
func (p *Path) minimum(s *backend.Scope, mu float64, accuracy Accuracy) (*iterate, hessian, error) {
	whole, err := p.features.spaceFor(mu, p.targets.width())
	if err != nil {
		return nil, nil, err
	}
	in := whole
	if p.rows != nil {
		in = whole.part(s, p.rows, p.rows)
	}
	it := p.newIterate(s, in, mu, p.predict(whole, mu, in.size()))
	at, known := slices.BinarySearchFunc(p.fits, mu, func(f Fit, mu float64) int { return cmp.Compare(f.mu, mu) })
	if known && p.fits[at].accuracy <= accuracy {
		return it, nil, s.Err()
	}
	h, err := it.minimize(s, accuracy)
	if errors.Is(err, ErrNotOptimal) && len(p.fits) > 0 { // the prediction can be wild where a fold lacks a class
		it = p.newIterate(s, in, mu, make([]float64, len(it.coefficients)))
		h, err = it.minimize(s, accuracy)
	}
	if err != nil {
		return nil, nil, err
	}
	if !known {
		p.fits = slices.Insert(p.fits, at, Fit{})
	}
	p.fits[at] = Fit{space: whole, mu: mu, accuracy: accuracy, coefficients: it.coefficients}
	return it, h, nil
}

// predict returns so many rows of coefficients to start from. They lie on the polynomial in log μ through the nearest
// fits whose penalties are no smaller. Its terms are those of Newton's form, for as long as they shrink.
func (p *Path) predict(in space, mu float64, size int) []float64 {
	const mostFits = 8
	above := lists.Filter(p.fits, func(f Fit) bool { return f.space == in && f.mu >= mu })
	above = above[:min(len(above), mostFits)]
	coefficients := make([]float64, size*p.targets.width())
	differences := lists.Map(above, func(f Fit) []float64 { return slices.Clone(f.coefficients) })
	factor, previous := 1.0, math.Inf(1)
	for order, fit := range above {
		size := math.Abs(factor) * floats.Norm(differences[order], 2)
		if !(size < previous) {
			break
		}
		floats.AddScaled(coefficients, factor, differences[order])
		factor, previous = factor*math.Log(mu/fit.mu), size
		for k := order + 1; k < len(above); k++ {
			floats.Sub(differences[k], differences[order])
			floats.Scale(1/math.Log(above[k].mu/fit.mu), differences[k])
		}
	}
	return coefficients
}

// A Score is one of those that a fit gives a sample.
type Score struct {
	Fit   Fit
	Index int
}

// Weights returns a row of weights of X for each score, and a column of those of the free
// columns, which is nil if there are none. They take one pass over X for each space in use.
func (f *Features) Weights(s *backend.Scope, scores []Score) (weights gram.Source, free *mat.Dense) {
	count := 0
	if f.Free != nil {
		_, count = f.Free.Dims()
		free = mat.NewDense(count, len(scores), nil)
	}
	var spaces []space
	coefficients := map[space]*mat.Dense{} // with zeros for the scores of the other space
	for j, score := range scores {
		in := score.Fit.space
		if coefficients[in] == nil {
			spaces, coefficients[in] = append(spaces, in), mat.NewDense(max(in.size(), 1), len(scores), nil)
		}
		for i := range in.size() {
			value := score.Fit.coefficients[i*len(score.Fit.coefficients)/in.size()+score.Index]
			if coefficients[in].Set(i, j, value); i < count {
				free.Set(i, j, value)
			}
		}
	}
	for _, in := range spaces {
		part := f.weightsIn(s, in, s.FromGonum(coefficients[in]).RowRange(count, in.size()))
		if weights != nil {
			part = gram.Add(weights, part)
		}
		weights = part
	}
	return weights, free
}

func (f *Features) weightsIn(s *backend.Scope, in space, coefficients backend.Matrix) gram.Source {
	if p, isPrimal := in.(*primal); isPrimal {
		return p.spectrum.Penalized(0).Weights(s, s.Mul(p.spectrum.U, coefficients))
	}
	return f.Combine(s.Clone(coefficients))
}
