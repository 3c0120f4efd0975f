package plan

import (
	"slices"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/estimate"
	"github.com/ridgeless/ridgeless/internal/fit/holdout"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/sim/risk"
)

// A Counter adds up the cost of a trial on n × d data. A trial keeps what it
// computes, so memory adds up too.
type Counter struct {
	backend.Cost
	n, d int
	Side float64 // of the Gram matrices
	seen map[any]bool
}

// NewCounter starts with the cost of a design and of so many of its Gram matrices.
func NewCounter(n, d, grams int) *Counter {
	const scratch = 8 // matrices, for a factorisation of X or of a Gram matrix
	c := &Counter{Cost: solve.Cost(n, d, grams), n: n, d: d, Side: float64(min(n, d)), seen: map[any]bool{}}
	c.Hold(scratch * c.Side * c.Side)
	return c
}

// Counter starts with the cost of a design and of the plan's Gram matrices, each in its precision.
func (p *Plan) Counter(n, d int, runs []gram.Run) *Counter {
	const stepsPerRun = 40
	c := NewCounter(n, d, len(p.Grams))
	if d > n && runs != nil {
		c.Flops += gram.RunFlops(n, d, runs, len(p.Grams)) - gram.RunFlops(n, d, nil, len(p.Grams))
		c.Add(backend.Cost{Steps: stepsPerRun * float64(len(runs)), Memory: backend.Bytes(c.Side * c.Side)})
	}
	if p.mixed != nil {
		double := part(p.Steps, func(place int) bool { return !p.Steps[place].Mixed })
		square, inFloat32 := c.Side*c.Side, float64(len(p.mixed.Grams))
		c.Flops -= float64(len(p.Grams)-len(double.Grams)) * square * float64(d)
		c.Mixed += inFloat32 * square * float64(d)
		c.Hold(inFloat32 * square)
	}
	p.ofGrams = c.Cost
	return c
}

// CostAfter returns roughly what a trial costs once a trial of another plan has run on the same X.
func (p *Plan) CostAfter(first *Plan) backend.Cost {
	cost := p.Cost
	for _, chain := range p.Grams {
		if slices.Contains(first.Grams, chain) {
			cost.Flops -= p.ofGrams.Flops / float64(len(p.Grams))
			cost.Mixed -= p.ofGrams.Mixed / float64(len(p.Grams))
		}
	}
	if slices.Equal(p.Grams, first.Grams) {
		cost.Cubes, cost.Eighs = max(cost.Cubes-first.Cost.Cubes, 0), max(cost.Eighs-first.Cost.Eighs, 0)
	}
	return cost
}

// Add counts some work.
func (c *Counter) Add(work backend.Cost) { c.Cost = c.With(work) }

// Hold counts the memory of so many values.
func (c *Counter) Hold(values float64) { c.Add(backend.Cost{Memory: backend.Bytes(values)}) }

// Once reports whether the work of this name has not been counted yet.
func (c *Counter) Once(name ...any) bool {
	var key [4]any
	copy(key[:], name)
	defer func() { c.seen[key] = true }()
	return !c.seen[key]
}

// Square counts work on Gram matrices, as a multiple of their order cubed, and how many it keeps.
func (c *Counter) Square(cubes, kept float64) {
	c.Add(backend.Cost{Flops: cubes * c.Side * c.Side * c.Side, Steps: 20, Memory: backend.Bytes(kept * c.Side * c.Side)})
}

// Inverse counts that of a Gram matrix, once for each name.
func (c *Counter) Inverse(name ...any) {
	if c.Once(append(name, "inverse")...) {
		c.Square(2.5, 2)
	}
}

// Sandwich counts the product of a Gram matrix with an inverse on each side, once for each name.
func (c *Counter) Sandwich(name ...any) {
	if c.Once(append(name, "sandwich")...) {
		c.Square(2.5, 1)
	}
}

// Spectrum counts that of a Gram matrix, once for each name.
func (c *Counter) Spectrum(name any) {
	if c.Once(name, "spectrum") {
		c.Add(backend.EighCost(min(c.n, c.d)))
		c.Square(4, 4)
	}
}

