package glm

import (
	"errors"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/test/check"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

func TestDerivativesAreThoseOfTheLosses(t *testing.T) {
	for loss, y := range map[Loss][]float64{Squared{}: {0.3}, Huber{1}: {0.3}, Logistic{}: {-1}, Multinomial{}: {-1, 1, -1}} {
		k, weight := len(y), []float64{0.7}
		for seed := range 20 {
			z := check.Scale(2, check.Gaussian(seed, 1, k)).RawRowView(0)
			slopes, h := make([]float64, k), curvatures{make([]float64, k), k}
			loss.Derivatives(y, z, weight, slopes, h.values)
			value := func(z []float64) float64 { return loss.Sum(y, z, weight) }
			check.Close(t, "the slopes", slopes, fd.Gradient(nil, value, z, &fd.Settings{Formula: fd.Central}), 1e-6)

			hessian := check.Entries(k, k, func(a, b int) float64 { return h.entry(0, a, b) })
			want := check.Scale(0, hessian)
			fd.Jacobian(want, func(slopes, z []float64) { loss.Derivatives(y, z, weight, slopes, make([]float64, k)) }, z, &fd.JacobianSettings{Formula: fd.Central})
			check.Near(t, "the Hessian", hessian, want, 1e-6)
		}
	}
}

// absolute is |y − z|, whose slopes vanish nowhere.
type absolute struct{ Squared }

func (absolute) Derivatives(y, z, _, slopes, curvatures []float64) {
	for i := range y {
		slopes[i], curvatures[i] = math.Copysign(1, z[i]-y[i]), 1
	}
}

func TestAFitThatDoesNotConvergeFails(t *testing.T) {
	s := check.Scope(t)
	features := NewFeatures(s, Columns{N: 2, D: 5, InnerProducts: func() backend.Matrix { return s.Identity(2) }})
	if _, err := features.Path(Targets{Loss: absolute{}, Y: check.Column(1, 2)}).At(s, 0.01); !errors.Is(err, ErrNotOptimal) {
		t.Errorf("got the error %v", err)
	}
}

// The intercept fits a single row at no cost, so that row's target is the score of every other.
func TestAFoldThatLeavesOneRowKeepsItsInterceptFree(t *testing.T) {
	const n, mu = 200, 1e-5
	s := check.Scope(t)
	constant := check.Column(slices.Repeat([]float64{1 / math.Sqrt(n)}, n)...)
	features := NewFeatures(s, Columns{N: n, D: n, Free: constant, InnerProducts: func() backend.Matrix { return s.Identity(n) }})
	y, out := make([]float64, n), lists.Positions(n)[1:]
	y[0] = 1
	scores, err := features.Path(Targets{Loss: Squared{}, Y: check.Column(y...)}).Refit(s, mu, []Fold{{Out: out, Scored: out}}, Exact)
	if err != nil {
		t.Fatal(err)
	}
	check.Number(t, "a held-out score", scores.At(n-1, 0), y[0], 1e-5)
}
