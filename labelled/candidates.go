package labelled

import (
	"slices"

	"github.com/ridgeless/ridgeless/estimators"
	"github.com/ridgeless/ridgeless/internal/fit/estimate"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
)

// Candidates returns the named estimators for [Compare], each with those of the
// shared settings that it takes. One that needs a covariance and is given none
// gets the diagonal estimate. One that takes a kernel or bands is listed both without them and with them.
//
// Without names it picks ridge, the lasso, an rbf kernel and for labels logistic regression, each also
// with scaled columns if their scales differ, and any estimator that the settings call for.
func Candidates(names []string, shared estimators.Estimator, data Data, options Options) ([]estimators.Estimator, error) {
	if len(names) == 0 {
		return usualCandidates(shared, data, options)
	}
	var candidates []estimators.Estimator
	unused := shared
	for k, name := range names {
		if slices.Contains(names[:k], name) {
			continue
		}
		e := estimators.Estimator{Name: name, NoIntercept: shared.NoIntercept, Standardize: shared.Standardize, Precision: shared.Precision, Series: shared.Series, Structure: shared.Structure, Budget: shared.Budget}
		kind, _ := e.Kind()
		if kind.Lambda {
			e.Lambda, unused.Lambda = shared.Lambda, nil
		}
		if kind.SNR {
			e.SNR, unused.SNR = shared.SNR, nil
		}
		if kind.C {
			e.C, unused.C = shared.C, nil
		}
		if kind.Threshold {
			e.Threshold, unused.Threshold = shared.Threshold, nil
		}
		if kind.L1Ratio {
			e.L1Ratio, unused.L1Ratio = shared.L1Ratio, nil
		}
		if kind.Prior {
			e.Prior, unused.Prior = shared.Prior, covariance.Spec{}
		}
		if kind.Covariance {
			e.Covariance, unused.Covariance = shared.Covariance, covariance.Spec{}
			if e.Covariance.Kind == "" && kind.Estimate == "" {
				e.Covariance.Kind = estimate.Diagonal
			}
		}
		if err := e.Validate(); err != nil {
			return nil, err
		}
		candidates = append(candidates, e)
		kind, _ = e.Kind() // under an L1 penalty it takes no kernel
		if kind.Kernel && shared.Kernel.Kind != "" {
			variant := e
			variant.Kernel, unused.Kernel = shared.Kernel, estimators.Kernel{}
			candidates = append(candidates, variant)
		}
		if kind.Bands && shared.Bands != nil {
			variant := e
			variant.Lambda, variant.Bands, unused.Bands = nil, shared.Bands, nil
			candidates = append(candidates, variant)
		}
	}
	unused.Name = "min-norm" // which takes none of them but a kernel, and so says who does
	if unused.Kernel.Kind != "" {
		unused = estimators.Estimator{Name: names[0], Kernel: unused.Kernel}
	}
	if err := unused.Validate(); err != nil {
		return nil, badinput.Errorf("a setting suits none of the estimators: %w", err)
	}
	return candidates, nil
}
