package covariance

import (
	"cmp"
	"math"
	"slices"
)

// An Extent tells how far the eigenvalues of a product ΣΦ reach, as n samples see them.
type Extent struct {
	Rank       int
	Top, Trace float64
	// Ratio is about the condition of a Gram matrix: the largest eigenvalue, over the
	// n-th plus an n-th of those after it. Eigenvalues of 0 do not count.
	Ratio float64
}

// Extent measures the spectrum of ΣΦ. If the two do not share their eigenvectors, its
// numbers are bounds from above.
func (p Pair) Extent(n int) Extent {
	joint := p.joint(coarse)
	if joint == nil {
		sigma, phi := Pair{p.D, p.Sigma, Identity}, Pair{p.D, p.Phi, Identity}
		a, b := sigma.Extent(p.D), phi.Extent(p.D)
		ratio := min(sigma.Extent(n).Ratio*b.Ratio, a.Ratio*phi.Extent(n).Ratio)
		return Extent{min(a.Rank, b.Rank), a.Top * b.Top, min(a.Top*b.Trace, a.Trace*b.Top), ratio}
	}
	product := joint.product().sorted()
	rank, samples := 0.0, float64(n)
	last, rest := 1.0, 0.0
	for _, line := range product {
		if line.Value == 0 {
			break
		}
		if rank < samples {
			last = line.Value
		}
		rank += line.Count
		rest += line.Value * min(max(rank-samples, 0), line.Count)
	}
	top := product[0].Value
	return Extent{int(math.Round(rank)), top, product.Sum(itself), top / (last + rest/samples)}
}

// Head returns, in order, the coordinates of so many of the largest terms of
// tr ΣΦ = Σ_j Σ_jj·Φ_jj, and the sum of the other terms. It reports whether Σ is
// diagonal, and the diagonal of Φ is known.
func (p Pair) Head(count int) (coordinates []int, others float64, ok bool) {
	if _, unitDiagonal := p.Phi.family.(ar1); unitDiagonal && p.Phi.power == 1 {
		p.Phi = Identity
	}
	if !p.Sigma.IsDiagonal() || !p.Phi.IsDiagonal() {
		return nil, 0, false
	}
	profile, _ := p.Profile()
	term := func(j int) float64 { return profile.Sigma(j) * profile.Phi(j) }

	// The largest terms of a smooth stretch are taken to lie at its ends.
	edges := profile.Edges
	for k, first := range edges[:len(edges)-1] {
		end := edges[k+1]
		for offset := range min(count, end-first) {
			coordinates = append(coordinates, first+offset, end-1-offset)
		}
	}
	slices.Sort(coordinates)
	coordinates = slices.Compact(coordinates)
	slices.SortStableFunc(coordinates, func(a, b int) int { return cmp.Compare(term(b), term(a)) })
	coordinates = coordinates[:min(count, len(coordinates))]
	slices.Sort(coordinates)

	for _, j := range coordinates {
		edges = append(edges, j, j+1)
	}
	quadrature(p.D, edgesOf(p.D, edges), fine, func(j int, weight float64) {
		if _, inHead := slices.BinarySearch(coordinates, j); !inHead {
			others += weight * term(j)
		}
	})
	return coordinates, others, true
}

// Without returns the projector of order d that clears some coordinates, given in order.
func Without(d int, coordinates []int) Matrix {
	var list []Step
	next := 0
	for _, j := range coordinates {
		list, next = append(list, Step{j - next, 1}, Step{1, 0}), j+1
	}
	return Steps(append(list, Step{d - next, 1})...)
}
