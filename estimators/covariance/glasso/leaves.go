package glasso

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ridgeless/ridgeless/backend"
)

// Leaves are variables with no edge between them; the others are hubs. The entries
// of W between leaves are free, so the dual method can maximise over them in closed
// form. With h hubs and l leaves a step then takes h³ + 3h²l flops, not (h + l)³.

// errFalseLeaves reports that the solution has an edge between two leaves.
var errFalseLeaves = errors.New("glasso: two leaves are neighbours")

// findLeaves guesses at leaves: variables of low variance whose covariances, all of
// which must be known, are far under α. It returns an order with the hubs first, in
// whole panels.
func (c *component) findLeaves() (order []int, hubs int) {
	m := len(c.members)
	order = make([]int, m)
	floats.ArgsortStable(slices.Clone(c.variance), order)
	var leaves []int
	order = slices.DeleteFunc(order, func(j int) bool {
		near := func(i int) bool { return math.Abs(c.known[j].value[i]) > nearShare*c.Alpha }
		if slices.ContainsFunc(leaves, near) {
			return false
		}
		leaves = append(leaves, j)
		return true
	})
	hubs = (len(order) + panelWidth - 1) / panelWidth * panelWidth
	if hubs > m-m/4 { // too little gain to risk a wrong guess
		hubs = m
	}
	slices.Reverse(leaves)
	return append(order, leaves...), hubs
}

// permute sets entry (i, j) of the symmetric a to its entry (order[i], order[j]).
func permute(s *backend.Scope, a backend.Matrix, order []int) {
	t := s.Temp()
	defer t.Release()
	t.Gather(t.PickColumns(a, order).T(), order, a)
}

// blocks returns the parts of work among the hubs, between hubs and leaves, and among the leaves.
func (d *dual) blocks() (hubs, links, leaves backend.Matrix) {
	h, m := d.hubs, d.work.Rows
	return d.work.Slice(0, h, 0, h), d.work.Slice(h, m, 0, h).T(), d.work.Slice(h, m, h, m)
}

// cholesky overwrites the hubs' columns of W, in work, with those of its Cholesky
// factor, and returns the factor's diagonal. The best W makes the rest of the factor 0.
func (d *dual) cholesky() ([]float64, error) {
	s := d.s.Temp()
	defer s.Release()
	hubs, links, _ := d.blocks()
	if err := s.Cholesky(hubs); err != nil {
		return nil, err
	}
	s.Trsm(backend.Lower, hubs, links)
	roots := s.Values(hubs.Diagonal())
	for _, explained := range s.Values(s.Columns(backend.Dot, links, links).T()) {
		j := len(roots)
		pivot := d.variance[j]*d.scale[j]*d.scale[j] - explained
		if !(pivot > 0) {
			return nil, &backend.NotPositiveDefiniteError{Pivot: j}
		}
		roots = append(roots, math.Sqrt(pivot))
	}
	return roots, nil
}

// invert turns the factor in work, whose diagonal is roots, into the lower part of W⁻¹.
func (d *dual) invert(roots []float64) {
	s := d.s.Temp()
	defer s.Release()
	hubs, links, leaves := d.blocks()
	if leaves.Empty() {
		s.CholeskyInverse(hubs)
		return
	}
	inverse := s.Combine(backend.Quotient, 1, s.Full(leaves.Rows, 1, 1), 0, s.FromVector(roots[d.hubs:]))
	columns := inverse.T().Broadcast(links.Rows, links.Cols)
	s.Trsm(backend.Upper, hubs.T(), links)
	s.CholeskyInverse(hubs)
	s.Map(backend.Product, 1, links, 0, columns, links)
	s.Syrk(1, links, links, 1, hubs)
	s.Mirror(hubs)
	s.Map(backend.Product, -1, links, 0, columns, links)
	s.Fill(leaves, 0)
	s.Map(backend.Product, 1, inverse, 0, inverse, leaves.Diagonal())
}
