package covariance

import (
	"math"
	"slices"
	"sync/atomic"

	"gonum.org/v1/gonum/floats"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
)

// A Pair is a covariance and a prior that [Spec] made, at one dimension.
type Pair struct {
	D          int
	Sigma, Phi Matrix
}

// joint returns the spectrum of Σ with the signal of Φ, in no order, if the two
// share their eigenvectors, and otherwise nil.
func (p Pair) joint(resolution int) (sp Spectrum) {
	if groups := p.Groups(); groups != nil {
		for _, g := range groups {
			sp = append(sp, Line{g.Sigma, float64(g.Count), float64(g.Count) * g.Phi})
		}
		return sp
	}
	profile, shared := p.Profile()
	if !shared {
		return nil
	}
	if last := lastJoint.Load(); resolution == fine && last != nil && last.pair == p {
		return slices.Clone(last.spectrum)
	}
	quadrature(p.D, profile.Edges, resolution, func(index int, weight float64) {
		sp = append(sp, Line{profile.Sigma(index), weight, weight * profile.Phi(index)})
	})
	if _, holdsMatrix := p.Sigma.family.(dense); resolution == fine && !holdsMatrix {
		lastJoint.Store(&knownJoint{p, slices.Clone(sp)})
	}
	return sp
}

// lastJoint spares the work of a fine spectrum, for which a cell's limits ask several
// times, and the next cell's often again. Keeping every cell's would take too much memory.
var lastJoint atomic.Pointer[knownJoint]

type knownJoint struct {
	pair     Pair
	spectrum Spectrum
}

// profile returns the eigenvalues as a function, by coordinate for a diagonal
// and otherwise by the rank in the family, and where that function jumps.
func (a Matrix) profile() (at func(index int) float64, jumps []int) {
	switch f := a.family.(type) {
	case diagonal:
		return func(j int) float64 { return raise(f.entry(j), a.power) }, f.jumps()
	case spectral:
		return func(rank int) float64 { return raise(f.eigenvalue(rank), a.power) }, f.jumps()
	case *projector:
		return func(rank int) float64 {
			if f.first <= rank && rank < f.end {
				return 1
			}
			return 0
		}, []int{f.first, f.end}
	}
	return func(int) float64 { return 1 }, nil
}

func itself(t float64) float64 { return t }

// Trace returns tr ΣΦ.
func (p Pair) Trace(s *backend.Scope) float64 {
	if sp := p.joint(fine); sp != nil {
		return sp.Signal(itself)
	}
	if sigma, isEqual := p.Sigma.family.(equicorrelation); isEqual {
		return sigma.traceWith(s, p.Sigma.power, p.Phi)
	}
	if phi, isEqual := p.Phi.family.(equicorrelation); isEqual {
		return phi.traceWith(s, p.Phi.power, p.Sigma)
	}
	sigma, sigmaIsAR1 := p.Sigma.family.(ar1)
	phi, phiIsAR1 := p.Phi.family.(ar1)
	switch {
	case phiIsAR1 && p.Phi.power != 1: // its entries have no closed form
	case sigmaIsAR1 && phiIsAR1:
		trace, ratio := float64(p.D), sigma.rho*phi.rho
		for lag, term := 1, ratio; lag < p.D && math.Abs(term) > epsilon*epsilon; lag, term = lag+1, term*ratio {
			trace += 2 * float64(p.D-lag) * term
		}
		return trace
	case sigmaIsAR1 && p.Phi.IsDiagonal(): // AR(1) has ones on its diagonal
		return p.Phi.Spectrum(p.D).Sum(itself)
	case phiIsAR1 && p.Sigma.IsDiagonal():
		return p.Sigma.Spectrum(p.D).Sum(itself)
	}
	return p.traceByRows(s)
}

// traceByRows forms a few rows of Σ and Φ at a time.
func (p Pair) traceByRows(s *backend.Scope) (trace float64) {
	const atOnce = 1024
	t := s.Temp()
	for first := 0; first < p.D && s.Err() == nil; first += atOnce {
		count := min(atOnce, p.D-first)
		axes := gram.New(count, p.D, func(u *backend.Scope, j0, j1 int) backend.Matrix {
			panel := u.Zeros(count, j1-j0)
			if from, to := max(first, j0), min(first+count, j1); from < to {
				u.Fill(panel.Slice(from-first, to-first, from-j0, to-j0).Diagonal(), 1)
			}
			return panel
		})
		trace += floats.Sum(gram.RowDots(t, gram.Pair{A: p.Sigma.Times(t, axes), B: p.Phi.Times(t, axes)})[0])
		t.Release()
	}
	return trace
}

// mostDense is the largest order at which structured matrices that do not
// commute are decomposed outright.
const mostDense = 1024

