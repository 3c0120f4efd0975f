package solve

import (
	"gonum.org/v1/gonum/floats"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// Readings are sums that the device computes at once and the host reads later,
// all in one wait. That is most of the time of a small trial on a GPU.
type Readings struct {
	s    *backend.Scope
	page *page

	forkable bool
	dots     lists.Table[[2]backend.Matrix, func() float64] // of those that are forkable
}

// A page holds the terms of some sums, one after another.
type page struct {
	terms  backend.Matrix
	used   int
	values []float64 // the terms, once they have been read
}

// NewReadings returns readings that last until s is released.
func NewReadings(s *backend.Scope) *Readings { return &Readings{s: s} }

// NewForkableReadings returns readings that remember each Dot, whose matrices must therefore not change.
func NewForkableReadings(s *backend.Scope) *Readings { return &Readings{s: s, forkable: true} }

// Fork returns readings that last until s is released, and take from r each Dot that it
// remembers. They must not outlive r.
func (r *Readings) Fork(s *backend.Scope) *Readings { return &Readings{s: s, dots: r.dots} }

// Dot returns a function that gives Σ a_ij·b_ij.
func (r *Readings) Dot(a, b backend.Matrix) func() float64 {
	key := [2]backend.Matrix{a, b}
	sum, known := r.dots.Find(key)
	if !known {
		sum = r.newDot(a, b)
	}
	if r.forkable {
		r.dots.Set(key, sum)
	}
	return sum
}

func (r *Readings) newDot(a, b backend.Matrix) func() float64 {
	const small = 1 << 13 // entries, among which short columns would cost more than their terms
	if a.Rows*a.Cols <= small && a.IsPacked() && b.IsPacked() {
		a, b = a.Flat(), b.Flat()
	}
	terms, sum := r.reserve(a.Cols)
	r.s.Reduce(backend.Dot, a, b, terms.T())
	return sum
}

// Sum returns a function that gives the sum of a column.
func (r *Readings) Sum(column backend.Matrix) func() float64 {
	terms, sum := r.reserve(column.Rows)
	r.s.Copy(terms, column)
	return sum
}

// Trace returns a function that gives the sum of the diagonal.
func (r *Readings) Trace(a backend.Matrix) func() float64 { return r.Sum(a.Diagonal()) }

func (r *Readings) reserve(count int) (terms backend.Matrix, sum func() float64) {
	const sumsOnAPage = 16
	room := count + count%2 // the order of floats.Sum depends on the alignment
	if r.page == nil || r.page.values != nil {
		r.page = &page{terms: r.s.New(sumsOnAPage*room, 1)}
	}
	if p := r.page; p.used+room > p.terms.Rows { // a second page would take a second wait
		larger := r.s.New(2*p.used+sumsOnAPage*room, 1)
		r.s.Copy(larger.RowRange(0, p.used), p.terms.RowRange(0, p.used))
		p.terms = larger
	}
	p, first := r.page, r.page.used
	p.used += room
	return p.terms.RowRange(first, first+count), func() float64 {
		if p.values == nil {
			p.values = r.s.Values(p.terms.RowRange(0, p.used))
		}
		return floats.Sum(p.values[first : first+count])
	}
}
