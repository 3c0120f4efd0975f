// Package covariance names the covariance of the features, Σ, or of the weights, Φ.
package covariance

import (
	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/internal/operator/covariance"
)

// A Spec names a family of covariance matrices and one member of it, at any
// dimension. Its zero value is the identity, and parameters have defaults.
//
//	Spec{Kind: "ar1", Parameters: map[string]float64{"rho": 0.5}}
type Spec = covariance.Spec

// Kinds lists the families that a [Spec] can name, each with its Name and Parameters.
var Kinds = covariance.Kinds

// Given returns the spec of a d × d matrix, or of a single row or column that is
// its diagonal. The matrix must not change afterwards.
func Given(values mat.Matrix) Spec { return covariance.Given(values) }

// A Matrix is a symmetric positive semidefinite operator. Its zero value is the identity.
type Matrix = covariance.Matrix

// Diagonal returns the diagonal matrix with the given entries.
func Diagonal(entries []float64) Matrix { return covariance.Diagonal(entries) }
