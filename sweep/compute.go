package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/output/progress"
	"github.com/ridgeless/ridgeless/internal/sim/model"
	"github.com/ridgeless/ridgeless/internal/sim/risk"
	"github.com/ridgeless/ridgeless/internal/sim/schedule"
	"github.com/ridgeless/ridgeless/sweep/internal/store"
)

// A computation runs trials, and saves each as it ends.
type computation struct {
	*runner
	backends []backend.Backend
	bar      *progress.Bar
	total    int   // of the trials to run
	fault    error // of a device, which leaves its trials to the others

	mutex                   sync.Mutex
	log                     *store.Log
	unsaved                 error // the first failure to save a trial
	ended, computed, failed int
}

// compute runs and saves the pending trials, and returns how many of them gave some result.
func (r *runner) compute(ctx context.Context, backends []backend.Backend, pending workload) (computed int, err error) {
	log, err := store.Create(r.folder.path(storeName))
	if err != nil {
		return 0, err
	}
	c := &computation{runner: r, backends: backends, log: log, total: pending.trials}
	c.bar = progress.Start(r.Log, r.settings.Name, pending.work)
	defer c.bar.Close()
	for tasks := range batches(r.pending(r.Shard)) {
		for len(tasks) > 0 {
			if tasks, err = c.runTasks(ctx, tasks); err != nil {
				return c.computed, cmp.Or(err, log.Close())
			}
		}
	}
	return c.computed, cmp.Or(c.fault, log.Close())
}

// runTasks returns, each as a task of its own, the trials that a failure may have cut off.
func (c *computation) runTasks(ctx context.Context, tasks []task) (again []task, err error) {
	costs := make([]backend.Cost, len(tasks))
	for i, t := range tasks {
		costs[i] = t.cost
	}
	work := func(s *backend.Scope, place schedule.Place) (struct{}, error) {
		return struct{}{}, c.runTask(s, &tasks[place.Task], place)
	}
	err = schedule.RunPlaced(ctx, c.backends, costs, work, func(done schedule.Done[struct{}]) error {
		t := tasks[done.Task]
		for _, left := range t.trials[t.saved:] {
			if len(t.trials) == 1 {
				c.save(left, schedule.Done[[]risk.Outcome]{Place: done.Place, Err: done.Err, Seconds: done.Seconds})
			} else {
				again = append(again, task{trials: []trial{left}, cost: left.plan.Cost})
			}
		}
		return c.saveError()
	})
	if _, broke := errors.AsType[*backend.DeviceError](err); broke {
		c.fault, err = cmp.Or(c.fault, err), nil
	}
	return again, cmp.Or(c.saveError(), err)
}

// runTask runs the trials of a task that are not saved yet, until one fails.
func (c *computation) runTask(s *backend.Scope, t *task, place schedule.Place) error {
	kept := s.Temp()
	defer kept.Release()
	var shared *model.Shared
	for t.saved < len(t.trials) && c.saveError() == nil {
		next, began := t.trials[t.saved], time.Now()
		hasFollower := t.saved+1 < len(t.trials) && t.trials[t.saved+1].sharesWith(next)
		if hasFollower && shared == nil {
			shared = model.NewShared(kept)
		}
		draw := model.Draw{Seed: next.cell.Seed, Repeat: next.repeat, Shared: shared}
		outcomes, err := next.cell.model.Trial(s, draw, next.plan)
		if err := cmp.Or(s.Sync(), err); err != nil {
			return err
		}
		c.save(next, schedule.Done[[]risk.Outcome]{Place: place, Value: outcomes, Seconds: time.Since(began).Seconds()})
		t.saved++
		if !hasFollower {
			kept.Release()
			shared = nil
		}
	}
	return nil
}

func (c *computation) save(t trial, done schedule.Done[[]risk.Outcome]) {
	record := t.record(done)
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.unsaved == nil {
		c.unsaved = c.log.Append(record)
	}
	if c.unsaved != nil {
		return
	}
	c.acceptAll(&record)
	if slices.ContainsFunc(record.Results, func(r store.Result) bool { return !r.Retry }) {
		c.computed++
	}
	if slices.ContainsFunc(record.Results, func(r store.Result) bool { return r.Retry }) {
		c.failed++
	}
	c.ended++
	status := fmt.Sprintf("%d of %d trials", c.ended, c.total)
	if c.failed > 0 {
		status += fmt.Sprintf(" (%d failed)", c.failed)
	}
	c.bar.Add(schedule.Work(t.cost), status)
}

func (c *computation) saveError() error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.unsaved
}
