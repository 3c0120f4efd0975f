package rule

import (
	"fmt"

	"github.com/ridgeless/ridgeless/internal/fit/keys"
)

func init() {
	add(Definition{
		Name:    "optimal",
		Summary: "the exact fit of least risk: bayes, then min-variance of what is left",
		For:     Data | Linear | RandomFeatures,
		Traits:  Traits{Targets: Numbers, Takes: Options{SNR: true, Covariance: true, Prior: true}},
		Stages:  optimalStages,
		Keys:    append([]keys.Key{keys.Real("optimal.snr")}, keys.OptionalPrior("optimal.prior")...),
		Read:    readBeliefs,
		Suits:   covarianceIsGiven,
	})
}

func optimalStages(k Known) []Stage {
	return []Stage{{k.Prior, BayesAt(k.SNR)}, {k.Precision, Interpolate}}
}

// readBeliefs puts a δ and a Φ that may be wrong in place of the truth.
func readBeliefs(k *Known, files keys.Files) error {
	if snr, given := keys.AsNumber(k.Options["optimal.snr"]); given {
		if snr < 0 {
			return fmt.Errorf("optimal.snr must not be negative, and is %v", snr)
		}
		k.SNR = Choice{Value: snr}
	}
	if k.Options["optimal.prior.kind"] == nil {
		return nil
	}
	belief, err := k.Options.Spec("optimal.prior", files)
	k.Prior.Belief = &belief
	return err
}
