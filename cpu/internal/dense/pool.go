package dense

import (
	"math/bits"
	"slices"
	"sync"
)

// A Pool recycles blocks of memory, so that repeated work asks the system for
// none. What it holds, lent or idle, stays near the most that was ever lent at
// once, and idle blocks never take it past its limit. It is safe for concurrent use.
type Pool struct {
	mu    sync.Mutex
	limit int // like the other sizes, in values
	lent  int
	peak  int
	held  int
	idle  map[int][][]float64 // by capacity
}

// poolSlack is how many values a pool may hold beyond its peak, besides a share of it.
const poolSlack = 2 << 20

// NewPool returns an empty pool with a limit in bytes.
func NewPool(limit int64) *Pool {
	return &Pool{limit: int(limit / 8), idle: map[int][][]float64{}}
}

// get returns size values of undefined content, aligned to a cache line, and whether they are new.
func (p *Pool) get(size int) (block []float64, fresh bool) {
	if size == 0 {
		return nil, false
	}
	capacity := sizeClass(size)
	if block := p.borrow(capacity); block != nil {
		return block[:size], false
	}
	return allocate(capacity)[:size], true
}

// borrow counts a block as lent, and returns an idle one or makes room for a new one.
func (p *Pool) borrow(capacity int) []float64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.lent += capacity
	p.peak = max(p.peak, p.lent)
	if len(p.idle[capacity]) > 0 {
		return p.pop(capacity)
	}
	p.held += capacity
	p.shrink(min(p.limit, p.peak+p.peak/4+poolSlack))
	return nil
}

// Put takes back a block that a team has borrowed.
func (p *Pool) Put(block []float64) {
	if cap(block) == 0 {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.lent -= cap(block)
	p.idle[cap(block)] = append(p.idle[cap(block)], block[:cap(block)])
}

// Drain gives all idle blocks back to the system.
func (p *Pool) Drain() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.shrink(0)
	p.peak = p.lent
}

// Rest leaves most of the limit to the caller's own work, if no block is lent.
func (p *Pool) Rest() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.lent == 0 {
		p.shrink(p.limit / 4)
	}
}

// shrink frees idle blocks until the pool holds at most target. The order of
// the map is random, so no size is evicted time after time.
func (p *Pool) shrink(target int) {
	for capacity := range p.idle {
		if p.held <= target {
			return
		}
		for p.held > target && len(p.idle[capacity]) > 0 {
			deallocate(p.pop(capacity))
			p.held -= capacity
		}
	}
}

func (p *Pool) pop(capacity int) []float64 {
	blocks := p.idle[capacity]
	last := len(blocks) - 1
	block := blocks[last]
	blocks[last] = nil
	p.idle[capacity] = blocks[:last]
	return block
}

// smallOctaves bounds the blocks whose sizes are powers of two.
const smallOctaves = 13

// A LocalPool keeps a few small blocks for one goroutine, so that threads full of tiny
// operations do not queue for the pool's lock. Its zero value is ready to use.
type LocalPool struct {
	idle [smallOctaves + 1][][]float64 // by octave
}

// Borrow is [Team.Borrow].
func (l *LocalPool) Borrow(t *Team, size int) []float64 {
	octave := bits.Len(uint(sizeClass(size) - 1))
	if size == 0 || octave > smallOctaves || len(l.idle[octave]) == 0 {
		return t.Borrow(size)
	}
	last := len(l.idle[octave]) - 1
	block := l.idle[octave][last]
	l.idle[octave] = l.idle[octave][:last]
	return block[:size]
}

// Put takes a block back.
func (l *LocalPool) Put(t *Team, block []float64) {
	const mostIdle = 16 // of each size
	if octave := bits.Len(uint(cap(block) - 1)); octave <= smallOctaves && len(l.idle[octave]) < mostIdle {
		l.idle[octave] = append(l.idle[octave], block)
	} else {
		t.pool.Put(block)
	}
}

// Drain hands all its blocks to the team's pool.
func (l *LocalPool) Drain(t *Team) {
	for _, block := range slices.Concat(l.idle[:]...) {
		t.pool.Put(block)
	}
	*l = LocalPool{}
}

// sizeClass rounds size up by at most an eighth, and to a power of two while it
// is small, which makes Go's allocator align it.
func sizeClass(size int) int {
	octave := bits.Len(uint(size - 1))
	if size <= 1<<smallOctaves {
		return 1 << max(octave, 3)
	}
	return roundUp(size, 1<<(octave-4))
}
