package main

import (
	"encoding/json"
	"errors"
	"runtime"
	"slices"
	"strconv"

	"github.com/ridgeless/ridgeless/internal/job"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/sweep"
	"github.com/ridgeless/ridgeless/sweep/settings"
)

// A function is an estimator that is written in Python.
type function struct {
	Name      string `json:"name"`
	Version   string `json:"version"`
	HasTheory bool   `json:"has_theory"`
}

// A question asks a function about a trial, or its theory about a cell. Python may ask
// back for the trial's covariance, and then gets a question with that alone.
type question struct {
	Name       string         `json:"name,omitempty"`
	Cell       map[string]any `json:"cell"`
	Options    map[string]any `json:"options"`
	Trial      *trial         `json:"trial,omitempty"`
	Covariance *array         `json:"covariance,omitempty"`
}

type trial struct {
	X     array   `json:"X"`
	Y     array   `json:"y"`
	W     array   `json:"w"`
	Noise float64 `json:"noise"`
	Seed  uint64  `json:"seed"`
}

// A reply is Python's answer to a question, as it crosses.
type reply struct {
	WantsCovariance bool                  `json:"wants_covariance"`
	Values          *array                `json:"values"` // weights, a map, or a theory's risk, bias and variance
	Measures        map[string]job.Number `json:"measures"`
	Error           string                `json:"error"`

	copied []float64 // the values, which Python lends only while it replies
}

func readReply(text string) (r reply) {
	if err := json.Unmarshal([]byte(text), &r); err != nil {
		return reply{Error: err.Error()}
	}
	r.copied = slices.Clone(valuesOf[float64](r.Values))
	return r
}

func (c *call) estimator(f function) sweep.Estimator {
	e := sweep.Estimator{Name: f.Name, Version: f.Version}
	e.FitTrial = func(t *sweep.Trial) (sweep.Answer, error) { return c.askForFit(f.Name, t) }
	if f.HasTheory {
		e.Theory = func(cell, options settings.Values) (sweep.Limit, error) {
			c.asking.Lock()
			defer c.asking.Unlock()
			r, err := c.ask(&question{Name: f.Name, Cell: typed(cell), Options: typed(options)})
			if err != nil {
				return sweep.Limit{}, err
			}
			return sweep.Limit{Risk: r.copied[0], Bias: r.copied[1], Variance: r.copied[2]}, nil
		}
	}
	return e
}

// askForFit has Python call a function. If that raises, Python closes the call.
func (c *call) askForFit(name string, t *sweep.Trial) (answer sweep.Answer, err error) {
	c.asking.Lock()
	defer c.asking.Unlock()
	var lent runtime.Pinner
	defer lent.Unpin()
	drawn := &trial{lendMatrix(&lent, t.X), lend(&lent, t.Y), lend(&lent, t.W), t.Noise, t.Seed}
	r, err := c.ask(&question{Name: name, Cell: typed(t.Cell), Options: typed(t.Options), Trial: drawn})
	for err == nil && r.WantsCovariance {
		if sigma, failure := t.Covariance(); failure != nil {
			c.send(event{Failure: failureOf(failure)}) // Python raises it in the function, which may catch it
			r, err = c.awaitReply()
		} else {
			r, err = c.ask(&question{Covariance: new(lendMatrix(&lent, sigma))})
		}
	}
	if err != nil {
		return answer, err
	}
	if len(r.Values.Shape) == 2 {
		answer.Map = r.Values.matrixOf(r.copied)
	} else {
		answer.Weights = r.copied
	}
	answer.Measures = lists.Converted[float64](r.Measures)
	return answer, nil
}

func (c *call) ask(q *question) (reply, error) {
	c.send(event{Question: q})
	return c.awaitReply()
}

func (c *call) awaitReply() (reply, error) {
	select {
	case r := <-c.replies:
		if r.Error != "" {
			return r, errors.New(r.Error)
		}
		return r, nil
	case <-c.ctx.Done():
		return reply{}, c.ctx.Err()
	}
}

// typed returns settings whose floats stay floats in Python, even if they are whole.
func typed(v settings.Values) map[string]any {
	values := map[string]any{}
	for name, value := range v {
		if number, isFloat := value.(float64); isFloat {
			value = json.Number(strconv.FormatFloat(number, 'e', -1, 64))
		}
		values[name] = value
	}
	return values
}
