package solve

import (
	"cmp"
	"math"
	"slices"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// A split holds a few large columns apart from the rest, the tail. They alone make
// the Gram matrix badly conditioned, so that of the tail can be summed as usual.
type split struct {
	s       *backend.Scope
	columns []int // ascending
	head    backend.Matrix
	tail    gram.Source // with zeros in their place

	tailGrams map[covariance.Chain]backend.Matrix
}

// SetApart names the largest columns of wide data with a steep spectrum, about twice
// as many as it has rows. Called before [Design.Need], it spares a second pass.
// With no columns it does nothing.
func (d *Design) SetApart(columns []int) {
	if d.tall == nil && len(columns) > 0 {
		d.apart, d.uncentred = d.newSplit(d.s, columns), nil
	}
}

func (d *Design) newSplit(s *backend.Scope, columns []int) *split {
	sp := &split{s: s, columns: slices.Sorted(slices.Values(columns)), tailGrams: map[covariance.Chain]backend.Matrix{}}
	sp.head = sp.pick(s, d.x)
	sp.tail = sp.replace(d.x, s.Zeros(1, len(columns)).Broadcast(d.Rows(), len(columns)))
	sp.tail = gram.InRuns(sp.tail, gram.RunsOf(d.x))
	if gram.IsSparse(d.x) {
		sp.tail = gram.Weigh(d.x, sp.inTail)
	}
	return sp
}

// inTail gives the head's columns the weight 0, and the others 1.
func (sp *split) inTail(weights []float64, first int) {
	for j := range weights {
		weights[j] = 1
	}
	from, to := sp.within(first, first+len(weights))
	for _, column := range sp.columns[from:to] {
		weights[column-first] = 0
	}
}

// within returns the range of the head's columns that lie in [j0, j1).
func (sp *split) within(j0, j1 int) (from, to int) {
	from, _ = slices.BinarySearch(sp.columns, j0)
	to, _ = slices.BinarySearch(sp.columns, j1)
	return from, to
}

// pick returns the head's columns of x. It reads only panels that hold some.
func (sp *split) pick(s *backend.Scope, x gram.Source) backend.Matrix {
	const width = 1024
	n, _ := x.Dims()
	head, t := s.New(n, len(sp.columns)), s.Temp()
	for from := 0; from < head.Cols; {
		first := sp.columns[from]
		_, to := sp.within(first, (first/width+1)*width)
		offsets := make([]int, to-from)
		for k := range offsets {
			offsets[k] = sp.columns[from+k] - first
		}
		t.Gather(x.Columns(t, first, sp.columns[to-1]+1), offsets, head.ColRange(from, to))
		t.Release()
		from = to
	}
	return head
}

// replace returns x with other values in the head's columns.
func (sp *split) replace(x gram.Source, head backend.Matrix) gram.Source {
	return gram.Derive(x, head.Rows, func(s *backend.Scope, j0, j1 int) backend.Matrix {
		from, to := sp.within(j0, j1)
		if to-from == j1-j0 {
			return s.Clone(head.ColRange(from, to))
		}
		panel := x.Columns(s, j0, j1)
		if from == to {
			return panel
		}
		both, order := s.New(head.Rows, panel.Cols+to-from), lists.Positions(panel.Cols)
		s.Copy(both.ColRange(0, panel.Cols), panel)
		s.Copy(both.ColRange(panel.Cols, both.Cols), head.ColRange(from, to))
		for k, column := range sp.columns[from:to] {
			order[column-j0] = panel.Cols + k
		}
		return s.PickColumns(both, order)
	})
}

// entries returns those of a diagonal chain at the head's columns, as a row.
func (sp *split) entries(s *backend.Scope, w covariance.Chain) backend.Matrix {
	_, d := sp.tail.Dims()
	ones := gram.New(1, d, func(t *backend.Scope, j0, j1 int) backend.Matrix { return t.Full(1, j1-j0, 1) })
	return sp.pick(s, w.Times(s, ones))
}

// addHead adds h·w·hᵀ to the symmetric k, for a diagonal chain and a matrix h on the head's columns.
func (sp *split) addHead(s *backend.Scope, k, h backend.Matrix, w covariance.Chain) {
	t := s.Temp()
	defer t.Release()
	t.AddGrams(h, t.Clone(sp.entries(t, w).T()), []backend.Matrix{k})
	t.Mirror(k)
}

// tailGram returns T·w·Tᵀ for the tail T, for reading only.
func (sp *split) tailGram(w covariance.Chain) backend.Matrix {
	if _, done := sp.tailGrams[w]; !done {
		sp.tailGrams[w] = covariance.Grams(sp.s, sp.tail, w)[0]
	}
	return sp.tailGrams[w]
}

// grams returns X·w·Xᵀ for each diagonal chain, and keeps the tail's part of it.
func (sp *split) grams(chains []covariance.Chain) []backend.Matrix {
	grams := covariance.Grams(sp.s, sp.tail, chains...)
	for k, w := range chains {
		sp.tailGrams[w], grams[k] = grams[k], sp.s.Clone(grams[k])
		sp.addHead(sp.s, grams[k], sp.head, w)
	}
	return grams
}

func isDiagonal(chains ...covariance.Chain) bool {
	return !slices.ContainsFunc(chains, func(w covariance.Chain) bool {
		return slices.ContainsFunc(w[:], func(a covariance.Matrix) bool { return !a.IsDiagonal() })
	})
}

// A ranking has the longest columns of a matrix, and the shortest length that is not 0.
type ranking struct {
	longest  []column // descending, and none is 0
	shortest float64
}

type column struct {
	index  int
	length float64
}

// rankColumns keeps so many columns of x, in memory that does not grow with the others.
func rankColumns(s *backend.Scope, x gram.Source, count int) ranking {
	r := ranking{shortest: math.Inf(1)}
	_ = gram.Walk(s, x, func(t *backend.Scope, first int, panel backend.Matrix) { // the failure sticks
		for j, length := range columnLengths(t, panel) {
			if length > 0 {
				r.shortest = min(r.shortest, length)
			}
			if length > r.lengthAt(count-1) {
				r.longest = append(r.longest, column{first + j, length})
			}
		}
		slices.SortStableFunc(r.longest, func(a, b column) int { return cmp.Compare(b.length, a.length) })
		r.longest = r.longest[:min(count, len(r.longest))]
	})
	return r
}

// lengthAt returns the length of a rank, from 0, or 0 beyond those that are kept.
func (r ranking) lengthAt(rank int) float64 {
	if rank >= len(r.longest) {
		return 0
	}
	return r.longest[rank].length
}

// first returns the indices of so many columns, or of all that are kept.
func (r ranking) first(count int) (indices []int) {
	for _, c := range r.longest[:min(count, len(r.longest))] {
		indices = append(indices, c.index)
	}
	return indices
}
