package bands

import (
	"math"
	"slices"
	"testing"

	"github.com/ridgeless/ridgeless/internal/fit/holdout"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/test/check"
)

func TestTheLossIsThatOfRefitsAndHasItsGradient(t *testing.T) {
	const n, step = 24, 1e-5
	for _, d := range []int{6, 45} {
		stretches, err := holdout.Widened(holdout.Consecutive(n, 4), nil, holdout.Structure{Reach: 2})
		check.OK(t, err)
		for _, folds := range [][]holdout.Fold{holdout.Alone(n), stretches} {
			s, x, y := check.Scope(t), check.Gaussian(1, n, d), check.Gaussian(2, n, 2)
			constant := check.Entries(n, 1, func(int, int) float64 { return 1 / math.Sqrt(n) })
			p, err := New(s, solve.New(s, gram.Resident(s.FromGonum(x)), true), constant, slices.Repeat([]int{0, 1, 2}, d/3), folds)
			check.OK(t, err)
			l, point, gradient := p.newLoss(s, y), []float64{-1, 0.5, 2}, make([]float64, 3)
			value := l.at(point, gradient)

			scaled := check.Entries(n, d, func(i, j int) float64 { return x.At(i, j) * math.Sqrt(math.Exp(point[j%3])/p.sizes[j%3]) })
			sum := 0.0
			for _, fold := range folds {
				rows := check.Others(n, fold.Out)
				ownX, ownY := check.Add(scaled, -1, check.Means(check.Pick(scaled, rows))), check.Add(y, -1, check.Means(check.Pick(y, rows)))
				missed := check.Add(ownY, -1, check.Mul(ownX, check.Ridge(check.Pick(ownX, rows), check.Pick(ownY, rows), nil, 1)))
				sum += math.Pow(check.Pick(missed, fold.Scored).Norm(2), 2)
			}
			check.Number(t, "the loss", value, math.Log(sum), 1e-10)

			differences := make([]float64, 3)
			for b := range point {
				up, down := slices.Clone(point), slices.Clone(point)
				up[b], down[b] = point[b]+step, point[b]-step
				differences[b] = (l.at(up, nil) - l.at(down, nil)) / (2 * step)
			}
			check.Close(t, "the gradient", gradient, differences, 1e-6)
		}
	}
}

func TestMinimizeStopsAtABound(t *testing.T) {
	found := minimize(func(point, gradient []float64) float64 {
		copy(gradient, []float64{2 * (point[0] - 5), 1})
		return (point[0]-5)*(point[0]-5) + point[1]
	}, []float64{0, 0})
	check.Close(t, "the minimum", found, []float64{5, -bound}, 1e-4)
}

func TestMinimizeLeavesALevelStretch(t *testing.T) {
	found := minimize(func(point, gradient []float64) float64 {
		share := 1 / (1 + math.Exp(point[0])) // which is best at 1/2
		copy(gradient, []float64{-2 * (share - 0.5) * share * (1 - share)})
		return (share - 0.5) * (share - 0.5)
	}, []float64{12.5})
	if math.Abs(found[0]) > 0.01 {
		t.Errorf("stopped at %v", found[0])
	}
}
