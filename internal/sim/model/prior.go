package model

import (
	"fmt"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/keys"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/sim/population"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
)

// The kinds of prior that are more than a covariance. To the estimators, both have Φ = I.
const (
	givenWeights  = "vector" // w* itself
	sparseWeights = "sparse"
)

func priorKeys() []keys.Key {
	list := keys.Prior("prior")
	list[0] = list[0].Or(givenWeights, sparseWeights)
	return append(list,
		keys.File("prior.path").Needed().When("prior.kind", givenWeights),
		keys.Real("prior.fraction").Needed().When("prior.kind", sparseWeights),
	)
}

// A weightPrior says where w* comes from.
type weightPrior struct {
	Prior    covariance.Spec
	Weights  []float64 // w*, if it is given
	Sparse   bool
	Fraction float64 // of the weights that are not 0, if it is sparse
}

func readPrior(v keys.Values, files keys.Files) (p weightPrior, err error) {
	switch v.Word("prior.kind") {
	case givenWeights:
		if p.Weights, err = files.Vector(v.Word("prior.path")); err != nil {
			err = fmt.Errorf("prior.path: %w", err)
		}
	case sparseWeights:
		p.Sparse, p.Fraction = true, v.Number("prior.fraction")
	default:
		p.Prior, err = v.Spec("prior", files)
	}
	return p, err
}

func (p weightPrior) checkPrior(d int) error {
	switch {
	case p.Weights != nil && len(p.Weights) != d:
		return badinput.Errorf("prior.path has %d weights, but d = %d", len(p.Weights), d)
	case p.Fraction < 0 || p.Fraction > 1:
		return badinput.Errorf("prior.fraction is a share of the weights, from 0 to 1, not %v", p.Fraction)
	case p.nonzeros(d) == 0:
		return population.Impossible("prior.fraction = %v leaves none of the d = %d weights", p.Fraction, d)
	}
	return nil
}

// nonzeros counts the weights that are drawn.
func (p weightPrior) nonzeros(d int) int {
	if !p.Sparse {
		return d
	}
	return int(p.Fraction * float64(d) * (1 + 1e-12))
}

// density returns their share.
func (p weightPrior) density(d int) float64 { return float64(p.nonzeros(d)) / float64(d) }

// needs returns what w* asks of a sampler, given whether all else treats the coordinates alike.
func (p weightPrior) needs(isotropic bool) population.Needs {
	return population.Needs{X: p.Weights != nil || (p.Sparse && !isotropic), Exact: p.Sparse}
}

// drawWeights returns the given w*, or else a draw of the covariance Φ.
func (p weightPrior) drawWeights(s *backend.Scope, sm population.Sampler, key backend.Key, d int) gram.Source {
	switch {
	case p.Weights != nil:
		return gram.Host(1, d, p.Weights)
	case p.Sparse:
		return sm.SparseVector(key.Derive("w"), d, p.nonzeros(d))
	}
	return sm.Vector(s, key.Derive("w"))
}

// spectra is [covariance.Pair.Spectra], with the signal of w* itself where that is given.
func (p weightPrior) spectra(s *backend.Scope, pair covariance.Pair) (sigma, product covariance.Spectrum, err error) {
	if p.Weights == nil {
		return pair.Spectra(s)
	}
	along := pair.Sigma.Along(s, p.Weights)
	return along, along, s.Err() // the estimators take Φ = I
}
