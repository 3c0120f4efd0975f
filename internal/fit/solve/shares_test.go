package solve

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/test/check"
)

// With G = (X·Xᵀ + μ·I)⁻¹, the residual of row i once it is left out is (G·y)_i/G_ii.
func TestTheBulkGivesTheHeldOutErrorsOfTheFormula(t *testing.T) {
	const n, d, targets = 520, 1500, 16
	s, noise, y := check.Scope(t), check.Gaussian(1, n, d), check.Gaussian(2, n, targets)
	x := check.Entries(n, d, func(i, j int) float64 { return noise.At(i, j) * (1 + 100/float64(j+1)) })
	spectrum, err := New(s, gram.Resident(s.FromGonum(x)), false).Spectrum(covariance.Identity)
	check.OK(t, err)
	v, err := spectrum.Validate(s, s.FromGonum(y), nil, nil)
	check.OK(t, err)
	grid := spectrum.Grid()
	octaves := v.first.shares(s, grid).octaves
	if len(octaves) < 2 || slices.ContainsFunc(octaves, func(o octave) bool { return o.shapes.Cols > len(grid)/3 }) {
		t.Fatalf("%d penalties took these shapes: %v", len(grid), octaves)
	}
	errors, _, _ := v.Tune(s, grid)

	var products mat.SymDense
	products.SymOuterK(1, x)
	for _, k := range []int{0, len(grid) / 3, len(grid) - 1} {
		var inverse, solved mat.Dense
		inverse.CloneFrom(&products)
		for i := range n {
			inverse.Set(i, i, inverse.At(i, i)+grid[k])
		}
		check.OK(t, inverse.Inverse(&inverse))
		solved.Mul(&inverse, y)
		got, want := mat.NewVecDense(targets, nil), mat.NewVecDense(targets, nil)
		for target := range targets {
			got.SetVec(target, errors[target][k])
			for i := range n {
				want.SetVec(target, want.AtVec(target)+math.Pow(solved.At(i, target)/inverse.At(i, i), 2)/n)
			}
		}
		check.Near(t, fmt.Sprint("μ = ", grid[k]), got, want, 1e-12)
	}
}

func TestManyTargetsGetTheResidualsOfTheirOwnPenalties(t *testing.T) {
	const n, targets = 120, 40
	for _, d := range []int{30, 300} {
		s, x := check.Scope(t), check.Gaussian(1, n, d)
		signal, noise := check.Mul(x, check.Gaussian(2, d, targets)), check.Gaussian(3, n, targets)
		y := check.Entries(n, targets, func(i, k int) float64 { return signal.At(i, k) + float64(k*k)/10*noise.At(i, k) })
		spectrum, err := New(s, gram.Resident(s.FromGonum(x)), true).Spectrum(covariance.Identity)
		check.OK(t, err)
		v, err := spectrum.Validate(s, s.FromGonum(y), nil, nil)
		check.OK(t, err)
		grid := spectrum.Grid()
		_, best, residuals := v.Tune(s, grid)
		if n*targets*len(grid) <= fewResiduals || slices.Min(best) == slices.Max(best) {
			t.Fatalf("the residuals of all %d penalties were kept, or all targets chose one: %v", len(grid), best)
		}
		for k, got := range residuals {
			check.Near(t, fmt.Sprint("target ", k), check.Column(got...), check.Column(v.Residuals(s, grid[best[k]])[k*n:][:n]...), 1e-12)
		}
	}
}