// Spectra returns the spectrum of Σ with the signal of Φ, and that of ΣΦ with
// the identity's. Large structured matrices that do not commute get the spectra
// that they tend to, or none if one has equal correlations and the other is not diagonal,
// or if Σ is AR(1) and much of a diagonal Φ lies at its ends.
func (p Pair) Spectra(s *backend.Scope) (sigma, product Spectrum, err error) {
	sigma = p.joint(fine)
	if sigma == nil {
		_, sigmaIsFile := p.Sigma.family.(dense)
		_, phiIsFile := p.Phi.family.(dense)
		if p.D <= mostDense || sigmaIsFile || phiIsFile {
			return p.decompose(s)
		}
		if spikedAcross(p.Sigma, p.Phi) || spikedAcross(p.Phi, p.Sigma) || p.priorCrowdsAnEnd() {
			return nil, nil, nil
		}
		sigma = p.limiting()
	}
	product = sigma.product()
	return sigma.sorted(), product.sorted(), nil
}

// priorCrowdsAnEnd reports whether Σ is AR(1), and a diagonal Φ has more than its even share of its
// trace within a correlation length of the first or the last coordinate. Those coordinates have
// neighbours on one side only, so they do not meet every frequency alike.
func (p Pair) priorCrowdsAnEnd() bool {
	const negligible = 1.0 / 16
	sigma, isAR1 := p.Sigma.family.(ar1)
	if !isAR1 || !p.Phi.IsDiagonal() {
		return false
	}
	length := int(min(math.Ceil(1/(1-math.Abs(sigma.rho))), float64(p.D/8)))
	entry, jumps := p.Phi.profile()
	var atEnds, trace float64
	quadrature(p.D, edgesOf(p.D, jumps, []int{length, p.D - length}), coarse, func(j int, weight float64) {
		trace += weight * entry(j)
		if j < length || j >= p.D-length {
			atEnds += weight * entry(j)
		}
	})
	return atEnds/trace-2*float64(length)/float64(p.D) > negligible
}

// product turns a joint spectrum into that of ΣΦ.
func (sp Spectrum) product() (product Spectrum) {
	for _, line := range sp {
		product = append(product, Line{line.Value * line.Signal / line.Count, line.Count, line.Count})
	}
	return product
}

// limiting returns the joint spectrum as d grows. By Szegő's theorem two AR(1) matrices come
// to share their eigenvectors, and a diagonal meets every frequency of one alike.
func (p Pair) limiting() (sp Spectrum) {
	sigma, sigmaIsAR1 := p.Sigma.family.(ar1)
	if phi, phiIsAR1 := p.Phi.family.(ar1); sigmaIsAR1 && phiIsAR1 {
		quadrature(p.D, edgesOf(p.D), fine, func(rank int, weight float64) {
			partner := rank
			if sigma.rho*phi.rho < 0 {
				partner = p.D - 1 - rank
			}
			sp = append(sp, Line{sigma.eigenvalue(rank), weight, weight * phi.eigenvalue(partner)})
		})
		return sp
	}
	priors := Pair{p.D, p.Phi, Identity}.joint(coarse)
	for _, line := range (Pair{p.D, p.Sigma, Identity}).joint(coarse) {
		for _, prior := range priors {
			count := line.Count * prior.Count / float64(p.D)
			sp = append(sp, Line{line.Value, count, count * prior.Value})
		}
	}
	return sp
}

func (p Pair) decompose(s *backend.Scope) (sigma, product Spectrum, err error) {
	t := s.Temp()
	defer t.Release()
	whole := func(a Matrix) backend.Matrix { return gram.Collect(t, a.Times(t, gram.Resident(t.Identity(p.D)))) }
	vectors, values := whole(p.Sigma), t.New(p.D, 1)
	if err := t.Eigh(vectors, values); err != nil {
		return nil, nil, err
	}
	phi := t.Mul(vectors.T(), t.Mul(whole(p.Phi), vectors))
	signal := t.Values(phi.Diagonal())
	ofSigma := t.Values(values)
	for k, value := range ofSigma {
		if p.Sigma.Singular() && value < float64(p.D)*epsilon*ofSigma[p.D-1] {
			value = 0
		}
		sigma = append(sigma, Line{max(value, 0), 1, signal[k]})
	}
	roots := t.Combine(backend.Sqrt, 1, values, 0, values)
	if err := t.Eigh(t.Hadamard(t.Hadamard(phi, roots), roots.T()), values); err != nil {
		return nil, nil, err
	}
	eigenvalues := t.Values(values)
	for _, value := range eigenvalues {
		if (p.Sigma.Singular() || p.Phi.Singular()) && value < float64(p.D)*epsilon*eigenvalues[p.D-1] {
			value = 0
		}
		product = append(product, Line{max(value, 0), 1, 1})
	}
	return sigma.sorted(), product.sorted(), t.Err()
}
