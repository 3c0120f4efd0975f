package covariance

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
)

// equicorrelation is the matrix with ones on its diagonal and ρ elsewhere. It has one eigenvalue
// on the constant vector, and 1 − ρ on all that is orthogonal to it.
type equicorrelation struct {
	d   int
	rho float64
}

func equicorrelated(m member) (Matrix, error) {
	e := equicorrelation{m.d, m.values["rho"]}
	switch {
	case e.rho >= 1 || e.ofConstant() <= 0:
		return Identity, fmt.Errorf("rho must lie strictly between -1/(d - 1) = %.3g and 1, not %v", -1/float64(m.d-1), e.rho)
	case e.rho == 0 || m.d == 1:
		return Identity, nil
	}
	return Matrix{e, 1}, nil
}

func (e equicorrelation) ofConstant() float64 { return 1 + float64(e.d-1)*e.rho }

func (e equicorrelation) constant() gram.Source {
	return gram.New(1, e.d, func(s *backend.Scope, j0, j1 int) backend.Matrix {
		return s.Full(1, j1-j0, 1/math.Sqrt(float64(e.d)))
	})
}

func (e equicorrelation) asLowRank() *lowRank {
	return newLowRank(e.constant(), []float64{e.ofConstant()}, 1-e.rho)
}

func (e equicorrelation) times(s *backend.Scope, x gram.Source, power float64) gram.Source {
	return e.asLowRank().times(s, x, power)
}

// cost counts a second drawing of the data, for its part along the constant vector.
func (e equicorrelation) cost(n, d int, _ float64) backend.Cost {
	const flopsPerEntry = 100
	entries := float64(n) * float64(d)
	return backend.Cost{Flops: flopsPerEntry * entries, Draws: entries}
}

func (e equicorrelation) singular() bool { return false }
func (e equicorrelation) order() int     { return e.d }

func (e equicorrelation) jumps() []int {
	if e.rho < 0 {
		return []int{e.d - 1}
	}
	return []int{1}
}

// contrast returns the row of Helmert's matrix that is the eigenvector of a rank. Row 0 is constant.
func (e equicorrelation) contrast(rank int) int {
	if e.rho < 0 {
		return (rank + 1) % e.d
	}
	return rank
}

func (e equicorrelation) eigenvalue(rank int) float64 {
	if e.contrast(rank) == 0 {
		return e.ofConstant()
	}
	return 1 - e.rho
}

func (e equicorrelation) eigenvector(rank int) gram.Source { return e.eigenvectors(rank, rank+1) }

func (e equicorrelation) eigenvectors(first, end int) gram.Source {
	return gram.Entries(end-first, e.d, func(i, j int) float64 {
		k := e.contrast(first + i)
		size := 1 / math.Sqrt(float64(k)*float64(k+1))
		switch {
		case k == 0:
			return 1 / math.Sqrt(float64(e.d))
		case j < k:
			return size
		case j == k:
			return -float64(k) * size
		}
		return 0
	})
}

func (e equicorrelation) projector(first, end int) Matrix {
	return newProjector(e, first, end, func() gram.Source { return e.eigenvectors(first, end) })
}

// along implements [Matrix.Along].
func (e equicorrelation) along(theta []float64) Spectrum {
	common := math.Pow(floats.Sum(theta), 2) / float64(e.d)
	rest := max(floats.Dot(theta, theta)-common, 0)
	return Spectrum{{e.ofConstant(), 1, common}, {1 - e.rho, float64(e.d - 1), rest}}.sorted()
}

// traceWith returns the trace of a power of the matrix times another matrix.
func (e equicorrelation) traceWith(s *backend.Scope, power float64, other Matrix) float64 {
	t := s.Temp()
	defer t.Release()
	trace := other.Spectrum(e.d).Sum(itself)
	common := trace / float64(e.d)
	if !other.IsDiagonal() {
		common = gram.RowDots(t, gram.Pair{A: other.Times(t, e.constant()), B: e.constant()})[0][0]
	}
	return raise(1-e.rho, power)*(trace-common) + raise(e.ofConstant(), power)*common
}

// rankAlike reports whether two matrices of equal correlations have the same eigenvector at each rank.
func rankAlike(a, b Matrix) bool {
	first, isEqual := a.family.(equicorrelation)
	second, both := b.family.(equicorrelation)
	return isEqual && both && first.rho*second.rho > 0
}

// spikedAcross reports whether a has equal correlations, and b tells its constant vector from the others.
func spikedAcross(a, b Matrix) bool {
	_, isEqual := a.family.(equicorrelation)
	return isEqual && !b.IsDiagonal()
}
