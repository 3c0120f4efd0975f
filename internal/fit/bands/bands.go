// Package bands tunes a penalty for each set of columns, by the gradient of the exact
// held-out error.
//
// With K = Σ K_b/μ_b on the working rows of a design, whose basis is W, the residuals of
// the fit are R·y for R = P + W·(I + K)⁻¹·Wᵀ, where P keeps what no weights can fit.
// Those of the rows g, once they are held out, are R_gg⁻¹·(R·y)_g.
package bands

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/holdout"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/dense"
)

// A Problem is what all targets share.
type Problem struct {
	design *solve.Design
	grams  []backend.Matrix // K_b, each over its size
	sizes  []float64        // the mean eigenvalue of each K_b
	folds  []fold
}

type fold struct {
	holdout.Fold
	basis   *mat.Dense // W_g
	outside *mat.Dense // P_gg; nil where P is 0
}

// largestFold bounds the folds of tall data, whose systems the host solves.
const largestFold = 2000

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
	t := s.Temp()
	defer t.Release()
	basis := t.ToGonum(design.Lift(t, t.Identity(design.Rows())))
	for _, rows := range folds {
		f := fold{Fold: rows, basis: dense.PickRows(basis, rows.Out)}
		if design.Rows() < design.Freedom() {
			if len(rows.Out) > max(largestFold, design.Rows()) {
				return nil, badinput.Errorf("with more samples than features, bands are tuned on folds of at most %d rows, and one has %d", largestFold, len(rows.Out))
			}
			f.outside = complement(f.basis, dense.PickRows(free, rows.Out))
		}
		p.folds = append(p.folds, f)
	}
	return p, s.Err()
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
			own := t.New(n, len(columns))
			t.Gather(panel, columns, own)
			t.Syrk(1, own, own, 1, grams[b])
		}
	})
	for _, k := range grams {
		s.Mirror(k)
	}
	return grams
}

// complement returns I − W_g·W_gᵀ − F_g·F_gᵀ.
func complement(basis, free *mat.Dense) *mat.Dense {
	var block, ofFree mat.Dense
	block.Mul(basis, basis.T())
	if free != nil {
		ofFree.Mul(free, free.T())
		block.Add(&block, &ofFree)
	}
	block.Scale(-1, &block)
	for i := range block.RawMatrix().Rows {
		block.Set(i, i, block.At(i, i)+1)
	}
	return &block
}

// Tune returns the penalty μ_b of each band, of least held-out error over the columns of y.
func (p *Problem) Tune(s *backend.Scope, y mat.Matrix) ([]float64, error) {
	t := s.Temp()
	defer t.Release()
	loss := p.newLoss(t, y)
	var start []float64
	least := math.Inf(1)
	for _, strength := range []float64{0, -3, 3, 6, 12} {
		point := slices.Repeat([]float64{strength - math.Log(float64(len(p.grams)))}, len(p.grams))
		if value := loss.at(point, nil); start == nil || value < least {
			start, least = point, value
		}
	}
	mus := minimize(loss.at, start)
	for b, strength := range mus {
		mus[b] = p.sizes[b] * math.Exp(-strength)
	}
	return mus, t.Err()
}
