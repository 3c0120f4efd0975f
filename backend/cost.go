package backend

// Cost is a rough count of a job's work, from its sizes alone. It picks a
// backend, balances shards, and decides how many trials run at once.
type Cost struct {
	Flops    float64 // in matrix products, or what would take as long
	Serial   float64 // those of Flops that may fall to a single thread
	Mixed    float64 // flops in [Stream.AddGramsMixed], which are not in Flops
	Cubes    float64 // the cubed orders of the eigendecompositions, which are not in Flops: see [EighCost]
	Eighs    float64 // their number, since each has a large fixed cost on a GPU
	Draws    float64 // random numbers
	Transfer float64 // bytes between the host and the device
	Steps    float64 // operations queued, each of which has a fixed cost on a GPU

	Memory     int64 // bytes held at the peak
	WidePanels int64 // bytes more on a GPU, whose panels are wider
	Margin     int64 // bytes more on the worst data; no job is refused for them, but others leave them free

	// A GPU is checked at these sizes, and asked for its workspaces, before the work starts.
	Order     int // of the largest Gram matrix or Cholesky factor
	EighOrder int // of the largest eigendecomposition
	QRRows    int // of the tallest matrix, of Order columns, whose Q is formed
}

// EighCost returns the work of one symmetric eigendecomposition.
func EighCost(order int) Cost {
	n := float64(order)
	return Cost{Cubes: n * n * n, Eighs: 1, EighOrder: order}
}

// FlopsPerCube is how many flops of a matrix product take a CPU as long as one of [Cost.Cubes].
const FlopsPerCube = 12

// MixedSpeedup is how many of [Cost.Mixed] a CPU does in the time of one of [Cost.Flops].
const MixedSpeedup = 2

// HostFlops returns the flops of a product that takes a CPU as long as the job's arithmetic.
func (c Cost) HostFlops() float64 { return c.Flops + c.Mixed/MixedSpeedup + FlopsPerCube*c.Cubes }

// Plus returns the cost of c and then other.
func (c Cost) Plus(other Cost) Cost {
	return Cost{
		Flops:      c.Flops + other.Flops,
		Serial:     c.Serial + other.Serial,
		Mixed:      c.Mixed + other.Mixed,
		Cubes:      c.Cubes + other.Cubes,
		Eighs:      c.Eighs + other.Eighs,
		Draws:      c.Draws + other.Draws,
		Transfer:   c.Transfer + other.Transfer,
		Steps:      c.Steps + other.Steps,
		Memory:     max(c.Memory, other.Memory),
		WidePanels: max(c.WidePanels, other.WidePanels),
		Margin:     max(c.Margin, other.Margin),
		Order:      max(c.Order, other.Order),
		EighOrder:  max(c.EighOrder, other.EighOrder),
		QRRows:     max(c.QRRows, other.QRRows),
	}
}

// With is Plus for work that starts while c still holds its memory.
func (c Cost) With(other Cost) Cost {
	sum := c.Plus(other)
	sum.Memory = min(c.Memory+other.Memory, maxBytes)
	sum.WidePanels = min(c.WidePanels+other.WidePanels, maxBytes)
	return sum
}

// Times returns the cost of doing c so many times in turn.
func (c Cost) Times(count float64) Cost {
	c.Flops *= count
	c.Serial *= count
	c.Mixed *= count
	c.Cubes *= count
	c.Eighs *= count
	c.Draws *= count
	c.Transfer *= count
	c.Steps *= count
	return c
}

// A Planner is a backend whose operations need much memory on the side, or have limits.
type Planner interface {
	// Scratch returns the most bytes that an operation of a job takes beside its
	// operands, or the reason that the backend cannot do it.
	Scratch(job Cost) (int64, error)
}

// Need returns the bytes that a job takes on b, or the reason that b cannot do it.
func Need(b Backend, job Cost) (int64, error) {
	need := job.Memory
	if b.Device().GPU {
		need += job.WidePanels
	}
	planner, plans := b.(Planner)
	if !plans {
		return need, nil
	}
	scratch, err := planner.Scratch(job)
	if need > b.Device().Memory { // the lack of memory says more than a limit beyond it
		err = nil
	}
	return need + scratch, err
}

// maxBytes is far above any real memory, and far enough below overflow for sizes to be added.
const maxBytes = 1 << 58

// Bytes returns the size of a number of float64 values. It cannot overflow.
func Bytes(values float64) int64 { return int64(min(8*values, maxBytes)) }
