package solve

import (
	"maps"
	"slices"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
)

// Fork returns a design that starts with all that d has computed, and keeps its own results in s.
// It must not outlive d.
func (d *Design) Fork(s *backend.Scope) *Design {
	fork := *d
	fork.s, fork.readings = s, NewReadings(s)
	fork.grams = slices.Clone(d.grams)
	fork.gramErrors = slices.Clone(d.gramErrors)
	fork.solvers = slices.Clone(d.solvers)
	fork.sandwiches = maps.Clone(d.sandwiches)
	fork.candidates = nil // one that has not become a solver yet is for d alone to release
	fork.spectra = map[covariance.Matrix]*Spectrum{}
	for metric, sp := range d.spectra {
		forked := *sp.frame
		forked.design, forked.projections = &fork, maps.Clone(sp.projections)
		fork.spectra[metric] = &Spectrum{U: sp.U, Values: sp.Values, frame: &forked}
	}
	return &fork
}
