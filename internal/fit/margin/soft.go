package margin

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/option"
)

// ErrCostLost reports a soft margin that float64 cannot resolve.
var ErrCostLost = badinput.Errorf("the soft margin is lost in rounding, since the cost is too high for the data's scale: lower it, or standardize with %v", option.Standardize)

// SoftSVM minimises ½·‖w‖² + Σ C_i·max(0, 1 − η_i·(⟨w, x_i⟩ + b)). A free bias needs
// both labels. It solves the dual by Mehrotra's interior-point method, which takes a few
// dozen factorisations whatever the cost and the rank.
func SoftSVM(s *backend.Scope, k Products, labels, costs []float64) (Margin, error) {
	const mostSteps, exact, enough, patience = 150, 1e-12, 1e-6, 4
	p := softDual{Products: k, s: s, labels: labels}
	point := p.start(costs)
	best, least, stalled := point, math.Inf(1), 0
	for range mostSteps {
		excess := p.excess(point)
		stalled++
		if flaw := p.flaw(point, excess); flaw < least {
			best, least, stalled = point, flaw, 0
		}
		if least < exact || least < enough && stalled > patience || s.Err() != nil {
			break
		}
		next, moved := p.step(point, excess)
		if !moved {
			break
		}
		point = next
	}
	if !(least < enough) {
		return Margin{}, cmp.Or(s.Err(), ErrCostLost)
	}
	return Margin{Coefficients: p.signed(best.alpha), Bias: p.biasAt(best)}, s.Err()
}

// softDual is the problem min ½·αᵀ·Q·α − Σα over 0 ≤ α ≤ C, with Q = η·ηᵀ ∘ K. A free
// bias adds the constraint ηᵀ·α = 0.
type softDual struct {
	Products
	s      *backend.Scope
	labels []float64
}

// An interior point has four positive numbers for each sample. At the solution,
// alpha·surplus and room·shortfall are 0. The same type holds a step.
type interior struct {
	alpha, room        []float64 // α and C − α
	surplus, shortfall []float64 // by which its margin exceeds 1, or falls short of it
	bias               float64
}

func (p softDual) signed(values []float64) []float64 {
	return floats.MulTo(make([]float64, len(values)), values, p.labels)
}

func (p softDual) start(costs []float64) interior {
	n := len(costs)
	half := floats.ScaleTo(make([]float64, n), 0.5, costs)
	ample := slices.Repeat([]float64{1 + floats.Norm(p.times(p.s, p.signed(half)), math.Inf(1))}, n)
	return interior{alpha: half, room: half, surplus: ample, shortfall: ample}
}

// excess returns each margin, less 1 + surplus − shortfall.
func (p softDual) excess(at interior) []float64 {
	excess := p.times(p.s, p.signed(at.alpha))
	for i, score := range excess {
		excess[i] = p.labels[i]*(score+at.bias) - 1 - at.surplus[i] + at.shortfall[i]
	}
	return excess
}

func (at interior) gap() float64 {
	return floats.Dot(at.alpha, at.surplus) + floats.Dot(at.room, at.shortfall)
}

// imbalance returns ηᵀ·α, where that must be 0.
func (p softDual) imbalance(at interior) float64 {
	if !p.bias {
		return 0
	}
	return floats.Dot(at.alpha, p.labels)
}

// flaw returns by how much a point misses the conditions of the solution.
func (p softDual) flaw(at interior, excess []float64) float64 {
	total := floats.Sum(at.alpha)
	return max(at.gap()/total, math.Abs(p.imbalance(at))/total, floats.Norm(excess, math.Inf(1)))
}

// step predicts how far the gap can close, and then aims at a gap to match.
func (p softDual) step(at interior, excess []float64) (next interior, moved bool) {
	const towardsBoundary = 0.99
	t, n := p.s.Temp(), len(excess)
	defer t.Release()
	stiffness := make([]float64, n)
	for i := range stiffness {
		stiffness[i] = at.surplus[i]/at.alpha[i] + at.shortfall[i]/at.room[i]
	}
	solve := p.solver(t, stiffness)
	if solve == nil {
		return at, false
	}
	zeros := make([]float64, n)
	predicted := p.newton(at, excess, solve, 0, interior{alpha: zeros, room: zeros, surplus: zeros, shortfall: zeros})
	closing := at.plus(min(1, at.reach(predicted)), predicted).gap() / at.gap()
	corrected := p.newton(at, excess, solve, math.Pow(closing, 3)*at.gap()/float64(2*n), predicted)
	return at.plus(min(1, towardsBoundary*at.reach(corrected)), corrected), true
}

// newton returns the step to where each product is at the goal, allowing for the
// second-order terms of a predicted step.
func (p softDual) newton(at interior, excess []float64, solve func([]float64) []float64, goal float64, predicted interior) interior {
	n := len(excess)
	step, side := interior{surplus: make([]float64, n), shortfall: make([]float64, n)}, make([]float64, n)
	for i := range side {
		step.surplus[i] = (goal-predicted.alpha[i]*predicted.surplus[i])/at.alpha[i] - at.surplus[i]
		step.shortfall[i] = (goal-predicted.room[i]*predicted.shortfall[i])/at.room[i] - at.shortfall[i]
		side[i] = step.surplus[i] - step.shortfall[i] - excess[i]
	}
	change := solve(p.signed(side))
	if p.bias {
		ofOnes := solve(slices.Repeat([]float64{1}, n))
		step.bias = (floats.Sum(change) + p.imbalance(at)) / floats.Sum(ofOnes)
		floats.AddScaled(change, -step.bias, ofOnes)
	}
	step.alpha = p.signed(change)
	step.room = floats.ScaleTo(make([]float64, n), -1, step.alpha)
	for i := range side {
		step.surplus[i] -= at.surplus[i] * step.alpha[i] / at.alpha[i]
		step.shortfall[i] -= at.shortfall[i] * step.room[i] / at.room[i]
	}
	return step
}

func (at interior) parts() [4][]float64 {
	return [4][]float64{at.alpha, at.room, at.surplus, at.shortfall}
}

// reach returns the multiple of a step at which the first number falls to 0.
func (at interior) reach(step interior) float64 {
	reach, changes := math.Inf(1), step.parts()
	for k, values := range at.parts() {
		for i, change := range changes[k] {
			if change < 0 {
				reach = min(reach, -values[i]/change)
			}
		}
	}
	return reach
}

func (at interior) plus(length float64, step interior) interior {
	move := func(from, by []float64) []float64 {
		return floats.AddScaledTo(make([]float64, len(from)), from, length, by)
	}
	return interior{
		alpha: move(at.alpha, step.alpha), room: move(at.room, step.room),
		surplus: move(at.surplus, step.surplus), shortfall: move(at.shortfall, step.shortfall),
		bias: at.bias + length*step.bias,
	}
}

// biasAt returns the bias. Where no sample lies on the margin a range of them is
// optimal, and it takes the middle, as LIBSVM does.
func (p softDual) biasAt(at interior) float64 {
	if !p.bias {
		return 0
	}
	largest, down, up := slices.Max(at.alpha), math.Inf(1), math.Inf(1)
	for i, label := range p.labels {
		atBound := min(at.alpha[i]/at.surplus[i], at.room[i]/at.shortfall[i]) < largest
		switch beyond := label * (at.surplus[i] - at.shortfall[i]); {
		case !atBound:
			return at.bias
		case beyond > 0:
			down = min(down, beyond)
		default:
			up = min(up, -beyond)
		}
	}
	return at.bias + (up-down)/2
}
