package rule

import (
	"gonum.org/v1/gonum/floats"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/sweep/theory"
)

func init() {
	add(Definition{
		Name:    "average",
		Summary: "the difference of the class means",
		For:     Data | Mixture | Teacher,
		Traits:  Traits{Targets: Labels, RotationInvariant: true},
		Solver: &Solver{
			Fit: func(s *backend.Scope, samples Samples) (Solution, error) {
				return betweenMeans(s, samples, covariance.Identity), nil
			},
			Method: "means",
			Cost:   func(n, d, _ int) backend.Cost { return passes(1, n, d) },
			Limit:  theory.Classification.Average,
		},
	})
}

// passes returns the cost of reading n × d data so many times, which memory bounds.
func passes(count float64, n, d int) backend.Cost {
	const flopsPerEntry = 50
	return backend.Cost{Flops: count * flopsPerEntry * float64(n) * float64(d)}
}

// betweenMeans returns w = A·(m₊ − m₋)/2 for the class means m, with the bias that
// gives their midpoint the score 0.
func betweenMeans(s *backend.Scope, samples Samples, a covariance.Matrix) Solution {
	n, targets := len(samples.Y[0]), len(samples.Y)
	var differences, midpoints []float64 // the coefficients of the rows, target by target
	biases := make([]float64, targets)
	for target, labels := range samples.Y {
		shares := samples.sharesOfMidpoint(labels)
		difference := floats.MulTo(make([]float64, n), labels, shares)
		if samples.Intercept && oneClass(labels) {
			clear(difference)
			biases[target] = labels[0]
		}
		differences, midpoints = append(differences, difference...), append(midpoints, shares...)
	}
	combination := func(coefficients []float64) gram.Source {
		return gram.Left(s.FromValues(n, targets, coefficients).T(), samples.X)
	}
	weights := a.Times(s, combination(differences))
	if samples.Intercept {
		scores := gram.RowDots(s, gram.Pair{A: weights, B: combination(midpoints)})[0]
		floats.Sub(biases, scores)
	}
	return Solution{Weights: weights, Biases: biases}
}

// sharesOfMidpoint returns each row's coefficient in the midpoint of the class means.
// Without an intercept the classes lie about 0, and count as equally large.
func (samples Samples) sharesOfMidpoint(labels []float64) []float64 {
	n, excess := float64(len(labels)), floats.Sum(labels)
	shares := make([]float64, len(labels))
	for i, label := range labels {
		switch {
		case samples.Intercept:
			shares[i] = 1 / (n + label*excess) // twice the size of its class
		case samples.UpToFactor:
			shares[i] = 1
		default:
			shares[i] = 1 / n
		}
	}
	return shares
}
