package glasso

import (
	"errors"
	"math"

	"github.com/ridgeless/ridgeless/backend"
)

// A component is one independent problem. Its indices count its own members.
type component struct {
	Options
	s        *backend.Scope
	source   moments // of all the columns, not only the members
	members  []int   // columns of S, ascending
	variance []float64
	// known holds entries of S off the diagonal, in both triangles, among them all
	// above nearShare·α. It is nil if screening had no room for them.
	known []sparse

	share, done float64 // of all the work, and of that share
	spent       float64 // of the budget, by this component and those before it
}

// work is the component's weight in the progress reported.
func (c *component) work() float64 { return math.Pow(float64(len(c.members)), 2.5) }

// advance reports that the given part of the component is done, unless more was.
func (c *component) advance(done float64) {
	done = min(done, 1)
	if done > c.done {
		c.Progress(c.share * (done - c.done))
		c.done = done
	}
}

// A solution is the Θ of a component, with ascending rows in each column.
type solution struct {
	columns []sparse
	breach  float64
}

const (
	// sparseShare is the share of the entries of S above α up to which coordinate
	// descent is tried without the rest of S.
	sparseShare = 0.03
	// denseShare is the share of nonzeros in Θ from which the dual method is faster.
	// Strong correlations slow it more than they slow descent, so the share grows
	// by hardness times the part of a variance that the other columns explain.
	denseShare, hardness = 0.025, 4
	// hostOrder is the order up to which a component is too small for the backend.
	hostOrder = 48
	// panelWidth is how many columns of a dense matrix are worked on at a time.
	panelWidth = 128
)

// solve takes the cheapest method that suits the component.
func (c *component) solve() (solution, error) {
	m := len(c.members)
	if m == 1 {
		return solution{columns: []sparse{{[]int32{0}, []float64{1 / c.variance[0]}}}}, nil
	}
	if c.known != nil && float64(c.edges()) <= (sparseShare*float64(m)+4)*float64(m) {
		if err := c.reserve(sparseMatrices, m); err != nil {
			return solution{}, err
		}
		if result, err := newDescent(c).run(); !errors.Is(err, errPoorStart) {
			return result, err
		}
	}

	if err := c.reserve(feasibleMatrices, m); err != nil {
		return solution{}, err
	}
	t := c.s.Temp()
	defer t.Release()
	covariance := c.covariance(t)
	c.knowAll(t.Values(covariance))
	if err := t.Err(); err != nil {
		return solution{}, err
	}
	d := newDescent(c)
	d.startFeasible()
	if m > hostOrder && d.looksDense() {
		if err := c.reserve(dualMatrices, m); err != nil {
			return solution{}, err
		}
		return c.solveDense(t, covariance)
	}
	t.Release()
	return d.run()
}

// solveDense works on the backend. It overwrites covariance, and keeps its matrices in s.
func (c *component) solveDense(s *backend.Scope, covariance backend.Matrix) (solution, error) {
	order, hubs := c.findLeaves()
	c.known = nil
	permute(s, covariance, order)
	if hubs < len(order) {
		switch result, err := c.alternate(covariance, order, hubs); {
		case errors.Is(err, errFalseLeaves):
			hubs = len(order)
		case !errors.Is(err, ErrNoConvergence):
			return result, err
		}
	}
	return newDual(c, s, covariance, order, hubs).run()
}

// edges counts the known entries above α.
func (c *component) edges() (count int) {
	for _, column := range c.known {
		for _, value := range column.value {
			if math.Abs(value) > c.Alpha {
				count++
			}
		}
	}
	return count
}

// covariance returns all of the component's S.
func (c *component) covariance(s *backend.Scope) backend.Matrix {
	return c.source.among(s, c.members)
}

// knowAll makes every entry of S known, so that column j's value i is S_ij. The
// diagonal becomes 0, which no search for a breach will pick.
func (c *component) knowAll(covariance []float64) {
	m := len(c.members)
	rows := make([]int32, m)
	c.known = make([]sparse, m)
	for j := range m {
		rows[j] = int32(j)
		c.known[j] = sparse{rows, covariance[j*m:][:m:m]}
		c.known[j].value[j] = 0
	}
}

// learn returns S_ij for each pair (rows[k], columns[k]), and makes it known.
func (c *component) learn(rows, columns []int) []float64 {
	inS := func(indices []int) []int {
		picked := make([]int, len(indices))
		for k, i := range indices {
			picked[k] = c.members[i]
		}
		return picked
	}
	values := c.source.entries(c.s, inS(rows), inS(columns))
	for k := range values {
		addPair(c.known, rows[k], columns[k], values[k])
	}
	return values
}
