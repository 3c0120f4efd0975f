package spectral

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/lapack/gonum"

	"github.com/ridgeless/ridgeless/cpu/internal/dense"
)

// A chain is a tridiagonal matrix written as a diagonal one plus Σ b_k·b_kᵀ, where
// the link b_k has entries in rows k and k+1 only. Without one link it falls into
// two chains, so divide and conquer solves it down to single rows.
//
// B·Bᵀ is such a sum over the columns of a bidiagonal B. Its chain holds singular
// values, never their squares, which keeps the small ones accurate.
type chain struct {
	singular     bool
	values       []float64 // of the single rows
	upper, lower []float64 // the two entries of each link
}

// tridiagonalChain overwrites its arguments.
func tridiagonalChain(diagonal, subdiagonal []float64) chain {
	upper := make([]float64, len(subdiagonal))
	for k, entry := range subdiagonal {
		diagonal[k] -= math.Abs(entry)
		diagonal[k+1] -= math.Abs(entry)
		upper[k] = math.Sqrt(math.Abs(entry))
		subdiagonal[k] = math.Copysign(upper[k], entry)
	}
	return chain{values: diagonal, upper: upper, lower: subdiagonal}
}

func bidiagonalChain(diagonal, superdiagonal []float64) chain {
	values := make([]float64, len(diagonal))
	values[0] = math.Abs(diagonal[0])
	return chain{singular: true, values: values, upper: superdiagonal, lower: diagonal[1:]}
}

// solve sets the vectors and the values: eigenvalues ascending, singular values descending.
// It calls betweenHalves once both halves are solved, and before it merges them.
func (c chain) solve(team *dense.Team, vectors dense.Matrix, values []float64, betweenHalves func()) {
	n := len(values)
	s := newSolver(team, c, vectors)
	defer s.release(team)
	team.Fill(vectors, 0)
	for i := range n {
		vectors.Set(i, i, 1)
	}

	// Small pieces take a thread each, and the large merges above them take all.
	pieces := min(n, 2)
	for pieces < 4*team.Threads() && n/pieces > 32 {
		pieces *= 2
	}
	edges := []int{0, n}
	for len(edges) <= pieces {
		for i := len(edges) - 1; i > 0; i-- {
			edges = slices.Insert(edges, i, (edges[i-1]+edges[i])/2)
		}
	}
	team.For(pieces, func(i int, solo *dense.Team) { s.conquer(solo, edges[i], edges[i+1]) })
	for span := 2; span <= pieces; span *= 2 {
		if span == pieces {
			betweenHalves()
		}
		for i := 0; i < pieces; i += span {
			s.merge(team, edges[i], edges[i+span])
		}
	}

	order := s.sorted(0, n)
	if c.singular {
		slices.Reverse(order)
	}
	for i, j := range order {
		values[i] = c.values[j]
	}
	ordered := s.room.RowRange(0, n)
	team.Gather(vectors, order, ordered)
	team.Copy(vectors, ordered)
}

// conquer solves rows [lo, hi) of the chain, without the links that leave them.
func (s *solver) conquer(team *dense.Team, lo, hi int) {
	if hi-lo == 1 || !s.singular && hi-lo <= mostForQL && s.iterate(lo, hi) {
		return
	}
	s.conquer(team, lo, (lo+hi)/2)
	s.conquer(team, (lo+hi)/2, hi)
	s.merge(team, lo, hi)
}

// mostForQL is the largest order at which the QL iteration is faster than merging.
const mostForQL = 16

// iterate solves a short piece by the QL iteration, and reports whether that converged.
func (s *solver) iterate(lo, hi int) bool {
	var diagonal, subdiagonal [mostForQL]float64
	var vectors [mostForQL * mostForQL]float64
	var work [2 * mostForQL]float64
	n := copy(diagonal[:], s.values[lo:hi])
	for k := range n - 1 {
		upper, lower := s.upper[lo+k], s.lower[lo+k]
		diagonal[k] += upper * upper
		diagonal[k+1] += lower * lower
		subdiagonal[k] = upper * lower
	}
	if !(gonum.Implementation{}).Dsteqr(lapack.EVTridiag, n, diagonal[:], subdiagonal[:], vectors[:], n, work[:]) {
		return false
	}
	copy(s.values[lo:hi], diagonal[:])
	for at, entry := range vectors[:n*n] {
		s.vectors.Set(lo+at/n, lo+at%n, entry)
	}
	return true
}

// sorted returns lo to hi-1 in the order of ascending values.
func (s *solver) sorted(lo, hi int) []int {
	order := s.order[lo:hi]
	for i := range order {
		order[i] = lo + i
	}
	slices.SortFunc(order, func(i, j int) int { return cmp.Compare(s.values[i], s.values[j]) })
	return order
}
