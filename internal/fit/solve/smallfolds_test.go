package solve

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/test/check"
)

func TestSmallFoldsAgainstRefits(t *testing.T) {
	const n, targets = 60, 3
	mus, random := []float64{1e-6, 2, 300}, rand.New(rand.NewPCG(1, 0))
	var folds [][]int // one is too large, and parts the others
	for _, size := range []int{2, 1, 8, 3, 2, 5, 8, 8, 8, 7, 6, 30, 20, 8, 4, 1, 2, 8, 8, 3} {
		folds = append(folds, random.Perm(n)[:size])
	}
	for _, d := range []int{10, 90} {
		s, x, y := check.Scope(t), check.Gaussian(1, n, d), check.Gaussian(2, n, targets)
		spectrum, err := New(s, gram.Resident(s.FromGonum(x)), false).Spectrum(covariance.Identity)
		check.OK(t, err)
		v, err := spectrum.Validate(s, s.FromGonum(y), folds, nil)
		check.OK(t, err)
		if _, count := v.leadingSmallFolds(v.batches); count != 1 || len(v.batches) != 3 {
			t.Fatalf("%d of %d batches lead as small folds", count, len(v.batches))
		}
		errors, _, _ := v.Tune(s, mus)
		for k, mu := range mus {
			want := make([][]float64, targets)
			for _, fold := range folds {
				others := check.Others(n, fold)
				missed := check.Add(y, -1, check.Mul(x, check.Ridge(check.Pick(x, others), check.Pick(y, others), nil, mu)))
				for _, row := range fold {
					for target := range want {
						want[target] = append(want[target], missed.At(row, target))
					}
				}
			}
			what := fmt.Sprintf("d = %d, μ = %v", d, mu)
			check.Close(t, what, v.Residuals(s, mu), slices.Concat(want...), 1e-10)
			for target, own := range want {
				check.Number(t, what+": the error", errors[target][k], floats.Dot(own, own)/float64(len(own)), 1e-10)
			}
		}
	}
}

// A pack takes 32 pairs, and a factorisation for each penalty.
func TestPairsAreSolvedByTheThousand(t *testing.T) {
	const n = 4000
	s := check.Scope(t)
	spectrum, err := New(s, gram.Resident(s.FromGonum(check.Gaussian(1, n, 20))), true).Spectrum(covariance.Identity)
	check.OK(t, err)
	v, err := spectrum.Validate(s, s.FromGonum(check.Gaussian(2, n, 1)), slices.Collect(slices.Chunk(check.Others(n, nil), 2)), nil)
	check.OK(t, err)
	if folds, _ := v.leadingSmallFolds(v.batches); len(folds) < 1000 {
		t.Errorf("only %d pairs are solved together", len(folds))
	}
}
