package gram_test

import (
	"context"
	"errors"
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/test/check"
)

func TestMain(m *testing.M) { check.Main(m) }

// draw returns a matrix, and its source in either layout and in panels of any width.
func draw(t *rapid.T, s *backend.Scope, n, d int) (*mat.Dense, gram.Source) {
	x := check.Gaussian(rapid.IntRange(0, 1000).Draw(t, "seed"), n, d)
	src := gram.Resident(s.FromGonum(x))
	if rapid.Bool().Draw(t, "column-major") {
		src = gram.Host(n, d, mat.DenseCopyOf(x.T()).RawMatrix().Data)
	}
	if src = gram.Narrow(src, rapid.IntRange(1, d+1).Draw(t, "width")); rapid.Bool().Draw(t, "cached") {
		src = gram.Cached(s, src)
	}
	return x, src
}

func dense(s *backend.Scope, src gram.Source) *mat.Dense { return s.ToGonum(gram.Collect(s, src)) }

func TestProductsOverPanels(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, n, d := check.Scope(t), rapid.IntRange(1, 9).Draw(t, "n"), rapid.IntRange(1, 40).Draw(t, "d")
		x, src := draw(t, s, n, d)
		z, other := draw(t, s, n, d)
		ramp := mat.NewDiagDense(d, nil)
		for j := range d {
			ramp.SetDiag(j, float64(j))
		}
		weights := func(dst []float64, first int) {
			for j := range dst {
				dst[j] = float64(first + j)
			}
		}
		grams := gram.Accumulate(s, src, []gram.Weights{weights}, []gram.Source{gram.Scale(3, src)})
		check.Near(t, "the weighted Gram matrix", s.ToGonum(grams[0]), check.Mul(x, ramp, x.T()), 1e-14)
		check.Near(t, "the partnered Gram matrix", s.ToGonum(grams[1]), check.Scale(3, check.Mul(x, x.T())), 1e-14)

		want := check.Mul(x, z.T())
		check.Near(t, "the product", s.ToGonum(gram.Product(s, src, other)), want, 1e-13)
		dots := gram.RowDots(s, gram.Pair{A: src, B: other}, gram.Pair{A: src, B: gram.Rows(other, []int{0})})
		check.Near(t, "the rows' products", check.Column(dots[0]...), check.Entries(n, 1, func(i, _ int) float64 { return want.At(i, i) }), 1e-13)
		check.Close(t, "the products with one row", dots[1], mat.Col(nil, 0, want), 1e-13)
	})
}

func TestSourcesCompose(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, n, d := check.Scope(t), rapid.IntRange(1, 9).Draw(t, "n"), rapid.IntRange(1, 40).Draw(t, "d")
		x, src := draw(t, s, n, d)
		row, single := draw(t, s, 1, d)
		m, rows := check.Gaussian(1, 3, n), rapid.SliceOfN(rapid.IntRange(0, n-1), 1, 5).Draw(t, "rows")
		check.Near(t, "Left", dense(s, gram.Left(s.FromGonum(m), src)), check.Mul(m, x), 1e-14)
		check.Near(t, "Combine", dense(s, gram.Combine(1, src, -2, single)), check.Add(x, -2, row), 1e-15)
		check.Near(t, "ScaleColumns", dense(s, gram.ScaleColumns(src, single)), check.Mul(x, mat.NewDiagDense(d, row.RawRowView(0))), 1e-15)
		check.Near(t, "Rows", dense(s, gram.Rows(src, rows)), check.Pick(x, rows), 0)
		check.Near(t, "Centered", dense(s, gram.Centered(src)), check.Centered(x), 1e-14)

		j0 := rapid.IntRange(0, d-1).Draw(t, "j0")
		j1 := rapid.IntRange(j0+1, d).Draw(t, "j1")
		check.Near(t, "a range of columns", s.ToGonum(src.Columns(s, j0, j1)), x.Slice(0, n, j0, j1), 0)
	})
}

func TestContrastsAreAnOrthonormalBasis(t *testing.T) {
	s := check.Scope(t)
	for n := 2; n < 9; n++ {
		rounding := check.Rounding(2*n, 1) // a sum of n for the basis, and one for each product with it
		basis := dense(s, gram.Contrasts(gram.Resident(s.Identity(n)))).T()
		check.Near(t, "NᵀN", check.Mul(basis.T(), basis), check.AR1(n-1, 0), rounding)
		check.Near(t, "NNᵀ", check.Mul(basis, basis.T()), check.Centered(check.AR1(n, 0)), rounding)
		check.Near(t, "FromContrasts", s.ToGonum(gram.FromContrasts(s, s.Identity(n-1))), basis, rounding)
		k := check.AR1(n, 0.5)
		contrasted := gram.ContrastGram(s, s.Clone(s.FromGonum(k)))
		check.Near(t, "ContrastGram", s.ToGonum(contrasted), check.Mul(basis.T(), k, basis), rounding)
		check.Near(t, "FromContrastGram", s.ToGonum(gram.FromContrastGram(s, contrasted)), check.Centered(check.Centered(k).T()), 1e-14)
	}
	check.Near(t, "a constant", dense(s, gram.Contrasts(gram.Resident(s.Full(7, 2, 0.1)))), mat.NewDense(6, 2, nil), 0)
}

