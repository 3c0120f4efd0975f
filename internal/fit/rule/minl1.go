package rule

import "github.com/ridgeless/ridgeless/backend"

func init() {
	add(Definition{
		Name:    "min-l1",
		Summary: "the interpolator of least ‖w‖₁",
		For:     Linear,
		Traits:  Traits{Targets: Numbers},
		Solver:  &Solver{Fit: leastL1Norm, Method: "active-set", Cost: l1Cost},
		Limits:  Limits{Regression: lassoLimit},
	})
}

// leastL1Norm is the limit of the lasso as λ falls to 0.
func leastL1Norm(s *backend.Scope, samples Samples) (Solution, error) {
	path, err := lassoPath(s, samples)
	if err != nil {
		return Solution{}, err
	}
	return path.At(s, Points(make([]float64, len(samples.Y))))
}
