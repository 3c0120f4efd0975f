package model

import (
	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/estimate"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
)

// A tally adds up the cost of a trial on n × d data. A trial keeps what it
// computes, so memory adds up too.
type tally struct {
	backend.Cost
	n, d  int
	order float64 // of the Gram matrices
	seen  map[any]bool
}

func newTally(n, d, grams int) *tally {
	const scratch = 8 // matrices, for a factorisation of X or of a Gram matrix
	t := &tally{Cost: solve.Cost(n, d, grams), n: n, d: d, order: float64(min(n, d)), seen: map[any]bool{}}
	t.hold(scratch * t.order * t.order)
	return t
}

func (t *tally) add(c backend.Cost) { t.Cost = t.With(c) }

func (t *tally) hold(values float64) { t.add(backend.Cost{Memory: backend.Bytes(values)}) }

// first reports whether the work of this name has not been counted yet.
func (t *tally) first(name ...any) bool {
	var key [4]any
	copy(key[:], name)
	defer func() { t.seen[key] = true }()
	return !t.seen[key]
}

// square counts work on Gram matrices, as a multiple of their order cubed, and how many it keeps.
func (t *tally) square(cubes, kept float64) {
	t.add(backend.Cost{Flops: cubes * t.order * t.order * t.order, Steps: 20, Memory: backend.Bytes(kept * t.order * t.order)})
}

func (t *tally) inverse(name ...any) {
	if t.first(append(name, "inverse")...) {
		t.square(2.5, 2)
	}
}

func (t *tally) spectrum(name any) {
	if t.first(name, "spectrum") {
		t.add(backend.EighCost(min(t.n, t.d)))
		t.square(4, 4)
	}
}

// pass counts one drawing of the data, and products of it with so many rows.
func (t *tally) pass(sigma covariance.Matrix, rows float64) {
	const flopsPerEntry, panelsHeld = 60, 12
	entries, width := float64(t.n)*float64(t.d), float64(min(gram.Width(t.n), t.d))
	cost := sigma.Cost(t.n, t.d)
	cost.Flops += (flopsPerEntry + 2*rows) * entries
	cost.Draws, cost.Steps = entries, 8*float64(t.d)/width
	cost = cost.With(gram.PanelCost(t.n, t.d, panelsHeld*float64(t.n)))
	if !t.first("panels") {
		cost.Memory, cost.WidePanels = 0, 0
	}
	t.add(cost)
}

// method counts what any model does for an estimate of Σ, a search or a user's estimator.
func (t *tally) method(m Method) {
	for _, options := range m.Estimates() {
		if t.first(options) {
			t.estimate(options)
		}
	}
	if m.Fit != nil {
		entries := float64(t.n) * float64(t.d)
		t.add(backend.Cost{Flops: 2 * t.order * entries, Transfer: 8 * entries})
		if t.first("copy") {
			t.hold(3 * entries)
		}
	}
	if m.last().Filter.Recurrence != nil { // which works on all n samples, however few the features
		const copies = 6
		square := float64(t.n) * float64(t.n)
		t.add(backend.Cost{Flops: square * (2*float64(t.n) + 4*t.order), Steps: 20})
		if t.first("recurrence") {
			t.hold(copies * square)
		}
	}
	const flopsPerRead, candidates = 50, 60
	read := flopsPerRead * t.order * t.order // of a Gram matrix, by a product with one vector
	if m.iterates() {
		t.add(backend.Cost{Flops: 2 * read * min(float64(m.last().Filter.Steps), t.order)})
		t.inverse(m.course())
	} else if spectral(m.last().Filter) {
		t.add(backend.Cost{Flops: read, Steps: 3})
	}
	if m.first().Filter.Searches() {
		t.add(backend.Cost{Flops: candidates * read, Steps: 8 * candidates})
	}
}

// several counts the tuning and the scoring of several y.
func (t *tally) several(sigma covariance.Matrix) {
	const candidates, copies = 60, 16
	t.pass(sigma, 2*severalTargets)
	t.add(backend.Cost{Flops: candidates * 4 * severalTargets * t.order * t.order})
	if t.first("several") {
		t.add(gram.PanelCost(t.n, t.d, copies*severalTargets))
		t.hold(copies * severalTargets * float64(t.n))
	}
}

func (t *tally) estimate(options estimate.Options) {
	t.add(options.Cost(t.n, t.d))
	t.add(backend.Cost{Flops: t.order * t.order * float64(t.d)})
	t.spectrum(options)
	if options.Kind == estimate.LedoitWolf {
		t.spectrum(covariance.Identity)
	}
}
