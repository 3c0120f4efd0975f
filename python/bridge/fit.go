package main

import (
	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/estimators"
	"github.com/ridgeless/ridgeless/internal/job"
	"github.com/ridgeless/ridgeless/internal/output/outfile"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/option"
	"github.com/ridgeless/ridgeless/labelled"
)

type fitRequest struct {
	job.Fit
	compute
	study
}

type fitResult struct {
	Model   array            `json:"model"`
	Opened  *openedModel     `json:"opened"` // nil for a large model
	Report  *labelled.Report `json:"report"`
	HeldOut *predictions     `json:"held_out"`
	Curves  []array          `json:"curves"` // for each target, rows of a candidate, its RMSE, and any loss that tuned it
}

// smallModel is the most bytes of a file whose model stays open after its fit. A search predicts
// once from each, and unpacking would take as long as fitting.
const smallModel = 1 << 16

func fit(c *call, r fitRequest) (any, error) {
	kind, _ := estimators.Estimator{Name: r.Estimator}.Kind()
	if kind.Classifier && !r.Classify {
		return nil, badinput.Errorf("%s takes only labels: use %v", r.Estimator, option.Classify)
	}
	runner, err := c.runner(r.compute)
	if err != nil {
		return nil, err
	}
	data := r.data()
	runner.Reserved = backend.Bytes(float64(data.Features.Count) * float64(len(data.Targets))) // the model's file, which Python keeps
	fitted, err := r.Run(c.ctx, runner, data)
	if err != nil {
		return nil, err
	}
	result := fitResult{Report: fitted.Report}
	width := 2
	if kind.Loss != "" {
		width++
	}
	for _, target := range result.Report.Targets {
		var points []float64
		for _, candidate := range target.Curve {
			points = append(points, []float64{candidate.Value, candidate.RMSE, candidate.Loss}[:width]...)
		}
		result.Curves = append(result.Curves, lend(&c.lent, points, len(target.Curve), width))
	}
	if heldOut := result.Report.HeldOut; heldOut != nil {
		result.HeldOut = c.lendPredictions(heldOut)
	}
	if result.Model, err = c.lendModel(fitted.Model); err != nil {
		return nil, err
	}
	if result.Model.Shape[0] <= smallModel {
		result.Opened = opened(fitted.Model)
	}
	return result, nil
}

type compareRequest struct {
	job.Compare
	compute
	study
	Out string `json:"out"` // the file for the winner's model, if any
}

func compare(c *call, r compareRequest) (any, error) {
	runner, err := c.runner(r.compute)
	if err != nil {
		return nil, err
	}
	if err := outfile.Model.Check(r.Out); err != nil {
		return nil, err
	}
	data := r.data()
	comparison, err := r.Run(c.ctx, runner, data)
	if err != nil {
		return nil, err
	}
	for _, failure := range comparison.Failures {
		c.notify(failure.Estimator + " has no rank: " + failure.Reason)
	}
	if r.Out == "" {
		return comparison, nil
	}
	winner, err := runner.Refit(c.ctx, data, comparison)
	if err != nil {
		return nil, err
	}
	return comparison, outfile.Model.Write(r.Out, winner.Model.Write)
}
