package margin

import (
	"cmp"
	"errors"

	"gonum.org/v1/gonum/floats"

	"github.com/ridgeless/ridgeless/backend"
)

// ErrTooRough reports inner products whose error refinement does not remove.
var ErrTooRough = errors.New("the SVM's refinement does not converge")

// RefinedSVM finds the widest margin from a k that has only some digits of K, as one summed in float32 does.
// times returns K·c with all of them. Each round calls it once, to learn by how much k
// misjudges each margin, and solves again with goals that make up for that.
func RefinedSVM(s *backend.Scope, k backend.Matrix, times func(c backend.Matrix) backend.Matrix, labels []float64, bias bool) (Margin, error) {
	const mostRounds, accuracy = 8, 1e-12
	t := s.Temp()
	defer t.Release()
	p := newDual(t, k, labels, bias)
	found, support, ok := p.pivot(t, p.guessSupport(t), 0)
	for round, lastChange := 0, 1.0; ok && round < mostRounds; round++ {
		c := t.FromVector(p.margin(found).Coefficients)
		for i, missed := range t.Values(t.Sub(times(c), t.Mul(k, c))) {
			p.goals[i] = 1 - labels[i]*missed
		}
		before := found.alpha
		found, support, ok = p.pivot(t, support, 0)
		if !ok {
			break
		}
		// The changes shrink by one factor from round to round, which foretells the next.
		change := floats.Distance(found.alpha, before, 2) / floats.Norm(before, 2)
		if change*change <= accuracy*lastChange {
			return p.margin(found), t.Err()
		}
		ok, lastChange = change < lastChange/2, change
	}
	return Margin{}, cmp.Or(t.Err(), ErrTooRough)
}
