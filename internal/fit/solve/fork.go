package solve

import (
	"maps"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
)

// Fork returns a design that starts with all that d has computed, and keeps its own results in s.
// It must not outlive d.
func (d *Design) Fork(s *backend.Scope) *Design {
	fork := *d
	fork.s, fork.readings = s, NewReadings(s)
	fork.grams = maps.Clone(d.grams)
	fork.gramErrors = maps.Clone(d.gramErrors)
	fork.solvers = maps.Clone(d.solvers)
	fork.sandwiches = maps.Clone(d.sandwiches)
	fork.candidates = map[problem]*candidate{}
	for p := range d.solvers { // a candidate that has not been read yet is for d alone to release
		fork.candidates[p] = d.candidates[p]
	}
	fork.spectra = map[covariance.Matrix]*Spectrum{}
	for metric, sp := range d.spectra {
		forked := *sp.frame
		forked.design, forked.projections = &fork, maps.Clone(sp.projections)
		fork.spectra[metric] = &Spectrum{U: sp.U, Values: sp.Values, frame: &forked}
	}
	return &fork
}
