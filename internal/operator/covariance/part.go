package covariance

import (
	"slices"
	"sort"

	"github.com/ridgeless/ridgeless/backend"
)

// Leading returns the covariance of the first coordinates, and whether it is known. It
// is for a diagonal, and for AR(1) and equal correlations themselves.
func (a Matrix) Leading(count int) (Matrix, bool) {
	switch f := a.family.(type) {
	case nil:
		return Identity, true
	case *steps:
		var list []Step
		for _, r := range f.runs[:f.find(count-1)+1] {
			list = append(list, Step{min(r.Count, count-r.first), r.Value})
		}
		return Steps(list...).Power(a.power), true
	case *curve:
		return newCurve(count, f.at).Power(a.power), true
	case ar1:
		return ofOrder(count, ar1{count, f.rho}), a.power == 1
	case equicorrelation:
		return ofOrder(count, equicorrelation{count, f.rho}), a.power == 1
	}
	return Identity, false
}

// ofOrder returns a matrix of correlations, which at the order 1 is the identity.
func ofOrder(order int, correlations family) Matrix {
	if order == 1 {
		return Identity
	}
	return Matrix{correlations, 1}
}

// GroupsBeside returns the runs on which Σ, Φ and a third matrix are all constant, cut also
// at a coordinate, and the third's value on each. They are nil unless all are stepped diagonals.
func (p Pair) GroupsBeside(third Matrix, coordinate int) (groups []Group, values []float64) {
	coarse, ofThird := p.Groups(), Pair{p.D, third, Identity}.Groups()
	if coarse == nil || ofThird == nil {
		return nil, nil
	}
	firsts := []int{coordinate}
	for _, g := range slices.Concat(coarse, ofThird) {
		firsts = append(firsts, g.First)
	}
	edges := edgesOf(p.D, firsts)
	for k, first := range edges[:len(edges)-1] {
		g := groupAt(coarse, first)
		g.First, g.Count = first, edges[k+1]-first
		groups, values = append(groups, g), append(values, groupAt(ofThird, first).Sigma)
	}
	return groups, values
}

func groupAt(groups []Group, coordinate int) Group {
	return groups[sort.Search(len(groups), func(k int) bool { return groups[k].First > coordinate })-1]
}

// Under returns the spectrum of Σ with the signal of a second covariance Σ₀, and with that
// of Σ₀·Φ. The second is nil unless Σ₀ or Φ is the identity, or both commute with Σ.
func (p Pair) Under(s *backend.Scope, test Matrix) (ofTest, ofBoth Spectrum, err error) {
	tested := Pair{p.D, p.Sigma, test}
	ofTest, _, err = tested.Spectra(s)
	withPrior, priorShares := p.Profile()
	withTest, testShares := tested.Profile()
	switch {
	case err != nil:
	case p.Phi == Identity:
		ofBoth = ofTest
	case test == Identity:
		ofBoth, _, err = p.Spectra(s)
	case p.Sigma == Identity:
		ofBoth = Spectrum{{1, float64(p.D), Pair{p.D, test, p.Phi}.Trace(s)}}
	case priorShares && testShares:
		quadrature(p.D, edgesOf(p.D, withPrior.Edges, withTest.Edges), fine, func(index int, weight float64) {
			ofBoth = append(ofBoth, Line{withPrior.Sigma(index), weight, weight * withPrior.Phi(index) * withTest.Phi(index)})
		})
	}
	return ofTest, ofBoth, err
}
