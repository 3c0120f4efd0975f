package rule

import (
	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/sweep/theory"
)

// The rule of least risk is another one in each kind of model.
func init() {
	add(Definition{
		Name:    "bayes",
		Summary: "ridge in the metric of the prior",
		For:     Data | Linear,
		Traits:  Traits{Targets: Numbers, Takes: Options{SNR: true, Prior: true}},
		Stages:  func(k Known) []Stage { return []Stage{{k.Prior, BayesAt(k.SNR)}} },
		Suits:   func(s Study) bool { return s.Given.Prior || s.Given.SNR },
	})
	add(Definition{
		Name:    "bayes",
		Summary: "Σ⁻¹θ, from the true covariance and center",
		For:     Mixture,
		Traits:  Traits{Targets: Labels, Takes: Options{Covariance: true}},
		Solver: &Solver{
			Fit:   whitenedCenter,
			Cost:  func(int, int, int) backend.Cost { return backend.Cost{} },
			Limit: theory.Classification.Bayes,

			RotatesWithCovariance: true,
		},
	})
}

func whitenedCenter(s *backend.Scope, samples Samples) (Solution, error) {
	sigma, err := samples.Covariance(nil)
	return Solution{Weights: sigma.Inverse().Times(s, samples.Center), Biases: []float64{0}}, err
}
