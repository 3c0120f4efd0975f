package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/backend/auto"
	"github.com/ridgeless/ridgeless/internal/output/progress"
	"github.com/ridgeless/ridgeless/internal/sim/model"
	"github.com/ridgeless/ridgeless/internal/sim/risk"
	"github.com/ridgeless/ridgeless/internal/sim/schedule"
	"github.com/ridgeless/ridgeless/internal/util/phrase"
	"github.com/ridgeless/ridgeless/sweep/internal/store"
	"github.com/ridgeless/ridgeless/sweep/settings"
)

// ErrTrialsFailed reports that a sweep ran to its end, but some trials failed.
// A draw that an SVM cannot separate is counted in the tables, and is no failure.
var ErrTrialsFailed = errors.New("trials failed")

// Run computes the trials that the folder lacks, and writes its tables and
// plots. Every trial is saved as it ends, so after any interruption the same
// call finishes the rest. A shard writes tables only if it is the last to end.
//
// Bad settings, or too little memory, are refused before anything is written.
// Once trials have begun there is a result even with an error.
func Run(ctx context.Context, s *settings.Settings, o Options) (*Result, error) {
	began := time.Now()
	r, err := open(ctx, s, o)
	if err != nil {
		return nil, err
	}
	pending := workloadOf(r.pending(o.Shard))
	selection, err := auto.Select(o.Compute, pending.cost)
	if err != nil {
		return nil, err
	}
	if err := r.folder.claim(r.settings); err != nil {
		return nil, errors.Join(err, selection.Close())
	}
	computed := 0
	if pending.trials > 0 {
		o.logf("%s", selection.Reason)
		computed, err = r.compute(ctx, selection.Backends, pending)
	}
	err = cmp.Or(err, selection.Close())
	if err == nil && pending.trials > 0 && r.missing() != nil {
		err = r.load() // other shards may have ended meanwhile
	}

	result := r.count(o.Shard)
	result.Computed = computed
	o.logLines(r.failures())
	if err != nil {
		if ctx.Err() != nil {
			err = interrupted{ctx.Err()}
		}
		return result, fmt.Errorf("%w; %d of %d trials are saved, and running it again finishes the rest", err, result.Trials-result.Missing, result.Trials)
	}
	o.logf("%s%s computed and %d reused, in %s", r.shardPrefix(), phrase.Count(pending.trials, "trial"),
		result.Trials-pending.trials, progress.Duration(time.Since(began).Seconds()))
	if r.missing() != nil {
		o.logf("other shards have not ended; \"ridgeless report %s\" gathers what there is", r.folder)
	} else {
		result.Table, err = r.publish(ctx)
	}
	if err != nil {
		return result, err
	}
	if result.Failed > 0 {
		return result, fmt.Errorf("%d of %d %w; running the sweep again retries them", result.Failed, result.Trials, ErrTrialsFailed)
	}
	return result, nil
}

type interrupted struct{ error }

func (interrupted) Error() string   { return "interrupted" }
func (i interrupted) Unwrap() error { return i.error }

func (r *runner) shardPrefix() string {
	if r.Shard.Count == 0 {
		return ""
	}
	return fmt.Sprintf("shard %v: ", r.Shard)
}

// compute runs and saves the pending trials, and returns how many of them gave some result.
func (r *runner) compute(ctx context.Context, backends []backend.Backend, pending workload) (computed int, err error) {
	log, err := store.Create(r.folder.path(storeName))
	if err != nil {
		return 0, err
	}
	bar := progress.Start(r.Log, r.settings.Name, pending.work)
	defer bar.Close()

	var batch []trial
	run := func(s *backend.Scope, i int) ([]risk.Outcome, error) {
		t := batch[i]
		return t.cell.model.Trial(s, model.Draw{Seed: t.cell.Seed, Repeat: t.repeat}, t.plan)
	}
	ended, failed := 0, 0
	save := func(done schedule.Done[[]risk.Outcome]) error {
		record := batch[done.Task].record(done)
		if err := log.Append(record); err != nil {
			return err
		}
		r.acceptAll(&record)
		if slices.ContainsFunc(record.Results, func(r store.Result) bool { return !r.Retry }) {
			computed++
		}
		if slices.ContainsFunc(record.Results, func(r store.Result) bool { return r.Retry }) {
			failed++
		}
		ended++
		status := fmt.Sprintf("%d of %d trials", ended, pending.trials)
		if failed > 0 {
			status += fmt.Sprintf(" (%d failed)", failed)
		}
		bar.Add(schedule.Work(batch[done.Task].plan.Cost), status)
		return nil
	}
	var fault error // of a device, which leaves its trials to the others
	for batch = range batches(r.pending(r.Shard)) {
		err := schedule.Run(ctx, backends, costsOf(batch), run, save)
		if _, broke := errors.AsType[*backend.DeviceError](err); broke {
			fault = cmp.Or(fault, err)
		} else if err != nil {
			return computed, cmp.Or(err, log.Close())
		}
	}
	return computed, cmp.Or(fault, log.Close())
}
