package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"strings"

	"github.com/ridgeless/ridgeless/estimators"
	"github.com/ridgeless/ridgeless/internal/fit/estimate"
	"github.com/ridgeless/ridgeless/internal/fit/kernel"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/labelled"
)

// A study is what fit and compare share: the data, and the options under Python's names.
type study struct {
	compute
	X            features `json:"X"`
	Names        []string `json:"names"`
	Targets      []column `json:"targets"`
	Classify     bool     `json:"classify"`
	Covariates   []column `json:"covariates"`
	SampleWeight *array   `json:"sample_weight"`
	Groups       []string `json:"groups"`
	Folds        []string `json:"folds"`

	Penalty      *number   `json:"penalty"`
	SNR          *number   `json:"snr"`
	Cost         *number   `json:"cost"`
	Covariance   givenSpec `json:"covariance"`
	Prior        givenSpec `json:"prior"`
	Kernel       string    `json:"kernel"`
	Bands        []string  `json:"bands"`
	ClassWeight  string    `json:"class_weight"`
	FitIntercept *bool     `json:"fit_intercept"`
	Standardize  bool      `json:"standardize"`
	Impute       string    `json:"impute"`
	Missing      []string  `json:"missing"`
	Independent  bool      `json:"independent"`
	Series       bool      `json:"series"`
	Precision    string    `json:"precision"`
}

// A column has a number or a label for each sample.
type column struct {
	Name   string   `json:"name"`
	Values *array   `json:"values"`
	Labels []string `json:"labels"`
}

func columnsAs[T labelled.Target | labelled.Covariate](columns []column) (converted []T) {
	for _, c := range columns {
		converted = append(converted, T(labelled.Target{Name: c.Name, Values: valuesOf[float64](c.Values), Labels: c.Labels, Exact: true}))
	}
	return converted
}

func (s study) data() labelled.Data {
	x, codes := s.X.matrix().WithCodes(s.Missing, nil)
	_, d := x.Dims()
	return labelled.Data{
		X:             x,
		Features:      labelled.Features{Count: d, Width: d, Names: s.Names, Missing: codes},
		Targets:       columnsAs[labelled.Target](s.Targets),
		Covariates:    columnsAs[labelled.Covariate](s.Covariates),
		SampleWeights: valuesOf[float64](s.SampleWeight),
		Groups:        s.Groups,
		Folds:         s.Folds,
	}
}

// settings returns an estimator without a name, and how its data becomes numbers.
func (s study) settings(data labelled.Data) (e estimators.Estimator, options labelled.Options, err error) {
	options = labelled.Options{Classify: s.Classify, Impute: s.Impute == "mean", BalanceClasses: s.ClassWeight == "balanced"}
	if s.Impute != "" && !options.Impute {
		return e, options, badinput.Errorf(`impute must be "mean" or None, not %q`, s.Impute)
	}
	if s.ClassWeight != "" && !options.BalanceClasses {
		return e, options, badinput.Errorf(`the only rule for class_weight is "balanced", not %q`, s.ClassWeight)
	}
	e = estimators.Estimator{
		Lambda:      (*float64)(s.Penalty),
		SNR:         (*float64)(s.SNR),
		C:           (*float64)(s.Cost),
		NoIntercept: s.FitIntercept != nil && !*s.FitIntercept,
		Standardize: s.Standardize,
		Precision:   s.Precision,
		Series:      s.Series,
	}
	if s.Independent {
		e.Structure = &estimators.Structure{}
	}
	var ofCovariance, ofPrior, ofKernel, ofBands error
	e.Covariance, ofCovariance = s.Covariance.spec("covariance", data.Features)
	e.Prior, ofPrior = s.Prior.spec("prior", data.Features)
	e.Kernel, ofKernel = kernel.Parse("kernel", s.Kernel)
	e.Bands, ofBands = labelled.Bands(data, s.Bands...)
	return e, options, cmp.Or(ofCovariance, ofPrior, ofKernel, ofBands)
}

// A givenSpec is a covariance as the command takes it, or a matrix.
type givenSpec struct {
	text   string
	matrix *array
}

func (g *givenSpec) UnmarshalJSON(text []byte) error {
	if text[0] == '{' {
		return json.Unmarshal(text, &g.matrix)
	}
	return json.Unmarshal(text, &g.text)
}

func (g givenSpec) spec(role string, columns labelled.Features) (covariance.Spec, error) {
	if g.matrix != nil {
		return covariance.Given(g.matrix.dense()), nil
	}
	spec, err := estimate.ParseSpec(role, g.text)
	if err != nil || spec.File == nil {
		return spec, err
	}
	spec.File.Values, err = columns.ReadMatrix(spec.File.Name)
	if errors.Is(err, fs.ErrNotExist) {
		err = badinput.Errorf("%q is neither a file nor a kind of %s (%s)", spec.File.Name, role, strings.Join(estimate.SpecKinds(), ", "))
	}
	return spec, err
}
