package l1

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/internal/fit/glm"
)

// A coefficient is the weight of one column in one score.
type coefficient struct {
	column, score int
	value         float64
	// sign is the one that the value must keep, times the column's deviation in the fold. So the
	// penalty is on sign·value. It is 0 in a free column.
	sign float64
}

// A state is where a fit stands.
type state struct {
	support []coefficient // those that may differ from 0
	heldOut []float64     // the scores of the rows that its fold scores; only in a snapshot
	loss    float64       // the weighted mean

	slopeSize float64 // the root mean square of the loss's derivatives
	rounding  float64 // the error of a gradient, in a column of size 1
}

// A fit is one target on the samples of one fold. It takes Newton steps on its support,
// within the present signs. A coefficient leaves the support when it reaches 0, and enters when
// its gradient outweighs the penalty. That is an active-set method, which unlike coordinate
// descent is not slowed by correlated columns.
type fit struct {
	*Solver
	state
	y          []float64 // row by row, as all its lists of samples are
	k          int       // the scores of a sample
	scored     []int
	shares     []float64 // the samples' weights, which sum to 1
	overShares []float64 // their reciprocals, for each score; 0 for a row that is left out
	deviations []float64 // of the columns of X; may be nil
	targetSize float64   // its root mean square

	at                 stage
	scores             []float64
	slopes, curvatures []float64 // of the weighted losses
	gradient           []float64 // of the loss, on the working set
	evaluated          bool      // these lists are up to date
	hessian            hessian

	// These are from before the last step of this stage.
	last                      []coefficient
	lastObjective, lastBreach float64
}

// newFit returns the fit of a target without the rows of a fold.
func (v *Solver) newFit(y *mat.Dense, fold glm.Fold, deviations []float64) *fit {
	f := &fit{Solver: v, y: y.RawMatrix().Data, k: y.RawMatrix().Cols, scored: fold.Scored, deviations: deviations}
	f.scores, f.slopes, f.curvatures = make([]float64, len(f.y)), make([]float64, len(f.y)), make([]float64, len(f.y))
	f.targetSize = floats.Norm(f.y, 2) / math.Sqrt(float64(len(f.y)))
	f.shares = slices.Repeat([]float64{1}, v.n)
	copy(f.shares, v.Weights)
	for _, row := range fold.Out {
		f.shares[row] = 0
	}
	floats.Scale(1/floats.Sum(f.shares), f.shares)
	f.overShares = make([]float64, len(f.y))
	for at := range f.overShares {
		if share := f.shares[at/f.k]; share > 0 {
			f.overShares[at] = 1 / share
		}
	}
	for score := range f.k {
		for column := range v.free.Cols {
			f.support = append(f.support, coefficient{column: column, score: score})
		}
	}
	return f
}

func (f *fit) snapshot() state {
	copied := f.state
	copied.support = slices.Clone(f.support)
	copied.heldOut = make([]float64, 0, len(f.scored)*f.k)
	for _, row := range f.scored {
		copied.heldOut = append(copied.heldOut, f.scores[row*f.k:][:f.k]...)
	}
	return copied
}

func (f *fit) begin(at stage) {
	f.at, f.lastObjective, f.lastBreach = at, math.Inf(1), math.Inf(1)
}

// differentiate finds the loss and its derivatives at the scores.
func (f *fit) differentiate() {
	f.loss = f.Loss.Sum(f.y, f.scores, f.shares)
	f.Loss.Derivatives(f.y, f.scores, f.shares, f.slopes, f.curvatures)
	squares := 0.0
	for at, slope := range f.slopes {
		squares += slope * slope * f.overShares[at]
	}
	f.slopeSize = math.Sqrt(squares)

	terms := 0.0 // of a score
	for _, c := range f.support {
		terms += math.Abs(c.value) * f.sizes[c.column]
	}
	f.rounding = 0x1p-48 * (f.targetSize + f.slopeSize + f.meanCurvature()*terms)
}

func (f *fit) meanCurvature() float64 { return floats.Sum(f.curvatures) / float64(f.k) }

// penalty returns ρ·‖w‖₁ + (1 − ρ)·‖w‖²/2.
func (v *Solver) penalty(support []coefficient) (sum float64) {
	for _, c := range support {
		size := c.sign * c.value
		sum += size * (v.Ratio + (1-v.Ratio)*size/2)
	}
	return sum
}

// lossGradient returns the derivative of the loss in a coefficient.
func (f *fit) lossGradient(p *path, c coefficient) float64 {
	return f.gradient[c.score*len(p.columns)+p.places[c.column]]
}

