package labelled

import (
	"cmp"
	"context"
	"errors"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/estimators"
	"github.com/ridgeless/ridgeless/internal/fit/holdout"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/option"
)

// Fit fits an estimator to all of the data. Where its tuning or its scaling can overfit, the
// errors and the model's calibration come from outer folds: see [Report.OuterFolds].
func Fit(ctx context.Context, b backend.Backend, data Data, e estimators.Estimator, options Options) (*Model, *Report, error) {
	options.checksLate = true
	p, err := options.prepare(ctx, b, data, e)
	if err != nil {
		return nil, nil, err
	}
	e = p.used.estimator(e)
	e.Spelling = option.SpellingOf(ctx)
	f, err := p.fitAndAssess(ctx, e)
	if errors.Is(err, badinput.Err) {
		_, badFeature := checkFeatures(ctx, p.x, options.Impute)
		err = cmp.Or(badFeature, err)
	}
	if err == nil {
		err = p.x.CheckCodes(ctx) // the search went along with the fit's own reading
	}
	if err != nil {
		return nil, nil, err
	}
	report := p.report(e, f.model, f.outerFolds)
	if kind, _ := e.Kind(); kind.Sparse {
		p.addSparsity(report, f)
	}
	if err := p.addCovariatesAlone(ctx, report, e, f.model.Structure); err != nil {
		return nil, nil, err
	}
	if !p.scalesCompared {
		report.Notices = append(report.Notices, e.Spelling.Texts(unlikeScales(f.spreads, p.names, e, report))...)
	}
	m := p.newModel(e, f, report)
	if f.model.Structure.LooksLikeSeries && !e.Quick {
		if err := p.addSeriesErrors(ctx, report, e); err != nil {
			return nil, nil, err
		}
	}
	report.N, report.HeldOut = p.used.n, p.used.spread(report.HeldOut)
	return m, report, nil
}

// fitted is a fit to all the samples.
type fitted struct {
	model      *estimators.Model
	means      []float64 // that fill missing features; nil if nothing does
	spreads    estimators.Spreads
	outerFolds string // the reason, if the model's held-out residuals come from those
}

// fitAndAssess fits all the samples. Held-out residuals that may be overfitted give way to those of outer folds.
func (p problem) fitAndAssess(ctx context.Context, e estimators.Estimator) (f fitted, err error) {
	if f.means, err = p.means(ctx); err != nil {
		return f, err
	}
	reason, shareOfFolds := overfitsByTuning(e), 0.0
	if reason != "" && !e.Quick {
		shareOfFolds = 1 - 1.0/DefaultFolds
	}
	e.NoRefits = e.NoRefits || reason != "" // outer folds would replace what they give
	err = backend.Run(ctx, p.backend, 0, func(s *backend.Scope) (err error) {
		data := estimators.NewData(s, p.withShare(1-shareOfFolds).watched(p.x.Filled(f.means)))
		data.WantSpreads()
		if f.model, err = p.fit(data, e); err == nil {
			f.spreads = data.Spreads()
		}
		return err
	})
	if err != nil {
		return f, err
	}
	p.structure, p.groups = f.model.Structure, holdout.Join(p.groups, f.model.Structure.Repeats)
	if reason == "" {
		if decides, err := p.oneUnitDecidesScales(ctx, e, f); !decides {
			return f, err
		}
		reason = ForScales
	}
	if e.Quick {
		dropResiduals(f.model)
		return f, nil
	}
	err = p.withShare(shareOfFolds).assessOnOuterFolds(ctx, e, f.model)
	if errors.Is(err, badinput.Err) && p.x.Err() == nil { // the model itself is sound
		dropResiduals(f.model)
		f.model.Notices = append(f.model.Notices, e.Spelling.Sprintf("there is no held-out error, since it takes outer folds here, and %v", err))
		return f, nil
	}
	f.outerFolds = reason
	return f, err
}

// addCovariatesAlone adds the errors of least squares on the covariates without the features. It
// holds out what the whole fit's structure does, so that the two errors answer the same question.
func (p problem) addCovariatesAlone(ctx context.Context, r *Report, e estimators.Estimator, found estimators.Structure) error {
	if p.covariates == nil || r.HeldOut == nil || e.Quick {
		return nil
	}
	alone := estimators.Estimator{Name: "zero", NoIntercept: e.NoIntercept, Structure: &found}
	return backend.Run(ctx, p.backend, 0, func(s *backend.Scope) error {
		noFeatures := gram.Resident(s.Zeros(p.samples(), 1)) // so that X is not read again
		model, err := p.fit(estimators.NewData(s, noFeatures), alone)
		if err != nil {
			return err
		}
		for k, target := range p.report(alone, model, "").Targets {
			r.Targets[k].CovariatesRMSE, r.Targets[k].CovariatesError = target.RMSE, target.Error
		}
		return nil
	})
}
