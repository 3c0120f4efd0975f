package main

import (
	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/labelled"
)

type fitRequest struct {
	study
	Method string `json:"method"`
}

type fitResult struct {
	Model   array            `json:"model"`
	Report  *labelled.Report `json:"report"`
	HeldOut *predictions     `json:"held_out"`
	Curves  []array          `json:"curves"` // for each target, rows of a candidate and its error
}

func fit(c *call, r fitRequest) (any, error) {
	data := r.data()
	e, options, err := r.settings(data)
	if err != nil {
		return nil, err
	}
	e.Name = r.Method
	if kind, _ := e.Kind(); kind.Classifier && !r.Classify {
		return nil, badinput.Errorf("%s takes only labels: use ridgeless.Classifier", e.Name)
	}
	cost, err := labelled.FitCost(data, e, options)
	if err != nil {
		return nil, err
	}
	_, d := data.X.Dims()
	cost.Memory += backend.Bytes(float64(d) * float64(len(data.Targets))) // the model's file, which Python keeps
	var model *labelled.Model
	var result fitResult
	err = c.run(r.compute, "fit", cost, func(b backend.Backend, advance func(float64)) (err error) {
		options.Progress = advance
		model, result.Report, err = labelled.Fit(c.ctx, b, data, e, options)
		return err
	})
	if err != nil {
		return nil, err
	}
	c.notify(result.Report.Notices...)
	for _, target := range result.Report.Targets {
		var points []float64
		for _, candidate := range target.Curve {
			points = append(points, candidate.Value, candidate.RMSE)
		}
		result.Curves = append(result.Curves, lend(&c.lent, points, len(target.Curve), 2))
	}
	if heldOut := result.Report.HeldOut; heldOut != nil {
		result.HeldOut = c.lendPredictions(heldOut)
	}
	result.Model, err = c.lendModel(model)
	return result, err
}

type compareRequest struct {
	study
	Estimators []string `json:"estimators"`
	FoldCount  int      `json:"fold_count"`
	Seed       uint64   `json:"seed"`
}

func compare(c *call, r compareRequest) (any, error) {
	if r.Folds == nil && r.FoldCount < 2 { // the library takes 0 for the default
		return nil, badinput.Errorf("folds must be at least 2, not %d", r.FoldCount)
	}
	data := r.data()
	shared, coding, err := r.settings(data)
	if err != nil {
		return nil, err
	}
	candidates, err := labelled.Candidates(r.Estimators, shared, data, coding)
	if err != nil {
		return nil, err
	}
	options := labelled.CompareOptions{Options: coding, Folds: r.FoldCount, Seed: r.Seed}
	cost, err := labelled.CompareCost(data, candidates, options)
	if err != nil {
		return nil, err
	}
	var comparison *labelled.Comparison
	err = c.run(r.compute, "compare", cost, func(b backend.Backend, advance func(float64)) (err error) {
		options.Progress = advance
		comparison, err = labelled.Compare(c.ctx, b, data, candidates, options)
		return err
	})
	if err != nil {
		return nil, err
	}
	c.notify(comparison.Notices...)
	for _, failure := range comparison.Failures {
		c.notify(failure.Estimator + " has no rank: " + failure.Reason)
	}
	return comparison, nil
}
