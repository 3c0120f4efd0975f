package table

import "gonum.org/v1/gonum/mat"

// ReadMatrix is set by package datafile, and goes away with it.
var ReadMatrix func(path string, features []string) (*mat.Dense, error)

// ReadMatrix forwards to roles.ReadMatrix.
func (l Layout) ReadMatrix(path string) (*mat.Dense, error) { return ReadMatrix(path, l.Names) }
