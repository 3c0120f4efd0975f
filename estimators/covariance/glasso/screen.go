package glasso

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ridgeless/ridgeless/backend"
)

const (
	// tileOrder is the size of the squares of S that screening holds.
	tileOrder = 1024
	// nearShare·α bounds the entries of S that screening forgets. Such an entry
	// meets its condition wherever |W_ij| ≤ (1 − nearShare)·α.
	nearShare = 0.5
	// screeningShare is its part in the progress reported.
	screeningShare = 0.25
	// Float32 moves an entry of S by up to ofVariance·√(S_ii·S_jj) + ofEntry·|S_ij|. The second
	// term is for columns of few values, whose sums round the same way time after time.
	ofVariance, ofEntry = 1e-6, 1e-5
)

// A screening is what one pass over S keeps of it.
type screening struct {
	Options
	sets     *forest  // the connected components of |S_ij| > α, which are independent problems
	near     []sparse // the entries above nearShare·α; nil if they would fill much of S or of the memory
	room     int64    // for more of them
	largest  float64  // |S_ij| off the diagonal
	rounding float64  // of the entries, over α; it has been taken from Tol
}

// screen stops as soon as a component is too large for the memory.
func screen(s *backend.Scope, source moments, variance []float64, options Options) (*screening, error) {
	d := len(variance)
	r := &screening{Options: options, sets: newForest(d), near: make([]sparse, d), room: max(int64(d)*int64(d)/20, 1<<16)}
	if r.Memory > 0 {
		r.room = min(r.room, r.Memory/3/pairBytes)
	}
	room := r.room
	// No |S_ij| is above √(S_ii·S_jj), but for the rounding that a given S may have.
	largestVariance := floats.Norm(variance, math.Inf(1))
	isolating := math.Pow(r.Alpha/(1+printedRounding), 2) / largestVariance
	isolated := func(lo, hi int) bool { return r.SkipAlphaMax && slices.Max(variance[lo:hi]) < isolating }
	skip := func(i0, i1, j0, j1 int) bool {
		joined := r.SkipAlphaMax && r.near == nil && r.sets.holds(i0, j0, j1) && r.sets.holds(i0, i0, i1)
		return joined || isolated(i0, i1) || isolated(j0, j1)
	}
	rounding := ofVariance*largestVariance/r.Alpha + ofEntry
	if samples, isSamples := source.(sampleMoments); isSamples && r.Float32 && samples.repayFloat32() && rounding <= r.Tol/4 {
		source, r.rounding = roundedMoments{samples, largestVariance}, rounding
	}
	err := eachTile(s, source, d, skip, r.visit, func(share float64) error {
		r.Progress(screeningShare * share)
		return r.reserve(sparseMatrices, r.sets.largest)
	})
	if r.rounding > 0 {
		r.allowForRounding()
	}
	if r.Memory > 0 && r.near != nil {
		r.Memory -= pairBytes * (room - r.room)
	}
	return r, err
}

// allowForRounding takes the error of the entries out of the tolerance. If those far above α would
// take too much of it, it forgets them, and each component computes its own in float64.
func (r *screening) allowForRounding() {
	if ofLargest := ofEntry * r.largest / r.Alpha; ofLargest <= r.Tol/4 {
		r.rounding += ofLargest
	} else {
		r.near = nil
	}
	r.Tol -= r.rounding
}

// visit takes in a piece of column j that starts at row i0.
func (r *screening) visit(i0, j int, column []float64) {
	floor := min(nearShare*r.Alpha, r.largest)
	for k, value := range column {
		size := math.Abs(value)
		if size <= floor {
			continue
		}
		r.largest = max(r.largest, size)
		if size > r.Alpha {
			r.sets.join(i0+k, j)
		}
		if size > nearShare*r.Alpha {
			if r.room--; r.room < 0 {
				r.near = nil
			} else {
				addPair(r.near, i0+k, j, value)
			}
		}
	}
}

// components shares out the columns of S, and the entries that were kept.
func (r *screening) components(s *backend.Scope, source moments, variance []float64) []*component {
	var components []*component
	owner, local := make([]*component, len(variance)), make([]int32, len(variance))
	for j := range owner {
		root := r.sets.root(j)
		if owner[root] == nil {
			owner[root] = &component{Options: r.Options, s: s, source: source}
			components = append(components, owner[root])
		}
		o := owner[root]
		owner[j], local[j] = o, int32(len(o.members))
		o.members, o.variance = append(o.members, j), append(o.variance, variance[j])
	}
	for j, column := range r.near {
		kept := sparse{column.index[:0], column.value[:0]}
		for k, i := range column.index {
			if owner[i] == owner[j] {
				kept.add(int(local[i]), column.value[k])
			}
		}
		owner[j].known = append(owner[j].known, kept)
	}
	r.near = nil
	return components
}

// eachTile visits the part of S below its diagonal, in pieces of column j that
// start at row i0. It leaves out a tile if skip holds for its rows and columns. After
// each tile it tells done that tile's share of the work.
func eachTile(s *backend.Scope, source moments, d int, skip func(i0, i1, j0, j1 int) bool, visit func(i0, j int, column []float64), done func(share float64) error) error {
	t := s.Temp()
	defer t.Release()
	order := min(d, tileOrder)
	buffer, values := t.New(order, order).Buffer, make([]float64, order*order)
	across := float64((d + tileOrder - 1) / tileOrder)
	for j0 := 0; j0 < d; j0 += order {
		for i0 := j0; i0 < d; i0 += order {
			tile := backend.ColumnMajor(buffer, min(order, d-i0), min(order, d-j0))
			if !skip(i0, i0+tile.Rows, j0, j0+tile.Cols) {
				source.tile(s, i0, j0, tile)
				if err := s.Download(values[:tile.Rows*tile.Cols], buffer, 0); err != nil {
					return err
				}
				for j := range tile.Cols {
					first := max(j0+j+1-i0, 0)
					visit(i0+first, j0+j, values[j*tile.Rows:][first:tile.Rows])
				}
			}
			if err := done(2 / (across * (across + 1))); err != nil {
				return err
			}
		}
	}
	return nil
}
