package descent

import (
	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
)

// A Form is a way to hold the iterates, which all lie in w₀ + P·Xᵀ·α. Where no
// weights interpolate, the dual form finds the least loss to half the digits.
type Form int

// The forms.
const (
	Cheaper Form = iota // Primal for tall data, and otherwise whichever costs less
	Primal              // holds w and all of X: O(nd) a step
	Dual                // holds α and X·P·Xᵀ: O(n²) a step
)

// choose counts a step as the memory that it reads, and the Gram matrix as flops
// at the rate that a processor does them while it reads one value.
func (f Form) choose(n, d, steps int) Form {
	const flopsPerRead, setUp = 50, 24
	rows, columns, passes := float64(n), float64(d), float64(steps)+setUp
	if f == Cheaper && (n > d || rows*rows*(columns/flopsPerRead+passes) > 2*rows*columns*passes) {
		return Primal
	}
	return f
}

// A space is the coordinates that one form moves in.
type space struct {
	x, xp backend.Matrix // as a backend.Descent takes them
	// weights returns the weights at the given coordinates, as one row.
	weights func(at backend.Matrix) gram.Source
	// precision is the smallest ‖Xᵀ·slopes‖/(‖X‖·‖slopes‖) that rounding lets it see.
	precision float64
}

// primal descends on X·R, for R·Rᵀ = P, with no preconditioner: the weights are R
// times those, and a step reads one matrix. Only a sparse P keeps X and X·P.
func primal(s *backend.Scope, source gram.Source, p covariance.Matrix) space {
	const precision = 1e-13
	asRow := func(at backend.Matrix) gram.Source { return gram.Resident(at.T()) }
	if p.Sparse() {
		x := gram.Whole(s, source)
		return space{x: x, xp: gram.Whole(s, p.Times(s, gram.Resident(x))), weights: asRow, precision: precision}
	}
	z := gram.Whole(s, p.Root(s, source))
	weights := func(at backend.Matrix) gram.Source { return p.Sample(s, asRow(at)) }
	return space{x: z, xp: z, weights: weights, precision: precision}
}

func dual(s *backend.Scope, x gram.Source, p covariance.Matrix, k backend.Matrix) space {
	if k.Buffer == nil {
		k = covariance.Grams(s, x, covariance.Product(p))[0]
	}
	return space{
		x:         k,
		weights:   func(at backend.Matrix) gram.Source { return p.Times(s, gram.Left(at.T(), x)) },
		precision: 1e-7,
	}
}
