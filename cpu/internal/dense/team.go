package dense

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ridgeless/ridgeless/internal/util/relay"
)

// A Team is a set of threads that one goroutine commands. Once its context is
// cancelled, operations return early and leave their outputs undefined.
type Team struct {
	threads int
	done    <-chan struct{}
	pool    *Pool
	solo    *Team // the commanding goroutine, while it works on a task

	memory    []float64  // of a team of one: see workspace
	windows   []window   // kept from one product to the next
	roundKeys [20]uint64 // of the tile being drawn

	current atomic.Pointer[job]
	helpers []*helper
	exited  sync.WaitGroup
}

// NewTeam returns a team of the given size, whose scratch memory is from pool.
func NewTeam(ctx context.Context, threads int, pool *Pool) *Team {
	t := &Team{threads: threads, done: ctx.Done(), pool: pool}
	t.solo = t.newSolo()
	return t
}

func (t *Team) newSolo() *Team {
	solo := &Team{threads: 1, done: t.done, pool: t.pool}
	solo.solo = solo
	return solo
}

// Close ends the team's threads.
func (t *Team) Close() {
	t.current.Store(dismissal)
	for _, h := range t.helpers {
		close(h.wake)
	}
	t.exited.Wait()
	t.helpers = nil
	t.solo.releaseWorkspace()
}

// hugePage is in values.
const hugePage = 1 << 18

// workspaceSize lets a packed block have the cache's sets to itself.
const workspaceSize = hugePage

// workspace returns the memory that a team of one may use until it calls another operation.
func (t *Team) workspace() []float64 {
	if t.memory == nil {
		t.memory = t.Borrow(workspaceSize)
	}
	return t.memory
}

func (t *Team) releaseWorkspace() {
	t.pool.Put(t.memory)
	t.memory = nil
}

// moveCost is the number of flops that take as long as reading and writing a value.
const moveCost = 16

// worth returns the team, or just its first thread if so few flops would not pay for more.
func (t *Team) worth(flops int) *Team {
	if flops < 1<<20 {
		return t.solo
	}
	return t
}

// Threads returns the size of the team.
func (t *Team) Threads() int { return t.threads }

// Cancelled reports whether the team's context has ended.
func (t *Team) Cancelled() bool {
	select {
	case <-t.done:
		return true
	default:
		return false
	}
}

// Borrow returns size values of undefined content from the pool. Each huge page of a new
// block is first touched by one thread: all that reach it at once would each clear a page.
func (t *Team) Borrow(size int) []float64 {
	block, fresh := t.pool.get(size)
	if fresh && t.threads > 1 && size > hugePage {
		t.Split(size, hugePage, func(from, _ int, _ *Team) { block[from] = 0 })
	}
	return block
}

// Scratch returns a column-major matrix of undefined content, whose Data holds
// just its rows·cols entries. Release gives it back.
func (t *Team) Scratch(rows, cols int) Matrix {
	return ColumnMajor(t.Borrow(rows*cols), rows, cols)
}

// Release gives back matrices from Scratch.
func (t *Team) Release(scratch ...Matrix) {
	for _, m := range scratch {
		t.pool.Put(m.Data)
	}
}

// For runs tasks 0 to n-1, which start in order, and waits for them. A task
// must do its own algebra with solo, a team of one. After a cancellation the
// remaining tasks are skipped.
func (t *Team) For(n int, do func(task int, solo *Team)) {
	if n <= 1 || t.threads == 1 {
		for task := 0; task < n && !t.Cancelled(); task++ {
			do(task, t.solo)
		}
		return
	}
	j := &job{do: do, tasks: int64(n), finished: make(chan struct{})}
	j.left.Store(j.tasks)
	t.current.Store(j)
	t.rouse(min(n, t.threads) - 1)
	j.work(t.solo)
	if !spin(func() bool { return j.left.Load() == 0 }) {
		<-j.finished
	}
	j.panics.Raise()
}

// Split covers [0, n) with ranges of the given length, one for each task.
func (t *Team) Split(n, length int, do func(from, to int, solo *Team)) {
	t.For(ceilDiv(n, length), func(task int, solo *Team) {
		do(task*length, min((task+1)*length, n), solo)
	})
}

// A job is one call of For. It ends when its tasks do, so a thread that the
// system is slow to schedule holds nobody up.
type job struct {
	do         func(task int, solo *Team)
	tasks      int64
	next, left atomic.Int64
	finished   chan struct{}
	panics     relay.Panic
}

var dismissal = new(job)

func (j *job) work(solo *Team) {
	for task := j.next.Add(1) - 1; task < j.tasks; task = j.next.Add(1) - 1 {
		if !solo.Cancelled() {
			j.run(int(task), solo)
		}
		if j.left.Add(-1) == 0 {
			close(j.finished)
		}
	}
}

func (j *job) run(task int, solo *Team) {
	defer j.panics.Catch()
	j.do(task, solo)
}

type helper struct{ wake chan struct{} }

// rouse makes sure that n helpers exist and will look at the current job.
func (t *Team) rouse(n int) {
	for len(t.helpers) < n {
		h := &helper{wake: make(chan struct{}, 1)}
		t.helpers = append(t.helpers, h)
		t.exited.Go(func() { t.serve(h) })
	}
	for _, h := range t.helpers[:n] {
		select {
		case h.wake <- struct{}{}:
		default:
		}
	}
}

func (t *Team) serve(h *helper) {
	solo := t.newSolo()
	defer solo.releaseWorkspace()
	var last *job
	for last != dismissal {
		if !spin(func() bool { return t.current.Load() != last }) {
			<-h.wake
		}
		last = t.current.Load()
		last.work(solo)
	}
}

// spinTime is how long a thread waits before it sleeps. Waking it again takes
// longer than many a step of a factorisation.
const spinTime = 200 * time.Microsecond

// spin reports whether ready became true within spinTime.
func spin(ready func() bool) bool {
	for start := time.Now(); time.Since(start) < spinTime; runtime.Gosched() {
		for range 2000 {
			if ready() {
				return true
			}
		}
	}
	return false
}
