package margin

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// A SoftPath gives the soft margins without a bias at one cost after another. Each starts from the
// sides on which the one before it left the samples, and so is quickest where the costs rise slowly.
type SoftPath struct {
	products Products
	labels   []float64
	dual     *dual // nil where the products are held as a factor
	sides    []side
}

// A side is where a sample lies.
type side int

const (
	inside   side = iota // the margin, so that its α is the cost
	onMargin             // with any α up to the cost
	outside              // with α = 0
)

// NewSoftPath returns the path of some labels, which keeps its matrices in s.
func NewSoftPath(s *backend.Scope, k Products, labels []float64) *SoftPath {
	p := &SoftPath{products: k, labels: labels, sides: make([]side, len(labels))}
	if k.factor.Empty() {
		p.dual = newDual(s, k.whole, labels, false)
	}
	return p
}

// At returns what [SoftSVM] does, for one cost of all samples.
func (p *SoftPath) At(s *backend.Scope, cost float64) (Margin, error) {
	const unclear = 1e-7 // how far from the margin the interior-point method may leave a sample that is on it
	if found, ok := p.pivot(s, cost); ok {
		return found, s.Err()
	}
	found, err := SoftSVM(s, p.products, p.labels, slices.Repeat([]float64{cost}, len(p.labels)))
	if err != nil {
		return found, err
	}
	for i, score := range p.products.times(s, found.Coefficients) {
		switch slack := p.labels[i]*score - 1; {
		case slack < -unclear:
			p.sides[i] = inside
		case slack > unclear:
			p.sides[i] = outside
		default:
			p.sides[i] = onMargin
		}
	}
	return found, nil
}

// pivot moves all the samples that prove their sides wrong, until none does. Like [dual.pivot], it may give up.
func (p *SoftPath) pivot(s *backend.Scope, cost float64) (Margin, bool) {
	const patience = 4 // rounds without a new least number of wrong samples
	for fewest, stalled := math.MaxInt, 0; p.dual != nil && stalled < patience; stalled++ {
		guess, ok := p.solveOnSides(s, cost)
		if !ok {
			break
		}
		wrong := p.move(guess, cost*p.dual.scale)
		if wrong == 0 {
			return p.dual.margin(guess), true
		}
		if wrong < fewest {
			fewest, stalled = wrong, -1
		}
	}
	return Margin{}, false
}

// solveOnSides returns the solution that the sides would give, if they were right.
func (p *SoftPath) solveOnSides(s *backend.Scope, cost float64) (guess solution, ok bool) {
	n := len(p.labels)
	ofInside := make([]float64, n)
	for _, i := range p.on(inside) {
		ofInside[i] = cost * p.labels[i]
	}
	for i, score := range p.products.times(s, ofInside) {
		p.dual.goals[i] = 1 - p.labels[i]*score
	}
	guess, ok = solution{alpha: make([]float64, n), slack: floats.ScaleTo(make([]float64, n), -1, p.dual.goals)}, true
	if support := p.on(onMargin); support != nil {
		guess, ok = p.dual.solveOn(s, support, 0)
	}
	if ok {
		floats.Mul(ofInside, p.labels)
		floats.AddScaled(guess.alpha, p.dual.scale, ofInside)
	}
	return guess, ok
}

func (p *SoftPath) on(wanted side) []int {
	return lists.Where(lists.Map(p.sides, func(own side) bool { return own == wanted }))
}

// move changes the sides that a guess contradicts, given the largest α, and counts them.
func (p *SoftPath) move(guess solution, largest float64) (moved int) {
	for i, was := range p.sides {
		switch {
		case was == onMargin && guess.alpha[i] < 0:
			p.sides[i] = outside
		case was == onMargin && guess.alpha[i] > largest:
			p.sides[i] = inside
		case was == inside && guess.slack[i] > tolerance, was == outside && guess.slack[i] < -tolerance:
			p.sides[i] = onMargin
		default:
			continue
		}
		moved++
	}
	return moved
}
