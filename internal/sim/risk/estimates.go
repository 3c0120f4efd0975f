package risk

import (
	"maps"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/estimate"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/util/memo"
)

// Estimates are the estimates of Σ that have been made from one draw of the features.
type Estimates struct {
	s    *backend.Scope
	made memo.Map[estimate.Options, covariance.Matrix]
}

// NewEstimates returns none yet, and keeps those to come in s.
func NewEstimates(s *backend.Scope) *Estimates { return &Estimates{s: s} }

// Fork returns estimates that start with those of e, and keeps those to come in s.
func (e *Estimates) Fork(s *backend.Scope) *Estimates { return &Estimates{s, maps.Clone(e.made)} }

func (e *Estimates) get(options estimate.Options, features gram.Source, design *solve.Design) (covariance.Matrix, error) {
	return e.made.Get(options, func() (covariance.Matrix, error) {
		return options.Of(e.s, features, func() *solve.Design { return design })
	})
}
