package gram

import (
	"slices"

	"github.com/ridgeless/ridgeless/backend"
)

// Cached returns src with a memory of the panels near the last one used, held
// in s, so that the sources built on it share one reading or drawing. It asks src
// only for whole panels, so an entry never depends on the range it was asked in.
func Cached(s *backend.Scope, src Source) Source {
	return newCache(s, src, widthOn(s, src)).inheriting(src)
}

type cache struct {
	src    Source
	width  int
	widest int // of the requests so far
	blocks []*block
}

type block struct {
	scope  *backend.Scope
	first  int
	values backend.Matrix
	views  int // that scopes still hold
}

func newCache(s *backend.Scope, src Source, width int) *source {
	n, _ := src.Dims()
	c := &cache{src: src, width: width}
	s.Defer(func() { c.forget(func(*block) bool { return true }) })
	return Derive(src, n, c.columns).(*source)
}

func (c *cache) columns(s *backend.Scope, j0, j1 int) backend.Matrix {
	c.widest = max(c.widest, j1-j0)
	start := j0 / c.width * c.width
	if j1 <= start+c.width {
		b := c.load(s, start)
		b.views++
		s.Defer(func() { b.views-- })
		return b.values.ColRange(j0-start, j1-start)
	}
	n, _ := c.src.Dims()
	window := s.New(n, j1-j0)
	for first := start; first < j1; first += c.width {
		from, to := max(first, j0), min(first+c.width, j1)
		s.Copy(window.ColRange(from-j0, to-j0), c.load(s, first).values.ColRange(from-first, to-first))
	}
	return window
}

func (c *cache) load(s *backend.Scope, first int) *block {
	for _, b := range c.blocks {
		if b.first == first {
			return b
		}
	}
	// Keeping the panel before this one lets a GPU draw into one buffer while it
	// multiplies from another.
	c.forget(func(b *block) bool {
		return b.views == 0 && max(b.first-first, first-b.first) >= c.width+c.widest
	})
	_, d := c.src.Dims()
	b := &block{scope: s.Temp(), first: first}
	b.values = c.src.Columns(b.scope, first, min(first+c.width, d))
	c.blocks = append(c.blocks, b)
	return b
}

func (c *cache) forget(stale func(*block) bool) {
	c.blocks = slices.DeleteFunc(c.blocks, func(b *block) bool {
		if !stale(b) {
			return false
		}
		b.scope.Release()
		return true
	})
}
