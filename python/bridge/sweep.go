package main

import (
	"cmp"
	"errors"
	"path/filepath"
	"runtime"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/sweep"
	"github.com/ridgeless/ridgeless/sweep/settings"
)

type sweepRequest struct {
	compute
	Spec      string     `json:"spec"` // a preset's name or a path; if empty, the settings are in TOML
	TOML      string     `json:"toml"`
	Overrides []string   `json:"overrides"`
	Out       string     `json:"out"`
	Functions []function `json:"functions"`
}

// A function is an estimator that is written in Python.
type function struct {
	Name    string `json:"name"`
	Version string `json:"version"`
}

// A question asks a function for its weights.
type question struct {
	Name string `json:"name"`
	X    array  `json:"X"`
	Y    array  `json:"y"`
}

type sweepResult struct {
	Folder   string `json:"folder"`
	Computed int    `json:"computed"`
	Failed   int    `json:"failed"`
}

func (r sweepRequest) open(c *call) (s *settings.Settings, options sweep.Options, err error) {
	if r.Spec != "" {
		s, err = settings.Load(r.Spec, r.Overrides...)
	} else {
		s, err = settings.Parse("sweep", r.TOML, r.Overrides...)
	}
	if err != nil {
		return nil, options, err
	}
	runner, err := c.runner(r.compute)
	options = sweep.Options{Out: cmp.Or(r.Out, filepath.Join("results", s.Name)), Compute: runner.Options, Log: runner.Log}
	for _, f := range r.Functions {
		fit := func(x *mat.Dense, y []float64) ([]float64, error) { return c.ask(f.Name, x, y) }
		options.Estimators = append(options.Estimators, sweep.Estimator{Name: f.Name, Version: f.Version, Fit: fit})
	}
	return s, options, err
}

// ask has Python call a function. If that raises, Python closes the call.
func (c *call) ask(name string, x *mat.Dense, y []float64) ([]float64, error) {
	c.asking.Lock()
	defer c.asking.Unlock()
	var lent runtime.Pinner
	defer lent.Unpin()
	c.send(event{Question: &question{name, lendMatrix(&lent, x), lend(&lent, y)}})
	select {
	case weights := <-c.answers:
		return weights, nil
	case <-c.ctx.Done():
		return nil, c.ctx.Err()
	}
}

func runSweep(c *call, r sweepRequest) (any, error) {
	s, options, err := r.open(c)
	if err != nil {
		return nil, err
	}
	result, err := sweep.Run(c.ctx, s, options)
	if errors.Is(err, sweep.ErrTrialsFailed) {
		c.notify(err.Error() + ", and the column error of the trials says why")
	} else if err != nil {
		return nil, err
	}
	return sweepResult{options.Out, result.Computed, result.Failed}, nil
}

// theory returns the summary as CSV.
func theory(c *call, r sweepRequest) (any, error) {
	s, options, err := r.open(c)
	if err != nil {
		return nil, err
	}
	table, err := sweep.Theory(c.ctx, s, options)
	if err != nil {
		return nil, err
	}
	var text strings.Builder
	err = table.WriteSummary(&text)
	return text.String(), err
}

func simulate(c *call, r sweepRequest) (any, error) {
	s, options, err := r.open(c)
	if err != nil {
		return nil, err
	}
	return done{}, sweep.Simulate(c.ctx, s, options)
}
