package covariance

import (
	"slices"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// A Chain is a product of up to three matrices, such as Φ·Σ·Φ.
type Chain [3]Matrix

// Product returns the chain of its factors, with neighbouring powers of one
// matrix merged: Σ⁻¹·Σ·Σ⁻¹ == Σ⁻¹.
func Product(factors ...Matrix) (c Chain) {
	length := 0
	for _, a := range factors {
		if length > 0 && c[length-1].family == a.family {
			length--
			a = Matrix{a.family, 1}.Power(c[length].power + a.power)
			c[length] = Identity
		}
		if a != Identity {
			c[length] = a
			length++
		}
	}
	return c
}

// Times returns x·c. It lasts until s is released.
func (c Chain) Times(s *backend.Scope, x gram.Source) gram.Source {
	for _, a := range c {
		x = a.Times(s, x)
	}
	return x
}

// Symmetric reports whether c is known to equal its transpose.
func (c Chain) Symmetric() bool { return c.diagonal() != nil || c == Product(c[2], c[1], c[0]) }

// diagonal returns the entries of a diagonal chain, and nil for any other.
func (c Chain) diagonal() gram.Weights {
	if slices.ContainsFunc(c[:], func(a Matrix) bool { return !a.IsDiagonal() }) {
		return nil
	}
	return func(dst []float64, first int) {
		for j := range dst {
			dst[j] = 1
		}
		for _, a := range c {
			if a != Identity {
				a.family.(diagonal).scale(dst, first, a.power)
			}
		}
	}
}

// constantOn reports whether there are runs, and c is a diagonal that is constant on each.
func (c Chain) constantOn(runs []gram.Run) bool {
	constant := func(a Matrix) bool {
		stepped, known := a.family.(interface{ constantOn(gram.Run) bool })
		return a == Identity || (known && lists.All(runs, stepped.constantOn))
	}
	return len(runs) > 0 && lists.All(c[:], constant)
}

// Grams returns x·c·xᵀ for each symmetric chain c. It takes one pass over x for the
// chains that are constant on its runs, and one for the others.
func Grams(s *backend.Scope, x gram.Source, chains ...Chain) []backend.Matrix {
	t := s.Temp()
	defer t.Release()
	grams := make([]backend.Matrix, len(chains))
	inRuns := func(k int) bool { return chains[k].constantOn(gram.RunsOf(x)) }
	for _, places := range lists.GroupBy(lists.Positions(len(chains)), inRuns) {
		weights, partners, order := terms(t, x, lists.Pick(chains, places))
		var sums []backend.Matrix
		if inRuns(places[0]) {
			sums = gram.AccumulateRuns(s, x, weights)
		} else {
			sums = gram.Accumulate(s, x, weights, partners)
		}
		for k, sum := range sums {
			grams[places[order[k]]] = sum
		}
	}
	return grams
}

// MixedGrams returns x·c·xᵀ for each symmetric chain c, from one pass in float32, and the
// estimated norm of its error: see [gram.AccumulateMixed].
func MixedGrams(s *backend.Scope, x gram.Source, chains ...Chain) (grams []backend.Matrix, errorNorms []float64) {
	t := s.Temp()
	defer t.Release()
	weights, partners, order := terms(t, x, chains)
	grams, errorNorms = gram.AccumulateMixed(s, x, weights, partners)
	return inOrder(order, grams), inOrder(order, errorNorms)
}

// terms returns the diagonal chains as weights, x times each of the others, and the
// place among the chains of all these.
func terms(s *backend.Scope, x gram.Source, chains []Chain) (weights []gram.Weights, partners []gram.Source, order []int) {
	var weighted, partnered []int
	for k, c := range chains {
		if entries := c.diagonal(); entries != nil {
			weighted = append(weighted, k)
			weights = append(weights, entries)
		} else {
			partnered = append(partnered, k)
			partners = append(partners, c.Times(s, x))
		}
	}
	return weights, partners, append(weighted, partnered...)
}

// inOrder puts each value at its place.
func inOrder[T any](places []int, values []T) []T {
	ordered := make([]T, len(values))
	for k, value := range values {
		ordered[places[k]] = value
	}
	return ordered
}
