// Package model simulates one cell of a sweep: it draws the data, fits the
// estimators, and gives their risks and the limits of those risks.
package model

import (
	"math"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/margin"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
)

// A Model is a cell that is ready to run, on any backend. It is safe for
// concurrent use. Its methods take any subset of the methods given to New, and
// what they give for one does not depend on the others.
type Model interface {
	// Sampler returns what "auto" came to: [Direct], [Gram] or [Steps].
	Sampler() string
	// Cost returns the work of one trial.
	Cost(methods []Method) backend.Cost
	// Theory returns what is known without simulating.
	Theory(s *backend.Scope, methods []Method) (Theory, error)
	// Trial draws one data set and returns an outcome for each method. An error
	// means that the stream failed; a method that fails says so in its outcome.
	Trial(s *backend.Scope, draw Draw, methods []Method) ([]Outcome, error)
	// Outdated reports whether an outcome that was stored under an earlier [Revision] must be
	// computed again.
	Outdated(m Method, stored Outcome, revision int) bool
	// Data returns the arrays that Trial uses under the direct sampler.
	Data(s *backend.Scope, draw Draw) []Array
}

// A Draw picks one data set of a cell.
type Draw struct {
	Seed   int64
	Repeat int
}

// An Outcome is what one method achieved in one trial. A value that does not
// exist is NaN.
type Outcome struct {
	Risk           float64 // with σ²; for a classifier, the error rate
	Excess         float64 // without σ²; for a classifier, NaN
	Bias, Variance float64
	RiskSE         float64 // where the risk was measured on a test sample
	Tuned          float64 // the λ or δ chosen
	Proliferation  float64 // for the mixture: 1 if every sample is a support vector, else 0

	// These exist only in a cell that is Detailed.
	Norm       float64 // of the weights, as a root mean square
	TrainError float64 // the mean squared residual; for a classifier, the share of wrong labels
	Margin     float64 // for a classifier: the least of label·⟨w, x⟩/‖w‖ over the samples

	Err error // the method has no result on this draw, as when the SVM cannot separate it
}

// Theory holds the limits of a cell. A value that does not exist is NaN.
type Theory struct {
	Limits []Limit // for each method

	EffectiveRank, EffectiveRankSquared float64
	MinimaxExponent                     float64
}

// A Limit is the risk of one method as n and d grow together.
type Limit struct {
	Risk, Bias, Variance float64
	KStar                float64 // at the method's λ
}

// An Array is a named part of a data set. A vector is a single row.
type Array struct {
	Name   string // "X", "y", "w" or "Theta"
	Vector bool
	Values gram.Source
}

// ErrNotSeparable is the Err of the SVM on a draw that no hyperplane separates.
var ErrNotSeparable = margin.ErrNotSeparable

// New checks a cell and its methods, and is quick at any n and d. It uses the
// scope only to decompose a file. Its errors match badinput.Err.
func New(s *backend.Scope, cell Cell, methods []Method) (Model, error) {
	for _, m := range methods {
		if cell.N < 2 && m.first().Filter.Validates() {
			return nil, badinput.Errorf("%s is tuned by leaving samples out, so n must be at least 2", m.Estimator)
		}
	}
	return cell.Population.prepare(s, cell, methods)
}

// blank is the outcome in which no value exists.
func blank() Outcome {
	nan := math.NaN()
	return Outcome{Risk: nan, Excess: nan, Bias: nan, Variance: nan, RiskSE: nan, Tuned: nan, Proliferation: nan, Norm: nan, TrainError: nan, Margin: nan}
}

func failed(err error) Outcome {
	o := blank()
	o.Err = err
	return o
}

// withoutParts returns the outcome of a method that is not linear in y.
func (o Outcome) withoutParts() Outcome {
	o.Bias, o.Variance = math.NaN(), math.NaN()
	return o
}

func (o Outcome) tunedTo(value float64) Outcome {
	if o.Err == nil {
		o.Tuned = value
	}
	return o
}
