package risk

import (
	"math"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/rule"
)

// WithValidation adds to ridge's outcome the two estimates of its risk that cross-validation
// minimises. They are those of the one y drawn, at the penalty that ridge takes for it.
func (r *Regression) WithValidation(o Outcome, st rule.Stage) Outcome {
	g := r.draw.Geometry(st.Metric)
	sp, err := g.Spectrum(g.Metric)
	if err != nil || o.Err != nil || r.n < 2 {
		return o
	}
	t := r.s.Temp()
	defer t.Release()
	tu, y, mu := tuning{choice: st.Filter.Choice, key: r.Key, design: g.Design, first: sp}, r.realized().Targets, r.mu(st)
	if st.Filter.Validates() {
		mu, err = tu.onOne(t, y)
	} else if st.Filter.Searches() {
		mu = float64(r.n) * o.Tuned
	}
	if err != nil || math.IsInf(mu, 1) {
		return o
	}
	o.GCV = float64(r.n) * tu.generalizedError(t, y)(0, mu)
	if validation, err := sp.Validate(t, y, nil, nil); err == nil {
		errors, _, _ := validation.Tune(t, []float64{mu})
		o.LOO = errors[0][0]
	}
	return o
}

// generalizedError returns ‖R·y‖²/(tr R)² for a column of y and a penalty, where R·y is the residual of the fit.
func (tu tuning) generalizedError(s *backend.Scope, y backend.Matrix) func(target int, mu float64) float64 {
	sp := tu.first
	along := s.Mul(sp.U.T(), tu.design.Reduce(s, y))
	beyond := s.Sub(tu.design.LessFree(s, y), tu.design.Lift(s, s.Mul(sp.U, along)))
	coordinates, outside := s.Values(along), s.Values(s.ColumnSquares(beyond).T())
	unfitted := float64(tu.design.Freedom() - sp.Rank())
	return func(target int, mu float64) float64 {
		squares, trace, factor := outside[target], unfitted, mu
		if unfitted == 0 { // μ cancels, which gives the limit at 0
			squares, factor = 0, 1
		}
		for k, value := range sp.Values {
			left := factor / (value + mu)
			squares += math.Pow(left*coordinates[target*sp.Rank()+k], 2)
			trace += left
		}
		return squares / (trace * trace)
	}
}
