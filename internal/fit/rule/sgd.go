package rule

import (
	"fmt"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/keys"
	"github.com/ridgeless/ridgeless/sweep/theory"
)

func init() {
	add(Definition{
		Name:    "sgd",
		Summary: "one pass of stochastic gradient descent",
		For:     Linear | RandomFeatures,
		Traits:  Traits{Targets: Numbers, RotationInvariant: true},
		Stages: func(k Known) []Stage {
			pass := onePass{k.Options.Number("sgd.step"), k.Options.Flag("sgd.average")}
			return []Stage{{Identity, Filter{Kind: ByRecurrence, Recurrence: pass}}}
		},
		Keys: []keys.Key{keys.Real("sgd.step").WithDefault(0.5), keys.Flag("sgd.average").WithDefault(false)},
		Read: func(k *Known, _ keys.Files) error {
			step := k.Options.Number("sgd.step")
			if step <= 0 {
				return fmt.Errorf("sgd.step must be positive, not %v", step)
			}
			return nil
		},
	})
}

// onePass is w ← w + η·x·(y − ⟨x, w⟩) for each row in turn, from 0, with η = step/tr Σ.
type onePass struct {
	step    float64
	average bool // it gives the mean of the n iterates
}

// Coefficients solves (I/η + the strict lower triangle of K)·α = y.
func (p onePass) Coefficients(s *backend.Scope, k backend.Matrix, trace float64, y backend.Matrix) backend.Matrix {
	t := s.Temp()
	defer t.Release()
	system, alpha := t.Clone(k), s.Clone(y)
	t.Fill(system.Diagonal(), trace/p.step)
	t.Trsm(backend.Lower, system, alpha)
	if p.average {
		shares := make([]float64, y.Rows) // of the iterates that hold each row
		for i := range shares {
			shares[i] = float64(y.Rows-i) / float64(y.Rows)
		}
		t.MultiplyBy(alpha, t.FromVector(shares))
	}
	return alpha
}

func (p onePass) Mean(l theory.Linear, trace float64) theory.Excess {
	return l.SGD(p.step/trace, p.average)
}
