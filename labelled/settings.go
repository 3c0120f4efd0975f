package labelled

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ridgeless/ridgeless/estimators"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
)

// settings record how a model was fitted. Predictions do not depend on them.
type settings struct {
	Estimator   string   `json:"estimator"`
	Covariance  string   `json:"covariance,omitempty"`
	Prior       string   `json:"prior,omitempty"`
	Cost        *float64 `json:"cost,omitempty"`
	Threshold   *float64 `json:"threshold,omitempty"`
	L1Ratio     *float64 `json:"l1_ratio,omitempty"`
	ClassWeight string   `json:"class_weight,omitempty"`
	Intercept   bool     `json:"intercept"`
	Standardize bool     `json:"standardize"`
	Impute      string   `json:"impute,omitempty"`
	Samples     int      `json:"samples"`
	Choices     []Choice `json:"choices"` // one for each target
}

func settingsOf(e estimators.Estimator, options Options, report *Report) settings {
	kind, _ := e.Kind()
	if e.Covariance.Kind == "" {
		e.Covariance.Kind = kind.Estimate
	}
	s := settings{
		Estimator: kind.Name, Covariance: flagOf(e.Covariance), Prior: flagOf(e.Prior),
		Intercept: !e.NoIntercept, Standardize: e.Standardize, Samples: report.N, Cost: copyOf(e.C), Threshold: copyOf(e.Threshold), L1Ratio: copyOf(e.L1Ratio),
	}
	if options.Impute {
		s.Impute = "mean"
	}
	if options.BalanceClasses {
		s.ClassWeight = "balanced"
	}
	for _, target := range report.Targets {
		s.Choices = append(s.Choices, Choice{
			Lambda: copyOf(target.Lambda), SNR: copyOf(target.SNR), Gamma: copyOf(target.Gamma), Threshold: copyOf(target.Threshold),
			Bands: slices.Clone(target.Bands), Tuned: maps.Clone(target.Tuned),
		})
	}
	return s
}

func copyOf(value *float64) *float64 {
	if value == nil {
		return nil
	}
	return new(*value)
}

// Describe names an estimator with the settings that set it apart from others of its name.
func Describe(e estimators.Estimator) string { return describe(e) }

func describe(e estimators.Estimator, further ...string) string {
	kind, _ := e.Kind()
	var details []string
	if e.Lambda != nil {
		details = append(details, fmt.Sprint("lambda ", *e.Lambda))
	}
	if e.SNR != nil {
		details = append(details, fmt.Sprint("snr ", *e.SNR))
	}
	if e.Covariance.Kind != "" {
		details = append(details, flagOf(e.Covariance))
	}
	if e.Prior.Kind != "" {
		details = append(details, "prior "+flagOf(e.Prior))
	}
	if e.C != nil {
		details = append(details, fmt.Sprint("cost ", *e.C))
	}
	if e.Threshold != nil {
		details = append(details, fmt.Sprint("threshold ", *e.Threshold))
	}
	if e.L1Ratio != nil {
		details = append(details, fmt.Sprint("l1-ratio ", *e.L1Ratio))
	}
	if e.Kernel.Kind != "" {
		details = append(details, e.Kernel.String())
	}
	if e.Bands != nil {
		details = append(details, "bands")
	}
	if details = append(details, further...); details == nil {
		return kind.Name
	}
	return fmt.Sprintf("%s (%s)", kind.Name, strings.Join(details, ", "))
}

// flagOf writes a spec as the command takes it.
func flagOf(spec covariance.Spec) string {
	var parameters []string
	for _, name := range slices.Sorted(maps.Keys(spec.Parameters)) {
		parameters = append(parameters, fmt.Sprint(name, "=", spec.Parameters[name]))
	}
	if spec.File != nil {
		parameters = append(parameters, "path="+spec.File.Name)
	}
	return strings.TrimSuffix(spec.Kind+":"+strings.Join(parameters, ","), ":")
}
