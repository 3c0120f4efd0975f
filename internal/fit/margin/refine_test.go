package margin

import (
	"errors"
	"testing"

	"pgregory.net/rapid"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/test/check"
)

// blurred returns k with symmetric noise of a size.
func blurred(s *backend.Scope, k backend.Matrix, size float64) backend.Matrix {
	noise := s.FromGonum(check.Gaussian(7, k.Rows, k.Rows))
	return s.Add(k, s.Scaled(size, s.Add(noise, noise.T())))
}

func TestRefinementRemovesTheBlur(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n, bias := rapid.IntRange(2, 40).Draw(t, "n"), rapid.Bool().Draw(t, "bias")
		x, labels := separable(rapid.IntRange(0, 1000).Draw(t, "seed"), n, 100, 0.3)
		want, _ := optimal(t, x, labels, bias)
		s := check.Scope(t)
		k := s.Gram(s.FromGonum(x))
		rough := blurred(s, k, rapid.SampledFrom([]float64{0, 1e-6, 1e-2}).Draw(t, "blur"))
		got, err := RefinedSVM(s, rough, func(c backend.Matrix) backend.Matrix { return s.Mul(k, c) }, labels, bias)
		check.OK(t, err)
		check.Near(t, "the coefficients", check.Column(got.Coefficients...), check.Column(want.Coefficients...), 1e-11)
		check.Near(t, "1 + the bias", check.Column(1+got.Bias), check.Column(1+want.Bias), 1e-11)
	})
}

func TestRefinementGivesUpOnProductsWithoutDigits(t *testing.T) {
	x, labels := separable(1, 30, 100, 0.3)
	s := check.Scope(t)
	k := s.Gram(s.FromGonum(x))
	_, err := RefinedSVM(s, s.Scaled(0.5, k), func(c backend.Matrix) backend.Matrix { return s.Mul(k, c) }, labels, true)
	if !errors.Is(err, ErrTooRough) {
		t.Errorf("got %v", err)
	}
}
