package gram

import (
	"math"
	"slices"

	"github.com/ridgeless/ridgeless/backend"
)

// Weights sets dst to the weights of the columns from first on. None is negative.
type Weights func(dst []float64, first int)

func (w Weights) of(j0, j1 int) []float64 {
	values := make([]float64, j1-j0)
	w(values, j0)
	return values
}

// evaluate returns the weights on columns [j0, j1): all those of the first, then those of the second, and so on.
func evaluate(weights []Weights, j0, j1 int) []float64 {
	width := j1 - j0
	values := make([]float64, len(weights)*width)
	for k, w := range weights {
		w(values[k*width:(k+1)*width], j0)
	}
	return values
}

// Weigh returns src with each column multiplied by a factor that the host computes.
func Weigh(src Source, factors Weights) Source {
	_, d := src.Dims()
	row := New(1, d, func(s *backend.Scope, j0, j1 int) backend.Matrix { return s.FromValues(1, j1-j0, factors.of(j0, j1)) })
	weighed := ScaleColumns(src, row).(*source)
	if draw := drawOf(src); draw != nil && draw.factors == nil {
		weighed.draw = &scaledDraw{draw.white, factors}
	}
	if f := factorsOf(src); f != nil {
		weighed.factors = f.weighed(factors)
	}
	return weighed
}

// A scaledDraw says that a source is white·diag(factors), for a white that costs
// little to draw again. Without factors it is white itself.
type scaledDraw struct {
	white   Source
	factors Weights
}

func drawOf(src Source) *scaledDraw {
	if derived, ok := src.(*source); ok {
		return derived.draw
	}
	return nil
}

// addWeighted adds a panel, columns [j0, j1) of a source, to the Gram matrix of each of
// the weights. draw is the source's, or nil.
func addWeighted(s *backend.Scope, draw *scaledDraw, columns func() backend.Matrix, j0, j1 int, weights []Weights, grams []backend.Matrix) {
	values := evaluate(weights, j0, j1)
	if !s.Device().GPU {
		addGrams(s, columns(), values, grams)
		return
	}

	// The CPU weighs a panel while it packs it. A GPU makes a pass over memory for each
	// scaling, so a draw's own factors join the weights, and weights of 1 are left out.
	if draw != nil && draw.factors != nil {
		columns = func() backend.Matrix { return draw.white.Columns(s, j0, j1) }
		for j, factor := range draw.factors.of(j0, j1) {
			for at := j; at < len(values); at += j1 - j0 {
				values[at] = factor * values[at] * factor
			}
		}
	}
	panel := columns()
	var uneven []float64
	var unevenGrams []backend.Matrix
	for k, gram := range grams {
		if own := values[k*panel.Cols:][:panel.Cols]; slices.ContainsFunc(own, differsFromOne) {
			uneven, unevenGrams = append(uneven, own...), append(unevenGrams, gram)
		} else {
			s.Syrk(1, panel, panel, 1, gram)
		}
	}
	addGrams(s, panel, uneven, unevenGrams)
}

// differsFromOne allows for the rounding of √σ·σ⁻¹·√σ.
func differsFromOne(weight float64) bool { return !(math.Abs(weight-1) <= 0x1p-50) }

func addGrams(s *backend.Scope, panel backend.Matrix, weights []float64, grams []backend.Matrix) {
	s.AddGrams(panel, s.FromValues(panel.Cols, len(grams), weights), grams)
}
