package covariance

import (
	"cmp"
	"slices"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
)

// A spectral family knows its eigendecomposition. Ranks count from 0, largest first.
type spectral interface {
	family
	eigenvalue(rank int) float64
	eigenvector(rank int) gram.Source
	// projector returns the projector on the eigenvectors of ranks [first, end).
	projector(first, end int) Matrix
	// jumps returns the indices where the eigenvalues stop varying smoothly:
	// coordinates for a diagonal, and ranks for any other.
	jumps() []int
}

// spectral returns the family of a, or nil if it does not know its eigenvectors.
func (a Matrix) spectral(d int) spectral {
	if a == Identity {
		return newSteps([]Step{{d, 1}})
	}
	known, _ := a.family.(spectral)
	return known
}

// Eigenpair returns an eigenvalue of a covariance of order d that a [Spec] made,
// and its eigenvector as one row. Ranks count from 0, largest first.
func (a Matrix) Eigenpair(d, rank int) (float64, gram.Source) {
	known := a.spectral(d)
	return known.eigenvalue(rank), known.eigenvector(rank)
}

// Coordinate returns the axis of the eigenvector of a rank, for a diagonal matrix.
func (a Matrix) Coordinate(d, rank int) int { return a.spectral(d).(diagonal).coordinate(rank) }

// A Spectrum lists eigenvalues, largest first. A long smooth stretch of them is
// held as a quadrature rule, so that sums are good to about 1e-12 and cost
// little at any d.
type Spectrum []Line

// A Line stands for some equal or neighbouring eigenvalues.
type Line struct {
	Value  float64
	Count  float64
	Signal float64 // Σ vᵀΦv over their eigenvectors v, for a prior Φ or for θθᵀ
}

// Sum returns Σ f(t) over the eigenvalues t, which is tr f(Σ).
func (sp Spectrum) Sum(f func(t float64) float64) (sum float64) {
	for _, line := range sp {
		sum += line.Count * f(line.Value)
	}
	return sum
}

// Signal returns tr Φ·f(Σ).
func (sp Spectrum) Signal(f func(t float64) float64) (sum float64) {
	for _, line := range sp {
		if line.Signal != 0 { // f may be infinite on a null space
			sum += line.Signal * f(line.Value)
		}
	}
	return sum
}

func (sp Spectrum) sorted() Spectrum {
	slices.SortStableFunc(sp, func(a, b Line) int { return cmp.Compare(b.Value, a.Value) })
	return sp
}

// Spectrum returns the eigenvalues of a matrix of order d that a [Spec] made,
// with the identity's signal.
func (a Matrix) Spectrum(d int) Spectrum { return Pair{d, a, Identity}.joint(fine).sorted() }

// Along returns the spectrum with the signal of θθᵀ, for a vector θ. It returns
// nil for an AR(1) matrix too large to project on every eigenvector.
func (a Matrix) Along(s *backend.Scope, theta []float64) Spectrum {
	const mostWaves = 8192
	d := len(theta)
	known := a.spectral(d)
	if e, isEqual := known.(equicorrelation); isEqual {
		return e.along(theta)
	}
	values := func(j int) float64 { return known.(diagonal).entry(j) }
	if !a.IsDiagonal() {
		if _, waves := known.(ar1); waves && d > mostWaves {
			return nil
		}
		t := s.Temp()
		defer t.Release()
		all := known.projector(0, d).family.(*projector).rows()
		theta, values = t.Values(gram.Product(t, all, gram.Host(1, d, theta))), known.eigenvalue
	}
	sp := make(Spectrum, d)
	for j := range sp {
		sp[j] = Line{values(j), 1, theta[j] * theta[j]}
	}
	return sp.sorted()
}

// Resolutions of quadrature: a block spans this share of its distance from the
// nearer end, where a spectrum may be singular.
const (
	fine   = 1024
	coarse = 8
)

// quadrature visits indices with weights, so that the weighted sum of a function
// that is smooth between the edges is its sum from the first edge to the last. It is
// Simpson's rule for sums, on blocks that grow away from 0 and from d.
func quadrature(d int, edges []int, resolution int, visit func(index int, weight float64)) {
	for k, first := range edges[:len(edges)-1] {
		for first < edges[k+1] {
			half := (min(min(first, d-first)/resolution, edges[k+1]-first) - 1) / 2
			if half < 1 {
				visit(first, 1)
				first++
				continue
			}
			count := float64(2*half + 1)
			outer := count * float64(half+1) / float64(6*half)
			visit(first, outer)
			visit(first+half, count-2*outer)
			visit(first+2*half, outer)
			first += 2*half + 1
		}
	}
}

// edgesOf returns 0, d and the jumps, in order and once each.
func edgesOf(d int, jumps ...[]int) []int {
	edges := append(slices.Concat(jumps...), 0, d)
	slices.Sort(edges)
	return slices.Compact(edges)
}
