package bands

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// bound limits a strength. Beyond it a band is as good as absent, or free.
const bound = 18

// An objective returns its value at a point, and sets gradient unless that is nil.
type objective func(point, gradient []float64) float64

// minimize returns a minimum of f within the bounds. The loss levels off where a band
// is almost absent or almost free, and a descent may stop there although a moderate
// strength is better. So it walks inwards from such a point, and descends again.
func minimize(f objective, start []float64) []float64 {
	const mostRounds, moderate, stride, worthwhile = 3, 3, 2, 1e-3
	point := start
	for range mostRounds {
		var value float64
		point, value = descend(f, point)
		before := value
		for b := range point {
			for math.Abs(point[b]) > moderate {
				inwards := slices.Clone(point)
				inwards[b] -= math.Copysign(stride, point[b])
				there := f(inwards, nil)
				if !(there < value) {
					break
				}
				point, value = inwards, there
			}
		}
		if !(value < before-worthwhile) {
			break
		}
	}
	return point
}

// descend is BFGS within the bounds. Its steps are short, since a long one could land where the loss is level.
func descend(f objective, start []float64) (point []float64, value float64) {
	const mostSteps, mostHalvings, longestStep, flat = 60, 6, 3, 3e-4
	count := len(start)
	point, gradient := slices.Clone(start), make([]float64, count)
	value = f(point, gradient)
	var inverse *mat.SymDense // of the Hessian; nil until a step has shown its scale
	for range mostSteps {
		slope := withinBounds(point, gradient)
		steepest := floats.Norm(slope, math.Inf(1))
		if !(steepest > flat) {
			break
		}
		step := floats.ScaleTo(make([]float64, count), -1/steepest, slope)
		if inverse != nil {
			mat.NewVecDense(count, step).MulVec(inverse, mat.NewVecDense(count, slope))
			floats.Scale(-min(1, longestStep/floats.Norm(step, math.Inf(1))), step)
		}
		next, nextGradient, nextValue := make([]float64, count), make([]float64, count), math.Inf(1)
		for halvings := 0; halvings < mostHalvings && !(nextValue < value); halvings++ {
			for b := range next {
				next[b] = min(max(point[b]+math.Ldexp(step[b], -halvings), -bound), bound)
			}
			nextValue = f(next, nextGradient)
		}
		switch {
		case nextValue < value:
			inverse = updated(inverse, difference(next, point), difference(nextGradient, gradient))
			point, gradient, value = next, nextGradient, nextValue
		case inverse == nil:
			return point, value
		default:
			inverse = nil // try straight downhill
		}
	}
	return point, value
}

// withinBounds returns the gradient without the parts that push a variable out of bounds.
func withinBounds(point, gradient []float64) []float64 {
	slope := slices.Clone(gradient)
	for b, at := range point {
		if math.Abs(at) == bound && at*slope[b] < 0 {
			slope[b] = 0
		}
	}
	return slope
}

func difference(a, b []float64) *mat.VecDense {
	return mat.NewVecDense(len(a), floats.SubTo(make([]float64, len(a)), a, b))
}

// updated returns the inverse Hessian after a step that changed the gradient. It is nil
// where the loss curved the wrong way.
func updated(inverse *mat.SymDense, step, change *mat.VecDense) *mat.SymDense {
	curvature := mat.Dot(step, change)
	if !(curvature > 0) {
		return nil
	}
	if inverse == nil {
		inverse = mat.NewSymDense(step.Len(), nil)
		for b := range step.Len() {
			inverse.SetSym(b, b, curvature/mat.Dot(change, change))
		}
	}
	var image mat.VecDense
	image.MulVec(inverse, change)
	inverse.RankTwo(inverse, -1/curvature, step, &image)
	inverse.SymRankOne(inverse, (curvature+mat.Dot(change, &image))/(curvature*curvature), step)
	return inverse
}
