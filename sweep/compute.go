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
	saveFailure             error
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
	onHost := !backends[0].Device().GPU // a GPU hides its waits only with many tasks in flight
	for tasks := range batches(r.pending(r.Shard), onHost) {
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
		if len(t.trials) == 1 && t.saved == 0 {
			failure := schedule.Done[[]risk.Outcome]{Place: done.Place, Err: done.Err, Seconds: done.Seconds}
			return c.save(&t, []store.Record{t.trials[0].record(failure)})
		}
		for _, left := range t.trials[t.saved:] {
			again = append(again, task{trials: []trial{left}, cost: left.plan.Cost})
		}
		return c.saveError()
	})
	if _, broke := errors.AsType[*backend.DeviceError](err); broke {
		c.fault, err = cmp.Or(c.fault, err), nil
	}
	return again, cmp.Or(c.saveError(), err)
}

// runTask runs the trials of a task that are not saved yet, until one fails. It saves each as it
// ends, but a brief task saves them all when it stops, for whatever reason.
func (c *computation) runTask(s *backend.Scope, t *task, place schedule.Place) error {
	left := t.trials[t.saved:]
	unsaved := make([]store.Record, 0, len(left))
	kept := s.Temp()
	defer func() {
		kept.Release()
		_ = c.save(t, unsaved) // its error sticks
	}()
	var shared *model.Shared
	for i, next := range left {
		began := time.Now()
		hasFollower := i+1 < len(left) && left[i+1].sharesWith(next)
		if hasFollower && shared == nil {
			shared = model.NewShared(kept)
		}
		draw := model.Draw{Seed: next.cell.Seed, Repeat: next.repeat, Shared: shared}
		outcomes, err := next.cell.model.Trial(s, draw, next.plan)
		if err != nil {
			return err
		}
		unsaved = append(unsaved, next.record(schedule.Done[[]risk.Outcome]{Place: place, Value: outcomes, Seconds: time.Since(began).Seconds()}))
		if !t.brief {
			err, unsaved = c.save(t, unsaved), unsaved[:0]
		}
		if err != nil {
			return err
		}
		if !hasFollower {
			kept.Release()
			shared = nil
		}
	}
	return nil
}

// save stores the records of a task's next trials.
func (c *computation) save(t *task, records []store.Record) error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.saveFailure == nil && len(records) > 0 {
		c.saveFailure = c.log.Append(records...)
	}
	if c.saveFailure != nil {
		return c.saveFailure
	}
	work := 0.0
	for i := range records {
		c.note(&records[i])
		work += schedule.Work(t.trials[t.saved].cost)
		t.saved++
	}
	status := fmt.Sprintf("%d of %d trials", c.ended, c.total)
	if c.failed > 0 {
		status += fmt.Sprintf(" (%d failed)", c.failed)
	}
	c.bar.Add(work, status)
	return nil
}

// note counts a trial that has been saved.
func (c *computation) note(record *store.Record) {
	c.acceptAll(record)
	c.ended++
	if slices.ContainsFunc(record.Results, func(r store.Result) bool { return !r.Retry }) {
		c.computed++
	}
	if slices.ContainsFunc(record.Results, func(r store.Result) bool { return r.Retry }) {
		c.failed++
	}
}

func (c *computation) saveError() error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.saveFailure
}
