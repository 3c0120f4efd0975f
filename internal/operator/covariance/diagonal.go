package covariance

import (
	"cmp"
	"slices"
	"sort"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// A diagonal family aligns with the coordinates.
type diagonal interface {
	spectral
	entry(j int) float64
	// scale multiplies dst by a power of the entries from first on.
	scale(dst []float64, first int, power float64)
	// coordinate returns where the eigenvalue of a rank lies.
	coordinate(rank int) int
}

// IsDiagonal reports whether A is known to be diagonal.
func (a Matrix) IsDiagonal() bool {
	_, ok := a.family.(diagonal)
	return ok || a == Identity
}

func timesDiagonal(x gram.Source, a Matrix) gram.Source { return gram.Weigh(x, Chain{a}.diagonal()) }

func axis(d, coordinate int) gram.Source {
	return gram.Entries(1, d, func(_, j int) float64 {
		if j == coordinate {
			return 1
		}
		return 0
	})
}

// curve is a positive diagonal whose entries follow a smooth, monotone function.
type curve struct {
	d         int
	at        func(j int) float64
	ascending bool
}

func newCurve(d int, at func(j int) float64) Matrix {
	const mostListed = 512 // entries, for which the function would take long beside a trial's products
	if d <= mostListed {
		entries := lists.Map(lists.Positions(d), at)
		at = func(j int) float64 { return entries[j] }
	}
	return Matrix{&curve{d, at, at(0) < at(d-1)}, 1}
}

func (c *curve) times(_ *backend.Scope, x gram.Source, power float64) gram.Source {
	return timesDiagonal(x, Matrix{c, power})
}

func (c *curve) cost(int, int, float64) backend.Cost { return backend.Cost{} }
func (c *curve) singular() bool                      { return false }
func (c *curve) order() int                          { return c.d }
func (c *curve) entry(j int) float64                 { return c.at(j) }
func (c *curve) eigenvalue(rank int) float64         { return c.at(c.coordinate(rank)) }
func (c *curve) eigenvector(rank int) gram.Source    { return axis(c.d, c.coordinate(rank)) }
func (c *curve) jumps() []int                        { return nil }

func (c *curve) scale(dst []float64, first int, power float64) {
	for j := range dst {
		dst[j] *= raise(c.at(first+j), power)
	}
}

func (c *curve) coordinate(rank int) int {
	if c.ascending {
		return c.d - 1 - rank
	}
	return rank
}

func (c *curve) projector(first, end int) Matrix {
	if c.ascending {
		first, end = c.d-end, c.d-first
	}
	return Steps(Step{first, 0}, Step{end - first, 1}, Step{c.d - end, 0})
}

// A Step is a run of equal entries on a diagonal.
type Step struct {
	Count int
	Value float64
}

// steps is a diagonal made of runs.
type steps struct {
	runs   []run
	ranked []*run // largest first, then by position
}

type run struct {
	Step
	first, rank int // of its first entry
}

// Steps returns the diagonal matrix of the given runs, none negative.
func Steps(list ...Step) Matrix {
	st := newSteps(list)
	if len(st.runs) == 1 && st.runs[0].Value == 1 {
		return Identity
	}
	return Matrix{st, 1}
}

// Diagonal returns the diagonal matrix of the given entries, none negative.
func Diagonal(entries []float64) Matrix {
	list := make([]Step, len(entries))
	for j, value := range entries {
		list[j] = Step{1, value}
	}
	return Steps(list...)
}

func newSteps(list []Step) *steps {
	st, first := &steps{}, 0
	for _, step := range list {
		if last := len(st.runs) - 1; last >= 0 && st.runs[last].Value == step.Value {
			st.runs[last].Count += step.Count
		} else if step.Count > 0 {
			st.runs = append(st.runs, run{Step: step, first: first})
		}
		first += step.Count
	}
	for k := range st.runs {
		st.ranked = append(st.ranked, &st.runs[k])
	}
	slices.SortStableFunc(st.ranked, func(a, b *run) int { return cmp.Compare(b.Value, a.Value) })
	for k, r := range st.ranked[1:] {
		r.rank = st.ranked[k].rank + st.ranked[k].Count
	}
	return st
}

func (st *steps) times(_ *backend.Scope, x gram.Source, power float64) gram.Source {
	return timesDiagonal(x, Matrix{st, power})
}

func (st *steps) cost(int, int, float64) backend.Cost { return backend.Cost{} }
func (st *steps) singular() bool                      { return st.ranked[len(st.ranked)-1].Value == 0 }
func (st *steps) entry(j int) float64                 { return st.runs[st.find(j)].Value }
func (st *steps) eigenvalue(rank int) float64         { return st.entry(st.coordinate(rank)) }
func (st *steps) eigenvector(rank int) gram.Source    { return axis(st.order(), st.coordinate(rank)) }

func (st *steps) order() int {
	last := st.runs[len(st.runs)-1]
	return last.first + last.Count
}

func (st *steps) find(j int) int {
	return sort.Search(len(st.runs), func(k int) bool { return st.runs[k].first > j }) - 1
}

func (st *steps) constantOn(r gram.Run) bool { return st.find(r.First) == st.find(r.End-1) }

func (st *steps) scale(dst []float64, first int, power float64) {
	for k, j := st.find(first), 0; j < len(dst); k++ {
		r := st.runs[k]
		for value := raise(r.Value, power); j < min(len(dst), r.first+r.Count-first); j++ {
			dst[j] *= value
		}
	}
}

func (st *steps) coordinate(rank int) int {
	r := st.ranked[sort.Search(len(st.ranked), func(k int) bool { return st.ranked[k].rank > rank })-1]
	return r.first + rank - r.rank
}

func (st *steps) jumps() (firsts []int) {
	for _, r := range st.runs {
		firsts = append(firsts, r.first)
	}
	return firsts
}

func (st *steps) projector(first, end int) Matrix {
	var list []Step
	for _, r := range st.runs {
		from, to := min(max(first-r.rank, 0), r.Count), min(max(end-r.rank, 0), r.Count)
		list = append(list, Step{from, 0}, Step{to - from, 1}, Step{r.Count - to, 0})
	}
	return Steps(list...)
}

// A Group is a run of coordinates on which Σ and Φ are both constant.
type Group struct {
	First, Count int
	Sigma, Phi   float64
}

// Groups returns the runs of a pair of stepped diagonals, and nil for any other pair.
func (p Pair) Groups() (groups []Group) {
	sigma, stepped := p.Sigma.spectral(p.D).(*steps)
	phi, both := p.Phi.spectral(p.D).(*steps)
	if !stepped || !both {
		return nil
	}
	edges := edgesOf(p.D, sigma.jumps(), phi.jumps())
	for k, first := range edges[:len(edges)-1] {
		groups = append(groups, Group{first, edges[k+1] - first, raise(sigma.entry(first), p.Sigma.power), raise(phi.entry(first), p.Phi.power)})
	}
	return groups
}
