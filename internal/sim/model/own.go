package model

import (
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
)

// Parameters returns w* and Σ, for a user's function.
func (d linearDraw) Parameters() (gram.Source, covariance.Matrix) { return d.weights(), d.Sigma }

// Parameters returns w* and Σ of the inputs, for a user's function.
func (d featureDraw) Parameters() (gram.Source, covariance.Matrix) {
	return d.weights(), covariance.Identity
}
