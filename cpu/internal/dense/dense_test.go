package dense

import (
	"context"
	"errors"
	"math"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/ridgeless/ridgeless/backend"
)

// The conformance suite covers small sizes and odd views. These tests reach the
// blocks and schedules that only larger matrices have.

func newTestTeam(tb testing.TB, threads int) *Team {
	pool := NewPool(8 << 30)
	team := NewTeam(tb.Context(), threads, pool)
	tb.Cleanup(func() {
		team.Close()
		pool.Drain()
	})
	return team
}

func gaussian(t *Team, key backend.Key, rows, cols int) Matrix {
	m := t.Scratch(rows, cols)
	t.Draw(backend.Gaussian, key, 0, 0, m)
	return m
}

// positiveDefinite returns a well-conditioned symmetric matrix.
func positiveDefinite(t *Team, n int) Matrix {
	a := gaussian(t, 9, n, n)
	for i := range n {
		a.Set(i, i, 4*float64(n))
	}
	t.Mirror(a)
	return a
}

// oriented returns a copy of m that is stored by rows or by columns.
func oriented(t *Team, m Matrix, byRows bool) Matrix {
	copied := t.Scratch(m.Rows, m.Cols)
	if byRows {
		copied = ColumnMajor(copied.Data, m.Cols, m.Rows).T()
	}
	t.Copy(copied, m)
	return copied
}

func toGonum(m Matrix) *mat.Dense {
	g := mat.NewDense(m.Rows, m.Cols, nil)
	g.Apply(func(i, j int, _ float64) float64 { return m.At(i, j) }, g)
	return g
}

// apply returns the product of the factors and a fixed vector. Two matrices that
// agree on it agree, and that takes O(n²) to see.
func apply(factors ...mat.Matrix) *mat.VecDense {
	_, n := factors[len(factors)-1].Dims()
	x := mat.NewVecDense(n, nil)
	for i := range n {
		x.SetVec(i, math.Sin(float64(i+1)))
	}
	for _, factor := range slices.Backward(factors) {
		var y mat.VecDense
		y.MulVec(factor, x)
		x = &y
	}
	return x
}

func wantClose(t rapid.TB, what string, got, want *mat.VecDense) {
	t.Helper()
	var difference mat.VecDense
	difference.SubVec(got, want)
	if residual := difference.Norm(2) / want.Norm(2); !(residual <= 1e-12) {
		t.Errorf("%s: the relative residual is %g", what, residual)
	}
}

func lowerOf(t *Team, m Matrix) *mat.Dense {
	copied := oriented(t, m, false)
	defer t.Release(copied)
	t.ClearUpper(copied)
	return toGonum(copied)
}

func TestProductsMatchGonumOnAnyTeam(t *testing.T) {
	teams := []*Team{newTestTeam(t, 1), newTestTeam(t, 2), newTestTeam(t, 7)}
	size := rapid.OneOf(rapid.IntRange(1, 30), rapid.IntRange(90, 200), rapid.IntRange(380, 420))
	rapid.Check(t, func(t *rapid.T) {
		m, n, k := size.Draw(t, "m"), size.Draw(t, "n"), size.Draw(t, "k")
		if testing.Short() {
			m, n, k = m%40+1, n%40+1, k%100+1
		}
		byRows := rapid.SliceOfN(rapid.Bool(), 3, 3).Draw(t, "byRows")
		var first []float64
		for _, team := range teams {
			x, y := gaussian(team, 1, m, k), gaussian(team, 2, k, n)
			a, b, c := oriented(team, x, byRows[0]), oriented(team, y, byRows[1]), team.Scratch(m, n)
			if byRows[2] {
				c = ColumnMajor(c.Data, n, m).T()
			}
			team.Gemm(1, a, b, 0, c)
			if first == nil {
				first = slices.Clone(c.Data)
				wantClose(t, "a·b", apply(toGonum(c)), apply(toGonum(a), toGonum(b)))
			} else if !slices.Equal(c.Data, first) {
				t.Errorf("%d threads give another result than one", team.Threads())
			}
			team.Release(x, y, a, b, c)
		}
	})
}

// eachLayout runs a test by rows and by columns, and requires that teams of any
// size return the same bits.
func eachLayout(t *testing.T, test func(team *Team, byRows bool) []float64) {
	for _, byRows := range []bool{false, true} {
		want := test(newTestTeam(t, 1), byRows)
		if got := test(newTestTeam(t, 5), byRows); !slices.Equal(got, want) {
			t.Errorf("by rows %v: five threads give another result than one", byRows)
		}
	}
}

// scaled returns size, or a third of it under -short.
func scaled(size int) int {
	if testing.Short() {
		return size / 3
	}
	return size
}

func TestAddGrams(t *testing.T) {
	defer func(cols int) { blocking.cols = cols }(blocking.cols)
	blocking.cols = 200
	for _, shape := range [][2]int{{50, 2500}, {170, 430}, {scaled(777), 40}} {
		n, d := shape[0], shape[1]
		eachLayout(t, func(team *Team, byRows bool) (sums []float64) {
			x, weights := oriented(team, gaussian(team, 1, n, d), byRows), gaussian(team, 2, d, 2)
			grams := []Matrix{team.Scratch(n, n).T(), team.Scratch(n, n)}
			defer team.Release(grams...)
			for _, gram := range grams {
				team.Fill(gram, 0)
			}
			team.AddGrams(x, weights, grams)
			for k, gram := range grams {
				if gram.At(0, 1) != 0 || gram.At(n-2, n-1) != 0 {
					t.Errorf("the upper triangle of order %d was written", n)
				}
				team.Mirror(gram)
				got := apply(mat.NewDense(n, n, gram.Data))
				wantClose(t, "x·w·xᵀ", got, apply(toGonum(x), mat.NewDiagDense(d, weights.Column(k)), toGonum(x).T()))
				sums = append(sums, got.RawVector().Data...)
			}
			return sums
		})
	}
}

