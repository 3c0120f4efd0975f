package margin

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/ridgeless/ridgeless/backend"
)

// leastSquaredDistance, in units of the longest sample's square, is the gap
// between the classes below which it is only rounding.
const leastSquaredDistance = 1e-14

// nearestPoint solves the dual by Wolfe's method (1976), which takes one sample
// in at a time, needs no independence, and always ends.
//
// The SVM's w points to the nearest point to 0 of the convex hull of the η_i·x_i;
// with a free bias, of the sum of the two classes' hulls. If that is 0, the
// classes cannot be separated.
func nearestPoint(s *backend.Scope, p *dual) (solution, error) {
	n := len(p.labels)
	c := &corral{dual: p, entries: p.entries(s), u: make([]float64, n)}
	for _, i := range p.everyone() {
		if !slices.ContainsFunc(c.members, func(j int) bool { return c.hull(i) == c.hull(j) }) {
			c.add(i)
			c.u[i] = 1
		}
	}
	gradient := make([]float64, n)
	for round := 0; s.Err() == nil; round++ {
		clear(gradient)
		for _, i := range c.members {
			floats.AddScaled(gradient, c.u[i], c.entries[i*n:(i+1)*n])
		}
		var levels [2]float64 // the gradient that the members of each hull share
		for _, i := range c.members {
			levels[c.hull(i)] += c.u[i] * gradient[i]
		}
		squared := levels[0] + levels[1]
		if squared <= leastSquaredDistance {
			return solution{}, ErrNotSeparable
		}
		entering, gain := -1, 0.0
		for i, g := range gradient {
			if c.u[i] == 0 && levels[c.hull(i)]-g > gain {
				entering, gain = i, levels[c.hull(i)]-g
			}
		}
		// A sample that cannot enter gains only what rounding has made up.
		if gain <= tolerance*squared/2 || !c.add(entering) || !c.descend() {
			if gain > squared/4 {
				return solution{}, ErrNotSeparable
			}
			return c.solution(levels), nil
		}
		if round > 100*n {
			return solution{}, backend.ErrNoConvergence
		}
	}
	return solution{}, s.Err()
}

// A corral is affinely independent samples with positive weights u, which sum to
// 1 in each hull.
type corral struct {
	*dual
	entries []float64 // of Q
	u       []float64
	members []int
	factor  [][]float64 // rows of the Cholesky factor of the members' block of Q + [same hull]
}

func (c *corral) hull(i int) int {
	if c.bias && c.labels[i] < 0 {
		return 1
	}
	return 0
}

func (c *corral) solution(levels [2]float64) solution {
	squared := levels[0] + levels[1]
	if !c.bias {
		return solution{alpha: floats.ScaleTo(c.u, 1/squared, c.u)}
	}
	return solution{alpha: floats.ScaleTo(c.u, 2/squared, c.u), bias: (levels[1] - levels[0]) / squared}
}

// add takes a sample in with weight 0, unless it depends on the members.
func (c *corral) add(i int) bool {
	members := append(slices.Clip(c.members), i)
	row := make([]float64, len(members))
	for k, j := range members {
		row[k] = c.entries[i*len(c.u)+j]
		if c.hull(i) == c.hull(j) {
			row[k]++
		}
	}
	last := len(row) - 1
	c.forward(row[:last])
	pivot := row[last] - floats.Dot(row[:last], row[:last])
	if !(pivot > 0) {
		return false
	}
	row[last] = math.Sqrt(pivot)
	c.members, c.factor = members, append(c.factor, row)
	return true
}

// remove drops member k, and rotates the factor back to a triangle.
func (c *corral) remove(k int) {
	c.members, c.factor = slices.Delete(c.members, k, k+1), slices.Delete(c.factor, k, k+1)
	for j := k; j < len(c.factor); j++ {
		cos, sin, _, _ := blas64.Rotg(c.factor[j][j], c.factor[j][j+1])
		for _, row := range c.factor[j:] {
			row[j], row[j+1] = cos*row[j]+sin*row[j+1], cos*row[j+1]-sin*row[j]
		}
		c.factor[j] = c.factor[j][:j+1]
	}
}

func (c *corral) forward(b []float64) {
	for k, row := range c.factor {
		b[k] = (b[k] - floats.Dot(row[:k], b[:k])) / row[k]
	}
}

// affine returns the members' weights at the nearest point of their affine hulls.
func (c *corral) affine() []float64 {
	sides := [2][]float64{make([]float64, len(c.members)), make([]float64, len(c.members))}
	for k, i := range c.members {
		sides[c.hull(i)][k] = 1
	}
	v := sides[0]
	c.forward(v)
	if a := floats.Dot(v, v); c.bias {
		c.forward(sides[1])
		// Take the second side's share of the first away, so that each sum has its own multiplier.
		share := floats.Dot(v, sides[1]) / a
		floats.AddScaled(sides[1], -share, v)
		floats.Scale(1/a, v)
		floats.AddScaled(v, (1-share)/floats.Dot(sides[1], sides[1]), sides[1])
	} else {
		floats.Scale(1/a, v)
	}
	for k, row := range slices.Backward(c.factor) {
		v[k] /= row[k]
		floats.AddScaled(v[:k], -v[k], row[:k])
	}
	return v
}

// descend moves the weights to the nearest point of the members' hulls, dropping
// members whose weight reaches 0. It reports whether the newest one took any.
func (c *corral) descend() bool {
	goal := c.affine()
	if !(goal[len(goal)-1] > 0) {
		return false
	}
	for ; ; goal = c.affine() {
		leaving, step := -1, 1.0
		for k, i := range c.members {
			if reach := c.u[i] / (c.u[i] - goal[k]); goal[k] <= 0 && !(reach > step) {
				leaving, step = k, max(min(reach, 1), 0)
			}
		}
		for k, i := range c.members {
			c.u[i] += step * (goal[k] - c.u[i])
		}
		if leaving < 0 {
			return true
		}
		c.u[c.members[leaving]] = 0
		c.remove(leaving)
	}
}
