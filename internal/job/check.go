package job

import (
	"cmp"

	"github.com/ridgeless/ridgeless/estimators"
	"github.com/ridgeless/ridgeless/internal/fit/estimate"
	"github.com/ridgeless/ridgeless/internal/fit/kernel"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/option"
	"github.com/ridgeless/ridgeless/labelled"
)

// Check refuses what it can without the data. It returns the estimator, which
// still lacks its bands and the values of any files that it names.
func (f Fit) Check() (estimators.Estimator, error) {
	e, err := f.check()
	e.Name, e.Quick = f.Estimator, f.Quick
	if err != nil {
		return e, err
	}
	return e, e.Validate()
}

// Check is like [Fit.Check]. Its estimator has no name, and holds the settings of all.
func (c Compare) Check() (estimators.Estimator, error) {
	if c.Folds < 2 { // the library takes 0 for the default
		return estimators.Estimator{}, badinput.Errorf("%v must be at least 2, not %d", named("folds"), c.Folds)
	}
	return c.check()
}

func (r Request) check() (e estimators.Estimator, err error) {
	switch {
	case r.Series && r.Independent:
		return e, notBoth(option.Series, option.Independent)
	case r.Impute != "" && r.Impute != "mean":
		return e, badinput.Errorf("%v takes mean, not %q", option.Impute, r.Impute)
	case r.ClassWeight != "" && r.ClassWeight != "balanced":
		return e, badinput.Errorf("%v takes balanced, not %q", option.ClassWeight, r.ClassWeight)
	}
	e = estimators.Estimator{
		Lambda:      (*float64)(r.Lambda),
		L1Ratio:     (*float64)(r.L1Ratio),
		SNR:         (*float64)(r.SNR),
		C:           (*float64)(r.Cost),
		Threshold:   (*float64)(r.Threshold),
		NoIntercept: bool(r.NoIntercept),
		Standardize: r.Standardize,
		Precision:   r.Precision,
		Series:      r.Series,
	}
	if r.Independent {
		e.Structure = &estimators.Structure{}
	}
	var ofCovariance, ofPrior, ofKernel error
	e.Covariance, ofCovariance = estimate.ParseSpec(named("covariance"), r.Covariance)
	e.Prior, ofPrior = estimate.ParseSpec(named("prior"), r.Prior)
	e.Kernel, ofKernel = kernel.Parse(named("kernel"), r.Kernel)
	return e, cmp.Or(ofCovariance, ofPrior, ofKernel)
}

// coding says how the data becomes numbers.
func (r Request) coding() labelled.Options {
	return labelled.Options{Classify: r.Classify, Positive: r.Positive, Impute: r.Impute != "", BalanceClasses: r.ClassWeight != ""}
}

func notBoth(one, other option.Option) error {
	return badinput.Errorf("give %v or %v, not both", one, other)
}
