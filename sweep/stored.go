package sweep

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/margin"
	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/sim/model"
	"github.com/ridgeless/ridgeless/internal/sim/plan"
	"github.com/ridgeless/ridgeless/internal/sim/risk"
	"github.com/ridgeless/ridgeless/internal/sim/schedule"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/sweep/internal/ledger"
	"github.com/ridgeless/ridgeless/sweep/internal/store"
	"github.com/ridgeless/ridgeless/sweep/settings"
	"github.com/ridgeless/ridgeless/sweep/summary"
)

// A slot stands for the stored results of one method in one cell.
type slot struct {
	states []state // by repeat
	first  int     // the place of repeat 0 in a ledger
	model  model.Model
	method *plan.Method
}

type slotKey struct{ cell, method string }

// A state is all that memory holds of a result: its status, and why it failed.
type state struct {
	status status
	detail uint8 // of a failure, its number among the runner's reasons; of an outdated result, its revision
}

type status uint8

const (
	missing  status = iota
	outdated        // an earlier release meant another number
	toRetry
	unsolvable // the failure is the draw's own
	solved
)

func (s state) settled() bool { return s.status == unsolvable || s.status == solved }
func (s state) failed() bool  { return s.status == unsolvable || s.status == toRetry }

// lacks reports whether the tables have no result. Outdated ones are shown only until
// one of a later revision is stored, so that the two never mix.
func (r *runner) lacks(s state) bool {
	return s.status == missing || s.status == outdated && int(s.detail) < r.newest
}

// reasons are the first few different errors of a sweep.
type reasons []string

func (r *reasons) number(reason string) uint8 {
	if i := slices.Index(*r, reason); i >= 0 {
		return uint8(i)
	}
	if len(*r) == math.MaxUint8 {
		return math.MaxUint8
	}
	*r = append(*r, reason)
	return uint8(len(*r) - 1)
}

func (r reasons) text(number uint8) string {
	if int(number) < len(r) {
		return r[number]
	}
	return "trials.csv has the reason"
}

// accept notes a result, and returns its slot. It returns nil if the sweep has no
// use for it. Of two results the older one stays, so that a table does not change
// when a trial runs twice.
func (r *runner) accept(record *store.Record, result *store.Result) *slot {
	s := r.slots[slotKey{record.Cell, result.Method}]
	if s == nil || record.Repeat >= len(s.states) || s.states[record.Repeat].settled() {
		return nil
	}
	if r.settings.AsksValidation() && !record.Validated {
		return nil
	}
	if asked := r.settings.Details; asked != nil && (!record.Detailed || model.LacksDetails(asked, outcomeOf(result), record.Revision)) {
		return nil
	}
	current := record.Revision >= model.Revision
	r.newest = max(r.newest, record.Revision)
	switch {
	case result.Retry:
		s.states[record.Repeat] = state{toRetry, r.reasons.number(result.Error)}
	case !current && s.model.Outdated(*s.method, outcomeOf(result), record.Revision):
		if s.states[record.Repeat].status != missing {
			return nil
		}
		s.states[record.Repeat] = state{outdated, uint8(record.Revision)}
	case result.Error != "":
		s.states[record.Repeat] = state{unsolvable, r.reasons.number(result.Error)}
	default:
		s.states[record.Repeat] = state{status: solved}
	}
	return s
}

func (r *runner) acceptAll(record *store.Record) {
	for i := range record.Results {
		r.accept(record, &record.Results[i])
	}
}

func storeKey(c *settings.Cell, sampler string) string {
	return fmt.Sprintf("%s sampler=%s generator=%d", c.Key, sampler, backend.GeneratorVersion)
}

// load finds which results the store has.
func (r *runner) load() error { return store.Read(r.folder.path(storeName), r.acceptAll) }

// gathered are the stored results of a sweep, with their numbers.
type gathered struct {
	*ledger.Ledger
	usage []summary.Usage
}

// gather reads the store afresh. The caller closes the result.
func (r *runner) gather() (*gathered, error) {
	places := 0
	for _, s := range r.slots {
		clear(s.states)
		s.first = places
		places += len(s.states)
	}
	scratch, err := ledger.Create(r.folder.path(trialsName), places)
	if err != nil {
		return nil, err
	}
	g := &gathered{Ledger: scratch}
	var trial summary.Trial
	err = store.Read(r.folder.path(storeName), func(record *store.Record) {
		run, used := record.Run, false
		trial.Run = summary.Run{ID: trial.Run.ID + 1, Seconds: run.Seconds, Machine: summary.Machine{
			Device: run.Device, Hardware: run.Hardware, Details: run.Details, Threads: run.Threads,
		}}
		for i := range record.Results {
			if s := r.accept(record, &record.Results[i]); s != nil {
				trial.Outcome, used = outcomeOf(&record.Results[i]), true
				g.Put(s.first+record.Repeat, &trial)
			}
		}
		if used {
			g.usage = summary.AddUsage(g.usage, trial.Run)
		}
	})
	if err := cmp.Or(err, g.Err()); err != nil {
		g.Close()
		return nil, err
	}
	return g, nil
}

func outcomeOf(r *store.Result) (outcome risk.Outcome) {
	for _, measure := range summary.Measures {
		*measure.In(&outcome) = r.Measure(measure.Name)
	}
	outcome.Own = lists.Converted[float64](r.Own)
	if r.Error != "" {
		outcome.Err = errors.New(r.Error)
	}
	return outcome
}

// record returns a trial that has ended, as the store keeps it.
func (t trial) record(done schedule.Done[[]risk.Outcome]) store.Record {
	record := store.Record{Cell: t.cell.key, Repeat: t.repeat, Revision: model.Revision, Detailed: t.cell.Detailed, Validated: t.cell.Validated, Run: store.Run{
		Seconds: done.Seconds, Device: done.Device.ID, Hardware: done.Device.Name, Details: done.Device.Details, Threads: done.Threads,
	}}
	for i, m := range t.methods {
		outcome := risk.Failed(done.Err)
		if done.Err == nil {
			outcome = done.Value[i]
		}
		record.Results = append(record.Results, resultOf(t.cell.Methods[m].Key, outcome))
	}
	return record
}

func resultOf(method string, o risk.Outcome) store.Result {
	result := store.Result{Method: method, Own: lists.Converted[store.Number](o.Own)}
	for _, measure := range summary.Measures {
		value := *measure.In(&o)
		if o.Err != nil && !measure.OfDraw {
			value = math.NaN()
		}
		result.SetMeasure(measure.Name, value)
	}
	if o.Err != nil {
		hasNoFit := errors.Is(o.Err, margin.ErrNotSeparable) || errors.Is(o.Err, rule.ErrSeparable)
		result.Error, result.Retry = o.Err.Error(), !hasNoFit
	}
	return result
}
