package glm

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/option"
)

// Without an L1 part, n times the objective is Σ vᵢ·ℓ + μ·‖w‖²/2, with μ = n·λ. Newton's method
// minimises it. Its matrices are on the backend, and its vectors on the host, where they lie
// row by row with a column for each score of a sample.

// ErrNotOptimal reports a fit that has not met its optimality conditions.
var ErrNotOptimal = badinput.Errorf("Newton's method did not reach the minimum: give a larger %v, or scale the columns with %v", option.Lambda, option.Standardize)

// ErrTinyPenalty reports classes that can be separated, under a penalty that rounding hides.
var ErrTinyPenalty = badinput.Errorf("the classes can be separated, and %v is too small beside the columns to decide the weights: give a larger one, or scale the columns with %v", option.Lambda, option.Standardize)

// A space is a way to write the weights as coefficients. Those of the free columns come first.
type space interface {
	size() int
	scores(s *backend.Scope, coefficients backend.Matrix) backend.Matrix
	// part returns the space of a fit to some rows alone, in which scores gives those of the rows scored.
	part(s *backend.Scope, fitted, scored []int) space
	// factor returns the Hessian of the objective, which keeps its matrices in s.
	factor(s *backend.Scope, h curvatures, p penalty) hessian
}

// A hessian is factored at one point, and serves the points near it too.
type hessian interface {
	// direction returns Newton's step, its effect on the scores, and its effect on the gradient of the penalty.
	direction(s *backend.Scope, coefficients, slopes backend.Matrix) (step, scores, penalized backend.Matrix)
	// leaveOut calls record for each fold, with how one step from the minimum moves the scores of
	// its rows when they are left out.
	leaveOut(s *backend.Scope, slopes []float64, folds []Fold, record func(fold Fold, moves []float64))
}

// A penalty is μ, and a trace of a penalty on the free columns. The trace moves a minimum by about
// 1e-11 of its size, and makes one where the free columns separate some samples from the other classes.
type penalty struct{ mu, ofFree float64 }

// curvatures are the second derivatives of the samples' weighted losses, as a [Loss] gives them.
type curvatures struct {
	values []float64 // none is 0
	k      int       // the scores of a sample
}

func (h curvatures) of(row int) []float64 { return h.values[row*h.k : (row+1)*h.k] }

// entry returns that of a sample's Hessian, for two of its scores.
func (h curvatures) entry(row, a, b int) float64 {
	own := h.of(row)
	switch {
	case h.k == 1:
		return own[0]
	case a == b:
		return own[a] * (floats.Sum(own[:a]) + floats.Sum(own[a+1:])) / floats.Sum(own)
	}
	return -own[a] * own[b] / floats.Sum(own)
}

// multiply overwrites v with alpha times its product by a sample's Hessian.
func (h curvatures) multiply(row int, alpha float64, v []float64) {
	own, shift := h.of(row), 0.0
	if h.k > 1 {
		shift = floats.Dot(own, v) / floats.Sum(own)
	}
	for c := range v {
		v[c] = alpha * own[c] * (v[c] - shift)
	}
}

// mean returns that of the diagonal entries of the samples' Hessians.
func (h curvatures) mean() (mean float64) {
	for at := range h.values {
		mean += h.entry(at/h.k, at%h.k, at%h.k)
	}
	return mean / float64(len(h.values))
}

// leastTrace is the trace where the losses have next to no curvature.
const leastTrace = 1e-17

// An iterate is a point on the way to the minimum, with the derivatives of the weighted losses there.
type iterate struct {
	Targets
	space   space
	mu      float64
	allRows int // with those that a fold leaves out

	coefficients, scores, slopes, bends []float64
}

func (p *Path) newIterate(s *backend.Scope, in space, mu float64, coefficients []float64) *iterate {
	it := &iterate{Targets: p.targets, space: in, mu: mu, allRows: p.features.N, coefficients: coefficients}
	it.scores = it.scoresIn(s, in)
	it.slopes, it.bends = make([]float64, len(it.scores)), make([]float64, len(it.scores))
	it.differentiate(it.scores)
	return it
}

// scoresIn returns the scores that the coefficients give in a space.
func (it *iterate) scoresIn(s *backend.Scope, in space) []float64 {
	t := s.Temp()
	defer t.Release()
	return t.Values(in.scores(t, it.upload(t, it.coefficients)).T())
}

// upload returns a copy of some rows, which the host may then change.
func (it *iterate) upload(s *backend.Scope, rows []float64) backend.Matrix {
	k := it.width()
	return s.Clone(s.FromValues(k, len(rows)/k, rows).T())
}

// differentiate sets the derivatives to those at some scores.
func (it *iterate) differentiate(scores []float64) {
	it.Loss.Derivatives(it.Y.RawMatrix().Data, scores, it.Weights, it.slopes, it.bends)
}

// curvatures returns the second derivatives, raised to where a slope can be divided by them and
// leave some digits. That changes the steps a little, and not the minimum.
func (it *iterate) curvatures() curvatures {
	const small, least = 1e-11, 1e-30
	h := curvatures{make([]float64, len(it.bends)), it.width()}
	for at, bend := range it.bends {
		slope := math.Abs(it.slopes[at])
		if isLinear := bend == 0 && slope > 0; isLinear {
			bend = small
		}
		h.values[at] = max(bend, small*min(slope, 1), least)
	}
	return h
}

