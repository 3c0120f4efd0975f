package rule

import (
	"fmt"

	"github.com/ridgeless/ridgeless/internal/fit/estimate"
	"github.com/ridgeless/ridgeless/internal/fit/keys"
)

func init() {
	add(Definition{
		Name:    "empirical",
		Summary: "optimal, with Σ estimated and δ tuned",
		For:     Data | Linear,
		Traits:  Traits{Targets: Numbers, Takes: Options{SNR: true, Covariance: true}},
		Stages: func(k Known) []Stage {
			k.Prior = Identity
			return optimalStages(k)
		},
		Keys:     empiricalKeys,
		Read:     readEmpirical,
		Estimate: estimate.Glasso,
	})
	add(Definition{
		Name:     "empirical-prior",
		Summary:  "empirical, with a known prior",
		For:      Data | Linear,
		Traits:   Traits{Targets: Numbers, Takes: Options{SNR: true, Covariance: true, Prior: true}},
		Stages:   optimalStages,
		Keys:     empiricalKeys,
		Read:     readEmpirical,
		Estimate: estimate.Glasso,
	})
}

var (
	alphaKey      = keys.Real("empirical.alpha").WithDefault(0.25)
	empiricalKeys = []keys.Key{
		keys.Choice("empirical.covariance", estimate.Kinds...),
		alphaKey.When("empirical.covariance", estimate.Glasso),
		keys.Choice("empirical.cv", "loo", "holdout"),
	}
)

func readEmpirical(k *Known, _ keys.Files) error {
	k.SNR = Choice{By: LeaveOneOut}
	if k.Options.Word("empirical.cv") == "holdout" {
		k.SNR.By = Holdout
	}
	return k.estimateBy(k.Options.Word("empirical.covariance"))
}

// estimateBy puts a kind of estimate in place of Σ.
func (k *Known) estimateBy(kind string) error {
	k.Precision.Estimate = estimate.Options{Kind: kind}
	if kind == estimate.Glasso {
		alpha := k.Options.Number(alphaKey.Name)
		if alpha <= 0 {
			return fmt.Errorf("%s must be positive, not %v", alphaKey.Name, alpha)
		}
		k.Precision.Estimate.Alpha = alpha
	}
	return k.Precision.Estimate.Validate()
}
