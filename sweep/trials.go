package sweep

import (
	"cmp"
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
	cost    backend.Cost // that of the plan, less what an earlier trial of its draw leaves it
	beside  int64        // the bytes that such a trial holds meanwhile
}

// peak returns the cost with the memory that the trial shares.
func (t trial) peak() backend.Cost { return t.cost.With(backend.Cost{Memory: t.beside}) }

// sharesWith reports whether two trials draw the same features.
func (t trial) sharesWith(other trial) bool {
	return other.cell != nil && t.repeat == other.repeat && t.cell.features == other.cell.features
}

// callsUser reports whether a trial has a user's function, which may take any time.
func (t trial) callsUser() bool {
	return slices.ContainsFunc(t.plan.Steps, func(step plan.Step) bool { return step.Fit != nil })
}

// A series is the trials of some cells that draw the same features, and the repeats
// after them. There may be millions of trials, so they are never listed.
type series struct {
	first []trial
	count int
	cost  backend.Cost // of one repeat
}

// joined makes one series of those that draw the same features, and puts the largest first.
func joined(separate []series) (all []series) {
	type draws struct {
		features      featuresKey
		repeat, count int
	}
	drawsOf := func(s series) draws { return draws{s.first[0].cell.features, s.first[0].repeat, s.count} }
	for _, group := range lists.GroupBy(separate, drawsOf) {
		s := group[0]
		s.cost = s.first[0].cost
		for _, other := range group[1:] {
			t := other.first[0]
			t.cost = t.plan.CostAfter(s.first[0].plan)
			s.first, s.cost = append(s.first, t), s.cost.Plus(t.cost)
		}
		all = append(all, s)
	}
	slices.SortStableFunc(all, func(a, b series) int { return cmp.Compare(schedule.Work(b.cost), schedule.Work(a.cost)) })
	return all
}

// dealt gives every trial with its shard out of count. Trials that share their features
// follow each other in one shard.
func (r *runner) dealt(count int) iter.Seq2[trial, int] {
	return func(yield func(trial, int) bool) {
		dealer := schedule.NewDealer(max(min(count, r.drawCount()), 1))
		for _, s := range r.series {
			for later := range s.count {
				shard := dealer.Deal(s.cost)
				for _, t := range s.first {
					t.repeat += later
					if !yield(t, shard) {
						return
					}
				}
			}
		}
	}
}

// drawCount counts the draws of the features, which is the most shards that a sweep has use for.
func (r *runner) drawCount() (count int) {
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
		var first trial // of the draw
		partial := map[*cell]trial{}
		for t := range r.trials(shard) {
			methods := t.unsettled()
			if methods == nil {
				continue
			}
			if len(methods) < len(t.methods) {
				t = t.cell.trial(t.repeat, methods, partial[t.cell])
				partial[t.cell] = t
			}
			if t.sharesWith(first) {
				t.cost, t.beside = t.plan.CostAfter(first.plan), first.cost.Memory
			} else {
				first, t.cost = t, t.plan.Cost
			}
			if !yield(t) {
				return
			}
		}
	}
}

// trial takes the plan from a trial like it, where that has the same methods.
func (c *cell) trial(repeat int, methods []int, like trial) trial {
	p := like.plan
	if !slices.Equal(like.methods, methods) {
		p = c.model.Plan(lists.Pick(c.ModelMethods(), methods))
	}
	return trial{cell: c, repeat: repeat, methods: methods, plan: p, cost: p.Cost}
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
	cost   backend.Cost // with the least memory, in which each runs alone
	peak   backend.Cost // with the memory in which they share their features
	work   float64
}

func (w *workload) add(t trial) {
	w.trials++
	w.cost, w.peak = w.cost.Plus(t.cost), w.peak.Plus(t.peak())
	w.work += schedule.Work(t.cost)
}

func workloadOf(trials iter.Seq[trial]) (w workload) {
	for t := range trials {
		w.add(t)
	}
	return w
}

// A task is trials that run in turn on one stream: those that share their features, or so
// many tiny ones that the stream's own cost is small beside them.
type task struct {
	trials []trial
	cost   backend.Cost
	work   float64
	brief  bool // it takes a few milliseconds at most
	saved  int  // of the trials
}

// add appends a trial, and reports whether the task has enough work now.
func (k *task) add(t trial) (full bool) {
	const enough = 1 << 27 // a few milliseconds of a core
	k.trials, k.cost = append(k.trials, t), k.cost.Plus(t.peak())
	k.work += schedule.Work(t.cost)
	k.brief = k.brief && k.work < 2*enough && !t.callsUser()
	return k.work >= enough || !k.brief
}

// batches gives the tasks of a few thousand trials at a time. If joinTiny, tiny trials share a task.
func batches(trials iter.Seq[trial], joinTiny bool) iter.Seq[[]task] {
	const batchSize = 1 << 12
	return func(yield func([]task) bool) {
		var batch []task
		var first trial // of the draw
		count, full := 0, true
		for t := range trials {
			follows := t.sharesWith(first)
			if !follows {
				first = t
			}
			if full && !follows {
				if count >= batchSize {
					if !yield(batch) {
						return
					}
					batch, count = nil, 0
				}
				batch = append(batch, task{brief: joinTiny})
			}
			full = batch[len(batch)-1].add(t)
			count++
		}
		yield(batch)
	}
}
