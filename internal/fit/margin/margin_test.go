package margin

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/test/check"
	"github.com/ridgeless/ridgeless/internal/test/testbackend"
)

func TestMain(m *testing.M) { check.Main(m) }

// optimal solves the SVM, and checks the conditions that prove a solution.
func optimal(t testbackend.T, x *mat.Dense, labels []float64, bias bool) (Margin, *mat.Dense) {
	t.Helper()
	const tol = 1e-9
	s := check.Scope(t)
	margin, err := SVM(s, s.Gram(s.FromGonum(x)), labels, bias)
	check.OK(t, err)
	w := check.Mul(x.T(), check.Column(margin.Coefficients...))
	scores := check.Mul(x, w)
	for i, label := range labels {
		alpha, slack := label*margin.Coefficients[i], label*(scores.At(i, 0)+margin.Bias)-1
		if !(alpha >= 0 && slack >= -tol) || alpha > 0 && slack > tol {
			t.Fatalf("sample %d has α = %v and the slack %v", i, alpha, slack)
		}
	}
	if sum := floats.Sum(margin.Coefficients); bias && math.Abs(sum) > tol*floats.Norm(margin.Coefficients, 1) || !bias && margin.Bias != 0 {
		t.Errorf("the coefficients sum to %v, and the bias is %v", sum, margin.Bias)
	}
	return margin, w
}

// separable returns rows labelled by the side of their first entry, moved apart by a gap.
func separable(seed, n, d int, gap float64) (*mat.Dense, []float64) {
	x, labels := check.Mixture(seed, n, d, 0)
	for i, label := range labels {
		x.Set(i, 0, label*(math.Abs(x.At(i, 0))+gap))
	}
	return x, labels
}

func TestOptimalAtAnyShape(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n, d := rapid.IntRange(2, 40).Draw(t, "n"), rapid.IntRange(1, 50).Draw(t, "d")
		x, labels := separable(rapid.IntRange(0, 1000).Draw(t, "seed"), n, d, rapid.SampledFrom([]float64{0.02, 0.3, 3}).Draw(t, "gap"))
		if rapid.Bool().Draw(t, "whole numbers") { // many samples tie on the margin
			x.Apply(func(_, _ int, value float64) float64 { return math.Copysign(math.Ceil(math.Abs(value)), value) }, x)
		}
		for i := range rapid.IntRange(0, n-2).Draw(t, "repeats") / 2 {
			x.SetRow(i+2, x.RawRowView(i))
		}
		optimal(t, check.Scale(rapid.SampledFrom([]float64{1, 1e-40, 1e40}).Draw(t, "scale"), x), labels, rapid.Bool().Draw(t, "bias"))
	})
}

func TestOptimalOnHardData(t *testing.T) {
	for _, bias := range []bool{false, true} {
		for _, shape := range [][2]int{{150, 20}, {150, 100}, {150, 149}, {150, 160}, {600, 5}, {600, 300}, {600, 900}} {
			t.Run(fmt.Sprint(shape, bias), func(t *testing.T) {
				x, labels := separable(1, shape[0], shape[1], 0.01)
				optimal(t, x, labels, bias)
			})
		}
		x, labels := check.Mixture(2, 120, 400, 0.5)
		x.Apply(func(_, j int, value float64) float64 { return value / float64(j+1) }, x)
		optimal(t, x, labels, bias)
	}
}

// Pivoting settles most problems, so the method behind it gets them all here.
func TestNearestPointAgrees(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		x, labels := separable(rapid.IntRange(0, 1000).Draw(t, "seed"), rapid.IntRange(2, 40).Draw(t, "n"), rapid.IntRange(1, 50).Draw(t, "d"), 0.1)
		s, bias := check.Scope(t), rapid.Bool().Draw(t, "bias")
		want, w := optimal(t, x, labels, bias)
		p := newDual(s, s.Gram(s.FromGonum(x)), labels, bias)
		got, err := nearestPoint(s, p)
		check.OK(t, err)
		floats.Mul(got.alpha, labels)
		check.Near(t, "the weights", check.Scale(1/p.scale, check.Mul(x.T(), check.Column(got.alpha...))), w, 1e-9)
		if math.Abs(got.bias-want.Bias) > 1e-9 {
			t.Errorf("the bias is %v, want %v", got.bias, want.Bias)
		}
	})
}

