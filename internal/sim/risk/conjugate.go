package risk

import (
	"math"
	"slices"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
)

// Conjugate scores stages that end in conjugate gradients, after each of some numbers of steps.
// They are not linear in y, so their risk is that of the y drawn.
//
// After k steps, conjugate gradients have interpolated the projection of y on the span
// of K·y, …, Kᵏ·y. Their own recurrence soon loses that to rounding, so an orthonormal
// basis of the span takes its place.
func (r *Regression) Conjugate(stages []rule.Stage, counts []int) ([]Outcome, error) {
	final := stages[len(stages)-1]
	g, err := r.geometry(final)
	if err != nil {
		return nil, err
	}
	start, err := r.FitOf(stages[:len(stages)-1])
	if err != nil {
		return nil, err
	}
	if err := r.draw.CheckRank(final.Metric, g, math.SmallestNonzeroFloat64); err != nil { // as 0, but through the spectrum
		return nil, err
	}
	interpolant, err := g.Solver(g.Metric, 0)
	if err != nil {
		return nil, err
	}
	t, truth := r.s.Temp(), r.realized()
	defer t.Release()
	y := truth.Targets
	if len(start) > 0 {
		y = start.solver().Residual(t, y)
	}
	basis, rank, err := g.krylov(t, interpolant, g.Reduce(t, y), counts)
	if err != nil {
		return nil, err
	}

	fits, weights := make([]Fit, len(counts)), make([]gram.Source, len(counts))
	for k, count := range counts {
		last := Stage{g, interpolant, 0}
		if count < rank {
			last = Stage{g, withinSpan{interpolant, basis.ColRange(0, min(count, basis.Cols))}, math.NaN()}
		}
		fits[k] = append(slices.Clone(start), last)
		weights[k] = fits[k].Weights(t, truth.Targets)
	}
	outcomes := make([]Outcome, len(counts))
	for k, e := range truth.errors(t, weights...) {
		outcomes[k] = r.withDetails(r.verified(truth, fits[k], e).withoutParts(), truth, fits[k])
	}
	return outcomes, nil
}

// krylov returns the rank of the Gram matrix K, and an orthonormal basis of K·y, K²·y, …
// that is long enough for each of the counts below that rank.
func (g Geometry) krylov(s *backend.Scope, interpolant solve.Solver, y backend.Matrix, counts []int) (basis backend.Matrix, rank int, err error) {
	longest := func(rank int) (length int) {
		for _, count := range counts {
			if count < rank {
				length = max(length, count)
			}
		}
		return length
	}
	if _, wellConditioned := interpolant.(*solve.Inverse); wellConditioned {
		k := g.Gram(g.Metric)
		return arnoldi(s, y, longest(k.Rows), 2, func(v, out backend.Matrix) { s.Gemm(1, k, v, 0, out) }), k.Rows, nil
	}
	sp, err := g.Spectrum(g.Metric)
	if err != nil || sp.Rank() == 0 {
		return basis, 0, err
	}
	// Along the eigenvectors each entry keeps its digits. A pass removes 8 or more of those of the large ones.
	values, passes := s.FromVector(sp.Values), 2+int(math.Log10(sp.Values[0]/sp.Values[sp.Rank()-1])/8)
	along := arnoldi(s, s.Mul(sp.U.T(), y), longest(sp.Rank()), passes, func(v, out backend.Matrix) { s.Map(backend.Product, 1, values, 0, v, out) })
	basis = s.New(sp.U.Rows, along.Cols)
	for j := range along.Cols { // one at a time, so that none depends on how many there are
		s.Gemm(1, sp.U, along.Col(j), 0, basis.Col(j))
	}
	return basis, sp.Rank(), nil
}

// arnoldi returns orthonormal columns that span A·y, A²·y, …, each orthogonalised so
// many times. It stops short of the length once they span y too.
func arnoldi(s *backend.Scope, y backend.Matrix, length, passes int, apply func(v, out backend.Matrix)) backend.Matrix {
	const stepsBetweenChecks = 32
	basis, last := s.New(y.Rows, length), y
	t := s.Temp()
	defer t.Release()
	for j := range length {
		earlier, next := basis.ColRange(0, j), basis.Col(j)
		if j > 0 && j%stepsBetweenChecks == 0 {
			left := withinSpan{basis: earlier}.Residual(t, y)
			if !(t.AbsMax(left) > 4*TermRounding*t.AbsMax(y)) {
				return earlier
			}
		}
		apply(last, next)
		for range passes {
			t.Gemm(-1, earlier, t.Mul(earlier.T(), next), 1, next)
		}
		t.NormalizeColumns(next, next, 1)
		t.Release()
		last = next
	}
	return basis
}

// withinSpan interpolates the projection of the targets on some orthonormal columns.
type withinSpan struct {
	interpolant solve.Solver
	basis       backend.Matrix
}

func (w withinSpan) project(s *backend.Scope, y backend.Matrix) backend.Matrix {
	return s.Mul(w.basis, s.Mul(w.basis.T(), y))
}

func (w withinSpan) Weights(s *backend.Scope, y backend.Matrix) gram.Source {
	return w.interpolant.Weights(s, w.project(s, y))
}

func (w withinSpan) Residual(s *backend.Scope, y backend.Matrix) backend.Matrix {
	return s.Sub(y, w.project(s, y))
}