// penalty takes the mean curvature over all rows, since the free columns are orthonormal over those.
func (it *iterate) penalty(h curvatures) penalty {
	const share = 1e-11
	fitted := float64(len(it.Weights)) / float64(it.allRows)
	return penalty{it.mu, max(share*h.mean()*fitted, leastTrace)}
}

// factor returns the Hessian at the iterate.
func (it *iterate) factor(s *backend.Scope) hessian {
	h := it.curvatures()
	return it.space.factor(s, h, it.penalty(h))
}

// A direction is a step of the coefficients, with its effect on the scores.
type direction struct {
	coefficients, scores []float64
	// After a share t of the step, the penalty has the slope penaltySlope + t·penaltyBend.
	penaltySlope, penaltyBend float64
	// decrement is how steeply the objective falls at the start: the squared gradient, in the inverse Hessian.
	decrement float64
}

func (it *iterate) direction(s *backend.Scope, h hessian) direction {
	t := s.Temp()
	defer t.Release()
	step, scores, penalized := h.direction(t, it.upload(t, it.coefficients), it.upload(t, it.slopes))
	d := direction{coefficients: t.Values(step.T()), scores: t.Values(scores.T())}
	ofPenalty := t.Values(penalized.T())
	d.penaltySlope, d.penaltyBend = floats.Dot(ofPenalty, it.coefficients), floats.Dot(ofPenalty, d.coefficients)
	d.decrement = -floats.Dot(it.slopes, d.scores) - d.penaltySlope
	return d
}

// An Accuracy is the decrement at which Newton's method takes its last step, as a share of the objective.
type Accuracy float64

// The accuracies.
const (
	Exact Accuracy = 1e-14 // leaves the weights about eight digits
	Rough Accuracy = 1e-5  // is enough to tell penalties apart
)

// minimize moves to the minimum, and returns the last Hessian, which it keeps in s. A Hessian
// costs far more than a step, and so serves while its steps converge fast.
func (it *iterate) minimize(s *backend.Scope, accuracy Accuracy) (hessian, error) {
	const mostSteps, fast = 1000, 1.0 / 16
	t := s.Temp()
	s.Defer(t.Release)
	var h hessian
	previous := math.Inf(1)
	for range mostSteps {
		fresh := h == nil
		if fresh {
			t.Release()
			h = it.factor(t)
		}
		d := it.direction(s, h)
		if math.IsNaN(d.decrement) {
			break
		}
		trusted := fresh || d.decrement <= fast*previous
		if trusted && math.Abs(d.decrement) <= float64(accuracy)*it.magnitude() {
			it.move(d, 1)
			it.differentiate(it.scores)
			return h, nil
		}
		share := it.search(d)
		it.move(d, share)
		if previous = d.decrement; share < 1 || !trusted {
			h = nil
		}
	}
	return nil, cmp.Or(s.Err(), ErrNotOptimal)
}

// magnitude returns a size of the objective that no outlier inflates, and that an exact fit leaves above rounding.
func (it *iterate) magnitude() (sum float64) {
	const ofExactFit = 1e-6
	for at, score := range it.scores {
		slope := math.Abs(it.slopes[at])
		sum += slope*(slope+math.Abs(score)) + ofExactFit*it.bends[at]*score*score
	}
	return sum
}

func (it *iterate) move(d direction, share float64) {
	floats.AddScaled(it.coefficients, share, d.coefficients)
	floats.AddScaled(it.scores, share, d.scores)
}

// search returns the share of a step to take, and sets the derivatives to those after it. That is all of
// the step if the objective falls, and else about the best share. It goes by slopes, which keep their
// digits near the minimum, where differences of the objective have none.
func (it *iterate) search(d direction) (share float64) {
	const mostHalvings, nearlyFlat = 100, 0.01
	scores := slices.Clone(it.scores)
	slopeAfter := func(share float64) float64 {
		it.differentiate(floats.AddScaledTo(scores, it.scores, share, d.scores))
		return floats.Dot(it.slopes, d.scores) + d.penaltySlope + share*d.penaltyBend
	}
	if slopeAfter(1) <= 0 || slopeAfter(0.5)+slopeAfter(1) < 0 { // by convexity, half that sum bounds the change
		return 1
	}
	low, high := 0.0, 1.0
	for range mostHalvings {
		share = (low + high) / 2
		switch slope := slopeAfter(share); {
		case slope > 0:
			high = share
		case slope < -nearlyFlat*d.decrement:
			low = share
		default:
			return share
		}
	}
	return share
}

// certain is the slope of a sample's loss below which its class is beyond doubt.
const certain = 1e-7

// losesPenalty reports whether every sample's class is beyond doubt, under a μ that is below the trace along some
// direction. The trace then shapes the weights in its place, and one step tells nothing of a held-out sample.
func (it *iterate) losesPenalty() bool {
	in, isPrimal := it.space.(*primal)
	if !isPrimal || in.spectrum.Rank() == 0 {
		return false
	}
	return it.mu < leastTrace*slices.Max(in.spectrum.Values) && floats.Norm(it.slopes, math.Inf(1)) < certain
}

// separated reports whether only the trace of a penalty holds some scores back, so that the objective has no minimum.
func (it *iterate) separated(s *backend.Scope) bool {
	const stiffer, moved = 10, 0.01
	if !slices.ContainsFunc(it.slopes, func(slope float64) bool { return math.Abs(slope) < certain }) {
		return false
	}
	t := s.Temp()
	defer t.Release()
	h := it.curvatures()
	p := it.penalty(h)
	p.ofFree *= stiffer
	return floats.Norm(it.direction(t, it.space.factor(t, h, p)).scores, math.Inf(1)) > moved
}
