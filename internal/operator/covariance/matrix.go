// Package covariance holds the covariance of the features, Σ, and of the
// weights, Φ, as operators that need no d × d matrix.
package covariance

import (
	"math"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
)

// A Matrix is a symmetric positive semidefinite operator A. Powers of one
// matrix know each other, so that == tells when two products are the same.
type Matrix struct {
	family family
	power  float64
}

// Identity is the identity at any dimension, and the zero value of [Matrix].
var Identity Matrix

// A family is the powers of one matrix. Those of a singular one keep its null space.
type family interface {
	// times returns x·A^power, with what it needs held in s.
	times(s *backend.Scope, x gram.Source, power float64) gram.Source
	// cost is that of times on n × d data, beyond a few passes over a panel.
	cost(n, d int, power float64) backend.Cost
	singular() bool
	order() int
}

// A factored family has an R with R·Rᵀ = A^power that is cheaper than the
// symmetric root.
type factored interface {
	// root returns x·R, or x·Rᵀ.
	root(s *backend.Scope, x gram.Source, power float64, transposed bool) gram.Source
}

// Power returns A^p.
func (a Matrix) Power(p float64) Matrix {
	if a.power*p == 0 {
		return Identity
	}
	return Matrix{a.family, a.power * p}
}

// Inverse returns A⁻¹.
func (a Matrix) Inverse() Matrix { return a.Power(-1) }

// Order returns d, or 0 for the identity, which has any.
func (a Matrix) Order() int {
	if a == Identity {
		return 0
	}
	return a.family.order()
}

// Singular reports whether A has a null space.
func (a Matrix) Singular() bool { return a != Identity && a.family.singular() }

// Times returns x·A. It lasts until s is released.
func (a Matrix) Times(s *backend.Scope, x gram.Source) gram.Source {
	if a == Identity {
		return x
	}
	return a.family.times(s, x, a.power)
}

// Root returns x·R, for a square R with R·Rᵀ = A.
func (a Matrix) Root(s *backend.Scope, x gram.Source) gram.Source { return a.root(s, x, false) }

// Sample returns z·Rᵀ, for the R of [Matrix.Root]. It gives white rows the covariance A.
func (a Matrix) Sample(s *backend.Scope, z gram.Source) gram.Source { return a.root(s, z, true) }

func (a Matrix) root(s *backend.Scope, x gram.Source, transposed bool) gram.Source {
	if f, ok := a.family.(factored); ok {
		return f.root(s, x, a.power, transposed)
	}
	return a.Power(0.5).Times(s, x)
}

// Cost returns the work and the memory of Times on n × d data, beyond a few
// passes over a panel.
func (a Matrix) Cost(n, d int) backend.Cost {
	if a == Identity {
		return backend.Cost{}
	}
	return a.family.cost(n, d, a.power)
}

// raise returns an eigenvalue of a power.
func raise(value, power float64) float64 {
	switch {
	case power == 0:
		return 1
	case value == 0:
		return 0
	case power == -1: // which Pow takes ten times as long over
		return 1 / value
	}
	return math.Pow(value, power)
}
