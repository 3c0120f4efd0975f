package rule

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/glm"
	"github.com/ridgeless/ridgeless/internal/fit/keys"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

func init() {
	add(Definition{
		Name:    "huber",
		Summary: "ridge with a loss that is linear beyond a threshold, for targets with outliers",
		For:     Data | Linear,
		Traits:  Traits{Targets: Numbers, Takes: Options{Lambda: true, Threshold: true}, RotationInvariant: true},
		Solver:  byNewton(Solver{Path: newHuberPath, LossName: "Huber loss", Cost: huberCost}),
		Limits:  Limits{Regression: huberLimit},
		Keys:    []keys.Key{penaltyKey("huber").WithDefault("oracle"), keys.Real("huber.threshold").WithDefault(1.345)},
		Read:    readHuber,
		Suits:   func(s Study) bool { return s.Given.Threshold },
	})
}

func readHuber(k *Known, files keys.Files) error {
	threshold := k.Options.Number("huber.threshold")
	if threshold <= 0 {
		return fmt.Errorf("huber.threshold must be above 0, but is %v", threshold)
	}
	k.Settings.Threshold = &threshold
	return readPenalty(k, files)
}

func huberCost(n, d, targets int) backend.Cost { return glm.Cost(n, d, 1).Times(float64(targets)) }

// A huberPath fits each target less its median, which leaves a large offset no digits to take.
//
// Its held-out scores take real refits. Outliers have no curvature, so where only they hold
// some weight in place, one step of Newton's method would have no bound.
type huberPath struct {
	newtonPath
	medians, thresholds []float64
}

func newHuberPath(s *backend.Scope, samples Samples) (Path, error) {
	p := huberPath{newtonPath: newNewtonPath(s, samples, 1)}
	for _, y := range samples.Y {
		center := 0.0
		if samples.Intercept {
			center = median(y, samples.Weights)
		}
		y = slices.Clone(y)
		floats.AddConst(-center, y)
		threshold, err := p.chooseThreshold(s, y)
		if err != nil {
			return nil, err
		}
		p.add(glm.Huber{Threshold: threshold}, y)
		p.medians, p.thresholds = append(p.medians, center), append(p.thresholds, threshold)
	}
	return p, nil
}

// chooseThreshold returns the user's threshold, or else one that suits the held-out residuals of its own fit.
// The residuals of the fitted rows would not do, since wide data makes them as small as λ allows.
func (p huberPath) chooseThreshold(s *backend.Scope, y []float64) (float64, error) {
	const mostRounds, settled, leastShare = 8, 0.1, 1e-6
	if given := p.samples.Settings.Threshold; given != nil {
		return *given, nil
	}
	threshold := cmp.Or(suitedThreshold(y, p.samples.Weights), 1)
	if p.samples.Folds == nil {
		return threshold, nil
	}
	least, lambdas := leastShare*threshold, p.roughGrid()
	for range mostRounds {
		trial := p.newtonPath
		trial.samples.Y, trial.parts = [][]float64{y}, nil
		trial.add(glm.Huber{Threshold: threshold}, y)
		tuning, err := trial.samples.Tune(s, trial, Numbers, lambdas)
		if err != nil {
			return 0, err
		}
		residuals := floats.SubTo(make([]float64, len(y)), y, mat.Col(nil, 0, tuning.Scores))
		previous := threshold
		threshold = max(suitedThreshold(residuals, p.samples.Weights), least)
		if math.Abs(threshold-previous) <= settled*previous {
			break
		}
	}
	return threshold, nil
}

// roughGrid returns the user's λ, or enough values to show the size of the residuals near the best.
func (p huberPath) roughGrid() (lambdas []float64) {
	if given := p.samples.Settings.Lambda; given != nil {
		return []float64{*given}
	}
	for neighbours := range slices.Chunk(p.Grid(), 2) {
		lambdas = append(lambdas, neighbours[len(neighbours)-1])
	}
	return lambdas
}

// suitedThreshold returns 1.345 standard deviations, at which Gaussian noise is fitted 95% as efficiently
// as by least squares. It takes that deviation from the median size of the residuals, without 0 and NaN.
func suitedThreshold(residuals, weights []float64) float64 {
	const deviations, medianOfGaussian = 1.345, 0.6745
	var rows []int
	var sizes []float64
	for row, residual := range residuals {
		if size := math.Abs(residual); size > 0 {
			rows, sizes = append(rows, row), append(sizes, size)
		}
	}
	if rows == nil {
		return 0
	}
	return deviations * median(sizes, lists.Pick(weights, rows)) / medianOfGaussian
}

// median takes weights, which may be nil.
func median(values, weights []float64) float64 {
	values, weights = slices.Clone(values), slices.Clone(weights)
	stat.SortWeighted(values, weights)
	return stat.Quantile(0.5, stat.Empirical, values, weights)
}

func (p huberPath) HeldOut(s *backend.Scope, lambdas []float64, judge glm.Judge) error {
	return p.newtonPath.HeldOut(s, lambdas, plusOffsets(p.medians, judge))
}

func (p huberPath) At(s *backend.Scope, points []Point) (Solution, error) {
	found, err := p.newtonPath.At(s, points)
	for k, point := range points {
		found.Thresholds = append(found.Thresholds, p.thresholds[point.Target])
		if found.Biases != nil {
			found.Biases[k] += p.medians[point.Target]
		}
	}
	return found, err
}
