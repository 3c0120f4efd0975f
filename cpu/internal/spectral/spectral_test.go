package spectral

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"
	"time"

	"gonum.org/v1/gonum/mat"
	"pgregory.net/rapid"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/cpu/internal/dense"
)

// A decomposition is Eigh or SVD, with what the tests must know of it.
type decomposition struct {
	name      string
	run       func(*dense.Team, dense.Matrix, []float64) error
	symmetric bool
}

func eachDecomposition(t *testing.T, test func(t *testing.T, d decomposition)) {
	for _, d := range decompositions {
		t.Run(d.name, func(t *testing.T) { test(t, d) })
	}
}

var decompositions = []decomposition{{"Eigh", Eigh, true}, {"SVD", SVD, false}}

// meant returns the matrix that a stands for.
func (d decomposition) meant(a dense.Matrix) dense.Matrix {
	if d.symmetric {
		return build(a.Rows, func(i, j int) float64 { return a.At(max(i, j), min(i, j)) })
	}
	return build(a.Rows, a.T().At)
}

// solve decomposes a times scale, and divides the values by it. Eigh gets NaN above the diagonal.
func (d decomposition) solve(t rapid.TB, team *dense.Team, a dense.Matrix, scale float64) (vectors dense.Matrix, values []float64) {
	t.Helper()
	vectors, values = build(a.Rows, func(i, j int) float64 {
		if d.symmetric && i < j {
			return math.NaN()
		}
		return a.At(i, j) * scale
	}), make([]float64, a.Rows)
	if err := d.run(team, vectors, values); err != nil {
		t.Fatal(err)
	}
	for j := range values {
		values[j] /= scale
		if !math.IsNaN(vectors.At(a.Rows, j)) {
			t.Fatalf("the entry after column %d was overwritten", j)
		}
	}
	return vectors, values
}

// check asserts LAPACK's scaled residuals, with a third of its threshold of 30.
// want holds the true values, in any order.
func (d decomposition) check(t rapid.TB, team *dense.Team, a dense.Matrix, scale float64, want []float64) {
	t.Helper()
	n := a.Rows
	vectors, values := d.solve(t, team, a, scale)
	size := max(norm(n, a.At), norm(n, a.T().At))
	wantSmall := func(what string, unit float64, residual func(i, j int) float64) {
		t.Helper()
		if got, unit := norm(n, residual), float64(n)*epsilon*unit; !(got <= 10*unit) {
			t.Errorf("order %d: %s has the scaled residual %.3g", n, what, got/unit)
		}
	}
	diagonal := func(i, j int, value float64) float64 {
		if i != j {
			return 0
		}
		return value
	}
	if want = slices.Sorted(slices.Values(want)); !d.symmetric {
		slices.Reverse(want)
	}
	wantSmall("the values", size, func(i, j int) float64 { return diagonal(i, j, values[i]-want[i]) })
	for i := 1; i < n; i++ {
		if d.symmetric && values[i] < values[i-1] || !d.symmetric && (values[i] > values[i-1] || values[i] < 0) {
			t.Errorf("order %d: value %d is out of order", n, i)
		}
	}
	gram := product(team, vectors.T(), vectors)
	wantSmall("UᵀU − I", 1, func(i, j int) float64 { return gram.At(i, j) - diagonal(i, j, 1) })

	rows := product(team, vectors.T(), a)
	if d.symmetric {
		wantSmall("UᵀA − ΛUᵀ", size, func(i, j int) float64 { return rows.At(i, j) - values[i]*vectors.At(j, i) })
		return
	}
	// The rows are ΣVᵀ. An error of ε‖A‖ in them moves the product of two by that
	// times the longer, which holds the small vectors to more than AAᵀ could.
	gram = product(team, rows, rows.T())
	wantSmall("UᵀAAᵀU − Σ²", size, func(i, j int) float64 {
		longer := max(values[i], values[j], math.Sqrt(gram.At(i, i)), math.Sqrt(gram.At(j, j)), 1e-300)
		return (gram.At(i, j) - diagonal(i, j, values[i]*values[i])) / longer
	})
}

// reference returns gonum's values.
func (d decomposition) reference(t rapid.TB, a dense.Matrix) []float64 {
	n := a.Rows
	copied := mat.NewDense(n, n, nil)
	copied.Apply(func(i, j int, _ float64) float64 { return a.At(i, j) }, copied)
	var eigen mat.EigenSym // with vectors: without them, gonum 0.17's Dsterf panics when it rescales a tiny block
	if d.symmetric && eigen.Factorize(mat.NewSymDense(n, copied.RawMatrix().Data), true) {
		return eigen.Values(nil)
	}
	var svd mat.SVD
	if d.symmetric || !svd.Factorize(copied, mat.SVDNone) {
		t.Fatal("gonum failed")
	}
	return svd.Values(nil)
}

// orders lie around the edges of blocks, panels and strips.
func orders() []int {
	if testing.Short() {
		return []int{1, 2, 3, 9, 33, 70}
	}
	return []int{1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 18, 31, 32, 33, 34, 63, 64, 65, 66, 129, 265}
}

