package estimators_test

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/estimators"
	"github.com/ridgeless/ridgeless/internal/test/check"
)

// shareByHand maximises the restricted likelihood of the mixed model y = Z·b + g + e, where g + e has
// a covariance proportional to h·K/ē + (1 − h)·I. It takes determinants and solves, and no eigenvalues.
func shareByHand(x, z *mat.Dense, y mat.Matrix) float64 {
	n, free := z.Dims()
	var qr mat.QR
	var q mat.Dense
	qr.Factorize(z)
	qr.QTo(&q)
	contrasts, m := q.Slice(0, n, free, n).T(), n-free
	rows, target := check.Mul(contrasts, x), check.Mul(contrasts, y)
	k := check.Mul(rows, rows.T())
	likelihood := func(h float64) float64 {
		var v, dual mat.Dense
		v.Scale(h*float64(m)/mat.Trace(k), k)
		for i := range m {
			v.Set(i, i, v.At(i, i)+1-h)
		}
		logDet, _ := mat.LogDet(&v)
		_ = dual.Solve(&v, target)
		return -float64(m)*math.Log(check.Mul(dual.T(), target).At(0, 0)) - logDet
	}
	const points = 20
	best, most := 0.5, math.Inf(-1)
	for width := 1.0; width > 1e-8; width /= points / 2 {
		center := best
		for step := range points + 1 {
			h := min(max(center+width*(float64(step)/points-0.5), 0), 1-1e-9)
			if value := likelihood(h); value > most {
				best, most = h, value
			}
		}
	}
	return best
}

func TestExplainedShareIsThatOfREML(t *testing.T) {
	const n = 24
	inside := 0
	for seed := range 18 {
		x, signal := signalAndNoise(seed, n, []int{3, 22, 60}[seed%3])
		y := mat.NewDense(n, 2, nil)
		y.Augment(signal, check.Gaussian(100+seed, n, 1))
		e, z := estimators.Estimator{Structure: &estimators.Structure{}}, mat.NewDense(n, 1+seed%2, nil)
		z.Apply(func(i, j int, _ float64) float64 { return math.Pow(float64(i), float64(j)) }, z)
		if seed%2 == 1 {
			e.Covariates = mat.DenseCopyOf(z.ColView(1))
		}
		for k, target := range fit(t, e, x, y).Targets {
			want := shareByHand(x, z, y.ColView(k))
			if !(math.Abs(target.Explained-want) < 1e-6) {
				t.Errorf("draw %d, target %d: the share is %v, want %v", seed, k, target.Explained, want)
			}
			if 0.01 < want && want < 0.99 {
				inside++
			}
		}
	}
	if inside < 10 {
		t.Errorf("only %d shares lay away from 0 and 1", inside)
	}
}

func TestExplainedShareAtTheExtremes(t *testing.T) {
	x := check.Gaussian(1, 20, 3)
	y := mat.NewDense(20, 2, nil) // the second target is constant
	y.SetCol(0, mat.Col(nil, 0, x))
	targets := fit(t, estimators.Estimator{}, x, y).Targets
	if !(targets[0].Explained > 1-1e-9) || !math.IsNaN(targets[1].Explained) {
		t.Errorf("the shares are %v and %v, want 1 and NaN", targets[0].Explained, targets[1].Explained)
	}
	if share := fit(t, estimators.Estimator{Name: "min-norm"}, x, y).Targets[0].Explained; !math.IsNaN(share) {
		t.Errorf("min-norm has the share %v", share)
	}
}
