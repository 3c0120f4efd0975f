package labelled

import (
	"slices"

	"github.com/ridgeless/ridgeless/estimators"
	"github.com/ridgeless/ridgeless/internal/fit/estimate"
	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
)

// usualBudget returns the flops that an estimator that nobody named may spend on Σ in a fold:
// those of a few fits of ridge, and as many more as pass unnoticed.
func usualBudget(data Data) float64 {
	const fits, unnoticed = 5, 1e9
	n, d := data.X.Dims()
	return fits*estimators.Estimator{}.Cost(n, d, 1).HostFlops() + unnoticed
}

// Candidates returns the named estimators for [Compare], each with those of the
// shared settings that it takes. One that needs a covariance and is given none
// gets the diagonal estimate. Without names it picks those that suit the data. One that
// takes a kernel or bands is listed both without them and with them.
func Candidates(names []string, shared estimators.Estimator, data Data, options Options) ([]estimators.Estimator, error) {
	if len(names) == 0 {
		names, shared.Budget = usualNames(shared, data, options), usualBudget(data)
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

// usualNames leaves out the estimators that would repeat another, those that would take
// minutes, and those that cannot take the data's weights.
func usualNames(shared estimators.Estimator, data Data, options Options) (names []string) {
	allLabels := !slices.ContainsFunc(data.Targets, func(t Target) bool { return t.Labels == nil })
	study := rule.Study{
		Classes:     options.Classify || options.Positive != "" || allLabels,
		Standardize: shared.Standardize,
		Given: rule.Options{
			Lambda: shared.Lambda != nil, SNR: shared.SNR != nil, Covariance: shared.Covariance.Kind != "", Prior: shared.Prior.Kind != "",
		},
	}
	study.N, study.D = data.X.Dims()
	for _, d := range rule.All(rule.Data) {
		e := estimators.Estimator{Name: d.Name}
		if d.Soft != nil {
			e.C = shared.C
		}
		kind, _ := e.Kind()
		suits := d.Suits != nil && d.Suits(study) || e.C != nil && study.Classes
		if suits && (kind.SampleWeights || options.markWeighted(data, e).SampleWeights == nil) {
			names = append(names, d.Name)
		}
	}
	return names
}
