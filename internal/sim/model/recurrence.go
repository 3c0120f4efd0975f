package model

import (
	"math"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
)

// recurring returns the rule that applies first, and then a recurrence to its residual. That reads
// the samples in their order, so its stage has no design to reduce them.
func (g geometry) recurring(first chain, recurrence rule.Recurrence, trace float64) chain {
	judged := geometry{express: g.express, native: g.native}
	return append(first, stage{judged, recurrent{g, recurrence, trace}, math.NaN()})
}

// recurrent is the solver of a recurrence, for targets on the samples.
type recurrent struct {
	geometry
	recurrence rule.Recurrence
	trace      float64
}

// coefficients returns α on the working rows.
func (r recurrent) coefficients(s *backend.Scope, y backend.Matrix) backend.Matrix {
	t := s.Temp()
	defer t.Release()
	onSamples := r.Lift(t, r.Lift(t, r.Gram(r.metric)).T()).T()
	return r.Reduce(s, r.recurrence.Coefficients(s, onSamples, r.trace, y))
}

func (r recurrent) Weights(s *backend.Scope, y backend.Matrix) gram.Source {
	return r.metric.Times(s, r.Combine(s, r.coefficients(s, y)))
}

func (r recurrent) Residual(s *backend.Scope, y backend.Matrix) backend.Matrix {
	return s.Sub(y, r.Lift(s, s.Mul(r.Gram(r.metric), r.coefficients(s, y))))
}
