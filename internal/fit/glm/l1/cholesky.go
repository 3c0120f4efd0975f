package l1

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/ridgeless/ridgeless/backend"
)

// A cholesky is the lower factor L of a matrix that gains and loses rows and columns. The host
// holds it, by rows.
type cholesky struct {
	order, stride int
	values        []float64
}

func (c *cholesky) row(i int) []float64 { return c.values[i*c.stride:][:i+1] }

// queueRows turns further rows of the matrix into those of L, for [cholesky.appendRows].
func (c *cholesky) queueRows(s *backend.Scope, rows backend.Matrix) {
	t := s.Temp()
	defer t.Release()
	left, corner := rows.ColRange(0, c.order), rows.ColRange(c.order, rows.Cols)
	t.Trsm(backend.Lower, t.FromValues(c.stride, c.order, c.values).RowRange(0, c.order).T(), left.T())
	t.Syrk(-1, left, left, 1, corner)
	t.CholeskyOrNaN(corner)
}

// appendRows takes so many more rows of L, each as long as the last.
func (c *cholesky) appendRows(values []float64, count int) {
	order := c.order + count
	if order > c.stride {
		stride := order + order/4
		grown := cholesky{c.order, stride, make([]float64, stride*stride)}
		for i := range c.order {
			copy(grown.row(i), c.row(i))
		}
		*c = grown
	}
	for k := range count {
		copy(c.row(c.order+k), values[k*order:])
	}
	c.order = order
}

// remove takes row and column k from the matrix. Each later row of L then has one entry
// too many, which Givens rotations of the columns fold into the others.
func (c *cholesky) remove(k int) {
	type rotation struct{ cos, sin float64 }
	c.order--
	rotations := make([]rotation, 0, c.order-k)
	for i := k; i < c.order; i++ {
		from, to := c.row(i+1), c.row(i)
		copy(to, from[:k])
		carry, later, rotated := from[k], from[k+1:], to[k:]
		for j, r := range rotations {
			rotated[j], carry = r.cos*carry+r.sin*later[j], r.cos*later[j]-r.sin*carry
		}
		to[i] = math.Hypot(carry, from[i+1])
		rotations = append(rotations, rotation{carry / to[i], from[i+1] / to[i]})
	}
}

// solve overwrites b with (L·Lᵀ)⁻¹·b.
func (c *cholesky) solve(b []float64) {
	for i := range b {
		row := c.row(i)
		b[i] = (b[i] - floats.Dot(row[:i], b[:i])) / row[i]
	}
	for i := len(b) - 1; i >= 0; i-- {
		row := c.row(i)
		b[i] /= row[i]
		floats.AddScaled(b[:i], -b[i], row[:i])
	}
}
