package spectral

import (
	"math"

	"github.com/ridgeless/ridgeless/cpu/internal/dense"
)

const epsilon = 0x1p-52

// A solver merges the solved pieces of a chain. The piece of rows [lo, hi) owns
// those columns of each matrix and those entries of each slice, so that
// different pieces can be merged at once.
type solver struct {
	chain
	vectors dense.Matrix // block diagonal, a block for each piece
	room    dense.Matrix // as large as vectors, with an even number of rows: see divideRoom
	lists   dense.Matrix // the slices of a merge, one in each column

	link    []float64 // in the basis of the vectors
	support []support
	order   []int
	place   []int
}

// support tells in which of the two pieces of a merge a vector has entries.
type support uint8

const (
	inUpper support = iota
	inBoth
	inLower
	deflated // a vector of the merged piece as it is
)

func newSolver(team *dense.Team, c chain, vectors dense.Matrix) *solver {
	const lists = 7
	n := vectors.Rows
	s := &solver{
		chain: c, vectors: vectors, room: team.Scratch(n+n%2, n), lists: team.Scratch(n, lists),
		support: make([]support, n), order: make([]int, n), place: make([]int, n),
	}
	s.link = s.lists.Column(lists - 1)
	return s
}

func (s *solver) release(team *dense.Team) { team.Release(s.room, s.lists) }

// merge joins the two halves of rows [lo, hi) by their link. In the basis of their
// vectors that is a diagonal matrix plus one of rank one.
func (s *solver) merge(team *dense.Team, lo, hi int) {
	if team.Cancelled() {
		return
	}
	mid := (lo + hi) / 2
	for j := lo; j < mid; j++ {
		s.link[j], s.support[j] = s.upper[mid-1]*s.vectors.At(mid-1, j), inUpper
	}
	for j := mid; j < hi; j++ {
		s.link[j], s.support[j] = s.lower[mid-1]*s.vectors.At(mid, j), inLower
	}
	kept := s.deflate(lo, hi)
	k := len(kept)
	if k == 0 {
		return
	}

	// The vectors are gathered by their support, so that the products skip the zeros.
	var start [deflated + 1]int
	for _, j := range kept {
		for later := s.support[j] + 1; later <= deflated; later++ {
			start[later]++
		}
	}
	list := func(i int) []float64 { return s.lists.Column(i)[lo : lo+k] }
	e := secular{singular: s.singular, poles: list(0), weights: list(1), origins: list(2), shifts: list(3)}
	next, place := start, s.place[lo:lo+k]
	for i, j := range kept {
		e.poles[i], e.weights[i], place[i] = s.values[j], s.link[j], next[s.support[j]]
		next[s.support[j]]++
	}
	upper, lower := start[inLower], start[inBoth]
	top, bottom, mixing := s.divideRoom(lo, hi, k, upper, k-lower)

	const columnsPerTask = 32
	team.Split(k, columnsPerTask, func(from, to int, _ *dense.Team) {
		scratch := mixing.Column(from / columnsPerTask) // each task borrows one column
		for i := from; i < to; i++ {
			e.findRoot(i, scratch)
			vector := s.vectors.Column(kept[i])
			if place[i] < upper {
				copy(top.Column(place[i]), vector[lo:mid])
			}
			if place[i] >= lower {
				copy(bottom.Column(place[i]-lower), vector[mid:hi])
			}
		}
	})
	poles, weights := list(4), list(5)
	team.Split(k, columnsPerTask, func(from, to int, _ *dense.Team) {
		for i := from; i < to; i++ {
			poles[place[i]], weights[place[i]] = e.poles[i], e.exactWeight(i)
		}
	})

	s.vacate(lo, lo+k, hi)
	for first := 0; first < k; first += mixing.Cols { // once, or twice in the last merge
		some := mixing.ColRange(0, min(mixing.Cols, k-first))
		team.Split(some.Cols, columnsPerTask, func(from, to int, _ *dense.Team) {
			for i := from; i < to; i++ {
				s.values[lo+first+i] = e.value(first + i)
				e.vector(first+i, poles, weights, some.Column(i))
			}
		})
		merged := s.vectors.ColRange(lo+first, lo+first+some.Cols)
		team.Gemm(1, top, some.RowRange(0, upper), 0, merged.RowRange(lo, mid))
		team.Gemm(1, bottom, some.RowRange(lower, k), 0, merged.RowRange(mid, hi))
	}
}

