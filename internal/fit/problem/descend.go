package problem

import (
	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/estimators/descent"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
)

// descend interpolates the part of each target that lies in the span of basis, by
// conjugate gradients with the preconditioner p.
func descend(s *backend.Scope, design *solve.Design, p covariance.Matrix, basis, y backend.Matrix) (gram.Source, error) {
	_, d := design.X().Dims()
	weights := s.Zeros(y.Cols, d)
	for k := range y.Cols {
		if err := descendTo(s, design, p, basis, y.Col(k), weights.Row(k)); err != nil {
			return nil, err
		}
	}
	return gram.Resident(weights), nil
}

// descendTo moves w, which is 0. A descent trusts its own residuals, which on hard
// data drift from the true ones, so it starts again from those.
func descendTo(s *backend.Scope, design *solve.Design, p covariance.Matrix, basis, y, w backend.Matrix) error {
	const starts, wanted, enough = 3, 1e-11, 1e-8 // shares of ‖y‖ that may be missed
	t := s.Temp()
	defer t.Release()
	size, missed := t.Dot(y, y), t.Mul(basis.T(), y)
	within := func(share float64) bool { return t.Dot(missed, missed) <= share*share*size }
	for start := 0; start < starts && !within(wanted); start++ {
		trace, err := descent.Run(t, design.X(), t.Mul(basis, missed), descent.Options{Preconditioner: p, Conjugate: true, Gram: design.Gram(p)})
		if err != nil {
			return err
		}
		t.AddScaled(w, 1, gram.Whole(t, trace.Weights))
		missed = t.Mul(basis.T(), t.Sub(y, gram.Product(t, design.X(), gram.Resident(w))))
		if trace.Status != descent.Converged {
			break
		}
	}
	if !within(enough) {
		return badinput.Errorf("the data is too badly conditioned for descent to reach its limit: min-variance computes that directly")
	}
	return nil
}