// Pass counts one drawing of the data, and products of it with so many rows.
func (c *Counter) Pass(sigma covariance.Matrix, rows float64) {
	const flopsPerEntry, panelsHeld = 60, 12
	entries, width := float64(c.n)*float64(c.d), float64(min(gram.Width(c.n), c.d))
	cost := sigma.Cost(c.n, c.d)
	cost.Flops += (flopsPerEntry + 2*rows) * entries
	cost.Draws, cost.Steps = entries, 8*float64(c.d)/width
	cost = cost.With(gram.PanelCost(c.n, c.d, panelsHeld*float64(c.n)))
	if !c.Once("panels") {
		cost.Memory, cost.WidePanels = 0, 0
	}
	c.Add(cost)
}

// Step counts what any model does for a step: an estimate of Σ, a search, or a fit without stages.
func (c *Counter) Step(step Step) {
	const flopsPerRead, candidates = 50, 60
	read := flopsPerRead * c.Side * c.Side // of a Gram matrix, by a product with one vector
	switch step.Route {
	case Posterior:
		return
	case Realize:
		c.realize(step.Method)
	case Conjugate:
		c.Add(backend.Cost{Flops: 2 * read * min(float64(step.Last().Filter.Steps), c.Side)})
		c.Inverse(step.start())
	}
	for _, options := range step.Estimates() {
		if c.Once(options) {
			c.estimate(options)
		}
	}
	if step.Last().Filter.Recurrence != nil { // which works on all n samples, however few the features
		const copies = 6
		square := float64(c.n) * float64(c.n)
		c.Add(backend.Cost{Flops: square * (2*float64(c.n) + 4*c.Side), Steps: 20})
		if c.Once("recurrence") {
			c.Hold(copies * square)
		}
	}
	if Spectral(step.Last().Filter) {
		c.Add(backend.Cost{Flops: read, Steps: 3})
	}
	if step.First().Filter.Searches() {
		c.Add(backend.Cost{Flops: candidates * read, Steps: 8 * candidates})
	}
}

func (c *Counter) realize(m Method) {
	if m.Solver != nil {
		c.follow(m)
		return
	}
	entries := float64(c.n) * float64(c.d)
	c.Add(backend.Cost{Flops: 2 * c.Side * entries, Transfer: 8 * entries})
	if c.Once("copy") {
		c.Hold(3 * entries)
	}
}

// follow counts a fit along a path. Those after the first start near their minimum, and hold no more than their weights.
func (c *Counter) follow(m Method) {
	const ofWarmStart, fitsOfOracle = 0.3, 25
	warm := m.Solver.Cost(c.n, c.d, 1).Times(ofWarmStart)
	warm.Memory = backend.Bytes(float64(c.n))
	if c.Once(m.path) {
		c.Add(holdout.RuleCost(m.Traits, m.Solver, m.setting, c.n, c.d, 1))
	} else {
		c.Add(warm)
	}
	if m.IsOracle() {
		c.Add(warm.Times(fitsOfOracle))
	}
	if m.setting.Searches() && m.Solver.Convex && m.Solver.UsesInnerProducts { // for its grid
		c.Spectrum(covariance.Identity)
	}
}

// Several counts the tuning and the scoring of several y.
func (c *Counter) Several(sigma covariance.Matrix) {
	const candidates, copies = 60, 16
	c.Pass(sigma, 2*risk.SeveralTargets)
	c.Add(backend.Cost{Flops: candidates * 4 * risk.SeveralTargets * c.Side * c.Side})
	if c.Once("several") {
		c.Add(gram.PanelCost(c.n, c.d, copies*risk.SeveralTargets))
		c.Hold(copies * risk.SeveralTargets * float64(c.n))
	}
}

func (c *Counter) estimate(options estimate.Options) {
	c.Add(options.Cost(c.n, c.d))
	c.Add(backend.Cost{Flops: c.Side * c.Side * float64(c.d)})
	c.Inverse(options)
	c.Square(2, 2) // for its part in the held-out residuals
	if options.Kind == estimate.LedoitWolf {
		c.Spectrum(covariance.Identity)
	}
}

// Details counts the norms and training errors of some methods, each with so many rows of weights.
func (c *Counter) Details(sigma covariance.Matrix, methods int, rows float64) {
	for range methods {
		c.Pass(sigma, rows)
	}
	if c.Once("details") {
		c.Square(2, 4)
	}
}
