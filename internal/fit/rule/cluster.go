package rule

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/margin"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
)

func init() {
	add(Definition{
		Name:    "cluster",
		Summary: "average, of two groups that are found without the labels",
		For:     Data | Mixture,
		Traits:  Traits{Targets: Labels, RotationInvariant: true},
		Solver: &Solver{
			Fit:               betweenClusters,
			Method:            "gram-eigh",
			UsesInnerProducts: true,
			Unsigned:          true,
			Cost: func(n, _, _ int) backend.Cost {
				return backend.EighCost(n).Plus(backend.Cost{Steps: 200, Memory: backend.Bytes(5 * float64(n) * float64(n))})
			},
		},
	})
}

// betweenClusters uses the true labels only to say which group is which.
func betweenClusters(s *backend.Scope, samples Samples) (Solution, error) {
	products := samples.InnerProducts()
	sides, err := margin.Cluster(s, products)
	if err != nil {
		return Solution{}, err
	}
	found := make([][]float64, len(samples.Y))
	for target, labels := range samples.Y {
		found[target] = slices.Clone(sides)
		agreement := floats.Dot(sides, labels)
		if agreement == 0 { // the group with the greater sum of squares is +1, whichever comes first
			agreement = floats.Dot(sides, s.Values(products.Diagonal()))
		}
		if agreement < 0 {
			floats.Scale(-1, found[target])
		}
	}
	samples.Y = found
	return betweenMeans(s, samples, covariance.Identity), nil
}
