package solve

import (
	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
)

type sandwichKey struct {
	inverse *Inverse
	middle  covariance.Chain
}

// Sandwich returns B·K·B, for reading only, where K is the Gram matrix of a product of factors.
// It may be NaN if K is singular.
func (d *Design) Sandwich(v *Inverse, factors ...covariance.Matrix) backend.Matrix {
	middle := covariance.Product(factors...)
	sandwich, _ := d.sandwiches.Get(sandwichKey{v, middle}, func() (backend.Matrix, error) {
		switch {
		case v.undoes(middle) && v.mu == 0:
			return v.B, nil
		case v.undoes(middle):
			return d.s.Combine(backend.Linear, 1, v.B, -v.mu, v.Square()), nil
		}
		t := d.s.Temp()
		defer t.Release()
		factor, half := t.Clone(d.Gram(factors...)), t.Clone(v.B)
		t.CholeskyOrNaN(factor)
		t.Trmm(backend.Upper, factor.T(), half)
		return d.s.Gram(half.T()), nil
	})
	return sandwich
}

// SandwichTrace returns a function that gives the trace of [Design.Sandwich], which it does not form.
func (d *Design) SandwichTrace(r *Readings, v *Inverse, factors ...covariance.Matrix) func() float64 {
	if !v.undoes(covariance.Product(factors...)) {
		return r.Dot(v.Square(), d.Gram(factors...))
	}
	trace := r.Trace(v.B)
	return func() float64 { return trace() - v.mu*v.ofSquare }
}

// undoes reports whether B·K may be taken as I − μ·B, for the Gram matrix K of a chain.
// Under a penalty far above K, that difference would be all rounding.
func (v *Inverse) undoes(chain covariance.Chain) bool {
	const mostPenalty = 1e3
	return chain == covariance.Product(v.metric) && v.mu <= mostPenalty*v.typical
}
