package estimators

import (
	"strings"

	"github.com/ridgeless/ridgeless/internal/fit/rule"
)

// A Kind describes one rule, and says which settings it takes.
type Kind struct {
	Name, Summary                        string
	Classifier                           bool // its targets must be ±1
	Lambda, SNR, Covariance, Prior       bool
	C, Threshold, L1Ratio, Kernel, Bands bool
	LogOdds                              bool   // its scores are log-odds, or those of a softmax for tied classes
	Loss                                 string // what it is tuned by, unless that is the squared error
	SampleWeights                        bool   // under its other settings: the SVM takes them with C
	Sparse                               bool   // under its other settings, its penalty has an L1 part
	ScalesInFolds                        bool   // under its other settings, its own folds standardise the columns anew
	Estimate                             string // the estimate of the covariance that it takes by default
	Tunes                                string // the name of the setting in Target.Tuned, if it has one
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
	kind := Kind{
		Name: d.Name, Summary: d.Summary, Estimate: d.Estimate,
		Lambda: d.Takes.Lambda, SNR: d.Takes.SNR, Covariance: d.Takes.Covariance, Prior: d.Takes.Prior,
		Classifier:    d.Targets == rule.Labels,
		SampleWeights: d.Targets == rule.Numbers,
		Threshold:     d.Takes.Threshold,
		L1Ratio:       d.Takes.L1Ratio,
		C:             d.Soft != nil,
		Kernel:        d.RotationInvariant,
		Bands:         d.RotationInvariant && d.Takes.Lambda && d.Stages != nil, // they are tuned by ridge's formula
	}
	if d.Solver != nil && !d.Takes.Lambda {
		kind.Tunes = d.Solver.Tunes
	}
	if d.Solver != nil && d.Solver.Convex {
		kind.SampleWeights, kind.LogOdds, kind.Loss = true, kind.Classifier, d.Solver.LossName
	}
	return kind
}

// Kind returns the description of the rule, and whether there is such a rule.
func (e Estimator) Kind() (Kind, bool) {
	d, known := e.definition()
	if !known {
		return Kind{}, false
	}
	kind := kindOf(d)
	kind.SampleWeights = kind.SampleWeights || kind.C && e.C != nil
	r := e.rule()
	kind.Kernel = r.RotationInvariant
	kind.Sparse = r.Takes.L1Ratio && !r.RotationInvariant
	kind.ScalesInFolds = r.Solver != nil && r.Solver.ScalesInFolds
	return kind, true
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
