// Package risk fits estimators to one simulated data set, and gives their exact risks.
//
// A [Regression] or a [Classification] has a method for each route that package plan can choose.
// Each risk comes with a bound on its rounding error, and is withheld where that is too large.
package risk

import "math"

// An Outcome is what one method achieved in one trial. A value that does not
// exist is NaN.
type Outcome struct {
	Risk           float64 // with σ²; for a classifier, the error rate
	Excess         float64 // without σ²; for a classifier, NaN
	Bias, Variance float64
	RiskSE         float64 // where the risk was measured on a test sample
	Tuned          float64 // the λ or δ chosen
	Proliferation  float64 // for a classifier: 1 if every sample is a support vector, else 0

	// These exist only in a trial that is Detailed.
	Norm       float64 // of the weights, as a root mean square
	TrainError float64 // the mean squared residual; for a classifier, the share of wrong labels
	Margin     float64 // for a classifier: the least of label·⟨w, x⟩/‖w‖ over the samples
	Overlap    float64 // for a classifier: w*ᵀΣw/w*ᵀΣw*, or ⟨θ, w⟩/‖θ‖² in a mixture
	LogLoss    float64 // for a classifier, on a new label that is as noisy as those of the training
	Separable  float64 // 1 if some w gives every training label, else 0. It must be asked for by itself
	Nonzeros   float64 // of weights that were fitted to X itself
	Recovered  float64 // for a regression: 1 if the weights are w*, else 0
	LOO, GCV   float64 // for ridge: the estimates of its risk by cross-validation. They too must be asked for

	Own map[string]float64 // the measures that a user's function has returned

	Err error // the method has no result on this draw, as when the SVM cannot separate it
}

// Blank returns the outcome in which no value exists.
func Blank() Outcome {
	nan := math.NaN()
	return Outcome{
		Risk: nan, Excess: nan, Bias: nan, Variance: nan, RiskSE: nan, Tuned: nan, Proliferation: nan,
		Norm: nan, TrainError: nan, Margin: nan, Overlap: nan, LogLoss: nan, Separable: nan, Nonzeros: nan, Recovered: nan,
		LOO: nan, GCV: nan,
	}
}

// Failed returns the outcome of a method that has no result.
func Failed(err error) Outcome {
	o := Blank()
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

// A Pending outcome may still wait for sums on the device. The first to be called reads them all.
type Pending func() Outcome

func ready(o Outcome) Pending { return func() Outcome { return o } }

func (p Pending) tunedTo(value float64) Pending {
	return func() Outcome { return p().tunedTo(value) }
}