func TestBandedHasItsHalo(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, d, reach := check.Scope(t), rapid.IntRange(1, 40).Draw(t, "d"), rapid.IntRange(0, 45).Draw(t, "reach")
		x, src := draw(t, s, 3, d)
		band := check.Entries(d, d, func(i, j int) float64 {
			if max(i-j, j-i) > reach {
				return 0
			}
			return float64(1 + i + 2*j)
		})
		product := gram.Banded(s, src, reach, func(t *backend.Scope, window backend.Matrix, first int) backend.Matrix {
			return t.Mul(window, t.FromGonum(band.Slice(first, first+window.Cols, first, first+window.Cols)))
		})
		check.Near(t, "the product", dense(s, product), check.Mul(x, band), 1e-14)
	})
}

func TestTriangle(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		s, n := check.Scope(t), rapid.IntRange(1, 7).Draw(t, "n")
		x, src := draw(t, s, n, rapid.IntRange(n, 60).Draw(t, "d"))
		l := mat.NewTriDense(n, mat.Lower, nil)
		l.Copy(s.ToGonum(gram.Triangle(s, src)))
		check.Near(t, "LLᵀ", check.Mul(l, l.T()), check.Mul(x, x.T()), 1e-14)
	})
	s := check.Scope(t)
	l := s.ToGonum(gram.Triangle(s, gram.Resident(s.FromGonum(check.Rows([]float64{1, 0, 0}, []float64{1, 1e-9, 0})))))
	check.Number(t, "the pivot that X·Xᵀ loses", math.Abs(l.At(1, 1)), 1e-9, 1e-15)
}

func TestDrawsDoNotDependOnPanels(t *testing.T) {
	const key, n, d = 7, 5, 23
	s := check.Scope(t)
	want := check.Entries(n, d, func(i, j int) float64 { return backend.Sample(backend.Gaussian, key, i, j) })
	check.Near(t, "Drawn", dense(s, gram.Narrow(gram.Drawn(backend.Gaussian, key, n, d), 4)), want, 1e-14)
	check.Near(t, "DrawnRow", dense(s, gram.Narrow(gram.DrawnRow(key, n), 3)), want.ColView(0).T(), 1e-14)
}

func TestCacheReadsOnceInBoundedMemory(t *testing.T) {
	const n, d, width = 4, 4000, 10
	b, read := check.Backend(t), 0
	check.OK(t, backend.Run(t.Context(), b, 0, func(s *backend.Scope) error {
		x := gram.Cached(s, gram.Narrow(gram.New(n, d, func(u *backend.Scope, j0, j1 int) backend.Matrix {
			read += j1 - j0
			return u.Full(n, j1-j0, 1)
		}), width))
		halo := gram.Banded(s, x, 3, func(_ *backend.Scope, window backend.Matrix, _ int) backend.Matrix { return window })
		check.Number(t, "the trace", s.Trace(gram.Accumulate(s, x, nil, []gram.Source{halo})[0]), n*d, 0)
		return nil
	}))
	if read != d || b.Peak.Load() > 8*n*width {
		t.Errorf("read %d of %d columns, and held %d values", read, d, b.Peak.Load())
	}
}

func TestEditingLeavesACachedSourceAsItIs(t *testing.T) {
	s := check.Scope(t)
	drawn := gram.Drawn(backend.Gaussian, 1, 3, 8)
	want, cached := s.ToGonum(gram.Collect(s, drawn)), gram.Cached(s, drawn)
	for _, src := range []gram.Source{drawn, cached} {
		doubled := gram.Edited(src, func(u *backend.Scope, _ int, panel backend.Matrix) { u.Scale(panel, 2) })
		check.Near(t, "the edited source", s.ToGonum(gram.Collect(s, doubled)), check.Scale(2, want), 0)
		check.Near(t, "the source itself", s.ToGonum(gram.Collect(s, src)), want, 0)
	}
}

func TestWalkObeysAnInterrupt(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	panels := 0
	err := backend.Run(ctx, check.Backend(t), 0, func(s *backend.Scope) error {
		return gram.Walk(s, gram.Drawn(backend.Gaussian, 1, 2, 1<<40), func(*backend.Scope, int, backend.Matrix) {
			panels++
			cancel()
		})
	})
	if !errors.Is(err, context.Canceled) || panels != 1 {
		t.Errorf("got %v after %d panels", err, panels)
	}
}
