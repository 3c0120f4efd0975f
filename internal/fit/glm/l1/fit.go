package l1

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// A coefficient is the weight of one column in one score.
type coefficient struct {
	column, score int
	value         float64
	// sign is the one that the value must keep, times the column's deviation in the fold. So the
	// penalty is on sign·value. It is 0 in a free column.
	sign float64
}

// A state is where a fit stands. Its lists of samples have all of one score, and then the next.
type state struct {
	support []coefficient // those that may differ from 0
	scores  []float64
	loss    float64 // the weighted mean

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
	y          Target
	shares     []float64 // the samples' weights, which sum to 1
	deviations []float64 // of the columns of X; may be nil
	targetSize float64   // its root mean square

	at                 stage
	slopes, curvatures []float64 // of the loss; the slopes are weighted
	gradient           []float64 // of the loss, on the working set; nil when out of date
	hessian            hessian

	// These are from before the last step of this stage.
	last                      []coefficient
	lastObjective, lastBreach float64
}

// newFit returns the fit of a target without some rows.
func (v *Solver) newFit(y Target, out []int, deviations []float64) *fit {
	f := &fit{Solver: v, y: y, deviations: deviations, shares: slices.Repeat([]float64{1}, v.n), curvatures: make([]float64, v.n*len(y))}
	f.targetSize = floats.Norm(y[0], 2) / math.Sqrt(float64(v.n))
	copy(f.shares, v.Weights)
	for _, row := range out {
		f.shares[row] = 0
	}
	floats.Scale(1/floats.Sum(f.shares), f.shares)
	for score := range y {
		for column := range v.free.Cols {
			f.support = append(f.support, coefficient{column: column, score: score})
		}
	}
	return f
}

func (f *fit) snapshot() state {
	copied := f.state
	copied.support = slices.Clone(f.support)
	return copied
}

func (f *fit) begin(at stage) {
	f.at, f.lastObjective, f.lastBreach = at, math.Inf(1), math.Inf(1)
}

// setScores takes the scores of the present weights, and sets the slopes.
func (f *fit) setScores(scores, slopes []float64) {
	f.scores, f.slopes, f.loss = scores, slopes, 0
	count := len(f.y)
	room := make([]float64, 4*count)
	y, z, slope, curvature := room[:count], room[count:2*count], room[2*count:3*count], room[3*count:]
	var slopeSquares, meanCurvature float64
	for i, share := range f.shares {
		if share == 0 {
			continue
		}
		for k := range y {
			y[k], z[k] = f.y[k][i], scores[k*f.n+i]
		}
		f.loss += share * f.Loss.Value(y, z)
		f.Loss.Derivatives(y, z, slope, curvature)
		for k := range y {
			slopes[k*f.n+i], f.curvatures[k*f.n+i] = share*slope[k], curvature[k]
			slopeSquares += share * slope[k] * slope[k]
			meanCurvature += share * curvature[k] / float64(count)
		}
	}
	f.slopeSize = math.Sqrt(slopeSquares)

	terms := 0.0 // of a score
	for _, c := range f.support {
		terms += math.Abs(c.value) * f.sizes[c.column]
	}
	f.rounding = 0x1p-48 * (f.targetSize + f.slopeSize + meanCurvature*terms)
}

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
		f.support, f.gradient = slices.Clone(f.last), nil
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
	taken, inside := make([]bool, len(f.gradient)), 0.0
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
		for score := range f.y {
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
			f.gradient = nil
			return
		}
	}
}
