package glasso

import (
	"gonum.org/v1/gonum/floats"

	"github.com/ridgeless/ridgeless/backend"
)

// The pull is a linear term in the dual's objective, through which fixed leaves act on the hubs.

// setPull replaces the pull, and overwrites its argument, which is in the original units.
// The gradient must be in work.
func (d *dual) setPull(pull backend.Matrix) {
	d.byScales(d.s.DivideBy, pull)
	for _, p := range d.panels {
		d.s.AddScaled(p.of(d.work), -1, p.of(d.pull))
		d.s.Copy(p.of(d.pull), p.of(pull))
		d.s.AddScaled(p.of(d.work), 1, p.of(d.pull))
		d.findSlope(p)
		d.weighPull(p, p.u)
	}
	d.history = []float64{d.logDet + d.pulled()}
	d.forget()
}

// addPull adds a multiple of the pull to work.
func (d *dual) addPull(factor float64) {
	if d.pull.Empty() {
		return
	}
	for _, p := range d.panels {
		d.s.AddScaled(p.of(d.work), factor, p.of(d.pull))
	}
}

// weighPull starts on a panel's part of tr(pull·U).
func (d *dual) weighPull(p *panel, u backend.Matrix) {
	if !d.pull.Empty() {
		d.s.Reduce(backend.Dot, p.of(d.pull), u, d.sum(p, pullU))
	}
}

// pulled returns tr(pull·U), once every panel has been weighed.
func (d *dual) pulled() float64 {
	if d.pull.Empty() {
		return 0
	}
	return 2 * floats.Sum(d.s.Values(d.sums.Col(pullU)))
}
