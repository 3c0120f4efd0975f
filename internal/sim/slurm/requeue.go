package slurm

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"strconv"
)

// ErrWarned is the cause of a context that the warning of the time limit ended.
var ErrWarned = errors.New("the time limit is near")

// UntilWarned returns a context that ends at the warning that [Job.ArrayScript] asks for.
func UntilWarned(parent context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(parent)
	warnings := make(chan os.Signal, 1)
	notifyOfWarning(warnings)
	go func() {
		select {
		case <-warnings:
			cancel(ErrWarned)
		case <-ctx.Done():
		}
	}()
	return ctx, func() {
		signal.Stop(warnings)
		cancel(nil)
	}
}

// Requeue puts the running job back in the queue, unless it has been there
// before and made no progress since: it would then go round for ever.
func Requeue(ctx context.Context, progressed bool) error {
	if restarts, _ := strconv.Atoi(os.Getenv("SLURM_RESTART_COUNT")); restarts > 0 && !progressed {
		return errors.New("no trial ended within the time limit: submit again with a longer --time")
	}
	// The last task's SLURM_JOB_ID is that of the whole array.
	job := os.Getenv("SLURM_JOB_ID")
	if array := os.Getenv("SLURM_ARRAY_JOB_ID"); array != "" {
		job = array + "_" + os.Getenv("SLURM_ARRAY_TASK_ID")
	}
	if job == "" {
		return errors.New("cannot requeue: this is not a job of Slurm")
	}
	// Slurm answers by ending this job, which must not end scontrol halfway.
	_, err := call(context.WithoutCancel(ctx), "scontrol", "requeue", job)
	return err
}
