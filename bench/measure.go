package bench

import (
	"cmp"
	"context"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/util/profile"
)

// A measurement is the runs of one work on one backend.
type measurement struct {
	seconds []float64 // ascending
	traffic Traffic
	answer  []float64
}

func (m measurement) median() float64 {
	n := len(m.seconds)
	return (m.seconds[(n-1)/2] + m.seconds[n/2]) / 2
}

// spread returns the distance between the quartiles, as a share of the median.
func (m measurement) spread() float64 {
	return (stat.Quantile(0.75, stat.Empirical, m.seconds, nil) - stat.Quantile(0.25, stat.Empirical, m.seconds, nil)) / m.median()
}

const (
	untimed             = -1 // as a number of runs: only the answer is wanted
	leastRuns, mostRuns = 3, 200
	fillTime            = 250 * time.Millisecond
)

// measure takes the answer from a first run, which warms up, and times the rest. A
// profile in ctx is left with the last run.
func measure(ctx context.Context, b backend.Backend, w Work, runs int) (m measurement, err error) {
	err = backend.Run(ctx, b, 0, func(s *backend.Scope) error {
		counted := &meter{Stream: s.Stream}
		run, err := w.runnerOn(ctx, &meteredBackend{Backend: b, total: &counted.Traffic}, s)
		if err != nil {
			return err
		}
		start := func() {
			counted.start()
			if p := profile.From(ctx); p != nil {
				p.Take() // drops what came before
			}
		}
		t := backend.NewScope(counted)
		defer t.Release()
		answer, err := run(t, func() {})
		if err != nil {
			return err
		}
		m.answer = answer()
		for begun := time.Now(); len(m.seconds) < cmp.Or(runs, mostRuns); {
			if runs == 0 && len(m.seconds) >= leastRuns && time.Since(begun) > fillTime {
				break
			}
			t.Release()
			start()
			_, err := run(t, start)
			if err = cmp.Or(s.Sync(), err); err != nil {
				return err
			}
			m.seconds = append(m.seconds, max(time.Since(counted.since), time.Nanosecond).Seconds()/float64(max(w.repeats, 1)))
			m.traffic = counted.Traffic
		}
		return nil
	})
	slices.Sort(m.seconds)
	return m, err
}

// runnerOn prepares w for s, which is a scope on b.
func (w Work) runnerOn(ctx context.Context, b backend.Backend, s *backend.Scope) (runner, error) {
	if w.sideBySide == nil {
		return w.prepare(s)
	}
	return func(*backend.Scope, func()) (func() []float64, error) {
		answer, err := w.sideBySide(ctx, b)
		return func() []float64 { return answer }, err
	}, nil
}
