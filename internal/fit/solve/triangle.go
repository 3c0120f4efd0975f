package solve

import (
	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
)

// UseTriangle says that X is one column z and then a lower triangle L, which is not much worse
// conditioned than X. The inverse of X·Xᵀ then takes neither that product nor its factorisation.
func (d *Design) UseTriangle() { d.triangular = true }

// invertTriangle updates C = (L·Lᵀ)⁻¹ to C − C·z·zᵀ·C/(1 + zᵀ·C·z), by Sherman and Morrison's formula.
// The trace of X·Xᵀ stands for its norm, from above.
func (d *Design) invertTriangle(kept *backend.Scope) *candidate {
	x := gram.Collect(kept, d.x)
	trace := d.readings.Dot(x, x)
	z, b := x.Col(0), x.ColRange(1, x.Cols)
	kept.CholeskyInverse(b)
	image := kept.Mul(b, z)
	divisor := kept.Mul(z.T(), image)
	kept.AddConstant(divisor, 1)
	kept.Gemm(-1, kept.Div(image, divisor), image.T(), 1, b)
	return &candidate{kept, b, func() float64 { return trace() * trace() }, d.readings.Dot(b, b)}
}