func TestHardSpectra(t *testing.T) {
	eachDecomposition(t, func(t *testing.T, d decomposition) {
		team := newTeam(t.Context(), t, 2)
		for name, value := range hardSpectra {
			t.Run(name, func(t *testing.T) {
				for _, n := range orders() {
					m, want := newMaker(team, n, 1), make([]float64, n)
					for i := range want {
						if want[i] = value(i, float64(i)/float64(n)); d.symmetric && n%2 == 0 && m.IntN(2) == 0 {
							want[i] = -want[i]
						}
					}
					d.check(t, team, d.meant(m.withSpectrum(want, d.symmetric)), 1, want)
				}
			})
		}
	})
}

func TestHardMatrices(t *testing.T) {
	eachDecomposition(t, func(t *testing.T, d decomposition) {
		team := newTeam(t.Context(), t, 2)
		for name, draw := range hardMatrices {
			t.Run(name, func(t *testing.T) {
				for _, n := range orders() {
					a := d.meant(draw(newMaker(team, n, 1)))
					d.check(t, team, a, 1, d.reference(t, a))
				}
			})
		}
	})
}

func TestRandomMatricesAtAnyScale(t *testing.T) {
	eachDecomposition(t, func(t *testing.T, d decomposition) {
		team, names := newTeam(t.Context(), t, 2), slices.Sorted(maps.Keys(hardMatrices))
		rapid.Check(t, func(t *rapid.T) {
			m := newMaker(team, rapid.IntRange(1, 50).Draw(t, "order"), rapid.Uint64().Draw(t, "seed"))
			a := d.meant(hardMatrices[rapid.SampledFrom(names).Draw(t, "kind")](m))
			d.check(t, team, a, math.Pow10(rapid.IntRange(-240, 260).Draw(t, "exponent")), d.reference(t, a))
		})
	})
}

func TestEndsOfTheRange(t *testing.T) {
	eachDecomposition(t, func(t *testing.T, d decomposition) {
		team := newTeam(t.Context(), t, 1)
		a := build(2, func(i, j int) float64 { return []float64{2, 1}[i^j] })
		for _, scale := range []float64{math.MaxFloat64 / 4, math.SmallestNonzeroFloat64} {
			d.check(t, team, a, scale, []float64{1, 3})
		}
	})
}

// Squaring the matrix would lose every singular value under √ε.
func TestSmallSingularValuesGiveTheRank(t *testing.T) {
	const n = 120
	team, want := newTeam(t.Context(), t, 2), make([]float64, n)
	for i := range 100 {
		want[i] = math.Pow(1e-13, float64(i)/99)
	}
	_, values := decompositions[1].solve(t, team, newMaker(team, n, 1).withSpectrum(want, false), 1)
	for i := range want {
		if math.Abs(values[i]-want[i]) > 10*epsilon {
			t.Errorf("value %d is %g, want %g", i, values[i], want[i])
		}
	}
}

func TestThreadsDoNotChangeTheResult(t *testing.T) {
	eachDecomposition(t, func(t *testing.T, d decomposition) {
		one := newTeam(t.Context(), t, 1)
		a := d.meant(newMaker(one, 401, 1).gaussian())
		wantVectors, wantValues := d.solve(t, one, a, 1)
		for _, threads := range []int{2, 5} {
			vectors, values := d.solve(t, newTeam(t.Context(), t, threads), a, 1)
			if !slices.Equal(values, wantValues) || norm(a.Rows, func(i, j int) float64 { return vectors.At(i, j) - wantVectors.At(i, j) }) != 0 {
				t.Errorf("%d threads give another result", threads)
			}
		}
	})
}

func TestNonFiniteEntriesAreRefused(t *testing.T) {
	eachDecomposition(t, func(t *testing.T, d decomposition) {
		team := newTeam(t.Context(), t, 2)
		for _, n := range []int{1, 2, 41} {
			for _, value := range []float64{math.NaN(), math.Inf(1), math.Inf(-1)} {
				a := newMaker(team, n, 1).gaussian()
				a.Set(n-1, n/3, value)
				if err := d.run(team, a, make([]float64, n)); !errors.Is(err, backend.ErrNoConvergence) {
					t.Errorf("%g at order %d gave %v", value, n, err)
				}
			}
		}
	})
}

// A cancellation leaves garbage behind it, on which no later step may panic or hang.
func TestCancellationAtAnyTime(t *testing.T) {
	eachDecomposition(t, func(t *testing.T, d decomposition) {
		const n = 270
		for wait, finished := time.Microsecond, false; !finished; wait += wait/2 + 50*time.Microsecond {
			a := newMaker(nil, n, 1).gaussian()
			ctx, cancel := context.WithTimeout(t.Context(), wait)
			err := d.run(newTeam(ctx, t, 2), a, make([]float64, n))
			if finished = ctx.Err() == nil; finished && err != nil {
				t.Error(err)
			}
			cancel()
		}
	})
}

func BenchmarkDecompositions(b *testing.B) {
	for _, d := range decompositions {
		for _, n := range []int{50, 200, 500, 2000} {
			b.Run(fmt.Sprintf("%s/%d", d.name, n), func(b *testing.B) {
				team := newTeam(b.Context(), b, 2)
				m := newMaker(team, n, 1)
				a, work, values := m.gaussian(), m.gaussian(), make([]float64, n)
				for b.Loop() {
					team.Copy(work, a)
					if err := d.run(team, work, values); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
