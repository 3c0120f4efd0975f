// Package margin holds the two-class rules that work from the Gram matrix
// K = X·Xᵀ. Labels are ±1, and weights are Xᵀ times a vector of coefficients.
package margin

import (
	"math"
	"slices"

	"github.com/ridgeless/ridgeless/backend"
)

// Cluster returns labels found without seeing any: the signs of the top
// eigenvector of K with its diagonal zeroed, refined by η ← sign(K·η). The
// iteration often cycles, so it stops after ⌈3 ln n⌉ rounds. The first label of
// the starting point is +1.
func Cluster(s *backend.Scope, k backend.Matrix) ([]float64, error) {
	t, n := s.Temp(), k.Rows
	defer t.Release()
	hollow := t.Clone(k)
	t.Fill(hollow.Diagonal(), 0)
	vectors := t.Clone(hollow)
	if err := t.Eigh(vectors, t.New(n, 1)); err != nil {
		return nil, err
	}
	top := vectors.Col(n - 1)
	current := t.Signs(t.Hadamard(top, t.Signs(top.Row(0)))) // an eigenvector's sign is the solver's whim
	labels := t.Values(current)
	for range int(math.Ceil(3 * math.Log(float64(n)))) {
		current = t.Signs(t.Mul(hollow, current))
		previous := labels
		labels = t.Values(current)
		if slices.Equal(labels, previous) {
			break
		}
	}
	return labels, t.Err()
}

// Proliferates reports whether η_i·(K⁻¹·η)_i > 0 for every i. Exactly then every
// sample is a support vector, and the SVM is the minimum-norm interpolator.
func Proliferates(s *backend.Scope, k backend.Matrix, labels []float64) bool {
	t := s.Temp()
	defer t.Release()
	p := newDual(t, k, labels, false)
	guess, ok := p.solveOn(t, p.everyone(), 0)
	return ok && slices.Min(guess.alpha) > 0
}