func TestEqualsMinNormExactlyUnderProliferation(t *testing.T) {
	s, seen := check.Scope(t), map[bool]int{}
	for seed := range 100 {
		x, labels := check.Mixture(seed, 10, 15+seed, 1)
		minNorm := check.Ridge(x, check.Column(labels...), nil, 0)
		_, w := optimal(t, x, labels, false)
		proliferates := Proliferates(s, s.Gram(s.FromGonum(x)), labels)
		if seen[proliferates]++; proliferates != mat.EqualApprox(w, minNorm, 1e-10) {
			t.Errorf("seed %d: proliferation is %v, and the weights differ by %v", seed, proliferates, mat.Norm(check.Add(w, -1, minNorm), 2))
		}
	}
	if seen[true] < 10 || seen[false] < 10 {
		t.Errorf("the draws fell on one side: %v", seen)
	}
	if x, labels := separable(1, 10, 4, 1); Proliferates(s, s.Gram(s.FromGonum(x)), labels) {
		t.Errorf("tall data proliferates")
	}
}

func TestNotSeparable(t *testing.T) {
	twice, labels := check.Mixture(1, 100, 300, 1)
	twice.SetRow(99, twice.RawRowView(0))
	overlapping, _ := check.Mixture(2, 100, 20, 0)
	for name, x := range map[string]*mat.Dense{"one point under both labels": twice, "overlapping": overlapping, "zeros": mat.NewDense(100, 3, nil)} {
		for _, bias := range []bool{false, true} {
			b := check.Backend(t)
			err := backend.Run(t.Context(), b, 0, func(s *backend.Scope) error {
				_, err := SVM(s, s.Gram(s.FromGonum(x)), labels, bias)
				return err
			})
			if !errors.Is(err, ErrNotSeparable) || b.Waits.Load() > 100 {
				t.Errorf("%s, bias %v: got %v after %d waits", name, bias, err, b.Waits.Load())
			}
		}
	}
	line := check.Column(1, 2)
	optimal(t, line, []float64{1, -1}, true)
	s := check.Scope(t)
	if _, err := SVM(s, s.Gram(s.FromGonum(line)), []float64{1, -1}, false); !errors.Is(err, ErrNotSeparable) {
		t.Errorf("two points on one side of 0: got %v", err)
	}
}

func TestClusterFollowsItsDefinition(t *testing.T) {
	const n = 30
	s := check.Scope(t)
	signs := func(v mat.Matrix) *mat.Dense {
		return check.Entries(n, 1, func(i, _ int) float64 { return math.Copysign(1, v.At(i, 0)) })
	}
	for seed, shift := range []float64{0, 0, 1, 2, 6} {
		x, labels := check.Mixture(seed, n, 100, shift)
		hollow := check.Mul(x, x.T())
		found, err := Cluster(s, s.FromGonum(mat.DenseCopyOf(hollow)))
		check.OK(t, err)
		for i := range n {
			hollow.Set(i, i, 0)
		}
		var eigen mat.EigenSym
		var vectors mat.Dense
		eigen.Factorize(mat.NewSymDense(n, hollow.RawMatrix().Data), true)
		eigen.VectorsTo(&vectors)
		want := signs(check.Scale(vectors.At(0, n-1), vectors.ColView(n-1)))
		for range 11 { // ⌈3 ln 30⌉
			want = signs(check.Mul(hollow, want))
		}
		check.Near(t, "the labels", check.Column(found...), want, 0)
		if shift == 6 && !slices.Equal(found, labels) {
			t.Errorf("distant classes were clustered as %v", found)
		}
	}
}
