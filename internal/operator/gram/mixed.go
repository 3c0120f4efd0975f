package gram

import (
	"gonum.org/v1/gonum/floats"

	"github.com/ridgeless/ridgeless/backend"
)

// AccumulateMixed returns the matrices of [Accumulate], with their products in float32.
// Within the limits of [backend.Stream.AddGramsMixed], each has about seven digits,
// relative to its norm.
//
// It also estimates the spectral norm of each one's error, from its product with one
// random vector in float64, which shows an underflow or an overflow too. It waits for the stream.
func AccumulateMixed(s *backend.Scope, x Source, weights []Weights, partners []Source) (grams []backend.Matrix, errorNorms []float64) {
	n, _ := x.Dims()
	weighted := len(weights)
	kept := s.Temp()
	defer kept.Release()
	probe, images := kept.New(n, 1), kept.Zeros(n, weighted+len(partners))
	kept.Draw(backend.Gaussian, backend.Key(0).Derive("blur"), 0, 0, probe)
	grams = sumPanels(s, x, images.Cols, func(t *backend.Scope, j0, j1 int, grams []backend.Matrix) {
		panel, width := x.Columns(t, j0, j1), j1-j0
		factors := t.FromValues(width, weighted, evaluate(weights, j0, j1))
		along := t.Hadamard(factors, t.Mul(panel.T(), probe))
		for k := range weighted { // one by one, so that no estimate depends on the other weights
			t.Gemm(1, panel, along.Col(k), 1, images.Col(k))
		}
		t.AddGramsMixed(panel, panel, factors, grams[:weighted])
		for k, partner := range partners {
			u := t.Temp()
			other := partner.Columns(u, j0, j1)
			u.Gemm(1, panel, u.Mul(other.T(), probe), 1, images.Col(weighted+k))
			u.AddGramsMixed(panel, other, u.Full(width, 1, 1), []backend.Matrix{grams[weighted+k]})
			u.Release()
		}
	})
	const edge = 2 // the largest eigenvalue of symmetric noise, over their root mean square
	length := floats.Norm(kept.Values(probe), 2)
	for k, matrix := range grams {
		kept.Gemm(-1, matrix, probe, 1, images.Col(k))
		errorNorms = append(errorNorms, edge*floats.Norm(kept.Values(images.Col(k)), 2)/length)
	}
	return grams, errorNorms
}
