package rule

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/glm"
	"github.com/ridgeless/ridgeless/internal/fit/margin"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/sweep/theory"
)

// hingeSolver follows the soft margin of one target without an intercept, over λ = 1/(n·cost) > 0.
var hingeSolver = &Solver{
	Path:              newHingePath,
	Tunes:             "lambda",
	Loss:              func(y, score float64) float64 { return max(1-y*score, 0) },
	UsesInnerProducts: true,
	Cost:              hingeCost,
}

// hingeCost takes a fit along the path for two of Newton's method, which factors systems of the same order.
func hingeCost(n, d, _ int) backend.Cost {
	return glm.Cost(n, d, 1).Times(2).With(backend.Cost{Memory: softMarginCost(n, d, 1).Memory})
}

type hingePath struct {
	samples Samples
	margins *margin.SoftPath
	top     float64 // the λ above which all samples are inside the margin, so that only the length of w changes
}

func newHingePath(s *backend.Scope, samples Samples) (Path, error) {
	labels := samples.Y[0]
	scores := s.Values(gram.Product(s, samples.X, samples.Combine(samples.Targets(s))))
	floats.Mul(scores, labels)
	top := cmp.Or(floats.Max(scores)/float64(len(labels)), 1)
	return hingePath{samples, margin.NewSoftPath(s, productsOf(s, samples), labels), top}, s.Err()
}

func (p hingePath) Grid() []float64 {
	const least, most = 1e-5, 2 // times the top
	grid := theory.GridBetween(least*p.top, most*p.top)
	slices.Reverse(grid)
	return grid
}

func (p hingePath) At(s *backend.Scope, points []Point) (Solution, error) {
	n := len(p.samples.Y[0])
	var coefficients []float64
	for _, point := range points {
		found, err := p.margins.At(s, 1/(float64(n)*point.Value))
		if err != nil {
			return Solution{}, err
		}
		coefficients = append(coefficients, found.Coefficients...)
	}
	return Solution{Weights: p.samples.Combine(s.FromValues(n, len(points), coefficients))}, nil
}
