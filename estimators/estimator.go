// Package estimators fits linear models to data with far more features than
// samples, on any backend, and gives their exact leave-one-out errors.
package estimators

import (
	"cmp"
	"math"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/internal/fit/estimate"
	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
)

// An Estimator is a named rule and its settings. The zero value is ridge
// regression with an intercept, tuned for each target by leave-one-out.
type Estimator struct {
	Name string // one of [Kinds]

	// Lambda is the λ of ridge, which minimises ‖y − Xw‖²/n + λ‖w‖². SNR is the
	// signal-to-noise ratio δ of the rules that have a prior. Where nil, they are
	// chosen for each target.
	Lambda, SNR *float64

	// Covariance is Σ, and Prior is Φ, both of the columns after any scaling. The
	// kind of Covariance may also be an estimate: "diagonal", "ledoit-wolf", or
	// "glasso" with the parameter "alpha".
	Covariance, Prior covariance.Spec

	// C softens the margin of the SVM, which then minimises ‖w‖²/2 plus C times each
	// sample's shortfall from the margin.
	C *float64
	// Kernel makes the model linear in the kernel's features in place of the columns.
	Kernel Kernel
	// Bands gives ridge a penalty for each set of columns, and one more for the columns
	// in none. The penalties of a target are tuned together.
	Bands []Band

	NoIntercept bool
	Standardize bool // divide each column by its standard deviation; a constant one gets weight 0

	// Precision is [Double] or [Mixed]. Empty means Double.
	Precision string

	// Covariates has a row for each sample. Its columns are fitted beside X without a
	// penalty, and their weights follow those of X in the model. It may be nil.
	Covariates *mat.Dense

	// SampleWeights has a row for each sample, and one column or one for each target.
	// The squared error becomes Σ s·r²/Σ s, and a soft margin's C is multiplied by s.
	// It may be nil.
	SampleWeights *mat.Dense

	// Series says that the rows are in time order, so that stretches of them are left out,
	// with margins. Without it the order of the rows changes nothing.
	Series bool
	// Structure, if nil, is found in the data wherever rows are left out. One that is
	// given is taken whole, and its Reach takes the place of Series.
	Structure *Structure
	// Groups has a number for each row. Rows that share one are left out together.
	Groups []int
	// Folds has a number for each row too, and makes those the folds. Each is left out
	// with any rows that its groups or the structure tie to it.
	Folds []int
	// Ties has a number for each target. Targets that share one get the same λ or
	// δ, of least total error, as the columns of a one-against-the-rest coding should.
	Ties []int
	// Quick skips what only the report needs: the leave-one-out residuals where
	// nothing is tuned, and the rank under a classifier.
	Quick bool
	// NoRefits skips only a classifier's held-out residuals, for a caller with folds of its own.
	NoRefits bool
	// Budget is the flops after which the graphical lasso gives up; 0 means no limit.
	Budget float64

	ranks []int // of the rows by their content, which a reduction hands down; see [fit.rankRows]

	leastPenalty float64 // the n·λ at which the candidates start
}

// An InputError is a fault in the settings or the data, and not in the device or
// the library. Every package of ridgeless marks such faults with it, for errors.As.
type InputError = badinput.Error

// A Kind describes one rule, and says which settings it takes.
type Kind struct {
	Name, Summary                  string
	Classifier                     bool // its targets must be ±1
	Lambda, SNR, Covariance, Prior bool
	C, Kernel, Bands               bool
	SampleWeights                  bool   // under its other settings: the SVM takes them with C
	Estimate                       string // the estimate of the covariance that it takes by default
}

// Kinds lists the rules. Those that are not classifiers classify too, by fitting ±1.
var Kinds = allKinds()

func allKinds() (kinds []Kind) {
	for _, d := range rule.All(rule.Data) {
		kinds = append(kinds, kindOf(d))
	}
	return kinds
}

func kindOf(d *rule.Definition) Kind {
	takes := d.Takes
	return Kind{
		Name: d.Name, Summary: d.Summary, Classifier: d.Solver != nil, Estimate: d.Estimate,
		Lambda: takes.Lambda, SNR: takes.SNR, Covariance: takes.Covariance, Prior: takes.Prior,
		C: d.Soft != nil, Kernel: d.RotationInvariant, Bands: d.RotationInvariant && takes.Lambda, SampleWeights: d.Solver == nil,
	}
}

