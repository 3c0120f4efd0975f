package schedule

import (
	"cmp"
	"container/heap"
	"slices"

	"github.com/ridgeless/ridgeless/backend"
)

// Work returns a cost as one number of flops. It is rounded, so that every
// processor finds the same.
func Work(cost backend.Cost) float64 {
	const perDraw, perStep, perTask = 128, 1 << 15, 1 << 20
	return float64(float32(min(cost.HostFlops()+perDraw*cost.Draws+perStep*cost.Steps+perTask, 1e38)))
}

// largestFirst orders tasks by their work, and keeps the order of equal ones.
func largestFirst(costs []backend.Cost) []int {
	order, work := make([]int, len(costs)), make([]float64, len(costs))
	for task, cost := range costs {
		order[task], work[task] = task, Work(cost)
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(work[b], work[a]), a-b) })
	return order
}

// A Dealer gives each task to the shard with the least work so far. The shards
// come out even if the largest tasks are dealt first.
type Dealer struct{ loads loadHeap }

// NewDealer deals to count shards.
func NewDealer(count int) Dealer {
	loads := make(loadHeap, count)
	for i := range loads {
		loads[i].shard = i
	}
	return Dealer{loads}
}

// Deal returns the shard of the next task.
func (d *Dealer) Deal(cost backend.Cost) int {
	shard := d.loads[0].shard
	d.loads[0].work += Work(cost)
	heap.Fix(&d.loads, 0)
	return shard
}

type load struct {
	shard int
	work  float64
}

// A loadHeap keeps its size, so it has no use for Push and Pop.
type loadHeap []load

func (h loadHeap) Len() int      { return len(h) }
func (h loadHeap) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h loadHeap) Push(any)      {}
func (h loadHeap) Pop() any      { return nil }
func (h loadHeap) Less(i, j int) bool {
	return cmp.Or(cmp.Compare(h[i].work, h[j].work), h[i].shard-h[j].shard) < 0
}