// slope returns the derivative of the objective in a coefficient, within its sign.
func (f *fit) slope(p *path, c coefficient) float64 {
	return f.lossGradient(p, c) + f.at.lambda*c.sign*(f.Ratio+(1-f.Ratio)*c.sign*c.value)
}

// breach returns a coefficient's distance from optimality, as a multiple of what is allowed.
func (f *fit) breach(p *path, c coefficient) float64 {
	size := f.sizes[c.column]
	scale := size * f.slopeSize
	if c.sign != 0 {
		scale = min(scale, f.at.lambda*f.Ratio*math.Abs(c.sign))
	}
	return math.Abs(f.slope(p, c)) / (f.at.tolerance*scale + size*f.rounding + math.SmallestNonzeroFloat64)
}

// review reports whether the fit is optimal on the working set. If not, it readies the next step.
func (f *fit) review(p *path) (optimal bool) {
	const goodProgress = 0.2
	objective := f.loss + f.at.lambda*f.penalty(f.support)
	if !(objective <= f.lastObjective*(1+1e-13)+f.rounding*(f.slopeSize+f.rounding)) {
		f.support, f.evaluated = slices.Clone(f.last), false
		f.hessian.distrust()
		f.begin(f.at)
		return false
	}

	breach := 0.0
	for _, c := range f.support {
		breach = max(breach, f.breach(p, c))
	}
	if breach > max(1, goodProgress*f.lastBreach) {
		f.hessian.discard()
	}
	entering := f.entering(p)
	if breach <= 1 && len(entering) == 0 {
		return true
	}
	for _, c := range entering {
		breach = max(breach, f.breach(p, c))
	}
	f.last, f.lastObjective, f.lastBreach = append(f.last[:0], f.support...), objective, breach
	f.support = append(f.support, entering...)
	return false
}

// entering returns the coefficients outside the support that most break the optimality conditions.
// Those that break them no more than the support does must wait, since a step there may mend that.
func (f *fit) entering(p *path) (entering []coefficient) {
	const leastAtOnce = 8
	if f.at.closed {
		return nil
	}
	taken, inside := resize(&p.taken, len(f.gradient)), 0.0
	clear(taken)
	for _, c := range f.support {
		taken[c.score*len(p.columns)+p.places[c.column]] = true
		if c.sign != 0 && f.breach(p, c) > 1 {
			inside = max(inside, math.Abs(f.slope(p, c)/c.sign))
		}
	}
	threshold := f.at.lambda*f.Ratio + 2*inside
	for place := f.free.Cols; place < len(p.columns); place++ {
		column, deviation := p.columns[place], 1.0
		if f.deviations != nil {
			deviation = f.deviations[column-f.free.Cols]
		}
		for score := range f.k {
			k := score*len(p.columns) + place
			if math.Abs(f.gradient[k]) <= threshold*deviation || taken[k] || deviation == 0 {
				continue
			}
			if c := (coefficient{column: column, score: score, sign: math.Copysign(deviation, -f.gradient[k])}); f.breach(p, c) > 1 {
				entering = append(entering, c)
			}
		}
	}

	strength := func(c coefficient) float32 { return float32(math.Abs(f.lossGradient(p, c)/c.sign) / threshold) } // so that rounding breaks no tie
	slices.SortStableFunc(entering, func(a, b coefficient) int { return cmp.Compare(strength(b), strength(a)) })
	if f.Ratio == 1 { // a copy of a column adds nothing, and shows in an equal gradient
		entering = slices.CompactFunc(entering, func(a, b coefficient) bool { return strength(a) == strength(b) })
	}
	return entering[:min(len(entering), leastAtOnce+len(f.support)/2)]
}

// step moves to the minimum of the quadratic model within the present signs. A coefficient
// that reaches 0 on the way leaves the support, and the others go on.
func (f *fit) step(p *path) {
	pull, move := make([]float64, len(f.support)), make([]float64, len(f.support))
	for k, c := range f.support {
		pull[k] = -f.slope(p, c)
	}
	for {
		move = append(move[:0], pull...)
		f.hessian.factor.solve(move)
		reach := func(k int) float64 { // the share of the move at which coefficient k is 0
			if c := f.support[k]; c.sign*move[k] < 0 {
				return max(-c.value/move[k], 0)
			}
			return math.Inf(1)
		}
		share := 1.0
		for k := range move {
			share = min(share, reach(k))
		}
		floats.Scale(1-share, pull)
		for k := len(move) - 1; k >= 0; k-- {
			if reach(k) > share || math.IsNaN(share) {
				f.support[k].value += share * move[k]
				continue
			}
			f.support, pull = slices.Delete(f.support, k, k+1), slices.Delete(pull, k, k+1)
			f.hessian.factor.remove(k)
		}
		if !(share < 1) {
			f.evaluated = false
			return
		}
	}
}
