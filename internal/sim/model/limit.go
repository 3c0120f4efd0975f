package model

import (
	"math"

	"github.com/ridgeless/ridgeless/internal/sim/plan"
	"github.com/ridgeless/ridgeless/sweep/theory"
)

// A Limit is what the measures of one method tend to, as n and d grow together. What does not exist is NaN.
type Limit struct {
	Risk, Excess, Bias, Variance float64
	Norm, TrainError             float64
	Overlap, LogLoss, Separable  float64
	Nonzeros, Recovered          float64
	Tuned                        float64 // the λ that a search finds

	theory.Freedom
	KStar float64 // at the method's λ
}

// limitFields holds the limit of each measure that has one, under the name of its column.
var limitFields = map[string]func(*Limit) *float64{
	"risk":        func(l *Limit) *float64 { return &l.Risk },
	"excess":      func(l *Limit) *float64 { return &l.Excess },
	"bias":        func(l *Limit) *float64 { return &l.Bias },
	"variance":    func(l *Limit) *float64 { return &l.Variance },
	"norm":        func(l *Limit) *float64 { return &l.Norm },
	"train_error": func(l *Limit) *float64 { return &l.TrainError },
	"overlap":     func(l *Limit) *float64 { return &l.Overlap },
	"log_loss":    func(l *Limit) *float64 { return &l.LogLoss },
	"separable":   func(l *Limit) *float64 { return &l.Separable },
	"nonzeros":    func(l *Limit) *float64 { return &l.Nonzeros },
	"recovered":   func(l *Limit) *float64 { return &l.Recovered },
	"tuned":       func(l *Limit) *float64 { return &l.Tuned },
}

// HasLimit reports whether any method may have a limit of a measure.
func HasLimit(measure string) bool { return limitFields[measure] != nil }

// Of returns the limit of a measure, by the name of its column.
func (l Limit) Of(measure string) float64 {
	if !HasLimit(measure) {
		return math.NaN()
	}
	return *limitFields[measure](&l)
}

// NoLimit returns the limit in which nothing exists.
func NoLimit() Limit {
	l := Limit{Freedom: theory.NoEstimate().Freedom, KStar: math.NaN()}
	for _, field := range limitFields {
		*field(&l) = math.NaN()
	}
	return l
}

// limitOf returns the limit of a regression. Its risk is that of excess, and w has the rest.
func limitOf(excess theory.Excess, noise float64, w theory.Estimate) Limit {
	l := NoLimit()
	l.Risk, l.Excess, l.Bias, l.Variance = noise+excess.Total(), excess.Total(), excess.Bias, excess.Variance
	l.Norm, l.TrainError, l.Freedom = w.Norm, w.TrainError, w.Freedom
	return l
}

// limitOfClassifier returns the limit of a method that comes to w at λ.
func limitOfClassifier(m plan.Method, w theory.Classifier, lambda float64) Limit {
	l := NoLimit()
	if m.Choice().Searches() && !math.IsNaN(w.Risk) {
		l.Tuned = lambda
	}
	l.Risk, l.Norm, l.TrainError, l.Freedom = w.Risk, w.Norm, w.TrainError, w.Freedom
	l.Overlap, l.LogLoss = w.Overlap, w.LogLoss
	return l
}
