package rule_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/ridgeless/ridgeless/estimators"
	"github.com/ridgeless/ridgeless/internal/test/check"
)

// Both rules are in added_test.go. Neither is invariant under rotation, and one is tuned by a loss of its own.
func TestAnAddedPathIsTunedByRealRefits(t *testing.T) {
	const n, d, folds = 18, 25, 3
	x, labels := check.Mixture(1, n, d, 2)
	for name, loss := range map[string]func(y, score float64) float64{
		"thresholded":       func(y, score float64) float64 { return (y - score) * (y - score) },
		"thresholded-logit": func(y, score float64) float64 { return math.Log1p(math.Exp(-y * score)) },
	} {
		e := estimators.Estimator{Name: name, Structure: &estimators.Structure{}, NoIntercept: name == "thresholded-logit"}
		fit := func(e estimators.Estimator, rows []int) *estimators.Model {
			model, err := e.Fit(t.Context(), check.Backend(t), check.Pick(x, rows), check.Pick(check.Column(labels...), rows))
			check.OK(t, err)
			return model
		}
		byHand := func(lambda float64) (meanLoss float64, residuals []float64) {
			given := estimators.Estimator{Name: name, NoIntercept: e.NoIntercept, Lambda: &lambda, Quick: true}
			for row, y := range labels {
				others := slices.DeleteFunc(check.Others(n, nil), func(other int) bool { return other%folds == row%folds })
				score, err := fit(given, others).Predict(x.RowView(row).T())
				check.OK(t, err)
				meanLoss += loss(y, score.At(0, 0)) / n
				residuals = append(residuals, y-score.At(0, 0))
			}
			return meanLoss, residuals
		}
		for row := range n {
			e.Folds = append(e.Folds, row%folds)
		}
		tuned := fit(e, check.Others(n, nil))
		target := tuned.Targets[0]
		var losses []float64
		for _, candidate := range target.Curve {
			want, _ := byHand(candidate.Value)
			check.Number(t, name+"'s loss", candidate.RMSE*candidate.RMSE, want, 1e-12)
			losses = append(losses, want)
		}
		check.Number(t, name+"'s λ", target.Lambda, target.Curve[floats.MinIdx(losses)].Value, 0)
		_, residuals := byHand(target.Lambda)
		check.Close(t, name+"'s residuals", target.Residuals, residuals, 1e-12)

		e.Lambda = &target.Lambda
		given := fit(e, check.Others(n, nil))
		check.Near(t, name+"'s weights at that λ", given.Weights(), tuned.Weights(), 0)
		check.Close(t, name+"'s residuals at that λ", given.Targets[0].Residuals, residuals, 1e-12)

		check.Refused(t, estimators.Estimator{Name: name, Kernel: estimators.Kernel{Kind: "rbf"}}.Validate(), "takes no kernel")
	}
}
