package rule

import (
	"fmt"
	"math"

	"github.com/ridgeless/ridgeless/internal/fit/glm"
	"github.com/ridgeless/ridgeless/internal/fit/keys"
	"github.com/ridgeless/ridgeless/sweep/theory"
)

// This file holds what a sweep needs of the estimators with a convex loss: their λ, and their limits.

// penaltyKey is an estimator's λ: a number, that of least risk, or the one that a fit to the data would choose.
func penaltyKey(estimator string) keys.Key { return keys.Real(estimator+".lambda").Or("oracle", "cv") }

// readPenalty reads the value of that key.
func readPenalty(k *Known, _ keys.Files) error {
	name := penaltyKey(k.Options.Word("estimator")).Name
	choosers := map[string]Chooser{"": Given, "oracle": Oracle, "cv": Holdout}
	k.Lambda = Choice{Value: k.Options.Number(name), By: choosers[k.Options.Word(name)]}
	if k.Lambda.Value < 0 {
		return fmt.Errorf("%s must not be negative, but is %v", name, k.Lambda.Value)
	}
	return nil
}

// Limits give the limit of a fit in a model with labels, or in the linear model, and the λ at which
// it holds. Each is nil where none is known.
type Limits struct {
	Classifier func(theory.Classification, Choice) (theory.Classifier, float64)
	Regression func(Regression, Settings, Choice) (theory.SparseEstimate, float64)
}

// A Regression is the linear model, as the limit of a solver needs it.
type Regression struct {
	theory.Sparse
	NoiseTails float64 // the degrees of freedom of Student noise, or 0
	Diagonal   bool    // Σ and Φ are, so that the spectrum tells of each coordinate
}

func logisticLimit(c theory.Classification, lambda Choice) (theory.Classifier, float64) {
	switch lambda.By {
	case Oracle:
		lambda.Value = c.BestPenalty(theory.Logistic, false)
	case Holdout:
		lambda.Value = c.LeastLogLoss()
	}
	return c.Fit(theory.Logistic, lambda.Value), lambda.Value
}

func hingeLimit(c theory.Classification, lambda Choice) (theory.Classifier, float64) {
	switch lambda.By {
	case Oracle:
		lambda.Value = c.BestPenalty(theory.Hinge, false)
	case Holdout:
		return theory.NoClassifier(), 0
	}
	return c.Fit(theory.Hinge, lambda.Value), lambda.Value
}

// huberLimit gives cross-validation the oracle's λ, since the held-out loss rises with the risk.
func huberLimit(r Regression, settings Settings, lambda Choice) (theory.SparseEstimate, float64) {
	at := func(lambda float64) theory.Estimate { return r.Huber(lambda, *settings.Threshold, r.NoiseTails) }
	if lambda.Searches() {
		lambda.Value = theory.BestPenalty(r.Sigma, r.N, false, func(lambda float64) float64 { return at(lambda).Excess })
	}
	return theory.SparseEstimate{Estimate: at(lambda.Value), Nonzeros: math.NaN(), Recovered: math.NaN()}, lambda.Value
}

func lassoLimit(r Regression, settings Settings, lambda Choice) (theory.SparseEstimate, float64) {
	if !r.Diagonal {
		return theory.SparseEstimate{Estimate: theory.NoEstimate(), Nonzeros: math.NaN(), Recovered: math.NaN()}, 0
	}
	tuned := r.Sparse
	if lambda.Validates() { // on all folds but one
		tuned.N -= r.N / glm.FewFolds
	}
	if lambda.Searches() {
		lambda.Value = tuned.BestPenalty(settings.l1Ratio())
	}
	return r.Lasso(lambda.Value, settings.l1Ratio()), lambda.Value
}