func (e Estimator) definition() (*rule.Definition, bool) {
	d, known := rule.Find(cmp.Or(e.Name, "ridge"), rule.Data)
	if known && e.C != nil && d.Soft != nil {
		soft := *d
		soft.Solver = d.Soft
		d = &soft
	}
	return d, known
}

// Kind returns the description of the rule, and whether there is such a rule.
func (e Estimator) Kind() (Kind, bool) {
	d, known := e.definition()
	if !known {
		return Kind{}, false
	}
	kind := kindOf(d)
	kind.SampleWeights = kind.SampleWeights || kind.C && e.C != nil
	return kind, true
}

// Validate reports what is wrong with the settings, as far as that needs no data.
// A setting that the rule would ignore is wrong.
func (e Estimator) Validate() error {
	kind, known := e.Kind()
	if !known {
		return badinput.Errorf("%q is not an estimator that can be fitted to data: choose %s", e.Name, names(func(Kind) bool { return true }))
	}
	for _, setting := range []struct {
		name  string
		given bool
		takes func(Kind) bool
	}{
		{"lambda", e.Lambda != nil, func(k Kind) bool { return k.Lambda }},
		{"snr", e.SNR != nil, func(k Kind) bool { return k.SNR }},
		{"covariance", e.Covariance.Kind != "", func(k Kind) bool { return k.Covariance }},
		{"prior", e.Prior.Kind != "", func(k Kind) bool { return k.Prior }},
		{"cost", e.C != nil, func(k Kind) bool { return k.C }},
		{"kernel", e.Kernel != Kernel{}, func(k Kind) bool { return k.Kernel }},
		{"band", e.Bands != nil, func(k Kind) bool { return k.Bands }},
	} {
		if setting.given && !setting.takes(kind) {
			return badinput.Errorf("%s takes no %s, which is for %s", kind.Name, setting.name, names(setting.takes))
		}
	}
	if e.Lambda != nil && !(*e.Lambda >= 0 && *e.Lambda <= math.MaxFloat64) {
		return badinput.Errorf("lambda must be a finite number that is not negative, not %v", *e.Lambda)
	}
	if e.Precision != "" && e.Precision != Double && e.Precision != Mixed {
		return badinput.Errorf("precision must be %s or %s, not %q", Double, Mixed, e.Precision)
	}
	if e.SNR != nil && !(*e.SNR >= 0) {
		return badinput.Errorf("snr must be a number that is not negative, not %v", *e.SNR)
	}
	switch {
	case e.C != nil && !(*e.C > 0 && gram.InRange(*e.C)):
		return badinput.Errorf("cost must be a positive number, from 1e-100 to 1e100, not %v", *e.C)
	case e.SampleWeights != nil && !kind.SampleWeights:
		return badinput.Errorf("%s takes no sample weights or class weights, which are for the regressions, and for svm with a cost", kind.Name)
	case e.Bands != nil && e.Kernel != Kernel{}:
		return badinput.Errorf("give bands or a kernel, not both: a kernel has no weights of the columns to penalise")
	case e.Bands != nil && e.Lambda != nil:
		return badinput.Errorf("give bands or a lambda, not both: the bands' penalties are tuned")
	}
	return cmp.Or(e.Kernel.Validate(), estimate.ValidateSpec(e.sigma()))
}

func names(keep func(Kind) bool) string {
	var list []string
	for _, kind := range Kinds {
		if keep(kind) {
			list = append(list, kind.Name)
		}
	}
	return strings.Join(list, ", ")
}

// sigma returns the spec of Σ, which is the rule's own estimate unless another is given.
func (e Estimator) sigma() covariance.Spec {
	kind, _ := e.Kind()
	e.Covariance.Kind = cmp.Or(e.Covariance.Kind, kind.Estimate)
	return e.Covariance
}

// stages returns those of a rule that is no classifier, under the settings.
func (e Estimator) stages(d *rule.Definition) []rule.Stage {
	known := rule.NewKnown()
	known.Lambda, known.SNR = givenOrTuned(e.Lambda), givenOrTuned(e.SNR)
	if options, estimated := estimate.Named(e.sigma()); estimated {
		known.Precision.Estimate = options
	}
	stages := d.Stages(known)
	for k, stage := range stages {
		stages[k] = stage.Simplest()
	}
	return stages
}

func givenOrTuned(value *float64) rule.Choice {
	if value == nil {
		return rule.Choice{By: rule.LeaveOneOut}
	}
	return rule.Choice{Value: *value}
}
