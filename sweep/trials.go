package sweep

import (
	"iter"
	"slices"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/sim/plan"
	"github.com/ridgeless/ridgeless/internal/sim/schedule"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// A trial is one draw of a cell, for some of its methods.
type trial struct {
	cell    *cell
	repeat  int
	methods []int
	plan    *plan.Plan
}

// A series is a trial and the repeats after it that are like it. There may be
// millions of trials, so they are never listed.
type series struct {
	first trial
	count int
}

// dealt gives every trial, the largest first, with its shard out of count.
func (r *runner) dealt(count int) iter.Seq2[trial, int] {
	return func(yield func(trial, int) bool) {
		dealer := schedule.NewDealer(max(min(count, r.trialCount()), 1))
		for _, s := range r.series {
			t := s.first
			for range s.count {
				if !yield(t, dealer.Deal(t.plan.Cost)) {
					return
				}
				t.repeat++
			}
		}
	}
}

func (r *runner) trialCount() (count int) {
	for _, s := range r.series {
		count += s.count
	}
	return count
}

// trials gives those of a shard.
func (r *runner) trials(wanted Shard) iter.Seq[trial] {
	return func(yield func(trial) bool) {
		for t, shard := range r.dealt(wanted.Count) {
			if shard == wanted.Index && !yield(t) {
				return
			}
		}
	}
}

// pending gives what is left to compute of a shard's trials.
func (r *runner) pending(shard Shard) iter.Seq[trial] {
	return func(yield func(trial) bool) {
		var last trial
		for t := range r.trials(shard) {
			methods := t.unsettled()
			if methods == nil {
				continue
			}
			if len(methods) < len(t.methods) {
				last = t.cell.trial(t.repeat, methods, last)
				t = last
			}
			if !yield(t) {
				return
			}
		}
	}
}

// trial takes the plan from a trial like it, where that has the same methods.
func (c *cell) trial(repeat int, methods []int, like trial) trial {
	if like.cell == c && slices.Equal(like.methods, methods) {
		return trial{c, repeat, like.methods, like.plan}
	}
	return trial{c, repeat, methods, c.model.Plan(lists.Pick(c.ModelMethods(), methods))}
}

// unsettled returns the trial's methods that have no result yet, or one to try again.
func (t trial) unsettled() (methods []int) {
	for _, m := range t.methods {
		if !t.cell.slots[m].states[t.repeat].settled() {
			methods = append(methods, m)
		}
	}
	return methods
}

// A workload sums some trials.
type workload struct {
	trials int
	cost   backend.Cost
	work   float64
}

func (w *workload) add(t trial) {
	w.trials++
	w.cost = w.cost.Plus(t.plan.Cost)
	w.work += schedule.Work(t.plan.Cost)
}

func workloadOf(trials iter.Seq[trial]) (w workload) {
	for t := range trials {
		w.add(t)
	}
	return w
}

// batches gives trials a few thousand at a time.
func batches(trials iter.Seq[trial]) iter.Seq[[]trial] {
	const size = 4096
	return func(yield func([]trial) bool) {
		var batch []trial
		for t := range trials {
			if len(batch) == size {
				if !yield(batch) {
					return
				}
				batch = batch[:0]
			}
			batch = append(batch, t)
		}
		yield(batch)
	}
}

func costsOf(trials []trial) []backend.Cost {
	costs := make([]backend.Cost, len(trials))
	for i, t := range trials {
		costs[i] = t.plan.Cost
	}
	return costs
}
