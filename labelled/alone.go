package labelled

import (
	"context"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/estimators"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
)

// addCovariatesAlone adds the errors of least squares on the covariates without the features. It
// holds out what the whole fit's structure does, so that the two errors answer the same question.
func (r *Report) addCovariatesAlone(ctx context.Context, b backend.Backend, p problem, e estimators.Estimator, found estimators.Structure) error {
	if p.covariates == nil || r.HeldOut == nil {
		return nil
	}
	alone := estimators.Estimator{Name: "zero", NoIntercept: e.NoIntercept, Structure: &found}
	return backend.Run(ctx, b, 0, func(s *backend.Scope) error {
		n, _ := p.x.Dims()
		noFeatures := gram.Resident(s.FromGonum(mat.NewDense(n, 1, nil))) // so that X is not read again
		model, err := p.fit(estimators.NewData(s, noFeatures), alone)
		if err != nil {
			return err
		}
		for k, target := range newReport(p, alone, model, b, "").Targets {
			r.Targets[k].CovariatesRMSE, r.Targets[k].CovariatesError = target.RMSE, target.Error
		}
		return nil
	})
}
