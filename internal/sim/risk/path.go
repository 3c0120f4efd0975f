package risk

import (
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
)

// A filter gives the share of the targets that is fitted along an eigenvector of
// the Gram matrix, from its eigenvalue.
type filter func(eigenvalue float64) float64

// ridgeFilter returns the filter of the penalty μ.
func ridgeFilter(mu float64) filter {
	return func(value float64) float64 { return value / (value + mu) }
}

// shrinkage returns the filter of a stage that has a function of its own.
func shrinkage(f rule.Filter, sp *solve.Spectrum, n int) filter {
	return func(value float64) float64 { return f.Share(value/float64(n), sp.Values[0]/float64(n)) }
}

// shares returns a filter's value at each of some eigenvalues.
func (f filter) shares(values []float64) []float64 {
	shares := make([]float64, len(values))
	for k, value := range values {
		shares[k] = f(value)
	}
	return shares
}

// A path gives the risk of any filter in O(n²), as a quadratic in its shares φ:
//
//	bias = origin − 2·gainsᵀv + vᵀ·coupling·v,  variance = Σ spreads_k·φ_k²
//
// One that starts at w = 0 has v = φ, and needs only Gram matrices. One that starts
// at the interpolant has v = 1 − φ. It takes more passes over X, but its terms stay
// small where the signal is huge beside the risk.
type path struct {
	values         []float64 // the eigenvalues
	origin         boundedRisk
	gains, spreads backend.Matrix // columns
	coupling       backend.Matrix

	// moments gives the mean square of the interpolant's weights along each direction. Only a path from zero has it.
	moments func() []float64

	// exposures are set where the spectrum has not come from a Gram matrix. The directions'
	// moments are then off by ε times the largest, and each reaches the bias by so much.
	exposures []float64

	fromInterpolant bool
	solverError     float64 // of the interpolant's weights
}

// pathFromZero takes the second moments of the spectrum's directions under Σ, and of
// the targets along them.
func (g Geometry) pathFromZero(s *backend.Scope, sp *solve.Spectrum, origin boundedRisk, gains, directions, targets backend.Matrix, noise float64) *path {
	p := &path{values: sp.Values, origin: origin, gains: s.Clone(gains), coupling: s.Hadamard(directions, targets)}
	p.spreads = s.Combine(backend.Quotient, noise, directions.Diagonal(), 0, s.FromVector(sp.Values))
	signals := s.Clone(targets.Diagonal())
	p.moments = sync.OnceValue(func() []float64 {
		moments := s.Values(signals)
		for k, value := range sp.Values {
			moments[k] += noise / value
		}
		return moments
	})
	if sp.Route() == "qr-svd" && g.Metric.IsDiagonal() && sp.Rank() > 0 {
		p.exposures = s.Values(s.Hadamard(targets.Diagonal(), s.Columns(backend.AbsMax, directions.Diagonal(), directions.Diagonal())))
	}
	return p
}

// pathFromInterpolant takes the second moments of the interpolants of the
// eigenvectors under Σ, and of the targets along those eigenvectors.
func pathFromInterpolant(s *backend.Scope, sp *solve.Spectrum, gains, interpolants, targets backend.Matrix, noise float64) *path {
	spreads := s.Scaled(noise, interpolants.Diagonal())
	return &path{values: sp.Values, gains: s.Clone(gains), spreads: spreads, coupling: s.Hadamard(interpolants, targets), fromInterpolant: true}
}

// interpolants returns the weights that fit each eigenvector of a spectrum. Unlike the
// spectrum's directions they are accurate in every column, however large.
func (g Geometry) interpolants(s *backend.Scope, sp *solve.Spectrum) gram.Source {
	return gram.Cached(s, g.scored(s, sp.Penalized(0).Weights(s, sp.U)))
}

// at returns the risk of each filter, from one wait.
func (p *path) at(s *backend.Scope, filters []filter) []boundedRisk {
	t := s.Temp()
	defer t.Release()
	shares := make([][]float64, len(filters))
	for k, f := range filters {
		shares[k] = f.shares(p.values)
	}
	phi := t.FromValues(len(p.values), len(filters), slices.Concat(shares...))
	v := phi
	if p.fromInterpolant {
		v = t.Sub(t.Full(phi.Rows, phi.Cols, 1), phi)
	}
	terms := t.New(len(filters), 3).T()
	t.Reduce(backend.Dot, v, p.gains.Broadcast(v.Rows, v.Cols), terms.Row(0))
	t.Reduce(backend.Dot, v, timesInBlocks(t, p.coupling, v), terms.Row(1))
	t.Reduce(backend.Dot, phi, t.Hadamard(phi, p.spreads), terms.Row(2))

	risks := make([]boundedRisk, len(filters))
	values := t.ToGonum(terms)
	for k := range risks {
		risks[k] = p.risk(shares[k], 2*values.At(0, k), values.At(1, k), values.At(2, k))
	}
	return risks
}

// timesInBlocks returns a·v by products of one shape. A library picks its order of summation
// by the shape, and no digit of a method's risk may depend on which others run beside it.
func timesInBlocks(s *backend.Scope, a, v backend.Matrix) backend.Matrix {
	const width = 24 // a whole number of tiles on every device
	padded := s.Zeros(v.Rows, (v.Cols+width-1)/width*width)
	s.Copy(padded.ColRange(0, v.Cols), v)
	product := s.New(a.Rows, padded.Cols)
	for j := 0; j < padded.Cols; j += width {
		s.Gemm(1, a, padded.ColRange(j, j+width), 0, product.ColRange(j, j+width))
	}
	return product.ColRange(0, v.Cols)
}

// risk puts that of one filter together, given 2·gainsᵀv, vᵀ·coupling·v and the variance.
func (p *path) risk(shares []float64, gain, square, variance float64) boundedRisk {
	e, condition := p.origin, 1.0
	e.Variance = variance
	for k, share := range shares {
		condition = max(condition, math.Abs(share)*p.values[0]/p.values[k])
	}
	precision := TermRounding * condition
	if p.fromInterpolant {
		precision = min(precision, gramRounding)
	}
	e.Bias = p.origin.Bias - gain + square
	terms := p.origin.Bias + math.Abs(gain) + math.Abs(square)
	cancellation := precision * terms
	if p.exposures != nil {
		cancellation = min(cancellation, 4*TermRounding*(terms+floats.Dot(p.exposures, shares)))
	}
	e.cancellation += cancellation
	e.rounding = precision * e.Variance
	return e.withWeightError(p.solverError)
}