func TestCholeskySolvesAndInverts(t *testing.T) {
	for _, n := range []int{scaled(601), scaled(1250)} {
		eachLayout(t, func(team *Team, byRows bool) []float64 {
			a := positiveDefinite(team, n)
			l, whole := oriented(team, a, byRows), toGonum(a)
			if err := team.Cholesky(l); err != nil {
				t.Fatal(err)
			}
			factor := lowerOf(team, l)
			wantClose(t, "L·Lᵀ", apply(factor, factor.T()), apply(whole))

			b := gaussian(team, 3, n, 101)
			x := oriented(team, b, byRows)
			team.Trsm(backend.Lower, l, x)
			team.Trsm(backend.Upper, l.T(), x)
			wantClose(t, "A·X", apply(whole, toGonum(x)), apply(toGonum(b)))
			team.Trmm(backend.Upper, l.T(), x)
			team.Trmm(backend.Lower, l, x)
			wantClose(t, "L·Lᵀ·X", apply(toGonum(x)), apply(toGonum(b)))

			team.CholeskyInverse(l)
			wantClose(t, "A·A⁻¹·B", apply(whole, toGonum(l), toGonum(b)), apply(toGonum(b)))
			return append(slices.Clone(x.Data), l.Data...)
		})
	}
}

func TestCholeskyNamesThePivotInAnyPanel(t *testing.T) {
	team := newTestTeam(t, 3)
	for _, pivot := range []int{0, 119, 120, 239, 240, 389} {
		a := positiveDefinite(team, 390)
		a.Set(pivot, pivot, 0)
		if failure, ok := errors.AsType[*backend.NotPositiveDefiniteError](team.Cholesky(a)); !ok || failure.Pivot != pivot {
			t.Errorf("a zero at pivot %d gives %v", pivot, failure)
		}
	}
}

func TestQR(t *testing.T) {
	for _, shape := range [][2]int{{700, 650}, {9000, 70}} {
		m, n := scaled(shape[0]), scaled(shape[1])
		eachLayout(t, func(team *Team, byRows bool) []float64 {
			a := gaussian(team, 1, m, n)
			q, r := oriented(team, a, byRows), oriented(team, gaussian(team, 2, n, n), byRows)
			team.QR(q, r, true)
			wantClose(t, "Q·R", apply(toGonum(q), toGonum(r)), apply(toGonum(a)))
			wantClose(t, "Qᵀ·A", apply(toGonum(q).T(), toGonum(a)), apply(lowerOf(team, r.T()).T()))
			return append(slices.Clone(q.Data), r.Data...)
		})
	}
}

func TestMoreEntriesThanAnInt32Counts(t *testing.T) {
	if runtime.GOOS != "linux" || testing.Short() {
		t.Skip("reads 16 GiB of Linux's untouched pages")
	}
	const n, d = 2048, 1<<20 + 3
	team := newTestTeam(t, runtime.GOMAXPROCS(0))
	x, w, y := ColumnMajor(allocate(n*d), n, d), team.Scratch(d, 1), team.Scratch(n, 1)
	defer deallocate(x.Data)
	team.Fill(x.ColRange(d-1, d), 3)
	team.Fill(w, 2)
	team.Gemm(1, x, w, 0, y)
	team.Reduce(backend.Sum, x, x, w.T())
	if y.At(n-1, 0) != 6 || w.At(d-1, 0) != 3*n || w.At(d-2, 0) != 0 {
		t.Errorf("x·w ends in %v, and the column sums in %v", y.At(n-1, 0), w.Data[d-2:])
	}
}

func TestCancellationSkipsTheRemainingTasks(t *testing.T) {
	for _, threads := range []int{1, 4} {
		ctx, cancel := context.WithCancel(t.Context())
		team := NewTeam(ctx, threads, NewPool(1<<20))
		var ran atomic.Int64
		team.For(1000, func(int, *Team) {
			cancel()
			ran.Add(1)
		})
		team.Close()
		if ran.Load() > int64(threads) {
			t.Errorf("%d threads ran %d tasks", threads, ran.Load())
		}
	}
}

func TestPoolStaysNearItsPeakAndUnderItsLimit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const limit = 6 << 20 // values
		pool := NewPool(8 * limit)
		defer pool.Drain()
		var lent [][]float64
		for _, size := range rapid.SliceOfN(rapid.IntRange(0, 2<<20), 1, 30).Draw(t, "sizes") {
			block, _ := pool.get(size)
			if lent = append(lent, block); len(block) != size {
				t.Fatalf("a block of %d values has %d", size, len(block))
			}
			if pool.held > max(pool.lent, min(limit, pool.peak+pool.peak/4+poolSlack)) {
				t.Errorf("the pool holds %d values, with %d lent and a peak of %d", pool.held, pool.lent, pool.peak)
			}
			for len(lent) > size%3 {
				pool.Put(lent[0])
				lent = lent[1:]
			}
		}
		for _, block := range lent {
			pool.Put(block)
		}
	})
}
