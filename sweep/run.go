package sweep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/ridgeless/ridgeless/backend/auto"
	"github.com/ridgeless/ridgeless/internal/output/progress"
	"github.com/ridgeless/ridgeless/internal/util/phrase"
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
	result.Computed, result.Failures = computed, r.failures()
	o.logLines(result.Failures)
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
		err = r.publish(ctx, result)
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
