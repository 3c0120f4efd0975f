package rule

import (
	"errors"
	"fmt"
	"math"

	"github.com/ridgeless/ridgeless/internal/fit/estimate"
	"github.com/ridgeless/ridgeless/internal/fit/keys"
)

func init() {
	add(Definition{
		Name:    "descent",
		Summary: "min-variance, reached by preconditioned descent",
		For:     Data | Linear | RandomFeatures | Subsets,
		Traits:  Traits{Targets: Numbers, Takes: Options{Covariance: true}},
		Stages: func(k Known) (stages []Stage) {
			if k.Options.Word("descent.start") == "bayes" {
				stages = []Stage{{k.Prior, BayesAt(k.SNR)}}
			}
			return append(stages, Stage{k.Precision, descentFilter(k.Options)})
		},
		Keys: []keys.Key{
			keys.Choice("descent.preconditioner", "identity", "covariance", estimate.Glasso, estimate.LedoitWolf),
			keys.Choice("descent.start", "zero", "bayes"),
			keys.Choice("descent.method", "gradient", "conjugate", "flow"),
			keys.Whole("descent.steps", 0, math.MaxInt32).Only("descent.method", "gradient", "conjugate"),
			keys.Real("descent.step").Only("descent.method", "gradient"),
			keys.Real("descent.time").Only("descent.method", "flow"),
			alphaKey.When("descent.preconditioner", estimate.Glasso),
		},
		Read: readDescent,
	})
}

func readDescent(k *Known, _ keys.Files) error {
	step, hasStep := keys.AsNumber(k.Options["descent.step"])
	switch time := k.Options.Number("descent.time"); {
	case time < 0:
		return fmt.Errorf("descent.time must not be negative, and is %v", time)
	case hasStep && step <= 0:
		return fmt.Errorf("descent.step must be positive, not %v", step)
	case hasStep && k.Options["descent.steps"] == nil:
		return errors.New("descent.step needs descent.steps, since every stable step converges to the same weights")
	}
	switch word := k.Options.Word("descent.preconditioner"); word {
	case "identity":
		k.Precision = Identity
	case estimate.Glasso, estimate.LedoitWolf:
		return k.estimateBy(word)
	}
	return nil
}

// descentFilter needs no steps to be taken, but for conjugate gradients that stop early.
func descentFilter(options keys.Values) Filter {
	steps, step, time := options.Count("descent.steps"), options.Number("descent.step"), options.Number("descent.time")
	switch {
	case options["descent.time"] != nil:
		return Filter{Kind: Shrinkage, Share: func(eigenvalue, _ float64) float64 { return -math.Expm1(-time * eigenvalue) }}
	case options["descent.steps"] == nil:
		return Filter{Kind: Interpolation, ByDescent: true}
	case options.Word("descent.method") == "conjugate":
		return Filter{Kind: ConjugateSteps, Steps: steps}
	case steps == 0:
		return Filter{Kind: Shrinkage}
	}
	return Filter{Kind: Shrinkage, Share: func(eigenvalue, largest float64) float64 {
		if step == 0 {
			return afterSteps(steps, eigenvalue/largest)
		}
		return afterSteps(steps, step*eigenvalue)
	}}
}

// afterSteps returns the share that is fitted by steps which each fit a share of what is left.
func afterSteps(steps int, each float64) float64 {
	if each > 1 { // they overshoot
		return 1 - math.Pow(1-each, float64(steps))
	}
	return -math.Expm1(float64(steps) * math.Log1p(-each))
}
