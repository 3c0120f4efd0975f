package estimators

import (
	"cmp"
	"math"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/estimate"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/option"
)

// Validate reports what is wrong with the settings, as far as that needs no data.
// A setting that the rule would ignore is wrong.
func (e Estimator) Validate() error {
	kind, known := e.Kind()
	if !known {
		return badinput.Errorf("%q is not an estimator that can be fitted to data: choose %s", e.Name, names(func(Kind) bool { return true }))
	}
	if kind.Sparse && e.Kernel != (Kernel{}) {
		return badinput.Errorf("%s with an L1 penalty takes no kernel, which has no weights of the columns to set to 0", kind.Name)
	}
	for _, setting := range []struct {
		name  any
		given bool
		takes func(Kind) bool
	}{
		{option.Lambda, e.Lambda != nil, func(k Kind) bool { return k.Lambda }},
		{"snr", e.SNR != nil, func(k Kind) bool { return k.SNR }},
		{"covariance", e.Covariance.Kind != "", func(k Kind) bool { return k.Covariance }},
		{"prior", e.Prior.Kind != "", func(k Kind) bool { return k.Prior }},
		{"cost", e.C != nil, func(k Kind) bool { return k.C }},
		{"threshold", e.Threshold != nil, func(k Kind) bool { return k.Threshold }},
		{option.L1Ratio, e.L1Ratio != nil, func(k Kind) bool { return k.L1Ratio }},
		{"kernel", e.Kernel != Kernel{}, func(k Kind) bool { return k.Kernel }},
		{"band", e.Bands != nil, func(k Kind) bool { return k.Bands }},
	} {
		if setting.given && !setting.takes(kind) {
			return badinput.Errorf("%s takes no %v, which is for %s", kind.Name, setting.name, names(setting.takes))
		}
	}
	return cmp.Or(e.checkRanges(), e.checkCombinations(kind), e.Kernel.Validate(), estimate.ValidateSpec(e.rule().Covariance))
}

func (e Estimator) checkRanges() error {
	switch {
	case e.Lambda != nil && !(*e.Lambda >= 0 && *e.Lambda <= math.MaxFloat64):
		return badinput.Errorf("%v must be a finite number that is not negative, not %v", option.Lambda, *e.Lambda)
	case e.Precision != "" && e.Precision != Double && e.Precision != Mixed:
		return badinput.Errorf("precision must be %s or %s, not %q", Double, Mixed, e.Precision)
	case e.SNR != nil && !(*e.SNR >= 0):
		return badinput.Errorf("snr must be a number that is not negative, not %v", *e.SNR)
	case e.L1Ratio != nil && !(0 <= *e.L1Ratio && *e.L1Ratio <= 1):
		return badinput.Errorf("%v must be from 0 to 1, not %v", option.L1Ratio, *e.L1Ratio)
	case e.C != nil && !(*e.C > 0 && gram.InRange(*e.C)):
		return badinput.Errorf("cost must be a positive number, from 1e-100 to 1e100, not %v", *e.C)
	case e.Threshold != nil && !(*e.Threshold > 0 && gram.InRange(*e.Threshold)):
		return badinput.Errorf("threshold must be a positive number, from 1e-100 to 1e100, not %v", *e.Threshold)
	}
	return nil
}

func (e Estimator) checkCombinations(kind Kind) error {
	switch {
	case e.SampleWeights != nil && !kind.SampleWeights:
		return badinput.Errorf("%s takes no sample weights or class weights, which are for the regressions, logistic, and svm with a cost", kind.Name)
	case e.Bands != nil && e.Kernel != Kernel{}:
		return badinput.Errorf("give bands or a kernel, not both: a kernel has no weights of the columns to penalise")
	case e.Bands != nil && e.Lambda != nil:
		return badinput.Errorf("give bands or a %v, not both: the bands' penalties are tuned", option.Lambda)
	}
	return nil
}

// CheckMatrices reports a given Σ or Φ that does not suit d columns. That would spoil
// every fold of a cross-validation.
func (e Estimator) CheckMatrices(s *backend.Scope, d int) (err error) {
	if err := e.Validate(); err != nil {
		return err
	}
	t := s.Temp()
	defer t.Release()
	sigma := covariance.Identity
	if _, estimated := estimate.Named(e.rule().Covariance); !estimated {
		if sigma, err = e.Covariance.Covariance(t, d); err != nil {
			return err
		}
	}
	_, err = e.Prior.Prior(t, d, sigma)
	return err
}
