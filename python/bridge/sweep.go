package main

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/ridgeless/ridgeless/internal/util/lists"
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

type sweepResult struct {
	Folder   string `json:"folder"`
	Computed int    `json:"computed"`
	Failed   int    `json:"failed"`
	Figure   figure `json:"figure"`
}

func (r sweepRequest) open(c *call) (s *settings.Settings, options sweep.Options, err error) {
	names := settings.Functions(lists.Map(r.Functions, func(f function) string { return f.Name }))
	if r.Spec != "" {
		s, err = names.Load(r.Spec, r.Overrides...)
	} else {
		s, err = names.Parse("sweep", r.TOML, r.Overrides...)
	}
	if err != nil {
		return nil, options, err
	}
	runner, err := c.runner(r.compute)
	options = sweep.Options{Out: cmp.Or(r.Out, filepath.Join("results", s.Name)), Compute: runner.Options, Log: runner.Log}
	options.Estimators = lists.Map(r.Functions, c.estimator)
	return s, options, err
}

func runSweep(c *call, r sweepRequest) (any, error) {
	s, options, err := r.open(c)
	if err != nil {
		return nil, err
	}
	result, err := sweep.Run(c.ctx, s, options)
	if errors.Is(err, sweep.ErrTrialsFailed) {
		c.notify(fmt.Sprintf("%v, and the column error of the trials says why; first %s", err, result.Failures[0]))
	} else if err != nil {
		return nil, err
	}
	return sweepResult{options.Out, result.Computed, result.Failed, c.lendFigure(result.Figure)}, nil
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
