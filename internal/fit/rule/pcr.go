package rule

import (
	"math"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/keys"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
)

func init() {
	add(Definition{
		Name:    "pcr",
		Summary: "least squares on the leading principal components",
		For:     Data | Linear,
		Traits:  Traits{Targets: Numbers, RotationInvariant: true},
		// The components change with the rows that are left out, so it takes refits.
		Solver: &Solver{
			Path:              principalComponents,
			Tunes:             "components",
			Method:            "principal-components",
			UsesInnerProducts: true,
			Cost:              componentsCost,
		},
		Keys: []keys.Key{keys.Whole("pcr.components", 0, math.MaxInt32).Or("cv").WithDefault("cv")},
		Read: func(k *Known, _ keys.Files) error {
			k.Lambda = Choice{Value: k.Options.Number("pcr.components")}
			if k.Options.Word("pcr.components") == "cv" {
				k.Lambda.By = Holdout
			}
			return nil
		},
	})
}

func componentsCost(n, d, _ int) backend.Cost {
	order := min(n, d)
	return backend.EighCost(order).Plus(backend.Cost{Memory: backend.Bytes(7 * float64(order) * float64(order))})
}

// components is the path over how many of them are kept.
type components struct {
	spectrum *solve.Spectrum
	y        backend.Matrix // on the design's rows
}

func principalComponents(s *backend.Scope, samples Samples) (Path, error) {
	design := samples.Design(s)
	spectrum, err := design.Spectrum(covariance.Identity)
	return components{spectrum, design.Reduce(s, samples.Targets(s))}, err
}

// Grid has every count up to 40, and then steps of a twentieth, up to the rank.
func (c components) Grid() (counts []float64) {
	rank := c.spectrum.Rank()
	for count := 0; count < rank; count += max(count/20, 1) {
		counts = append(counts, float64(count))
	}
	return append(counts, float64(rank))
}

func (c components) At(s *backend.Scope, points []Point) (Solution, error) {
	var targets []int
	var filters []func(float64) float64
	for _, point := range points {
		targets = append(targets, point.Target)
		filters = append(filters, c.leading(int(point.Value)))
	}
	y := s.PickColumns(c.y, targets)
	return Solution{Weights: c.spectrum.Filtered(filters...).Weights(s, y)}, nil
}

// leading returns the filter that keeps so many components, or all if there are fewer. It
// also keeps any that tie with the last, since only rounding would choose among those.
func (c components) leading(count int) func(eigenvalue float64) float64 {
	const tie = 1 - 1e-9
	least := math.Inf(1)
	if count = min(count, c.spectrum.Rank()); count > 0 {
		least = tie * c.spectrum.Values[count-1]
	}
	return func(eigenvalue float64) float64 {
		if eigenvalue < least {
			return 0
		}
		return 1
	}
}