// divideRoom returns a merge's matrices in the room of rows [lo, hi). Top and bottom are for the
// vectors with entries in the upper and in the lower piece, and mixing for some of the k new ones.
//
// A vector with entries in both pieces has deflated another, so top and bottom have at most
// hi − lo columns together. Neither has more than half the rows, so they fit in half the room.
func (s *solver) divideRoom(lo, hi, k, inTop, inBottom int) (top, bottom, mixing dense.Matrix) {
	mid, room := (lo+hi)/2, s.room.Data[lo*s.room.Rows:hi*s.room.Rows]
	half := len(room) / 2
	top = dense.ColumnMajor(room, mid-lo, inTop)
	bottom = dense.ColumnMajor(room[top.Rows*top.Cols:], hi-mid, inBottom)
	return top, bottom, dense.ColumnMajor(room[half:], k, min(k, half/k))
}

// deflate marks the vectors that the link leaves alone, to rounding: those in
// which it has no part, and one of each pair with nearly the same value. It
// returns the others, whose values ascend strictly.
func (s *solver) deflate(lo, hi int) (kept []int) {
	order := s.sorted(lo, hi)
	length := math.Sqrt(dense.Dot(s.link[lo:hi], s.link[lo:hi]))
	leverage := length // of an entry of the link on the matrix
	if s.singular {
		leverage = 1
	}
	tolerance := 2 * epsilon * max(-s.values[order[0]], s.values[order[len(order)-1]], leverage*length)

	kept = order[:0]
	for _, j := range order {
		if leverage*math.Abs(s.link[j]) <= tolerance {
			s.support[j] = deflated
			continue
		}
		if last := len(kept) - 1; last >= 0 && s.absorb(kept[last], j, lo, hi, tolerance) {
			kept = kept[:last]
		}
		kept = append(kept, j)
	}
	return kept
}

// absorb rotates vectors i and j so that j takes all of i's part in the link, if
// that changes the matrix by no more than tolerance.
func (s *solver) absorb(i, j, lo, hi int, tolerance float64) bool {
	square, gap := s.link[i]*s.link[i]+s.link[j]*s.link[j], s.values[j]-s.values[i]
	if math.Abs(gap*s.link[i]*s.link[j]) > tolerance*square {
		return false
	}
	length := math.Sqrt(square)
	cos, sin := s.link[j]/length, s.link[i]/length
	x, y := s.vectors.Column(i)[lo:hi], s.vectors.Column(j)[lo:hi]
	for row := range x {
		x[row], y[row] = cos*x[row]-sin*y[row], sin*x[row]+cos*y[row]
	}
	// Rounding must not take j's value below i's, and so onto an earlier one.
	s.values[i], s.values[j] = s.values[i]+gap*sin*sin, max(s.values[j]-gap*sin*sin, s.values[i])
	if s.support[i] != s.support[j] {
		s.support[j] = inBoth
	}
	s.link[j], s.support[i] = length, deflated
	return true
}

// vacate moves the deflated vectors out of columns [lo, end), to the columns
// after them whose vectors have been gathered.
func (s *solver) vacate(lo, end, hi int) {
	free := end
	for j := lo; j < end; j++ {
		if s.support[j] != deflated {
			continue
		}
		for s.support[free] == deflated {
			free++
		}
		copy(s.vectors.Column(free)[lo:hi], s.vectors.Column(j)[lo:hi])
		s.values[free] = s.values[j]
		free++
	}
}
