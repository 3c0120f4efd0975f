// Package bands tunes a penalty for each set of columns, by the gradient of the exact
// held-out error.
//
// With K = Σ K_b/μ_b on the working rows of a design, whose basis is W, the residuals of
// the fit are R·y for R = P + W·(I + K)⁻¹·Wᵀ, where P keeps what no weights can fit.
// Those of the rows g, once they are held out, are R_gg⁻¹·(R·y)_g.
package bands

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/holdout"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/util/dense"
)

// A Problem is what all targets share.
type Problem struct {
	design *solve.Design
	grams  []backend.Matrix // K_b, each over its size
	sizes  []float64        // the mean eigenvalue of each K_b
	folds  scheme
}

// New returns the problem of a design whose column j is in the band numbered bandOf[j].
// free is an orthonormal basis of its free columns, or nil.
func New(s *backend.Scope, design *solve.Design, free *mat.Dense, bandOf []int, folds []holdout.Fold) (*Problem, error) {
	p := &Problem{design: design, grams: gramsOf(s, design.X(), bandOf)}
	for _, k := range p.grams {
		p.sizes = append(p.sizes, s.Trace(k)/float64(k.Rows))
	}
	for b, k := range p.grams {
		if p.sizes[b] == 0 { // constant columns, which any penalty suits
			p.sizes[b] = max(slices.Max(p.sizes), 1e-100)
		}
		s.Scale(k, 1/p.sizes[b])
	}
	var err error
	p.folds, err = newScheme(s, design, free, folds)
	return p, cmp.Or(s.Err(), err)
}

// gramsOf returns X_b·X_bᵀ for each band, at the cost of one Gram matrix.
func gramsOf(s *backend.Scope, x gram.Source, bandOf []int) []backend.Matrix {
	n, _ := x.Dims()
	grams := make([]backend.Matrix, slices.Max(bandOf)+1)
	for b := range grams {
		grams[b] = s.Zeros(n, n)
	}
	_ = gram.Walk(s, x, func(t *backend.Scope, first int, panel backend.Matrix) { // a failure sticks
		members := make([][]int, len(grams))
		for j, b := range bandOf[first : first+panel.Cols] {
			members[b] = append(members[b], j)
		}
		for b, columns := range members {
			own := t.PickColumns(panel, columns)
			t.Syrk(1, own, own, 1, grams[b])
		}
	})
	for _, k := range grams {
		s.Mirror(k)
	}
	return grams
}

// Tune returns, for each set of columns of y, the penalties μ_b of least held-out error over those.
func (p *Problem) Tune(s *backend.Scope, y *mat.Dense, sets [][]int) (penalties [][]float64, err error) {
	t := s.Temp()
	defer t.Release()
	var losses []*loss
	for _, columns := range sets {
		losses = append(losses, p.newLoss(t, dense.PickColumns(y, columns)))
	}
	for k, start := range p.starts(s, losses) {
		mus := minimize(losses[k].at, start)
		for b, strength := range mus {
			mus[b] = p.sizes[b] * math.Exp(-strength)
		}
		penalties = append(penalties, mus)
	}
	return penalties, t.Err()
}

// starts returns for each loss the best of a few points, whose systems they all share.
func (p *Problem) starts(s *backend.Scope, losses []*loss) [][]float64 {
	starts, least, t := make([][]float64, len(losses)), make([]float64, len(losses)), s.Temp()
	for _, strength := range []float64{0, -3, 3, 6, 12} {
		shared := p.systemAt(t, slices.Repeat([]float64{strength - math.Log(float64(len(p.grams)))}, len(p.grams)))
		for k, l := range losses {
			if value := l.of(shared, nil); starts[k] == nil || value < least[k] {
				starts[k], least[k] = shared.strengths, value
			}
		}
		t.Release()
	}
	return starts
}
