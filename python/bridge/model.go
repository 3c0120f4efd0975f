package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"runtime/cgo"

	"github.com/ridgeless/ridgeless/backend/auto"
	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/job"
	"github.com/ridgeless/ridgeless/internal/output/outfile"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/internal/util/option"
	"github.com/ridgeless/ridgeless/labelled"
)

func (c *call) lendModel(model *labelled.Model) (array, error) {
	var file bytes.Buffer
	err := model.Write(&file)
	return lend(&c.lent, file.Bytes()), err
}

type fileRequest struct {
	Path    string `json:"path"`
	Content *array `json:"content"`
}

func (r fileRequest) write(w io.Writer) error {
	_, err := w.Write(valuesOf[byte](r.Content))
	return err
}

// save writes Python's own bytes, which may have a member more than the engine's.
func save(_ *call, r fileRequest) (any, error) {
	return done{}, outfile.Model.Write(r.Path, r.write)
}

type openedModel struct {
	Handle     cgo.Handle      `json:"handle"`
	Covariates []labelled.Term `json:"covariates"`
	Sources    []table.Source  `json:"sources"`
	Columns    int             `json:"columns"` // of the scores
}

// openModel unpacks a model once, for all its predictions. It refuses a file that is no model.
func openModel(_ *call, r fileRequest) (any, error) {
	content := valuesOf[byte](r.Content)
	model, err := labelled.Read(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return nil, badinput.Errorf("%s: %w", r.Path, err)
	}
	return opened(model), nil
}

func opened(model *labelled.Model) *openedModel {
	features := model.Features()
	return &openedModel{cgo.NewHandle(predictor{model, features}), model.Covariates(), features.Sources, len(model.Intercepts())}
}

// A predictor is a model with its features, which would else be copied for each call.
type predictor struct {
	*labelled.Model
	features labelled.Features
}

type predictRequest struct {
	compute
	Model         cgo.Handle  `json:"model"`
	X             features    `json:"X"`
	Missing       []string    `json:"missing"`
	Levels        factors     `json:"levels"`
	Covariates    []column    `json:"covariates"`
	Level         *job.Number `json:"level"` // of intervals
	Probabilities bool        `json:"probabilities"`
	Decisions     bool        `json:"decisions"`
}

// predictions have the labels, the decisions and the probabilities of the first target alone, since a classifier has one.
type predictions struct {
	Scores        array    `json:"scores"`
	Labels        []string `json:"labels"`
	Low           *array   `json:"low"`
	High          *array   `json:"high"`
	Decisions     *array   `json:"decisions"`
	Probabilities *array   `json:"probabilities"`
}

func (c *call) lendPredictions(p *labelled.Predictions) *predictions {
	return &predictions{Scores: lendMatrix(&c.lent, p.Scores), Labels: p.Targets[0].Labels}
}

// noticesByIndex returns those of some predictions, with the rows named as Python indexes them.
func noticesByIndex(p *labelled.Predictions) []string {
	if p.Notices == nil {
		return nil
	}
	names := lists.Generate(p.Scores.RawMatrix().Rows, func(row int) string { return fmt.Sprintf("X[%d]", row) })
	var caveats labelled.Caveats
	caveats.Add(p, names)
	return caveats.Notices()
}

func predict(c *call, r predictRequest) (any, error) {
	model := r.Model.Value().(predictor)
	layout := model.features.OfSources()
	x, codes := r.X.matrix().WithCodes(r.Missing, &layout)
	layout.Missing = codes
	x, _ = x.WithLevels(layout, r.Levels.borrow(), layout.Sources)
	c.notify(option.SpellingOf(c.ctx).Texts(x.Notices())...)
	runner, err := c.runner(r.compute)
	if err != nil {
		return nil, err
	}
	b, release, err := runner.Open(model.PredictCost(r.X.Samples))
	if err != nil {
		return nil, err
	}
	defer release()
	p, err := model.Predict(c.ctx, b, x, columnsAs[labelled.Covariate](r.Covariates)...)
	if err != nil {
		return nil, err
	}
	c.notify(noticesByIndex(p)...)
	result := c.lendPredictions(p)
	if r.Level != nil {
		low, high, err := model.Intervals(p, float64(*r.Level))
		if err != nil {
			return nil, err
		}
		result.Low, result.High = new(lendMatrix(&c.lent, low)), new(lendMatrix(&c.lent, high))
	}
	if r.Decisions {
		result.Decisions = new(lendMatrix(&c.lent, model.Decisions(p.Scores)[0]))
	}
	if r.Probabilities {
		ofTargets, err := model.Probabilities(p.Scores)
		if err != nil {
			return nil, err
		}
		result.Probabilities = new(lendMatrix(&c.lent, ofTargets[0]))
	}
	return result, nil
}

// scoreAtOnce is [predict] without a call, whose JSON and two changes of thread take longer than a few rows do.
// It returns the scores row by row. They are nil wherever it takes a call: for long work, levels, a notice or a failure.
func (p predictor) scoreAtOnce(x *table.Matrix) []float64 {
	defer func() { _ = recover() }()
	n, _ := x.Dims()
	runner, cost := job.Runner{Options: auto.Options{KeepOpen: true}}, p.PredictCost(n)
	if !runner.IsSmall(cost) || p.features.Sources != nil {
		return nil
	}
	b, release, err := runner.Open(cost)
	if err != nil {
		return nil
	}
	defer release()
	x, _ = x.WithCodes(nil, &p.features)
	predictions, err := p.Predict(context.Background(), b, x)
	if err != nil || predictions.Notices != nil {
		return nil
	}
	return predictions.Scores.RawMatrix().Data
}
